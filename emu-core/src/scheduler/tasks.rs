//! The table of unfinished tasks, and the queue of those that are ready.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use fastrand::Rng;
use slab::Slab;

use super::job::{Claim, Job, Outcome, Slice};
use crate::stream::StreamId;
use crate::{Activity, Fault, Kernel, Observed, Observer, Record};

pub(super) type TaskKey = usize;
type HostCall = Box<dyn FnOnce(Option<&Observed>) -> Result<(), Fault> + Send>;

pub(crate) enum Work {
    /// Completes as soon as its predecessors have.
    Marker,
    /// Has at least one block.
    Grid(Arc<dyn Kernel>),
    /// Has a thread to itself, since it may block.
    Host(HostCall),
}

impl Work {
    pub fn grid(kernel: Arc<dyn Kernel>) -> Self {
        if kernel.block_count() == 0 { Self::Marker } else { Self::Grid(kernel) }
    }

    pub fn host(function: impl FnOnce() + Send + 'static) -> Self {
        Self::Host(Box::new(|_| {
            function();
            Ok(())
        }))
    }

    /// Work that only lets go of `value`, whose destructor may be the program's code.
    pub fn dropping(value: impl Send + 'static) -> Self {
        Self::host(|| drop(value))
    }

    fn activity(&self) -> Activity<'_> {
        match self {
            Self::Marker => Activity::Marker,
            Self::Grid(kernel) => Activity::Grid(&**kernel),
            Self::Host(_) => Activity::Host,
        }
    }
}

/// Tells whether a task has finished, and when.
#[derive(Clone)]
pub(crate) struct Completion(Arc<Status>);

struct Status {
    /// Valid until the task completes.
    key: TaskKey,
    stream: StreamId,
    time: OnceLock<Instant>,
    observed: Option<Observed>,
    is_seen: AtomicBool,
}

impl Completion {
    pub fn is_complete(&self) -> bool {
        self.time().is_some()
    }

    /// Whether later work may go without this dependency. An observer must hear of all that the host has not seen.
    pub fn is_past(&self) -> bool {
        self.is_complete() && (self.0.observed.is_none() || self.0.is_seen.load(Ordering::Acquire))
    }

    /// For when the host has learnt that it is complete.
    pub fn note_seen(&self) {
        if let Some(Observed { observer, record }) = &self.0.observed {
            observer.seen_finished(record);
            self.0.is_seen.store(true, Ordering::Release);
        }
    }

    pub fn observed(&self) -> Option<&Observed> {
        self.0.observed.as_ref()
    }

    pub fn record(&self) -> Option<&Record> {
        self.observed().map(|observed| &observed.record)
    }

    pub fn time(&self) -> Option<Instant> {
        self.0.time.get().copied()
    }

    pub fn stream(&self) -> StreamId {
        self.0.stream
    }
}

struct Task {
    completion: Completion,
    unfinished_predecessors: usize,
    successors: Vec<TaskKey>,
    /// Taken when the task becomes ready.
    work: Option<Work>,
    job: Option<Job>,
    is_queued: bool,
    /// Only under a seed: what it follows, until a host thread is found to wait for it.
    unneeded: Option<Vec<Completion>>,
}

#[derive(Default)]
pub(super) struct Tasks {
    table: Slab<Task>,
    /// The jobs that have a slice to hand out. They take turns.
    ready: VecDeque<TaskKey>,
    ready_host_functions: VecDeque<(TaskKey, HostCall)>,
    /// Under a seed, they are here until they are chosen.
    held_host_functions: Vec<(TaskKey, HostCall)>,
    launches: u64,
    observer: Option<&'static dyn Observer>,
    is_seeded: bool,
}

impl Tasks {
    pub fn new(observer: Option<&'static dyn Observer>, is_seeded: bool) -> Self {
        Self { observer, is_seeded, ..Self::default() }
    }

