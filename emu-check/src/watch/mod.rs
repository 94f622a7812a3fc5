//! The checks within a kernel. One thread runs a block, so what only its waves share needs no lock.

mod access;
mod barriers;
mod bounds;
mod footprint;
mod handoffs;
mod unwritten;

use std::sync::Arc;

use emu_core::{Check, Observed};
use emu_isa::ir::{LANES, Probe, Space};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::access::Data;
use self::barriers::Barriers;
pub use self::bounds::Attempt;
pub(crate) use self::handoffs::Handoffs;
use self::handoffs::Search;
use crate::coverage::Counts;
use crate::memory::{Kind, Line, Region, Stamp, View};
use crate::order::{Clock, Task};
use crate::report::{Finding, Note, Place};
use crate::stalls::Stall;
use crate::{Checker, Subject};

/// How many states a wave may go through while it waits.
const MOST_STATES: usize = 4096;

/// A wave at an instruction.
#[derive(Clone, Copy)]
pub struct At {
    pub block: u64,
    pub wave: u32,
    pub address: u64,
}

/// The lanes of an access that reach one kind of memory: global, shared or private.
#[derive(Clone, Copy)]
pub struct Lanes<'a> {
    pub space: Space,
    pub base: u64,
    pub offsets: &'a [u32; LANES],
    pub active: u64,
    /// Of each lane.
    pub bytes: u8,
    /// Whether the wave makes it as a whole, in the place of its first lane.
    pub is_scalar: bool,
}

/// Watches blocks of one launch, one after the other.
pub struct Watch {
    checker: &'static Checker,
    task: Arc<Task>,
    /// The task's witness.
    user: u32,
    subject: Arc<Subject>,
    clock: Clock,
    checks_memory: bool,
    checks_races: bool,
    checks_sync: bool,
    checks_writing: bool,
    views: Vec<View>,
    untracked_page: Option<u64>,
    block: Block,
    counts: Counts,
}

#[derive(Default)]
struct Block {
    index: Option<u64>,
    waves: Vec<Wave>,
    shared: Vec<Line>,
    barriers: Barriers,
    /// Whether it has made a plain write to global memory, or learnt of one, so that it has something to hand on.
    has_news: bool,
    /// The earliest phases in which a wave acquired anything, and acquired from an atomic.
    first_acquired: [Option<u32>; 2],
    states: FxHashSet<u64>,
    /// Words that run past the end of their memory, each with the load that no atomic has explained yet.
    last_words: FxHashMap<u64, Option<(u32, Finding)>>,
}

#[derive(Default)]
struct Wave {
    phase: u32,
    epoch: u32,
    /// Where the program's own code last made a call.
    caller: Option<u32>,
    has_written_in_phase: bool,
    /// As for the block.
    has_acquired: [bool; 2],
    last_sources: u64,
    search: Search,
    last_access: Option<LastAccess>,
    /// The latest plain reads, as instruction and address. One may turn out to seed a compare-and-swap.
    reads: [(u32, u64); 4],
    /// The barrier that it last reached, and the lanes that were not there.
    barrier: u32,
    absent: u64,
    /// Where it last read something unwritten, and from which allocation.
    last_unwritten: Option<(u32, Option<Arc<Region>>)>,
    /// The unwritten bits of private memory, by lane and byte.
    private: FxHashMap<(u8, u64), u8>,
}

#[derive(Clone, Copy)]
struct LastAccess {
    site: u32,
    /// If it is global.
    address: Option<u64>,
}

impl Lanes<'_> {
    fn each(&self) -> impl Iterator<Item = usize> + use<> {
        let active = self.active;
        (0..LANES).filter(move |lane| active >> lane & 1 == 1)
    }

    fn first(&self) -> usize {
        self.active.trailing_zeros() as usize % LANES
    }

    fn address(&self, lane: usize) -> u64 {
        self.base.wrapping_add(self.offsets[lane].into())
    }
}

impl Watch {
    pub fn new(checker: &'static Checker, observed: &Observed, subject: &Arc<Subject>) -> Self {
        let (task, has) = (Task::of(&observed.record), |check| checker.options.has(check));
        let (user, clock) = (checker.order.enrol(&task, Some(subject)), task.clock.read().clone());
        Self {
            checker,
            task,
            user,
            subject: subject.clone(),
            clock,
            checks_memory: has(Check::Memory),
            checks_races: has(Check::Race),
            checks_sync: has(Check::Sync),
            checks_writing: has(Check::Uninit),
            views: Vec::new(),
            untracked_page: None,
            block: Block::default(),
            counts: Counts::default(),
        }
    }

