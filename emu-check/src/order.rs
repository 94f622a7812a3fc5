//! Which tasks happen before which, by vector clocks.
//!
//! Tasks are threaded onto chains, in each of which every task follows the one before. A clock says how much of each
//! chain is past. We cannot see how host threads synchronise, so they count as one.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use emu_core::{Dim3, LaunchShape, Record};
use parking_lot::{Mutex, RwLock};

use crate::Code;
use crate::call::Call;
use crate::memory::{Region, Stamp};
use crate::report::Place;
use crate::trace::Moment;
use crate::watch::Handoffs;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    pub chain: u32,
    tick: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Clock(Vec<u32>);

impl Clock {
    #[inline]
    pub fn has_passed(&self, Position { chain, tick }: Position) -> bool {
        self.0.get(chain as usize).is_some_and(|&passed| passed >= tick)
    }

    pub fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = other.max(*own));
    }
}

pub(crate) struct Task {
    /// Its place among all that the host has asked for.
    pub sequence: u64,
    pub stream: u64,
    pub call: Arc<Call>,
    /// None for a mere point in a stream.
    pub name: Option<Arc<str>>,
    /// Until it is ready.
    after: Mutex<Vec<Arc<Self>>>,
    /// It may grow while the task runs, by what the task learns through memory.
    pub clock: RwLock<Clock>,
    pub position: OnceLock<Position>,
    witness: OnceLock<u32>,
    /// For the trace.
    pub moments: Mutex<Vec<Moment>>,
    pub handoffs: Mutex<Handoffs>,
    /// The memory that is freed at this point. None once that has passed.
    pub frees: Mutex<Option<Vec<Arc<Region>>>>,
}

/// A kernel of machine code, and the shape of its launch.
pub struct Subject {
    pub name: Arc<str>,
    pub code: Arc<Code>,
    pub shape: LaunchShape,
    pub lanes: u32,
    pub shared_bytes: u32,
    pub resident_blocks: usize,
}

/// What is kept for ever of a task that has touched memory.
pub(crate) struct Witness {
    pub position: Position,
    pub clock: Clock,
    pub stream: u64,
    pub call: Arc<Call>,
    name: Arc<str>,
    subject: Option<Arc<Subject>>,
}

#[derive(Default)]
pub(crate) struct Order {
    state: Mutex<State>,
    witnesses: boxcar::Vec<Witness>,
}

#[derive(Default)]
struct State {
    sequence: u64,
    host: Clock,
    lengths: Vec<u32>,
    unfinished: BTreeSet<u64>,
    names: BTreeSet<Arc<str>>,
}

impl Task {
    pub fn of(record: &Record) -> Arc<Self> {
        record.clone().downcast().expect("we made every record")
    }

    pub fn follows(&self, other: &Self) -> bool {
        other.position.get().is_some_and(|&position| self.clock.read().has_passed(position))
    }
}

impl Order {
    pub fn next_sequence(&self) -> u64 {
        let mut state = self.state.lock();
        state.sequence += 1;
        state.sequence
    }

    pub fn submit(&self, stream: u64, name: Option<String>, after: Vec<Arc<Task>>) -> Arc<Task> {
        let (sequence, call, mut state) = (self.next_sequence(), Call::current(), self.state.lock());
        state.unfinished.insert(sequence);
        let name = name.map(|name| state.names.get(&*name).cloned().unwrap_or_else(|| name.into()));
        state.names.extend(name.clone());
        let (position, witness, moments, handoffs) = Default::default();
        let (after, clock, frees) = (after.into(), state.host.clone().into(), Some(Vec::new()).into());
        Arc::new(Task { sequence, stream, call, name, after, clock, position, witness, moments, handoffs, frees })
    }

    /// Gives the task its clock. Returns the tasks that it follows.
    pub fn start(&self, task: &Task) -> Vec<Arc<Task>> {
        let (after, mut clock) = (std::mem::take(&mut *task.after.lock()), task.clock.write());
        after.iter().for_each(|earlier| clock.join(&earlier.clock.read()));
        let lengths = &mut self.state.lock().lengths;
        let own = after.iter().filter_map(|earlier| Some(earlier.position.get()?.chain as usize));
        let chain = own.chain(0..lengths.len()).find(|&chain| clock.0.get(chain) == Some(&lengths[chain]));
        let chain = chain.unwrap_or_else(|| (lengths.len(), lengths.push(0)).0);
        lengths[chain] += 1;
        clock.0.resize(lengths.len(), 0);
        clock.0[chain] = lengths[chain];
        task.position.get_or_init(|| Position { chain: chain as u32, tick: lengths[chain] });
        after
    }

    pub fn finish(&self, task: &Task) {
        self.state.lock().unfinished.remove(&task.sequence);
    }

    pub fn show_to_host(&self, task: &Task) {
        let clock = task.clock.read().clone();
        self.state.lock().host.join(&clock);
    }

    pub fn host_clock(&self) -> Clock {
        self.state.lock().host.clone()
    }

    pub fn oldest_unfinished(&self) -> u64 {
        self.state.lock().unfinished.first().copied().unwrap_or(u64::MAX)
    }

    /// The number by which shadows know a running task.
    pub fn enrol(&self, task: &Task, subject: Option<&Arc<Subject>>) -> u32 {
        *task.witness.get_or_init(|| {
            self.witnesses.push(Witness {
                position: task.position.get().copied().unwrap_or_default(),
                clock: task.clock.read().clone(),
                stream: task.stream,
                call: task.call.clone(),
                name: task.name.clone().unwrap_or_default(),
                subject: subject.cloned(),
            }) as u32
        })
    }

    #[inline]
    pub fn witness(&self, number: u32) -> &Witness {
        &self.witnesses[number as usize]
    }
}

impl Subject {
    /// `site` is an offset in the code.
    pub(crate) fn place(&self, site: u32, block: Option<u64>, threads: Option<[u32; 2]>) -> Place {
        let source = self.code.source(site.into());
        let point = |size: Dim3, index: u64| size.nth(index.min(size.volume() - 1)).to_array();
        Place {
            kernel: Some(self.name.to_string()),
            block: block.map(|block| point(self.shape.grid, block)),
            threads: threads.map(|ends| ends.map(|thread| point(self.shape.block, thread.into()))),
            offset: source.is_none().then_some(site),
            source,
            function: None,
        }
    }

    pub(crate) fn threads_of(&self, wave: u32) -> [u32; 2] {
        [wave * self.lanes, (wave + 1) * self.lanes - 1]
    }
}

impl Witness {
    pub fn is_machine_code(&self) -> bool {
        self.subject.is_some()
    }

    /// Whether the read at this site has been seen to seed a compare-and-swap.
    pub fn is_seed(&self, site: u32) -> bool {
        self.subject.as_ref().is_some_and(|subject| subject.code.seeds.read().contains(&site))
    }

    /// Of one of its accesses.
    pub fn place(&self, stamp: &Stamp) -> Place {
        let Some(subject) = &self.subject else {
            return Place { kernel: Some(self.name.to_string()), ..self.call.place() };
        };
        let block = (stamp.block != Stamp::MANY_BLOCKS).then_some(stamp.block.into());
        let threads = (stamp.wave != Stamp::MANY_WAVES).then(|| subject.threads_of(stamp.wave.into()));
        subject.place(stamp.site, block, threads)
    }
}
