//! One running launch: which of its blocks go next, and how many at a time.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::tasks::TaskKey;
use crate::{Fault, FaultKind, Kernel, Observed, ParkedBlock, Progress};

/// Long enough to hide the scheduler's lock, short enough to balance cores and share them among streams.
const SLICE: Duration = Duration::from_micros(100);
/// Less work than this is done sooner than another core can be woken for it.
const WORTH_SHARING: Duration = Duration::from_micros(20);
/// Handing out less work than this costs more than the balance that it buys.
const SHORTEST_SLICE: Duration = Duration::from_micros(1);
/// A batch grows by at most this factor, since the blocks timed so far may have been the cheap ones.
const BATCH_GROWTH: u64 = 8;
/// Bounds the memory of the blocks that a seed leaves half done.
const MOST_SHUFFLED: usize = 256;
/// How many places of waves a timeout lists.
const MOST_PLACES: usize = 20;

pub(super) struct Job {
    kernel: Arc<dyn Kernel>,
    launch: u64,
    resident_blocks: usize,
    fresh: Range<u64>,
    /// Blocks that were handed out and not started, the lowest last. A parked block may be waiting for one, so they go
    /// first, however many blocks are resident.
    returned: Vec<Range<u64>>,
    parked: VecDeque<Box<dyn ParkedBlock>>,
    running: usize,
    batch_size: u64,
    smallest_batch: u64,
    is_worth_sharing: bool,
    has_failed: bool,
    /// Kept only if there is a time limit.
    began: Option<Instant>,
}

pub(super) enum Slice {
    Start(Range<u64>),
    Resume(Box<dyn ParkedBlock>),
}

pub(super) struct Claim {
    pub key: TaskKey,
    pub launch: u64,
    pub kernel: Arc<dyn Kernel>,
    pub slice: Slice,
    pub observed: Option<Observed>,
    pub seed: Option<u64>,
}

pub(super) struct Outcome {
    pub progress: Result<Progress, Fault>,
    pub started: u64,
    pub unstarted: Range<u64>,
    pub time: Duration,
}

impl Job {
    pub fn new(kernel: Arc<dyn Kernel>, launch: u64) -> Self {
        Self {
            launch,
            resident_blocks: kernel.resident_blocks().max(1),
            fresh: 0..kernel.block_count(),
            returned: Vec::new(),
            parked: VecDeque::new(),
            running: 0,
            batch_size: 1,
            smallest_batch: 1,
            is_worth_sharing: !kernel.is_preemptible(),
            has_failed: false,
            began: None,
            kernel,
        }
    }

    pub fn launch(&self) -> u64 {
        self.launch
    }