    pub fn add<'a>(
        &mut self,
        stream: StreamId,
        work: Work,
        after: impl IntoIterator<Item = &'a Completion> + Clone,
    ) -> Completion {
        let key = self.table.vacant_key();
        let observed = self.observer.map(|observer| {
            let after = after.clone().into_iter().filter_map(Completion::record).cloned().collect();
            Observed { observer, record: observer.submitted(stream.serial, work.activity(), after) }
        });
        let completion =
            Completion(Arc::new(Status { key, stream, time: OnceLock::new(), observed, is_seen: false.into() }));
        let unneeded = self.is_seeded.then(|| after.clone().into_iter().cloned().collect());
        let mut unfinished_predecessors = 0;
        for predecessor in after.into_iter().filter(|predecessor| !predecessor.is_complete()) {
            self.table[predecessor.0.key].successors.push(key);
            unfinished_predecessors += 1;
        }
        self.table.insert(Task {
            completion: completion.clone(),
            unfinished_predecessors,
            successors: Vec::new(),
            work: Some(work),
            job: None,
            is_queued: false,
            unneeded,
        });
        if unfinished_predecessors == 0 && self.start(key) {
            self.complete(key);
        }
        completion
    }

    /// Ends a task and starts what waited only for it. Returns whether anyone could be waiting for those that ended.
    pub fn complete(&mut self, key: TaskKey) -> bool {
        let now = Instant::now();
        let mut is_watched = false;
        let (mut next, mut finished) = (Some(key), Vec::new());
        while let Some(key) = next {
            let task = self.table.remove(key);
            task.completion.observed().inspect(|it| it.observer.finished(&it.record));
            task.completion.0.time.get_or_init(|| now);
            is_watched |= Arc::strong_count(&task.completion.0) > 1;
            for successor in task.successors {
                self.table[successor].unfinished_predecessors -= 1;
                if self.table[successor].unfinished_predecessors == 0 && self.start(successor) {
                    finished.push(successor);
                }
            }
            next = finished.pop();
        }
        is_watched
    }

    /// Makes a task ready. Returns whether that has already finished it.
    fn start(&mut self, key: TaskKey) -> bool {
        self.table[key].completion.observed().inspect(|it| it.observer.ready(&it.record));
        match self.table[key].work.take() {
            Some(Work::Grid(kernel)) => {
                self.launches += 1;
                self.table[key].job = Some(Job::new(kernel, self.launches));
                self.requeue(key);
            }
            Some(Work::Host(function)) if self.is_seeded => self.held_host_functions.push((key, function)),
            Some(Work::Host(function)) => self.ready_host_functions.push_back((key, function)),
            Some(Work::Marker) | None => return true,
        }
        false
    }

    /// The id of the launch whose slice is next, which is never zero.
    pub fn next_launch(&self) -> Option<u64> {
        self.table[*self.ready.front()?].job.as_ref().map(Job::launch)
    }

    pub fn has_ready_host_function(&self) -> bool {
        !self.ready_host_functions.is_empty()
    }

    pub fn take_ready_host_function(&mut self) -> Option<(TaskKey, HostCall)> {
        self.ready_host_functions.pop_front()
    }

    /// Hands out the next slice. A thread that serves only one stream must not take it out of turn: it may hold the
    /// only seat, and its own blocks may be waiting for those of another stream.
    pub fn claim(&mut self, stream: Option<StreamId>, cores: usize) -> Option<Claim> {
        let key = *self.ready.front().filter(|&&key| stream.is_none_or(|stream| stream == self.stream_of(key)))?;
        self.ready.pop_front();
        self.table[key].is_queued = false;
        let slice = self.job(key).claim(cores);
        Some(self.hand_out(key, slice, None))
    }

    /// Marks all that must finish before `awaited` can.
    pub fn mark_needed(&mut self, awaited: &[Completion]) {
        let mut pending = awaited.to_vec();
        while let Some(completion) = pending.pop() {
            if !completion.is_complete() {
                pending.extend(self.table[completion.0.key].unneeded.take().into_iter().flatten());
            }
        }
    }

    /// The tasks that a seed can choose from.
    pub fn candidates(&self, must_be_needed: bool) -> impl Iterator<Item = TaskKey> {
        let ready = self.ready.iter().copied().chain(self.held_host_functions.iter().map(|&(key, _)| key));
        ready.filter(move |&key| !must_be_needed || self.table[key].unneeded.is_none())
    }

    /// Returns whether the task is one.
    pub fn release_host_function(&mut self, key: TaskKey) -> bool {
        let held = self.held_host_functions.extract_if(.., |(held, _)| *held == key).next();
        held.map(|held| self.ready_host_functions.push_back(held)).is_some()
    }

    pub fn release_host_functions(&mut self) {
        self.ready_host_functions.extend(self.held_host_functions.drain(..));
    }

    pub fn claim_by_chance(&mut self, key: TaskKey, random: &mut Rng) -> Claim {
        let slice = self.job(key).claim_by_chance(random);
        self.hand_out(key, slice, Some(random.u64(..)))
    }

    fn hand_out(&mut self, key: TaskKey, slice: Slice, seed: Option<u64>) -> Claim {
        let observed = self.table[key].completion.observed().cloned();
        let claim = self.job(key).hand_out(key, slice, observed, seed);
        self.requeue(key);
        claim
    }

    pub fn completion_of(&self, key: TaskKey) -> Completion {
        self.table[key].completion.clone()
    }

    /// Returns whether this is the job's first failure.
    pub fn fail(&mut self, key: TaskKey) -> bool {
        let is_first = self.job(key).fail();
        self.requeue(key);
        is_first
    }

    pub fn settle(&mut self, key: TaskKey, outcome: Outcome) {
        self.job(key).settle(outcome);
        self.requeue(key);
    }

    pub fn give_back(&mut self, key: TaskKey, unstarted: Range<u64>) {
        self.job(key).give_back(unstarted);
        self.requeue(key);
    }

    pub fn take_finished_job(&mut self, key: TaskKey) -> Option<Job> {
        self.table[key].job.take_if(|job| job.is_finished())
    }

    pub fn has_failed(&mut self, key: TaskKey) -> bool {
        self.job(key).has_failed()
    }

    pub fn stream_of(&self, key: TaskKey) -> StreamId {
        self.table[key].completion.stream()
    }

    pub fn job(&mut self, key: TaskKey) -> &mut Job {
        self.table[key].job.as_mut().expect("a job outlives its slices")
    }

    /// Keeps a job in the ready queue exactly while it has a slice to hand out.
    fn requeue(&mut self, key: TaskKey) {
        let has_slice = self.job(key).has_slice();
        match (std::mem::replace(&mut self.table[key].is_queued, has_slice), has_slice) {
            (false, true) => self.ready.push_back(key),
            (true, false) => self.ready.retain(|&queued| queued != key),
            _ => {}
        }
    }
}