    /// For a probe that is no access. `lanes` are those that it is about.
    pub fn probe(&mut self, at: At, probe: Probe, lanes: u64) {
        let (site, offset) = (self.enter(at), at.address - self.subject.code.base);
        match probe {
            Probe::Barrier => self.reach_barrier(at, site, lanes),
            Probe::GridBarrier => self.meet_grid(at, site),
            Probe::Call => self.wave(at).caller = Some(offset as u32),
            Probe::Decision(decision) => self.report_decision(at, site, decision, lanes),
            Probe::Unawaited(user) => self.report_unawaited(at, site, (user - self.subject.code.base) as u32),
            Probe::Stretch(end) => {
                *self.counts.entry((offset, end - self.subject.code.base)).or_default() +=
                    u64::from(lanes.count_ones());
            }
            _ => unreachable!("{probe:?} is an access"),
        }
    }

    pub fn wants_states(&self) -> bool {
        self.checks_sync
    }

    /// The block gives up its core. Each wave that has not ended comes with a digest of all that it can see but global
    /// memory. Once all of those have been seen before, only someone else can get the block out of its loop.
    pub fn park(&mut self, block: u64, states: &[(u32, u64)]) {
        self.enter(At { block, wave: 0, address: self.subject.code.base });
        if self.block.states.len() > MOST_STATES {
            self.block.states.clear();
        }
        let news =
            states.iter().filter(|&&(wave, state)| self.block.states.insert(state.wrapping_add(wave.into()))).count();
        let stall = (news == 0).then(|| states.iter().map(|&(wave, _)| self.stall_of(block, wave)).collect());
        self.checker.note_stall(&self.task, block, stall);
    }

    fn stall_of(&self, block: u64, index: u32) -> Stall {
        let wave = &self.block.waves[index as usize];
        let is_at_barrier = wave.phase > self.block.barriers.phase && wave.last_access.is_none();
        let access = wave.last_access.filter(|_| !is_at_barrier);
        let site = if is_at_barrier { Some(wave.barrier) } else { access.map(|access| access.site) };
        let (subject, address) = (self.subject.clone(), access.and_then(|access| access.address));
        Stall::Wave { subject, block, wave: index, site, is_at_barrier, address }
    }

    /// Starts afresh if the block is new. Returns the instruction's site, or within a library's function that of its call.
    #[inline]
    fn enter(&mut self, at: At) -> u32 {
        if self.block.index != Some(at.block) {
            self.start(at.block);
        }
        let offset = at.address.wrapping_sub(self.subject.code.base);
        let caller = self.block.waves[at.wave as usize].caller;
        caller.filter(|_| self.subject.code.is_in_library_function(offset)).unwrap_or(offset as u32)
    }

    fn start(&mut self, index: u64) {
        self.leave_block();
        let (mut waves, mut shared) = (std::mem::take(&mut self.block.waves), std::mem::take(&mut self.block.shared));
        waves.clear();
        waves
            .resize_with(self.subject.shape.block.volume().div_ceil(self.subject.lanes.into()) as usize, Wave::default);
        shared.iter_mut().for_each(Line::clear);
        self.block = Block { index: Some(index), waves, shared, ..Block::default() };
    }

    fn leave_block(&mut self) {
        self.report_last_words();
        if let Some(index) = self.block.index.filter(|_| !self.block.states.is_empty()) {
            self.checker.end_stall(&self.task, index);
        }
    }

    fn wave(&mut self, at: At) -> &mut Wave {
        &mut self.block.waves[at.wave as usize]
    }

    fn stamp(&self, at: At, site: u32, kind: Kind) -> Stamp {
        let Wave { phase, epoch, .. } = self.block.waves[at.wave as usize];
        Stamp { task: self.user, block: at.block as u32, phase, epoch, site, wave: at.wave as u8, kind }
    }

    /// Of one lane, or of the whole wave.
    fn place(&self, at: At, site: u32, lane: Option<usize>) -> Place {
        let threads =
            lane.map_or(self.subject.threads_of(at.wave), |lane| [at.wave * self.subject.lanes + lane as u32; 2]);
        self.subject.place(site, Some(at.block), Some(threads))
    }

    fn report(&self, check: Check, key: impl std::hash::Hash, finding: impl FnOnce() -> Finding) {
        self.checker.findings.report(check, (Arc::as_ptr(&self.subject.code), key), finding);
    }

    fn report_unawaited(&self, at: At, load: u32, user: u32) {
        self.report(Check::Sync, ("unawaited", load), || {
            let message = "the result of a load is used before any s_waitcnt has waited for it".into();
            let load =
                Note::new("the load is here".into(), Place { kernel: None, ..self.subject.place(load, None, None) });
            Finding::new(Check::Sync, message, self.place(at, user, None)).against(load)
        });
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.leave_block();
        self.checker.note_progress();
        if !self.counts.is_empty() {
            let mut all = self.subject.code.counts.lock();
            self.counts.drain().for_each(|(stretch, count)| *all.entry(stretch).or_default() += count);
        }
    }
}
