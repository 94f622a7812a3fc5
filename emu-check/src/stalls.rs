//! Finds deadlocks: the host waits, and every task that could run keeps going round the same states.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use emu_core::Check;
use itertools::Itertools;

use crate::call::Call;
use crate::order::Task;
use crate::report::{Finding, Note, Place};
use crate::{Checker, Subject, exit};

/// How long nothing must have moved, and how long if the program has threads that might yet help.
const PATIENCE: Duration = Duration::from_millis(500);
const PATIENCE_WITH_THREADS: Duration = Duration::from_secs(30);
/// How many kinds of waiter a report names.
const MOST_NOTES: usize = 8;

pub(crate) enum Stall {
    /// `site` is that of its barrier or its last access, which read `address` if that is global.
    Wave {
        subject: Arc<Subject>,
        block: u64,
        wave: u32,
        site: Option<u32>,
        is_at_barrier: bool,
        address: Option<u64>,
    },
    Stream {
        address: u64,
    },
}

/// By block: when it was last seen to stall, and how. None if it has moved.
type Parked = BTreeMap<u64, Option<(Instant, Vec<Stall>)>>;

pub(crate) struct Stalls {
    last_progress: Instant,
    /// The tasks that are ready or running, by sequence.
    running: BTreeMap<u64, (Arc<Task>, Parked)>,
    waiting_calls: Vec<Arc<Call>>,
    /// Another process may end any wait.
    pub shares_memory: bool,
}

impl Default for Stalls {
    fn default() -> Self {
        Self {
            last_progress: Instant::now(),
            running: BTreeMap::new(),
            waiting_calls: Vec::new(),
            shares_memory: false,
        }
    }
}

impl Stalls {
    pub fn note_running(&mut self, task: &Arc<Task>, is_running: bool) {
        self.last_progress = Instant::now();
        match is_running {
            true => self.running.insert(task.sequence, (task.clone(), Parked::new())),
            false => self.running.remove(&task.sequence),
        };
    }

    pub fn note_host(&mut self, is_waiting: bool) {
        let call = Call::current();
        self.last_progress = Instant::now();
        match self.waiting_calls.iter().position(|waiting| Arc::ptr_eq(waiting, &call)) {
            _ if is_waiting => self.waiting_calls.push(call),
            index => _ = self.waiting_calls.swap_remove(index.unwrap_or(0)),
        }
    }

    fn is_deadlock(&self) -> bool {
        let has_stalled_for = |time| {
            let is_late = |stall: &Option<(Instant, _)>| {
                stall.as_ref().is_some_and(|(seen, _)| *seen > self.last_progress + time)
            };
            self.running.values().all(|(_, parked)| !parked.is_empty() && parked.values().all(is_late))
        };
        !self.shares_memory
            && !self.waiting_calls.is_empty()
            && self.last_progress.elapsed() > PATIENCE
            && has_stalled_for(PATIENCE)
            && (programs_threads() <= self.waiting_calls.len() || has_stalled_for(PATIENCE_WITH_THREADS))
    }
}

fn programs_threads() -> usize {
    let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    threads.filter(|it| !std::fs::read(it.path().join("comm")).is_ok_and(|name| name.starts_with(b"hipemu-"))).count()
}

impl Checker {
    pub(crate) fn note_progress(&self) {
        self.stalls.as_ref().inspect(|stalls| stalls.lock().last_progress = Instant::now());
    }

    pub(crate) fn end_stall(&self, task: &Task, block: u64) {
        self.stalls
            .as_ref()
            .inspect(|it| _ = it.lock().running.get_mut(&task.sequence).map(|(_, parked)| parked.remove(&block)));
    }

    /// After a deadlock it ends the process, which nothing else ever would.
    pub(crate) fn note_stall(&self, task: &Task, block: u64, stall: Option<Vec<Stall>>) {
        let Some(mut stalls) = self.stalls.as_ref().map(|stalls| stalls.lock()) else { return };
        stalls.last_progress = if stall.is_none() { Instant::now() } else { stalls.last_progress };
        stalls
            .running
            .get_mut(&task.sequence)
            .map(|(_, parked)| parked.insert(block, stall.map(|it| (Instant::now(), it))));
        if stalls.is_deadlock() {
            stalls.last_progress = Instant::now();
            if self.findings.add(self.describe_deadlock(&stalls)) {
                self.save();
                exit::give_up();
            }
        }
    }

    fn describe_deadlock(&self, Stalls { running, waiting_calls, .. }: &Stalls) -> Finding {
        let message = format!("deadlock: {} waits for work that can never finish", waiting_calls[0].name);
        let mut finding = Finding::new(Check::Sync, message, waiting_calls[0].place());
        for (task, parked) in running.values() {
            let stalls = parked.values().flatten().flat_map(|(_, stalls)| stalls);
            let kind = |stall: &&Stall| if let Stall::Wave { site, .. } = stall { *site } else { None };
            for stall in stalls.unique_by(kind).sorted_by_key(kind).take(MOST_NOTES) {
                let (text, place, address) = stall.describe(task);
                finding = finding.against(Note::new(text.into(), place));
                finding.notes.extend(address.and_then(|address| self.regions.note_for(address)));
            }
            let first = parked.values().flatten().flat_map(|(_, stalls)| stalls).next();
            if let Some(Stall::Wave { subject, .. }) = first
                && parked.len() >= subject.resident_blocks
                && subject.shape.grid.volume() > subject.resident_blocks as u64
            {
                let text = format!(
                    "the device holds {} of its blocks at once, and no more can start",
                    subject.resident_blocks
                );
                finding = finding.with(Note::new(text, task.call.place()));
            }
        }
        finding
    }
}

impl Stall {
    fn describe(&self, task: &Task) -> (&'static str, Place, Option<u64>) {
        let &Self::Wave { ref subject, block, wave, site, is_at_barrier, address } = self else {
            let address = if let Self::Stream { address } = self { Some(*address) } else { None };
            return ("a stream waits for a value that nothing writes", task.call.place(), address);
        };
        let place = subject.place(site.unwrap_or(0), Some(block), Some(subject.threads_of(wave)));
        match site {
            None => ("waves go round a loop that reads no memory", Place { source: None, offset: None, ..place }, None),
            Some(_) if is_at_barrier => ("waves wait at this barrier for the rest of their block", place, None),
            Some(_) => ("waves go round a loop, waiting for this memory to change", place, address),
        }
    }
}