    pub fn has_slice(&self) -> bool {
        let has_blocks = !self.returned.is_empty() || self.may_start_fresh() || !self.parked.is_empty();
        has_blocks && !self.has_failed && (self.running == 0 || self.is_worth_sharing)
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub fn is_finished(&self) -> bool {
        self.running == 0 && !self.has_slice()
    }

    pub fn claim(&mut self, cores: usize) -> Slice {
        if let Some(mut blocks) = self.returned.pop() {
            let batch = split_off_front(&mut blocks, self.batch_size);
            self.returned.extend((!blocks.is_empty()).then_some(blocks));
            Slice::Start(batch)
        } else if !self.may_start_fresh()
            && let Some(block) = self.parked.pop_front()
        {
            Slice::Resume(block)
        } else {
            // Batches shrink towards the end, so that the cores finish together.
            let sharers = if self.is_worth_sharing { 2 * cores as u64 - 1 } else { 1 };
            let share = (self.fresh.end - self.fresh.start).div_ceil(sharers).max(self.smallest_batch);
            Slice::Start(split_off_front(&mut self.fresh, self.batch_size.min(share)))
        }
    }

    /// One block, of those that the device would hold at once. Like the device, it takes them in in rising order.
    pub fn claim_by_chance(&mut self, random: &mut Rng) -> Slice {
        while self.may_start_fresh()
            && self.returned.len() + self.parked.len() < self.resident_blocks.min(MOST_SHUFFLED)
        {
            self.returned.push(split_off_front(&mut self.fresh, 1));
        }
        if self.returned.is_empty() && self.parked.is_empty()
            || self.may_start_fresh() && self.returned.is_empty() && random.u8(..16) == 0
        {
            return Slice::Start(split_off_front(&mut self.fresh, 1));
        }
        match random.usize(..self.returned.len() + self.parked.len()) {
            index if index < self.parked.len() => {
                Slice::Resume(self.parked.swap_remove_back(index).expect("it is there"))
            }
            index => Slice::Start(self.returned.swap_remove(index - self.parked.len())),
        }
    }

    pub fn hand_out(&mut self, key: TaskKey, slice: Slice, observed: Option<Observed>, seed: Option<u64>) -> Claim {
        self.running += 1;
        Claim { key, launch: self.launch, kernel: self.kernel.clone(), slice, observed, seed }
    }

    /// Hands out no more slices. Returns whether this is the job's first failure.
    pub fn fail(&mut self) -> bool {
        !std::mem::replace(&mut self.has_failed, true)
    }

    /// Turns the outcome of a slice into a fault if the launch is overdue. It tells of the waves that are not on a core.
    pub fn enforce(&mut self, limit: Duration, outcome: &mut Outcome) {
        let is_overdue = self.began.get_or_insert_with(|| Instant::now() - outcome.time).elapsed() > limit;
        let latest = match &outcome.progress {
            Ok(Progress::Parked(block)) if is_overdue => Some(block),
            Ok(Progress::Finished) if is_overdue && self.has_slice() => None,
            _ => return,
        };
        let mut places = BTreeMap::<String, Vec<String>>::new();
        for [place, wave] in self.parked.iter().chain(latest).flat_map(|block| block.waves()) {
            places.entry(place).or_default().push(wave);
        }
        let unstarted = self.returned.iter().chain([&self.fresh]).map(|blocks| blocks.end - blocks.start).sum::<u64>();
        let mut detail = format!(
            "still running after {limit:?}, with {unstarted} of {} blocks yet to start",
            self.kernel.block_count()
        );
        for (place, waves) in places.iter().take(MOST_PLACES) {
            let others = if waves.len() > 1 { format!(" and {} more", waves.len() - 1) } else { String::new() };
            detail += &format!("\n    {place}: {}{others}", waves[0]);
        }
        outcome.progress = Err(Fault { kind: FaultKind::Timeout, kernel: self.kernel.name(), detail });
    }

    /// Ends a slice, and records how it went.
    pub fn settle(&mut self, outcome: Outcome) {
        self.running -= 1;
        if !outcome.unstarted.is_empty() {
            self.give_back(outcome.unstarted);
        }
        match outcome.progress {
            Ok(Progress::Finished) if outcome.started > 0 => self.learn_pace(outcome.started, outcome.time),
            Ok(Progress::Finished) | Err(_) => {}
            Ok(Progress::Parked(block)) => {
                self.parked.push_back(block);
                self.batch_size = 1;
                self.is_worth_sharing = true;
            }
        }
    }

    pub fn give_back(&mut self, unstarted: Range<u64>) {
        self.is_worth_sharing = true;
        if !unstarted.is_empty() {
            let position = self.returned.partition_point(|blocks| blocks.start > unstarted.start);
            self.returned.insert(position, unstarted);
        }
    }

    fn may_start_fresh(&self) -> bool {
        !self.fresh.is_empty() && self.parked.len() + self.running < self.resident_blocks
    }

    fn learn_pace(&mut self, blocks: u64, time: Duration) {
        let seconds_per_block = time.as_secs_f64() / blocks as f64;
        let fitting = |slice: Duration| (slice.as_secs_f64() / seconds_per_block) as u64;
        self.smallest_batch = fitting(SHORTEST_SLICE);
        self.batch_size = fitting(SLICE).clamp(1, blocks.max(self.batch_size).saturating_mul(BATCH_GROWTH));
        let remaining = (self.fresh.end - self.fresh.start) as f64 * seconds_per_block;
        self.is_worth_sharing |= remaining > WORTH_SHARING.as_secs_f64();
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.kernel.finish(self.launch);
    }
}

#[inline]
pub(super) fn split_off_front(blocks: &mut Range<u64>, count: u64) -> Range<u64> {
    let front = blocks.start..blocks.end.min(blocks.start.saturating_add(count));
    blocks.start = front.end;
    front
}
