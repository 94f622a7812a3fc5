//! Order that waves make through memory: one writes its data, waits for its stores and raises a flag, and another sees it.
//!
//! A release leaves no mark in the code but that wait, so any write may turn out to be a flag. A wave that polls notes
//! whose writes it saw, and those notes are searched only when two accesses would otherwise race.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use emu_isa::ir::{Exchange, Probe, Space};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{At, Lanes, Watch};
use crate::Checker;
use crate::memory::{Kind, Region, Stamp, lines_of};
use crate::order::Task;
use crate::report::Place;

/// Of one launch. Beyond so many, a wave that has acquired anything is trusted.
const MOST_NOTES: usize = 2 << 20;
/// No line has this address.
const GRID_BARRIER: Variable = (None, 1);

/// A line, and if it is in shared memory its block.
type Variable = (Option<u32>, u64);

#[derive(Default)]
pub(crate) struct Handoffs {
    /// By block.
    acquired: FxHashMap<u32, Vec<Acquisition>>,
    /// The atomics of waves that had something to hand on. Each passes on those before it.
    releases: FxHashMap<Variable, Vec<Stamp>>,
    /// By block, where its own are among those.
    released: FxHashMap<u32, Vec<(Variable, usize)>>,
    notes: usize,
    /// Reads that race with atomics, unless they turn out to seed a compare-and-swap. By both accesses' sites.
    suspects: FxHashMap<[(u32, u32); 2], Suspect>,
}

struct Suspect {
    old: Stamp,
    new: Stamp,
    place: Place,
    region: Option<Arc<Region>>,
}

#[derive(Clone)]
struct Acquisition {
    wave: u8,
    phase: u32,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Write(Stamp),
    Releases(Variable, Range<usize>),
}

/// How far one wave has looked into what it knows.
#[derive(Default)]
pub(super) struct Search {
    pending: Vec<Source>,
    /// By block.
    reached: FxHashMap<u32, SmallVec<[Stamp; 1]>>,
    /// How many of the acquisitions of a block, or for its own block of a wave, are pending or done.
    taken: FxHashMap<(u32, u8), usize>,
    /// The same for its own phase, and for releases.
    own: (u32, usize),
    releases_taken: FxHashMap<Variable, usize>,
}

/// Whether whoever sees the write `flag` knows of `old`. Within a block nothing overtakes, so it needs no wait.
fn covers(flag: &Stamp, old: &Stamp, is_own_block: bool) -> bool {
    let is_in_time = old.epoch < flag.epoch || old.epoch == flag.epoch && (is_own_block || old.kind != Kind::Write);
    let is_vague = [flag.wave, old.wave].contains(&Stamp::MANY_WAVES);
    flag.block == Stamp::MANY_BLOCKS
        || flag.block == old.block && (old.phase < flag.phase || is_vague || old.wave == flag.wave && is_in_time)
}

impl Acquisition {
    fn serves(&self, own: &Stamp) -> bool {
        self.wave == own.wave || self.phase < own.phase
    }
}

impl Handoffs {
    /// The usual case at a barrier of the whole grid, where each wave's search would walk through every block.
    fn is_direct(&self, old: &Stamp, own: &Stamp) -> bool {
        const LATEST: usize = 8;
        let acquired =
            self.acquired.get(&own.block).into_iter().flatten().rev().filter(|it| it.serves(own)).take(LATEST);
        let is_acquired = |&(variable, index): &(Variable, usize)| {
            acquired
                .clone()
                .any(|it| matches!(&it.source, Source::Releases(its, all) if *its == variable && all.contains(&index)))
        };
        let released = self.released.get(&old.block).into_iter().flatten().rev().take(LATEST);
        released
            .filter(|it| is_acquired(it))
            .any(|(variable, index)| covers(&self.releases[variable][*index], old, old.block == own.block))
    }
}

impl Search {
    fn finds(&mut self, old: &Stamp, own: &Stamp, handoffs: &Handoffs) -> bool {
        let acquired = |block| handoffs.acquired.get(&block).map_or(&[][..], Vec::as_slice);
        let is_covered = |flag: &Stamp| covers(flag, old, flag.block == own.block);
        if [old.block, Stamp::MANY_BLOCKS].iter().filter_map(|block| self.reached.get(block)).flatten().any(is_covered)
        {
            return true;
        }
        let start = if self.own.0 == own.phase { self.own.1 } else { 0 };
        let usable = acquired(own.block)[start..].iter().filter(|it| it.serves(own));
        self.own = (own.phase, acquired(own.block).len());
        usable.for_each(|acquisition| self.add(&acquisition.source, handoffs));
        while let Some(source) = self.pending.pop() {
            let flag = match source {
                Source::Write(flag) => flag,
                Source::Releases(variable, mut indices) => {
                    let Some(last) = indices.next_back() else { continue };
                    self.pending.push(Source::Releases(variable, indices));
                    handoffs.releases[&variable][last]
                }
            };
            let known = self.reached.entry(flag.block).or_default();
            known.retain(|earlier| {
                earlier.wave != flag.wave || (earlier.phase, earlier.epoch) > (flag.phase, flag.epoch)
            });
            known.extend(known.iter().all(|later| later.wave != flag.wave).then_some(flag));
            let (wave, all) =
                (if flag.block == own.block { flag.wave } else { Stamp::MANY_WAVES }, acquired(flag.block));
            let taken = self.taken.insert((flag.block, wave), all.len()).unwrap_or(0);
            all[taken..]
                .iter()
                .filter(|it| wave == Stamp::MANY_WAVES || it.wave == wave)
                .for_each(|it| self.add(&it.source, handoffs));
            if is_covered(&flag) {
                return true;
            }
        }
        false
    }

    fn add(&mut self, source: &Source, handoffs: &Handoffs) {
        self.pending.push(match *source {
            Source::Releases(variable, Range { end, .. }) => {
                // A block at the grid's barrier counts on arrivals that are still to come.
                let end = end.min(handoffs.releases.get(&variable).map_or(0, Vec::len));
                let taken = self.releases_taken.entry(variable).or_default();
                Source::Releases(variable, std::mem::replace(taken, end.max(*taken))..end)
            }
            Source::Write(flag) => Source::Write(flag),
        });
    }
}

impl Watch {
    pub(super) fn note_part_in_handoffs(
        &mut self,
        at: At,
        probe: Probe,
        stamp: &Stamp,
        lanes: &Lanes,
        runs: &[Range<u64>],
    ) {
        let (block, is_global) = (&mut self.block, lanes.space == Space::Global);
        let wave = &mut block.waves[at.wave as usize];
        match stamp.kind {
            Kind::Read => {
                wave.reads = [(stamp.site, lanes.address(lanes.first())), wave.reads[0], wave.reads[1], wave.reads[2]]
            }
            Kind::Write => (wave.has_written_in_phase, block.has_news) = (true, block.has_news || is_global),
            Kind::Update
                if if is_global { block.has_news } else { wave.has_written_in_phase || wave.has_acquired[0] } =>
            {
                let lines = runs.iter().flat_map(|run| lines_of(run.clone()));
                self.release(stamp, lines.map(|(line, _)| ((!is_global).then_some(stamp.block), line)));
            }
            Kind::Update | Kind::Poll | Kind::Exchange => {}
        }
        if let Probe::Update(_, Exchange::IfEqual) = probe {
            let (reads, seeds) = (std::mem::take(&mut self.wave(at).reads), &self.subject.code.seeds);
            let seed = reads.into_iter().find(|&(site, read)| site != 0 && runs.iter().any(|run| run.contains(&read)));
            seed.filter(|(site, _)| !seeds.read().contains(site)).map(|(site, _)| seeds.write().insert(site));
        }
    }

    fn release(&self, stamp: &Stamp, variables: impl Iterator<Item = Variable>) -> usize {
        let (handoffs, mut length) = (&mut *self.task.handoffs.lock(), 0);
        for variable in variables.take(MOST_NOTES.saturating_sub(handoffs.notes)) {
            let all = handoffs.releases.entry(variable).or_default();
            if all.last() != Some(stamp) {
                handoffs.released.entry(stamp.block).or_default().push((variable, all.len()));
                all.push(*stamp);
                handoffs.notes += 1;
            }
            length = all.len();
        }
        length
    }

    /// `writers` come with their lines.
    pub(super) fn acquire(&mut self, at: At, space: Space, writers: &[(u64, Stamp)]) {
        let variable = |line| ((space == Space::Shared).then_some(at.block as u32), line);
        let released = {
            let releases = &self.task.handoffs.lock().releases;
            Vec::from_iter(writers.iter().map(|&(line, _)| releases.get(&variable(line)).map_or(0, Vec::len)))
        };
        let digest = FxBuildHasher.hash_one((writers, &released));
        if std::mem::replace(&mut self.wave(at).last_sources, digest) == digest {
            return;
        }
        for (&(line, writer), released) in writers.iter().zip(released) {
            if writer.task == self.user {
                let releases = (released > 0).then_some(Source::Releases(variable(line), 0..released));
                self.learn(at, releases.into_iter().chain([Source::Write(writer)]), writer.kind == Kind::Update);
            } else {
                self.task.clock.write().join(&self.checker.order.witness(writer.task).clock);
                self.clock = self.task.clock.read().clone();
            }
        }
    }

    /// One wave of each block comes here for all of them.
    pub(super) fn meet_grid(&mut self, at: At, site: u32) {
        if self.checks_races {
            self.wave(at).epoch += 1;
            let arrivals = self.release(&self.stamp(at, site, Kind::Update), [GRID_BARRIER].into_iter());
            let all = arrivals.next_multiple_of(self.subject.shape.grid.volume() as usize);
            self.learn(at, [Source::Releases(GRID_BARRIER, 0..all)].into_iter(), false);
        }
    }

    fn learn(&mut self, at: At, sources: impl Iterator<Item = Source>, is_from_atomic: bool) {
        let (wave, handoffs) = (&mut self.block.waves[at.wave as usize], &mut *self.task.handoffs.lock());
        for index in 0..=usize::from(is_from_atomic) {
            wave.has_acquired[index] = true;
            self.block.first_acquired[index].get_or_insert(wave.phase);
        }
        self.block.has_news = true;
        for source in sources.take(MOST_NOTES.saturating_sub(handoffs.notes)) {
            handoffs.acquired.entry(at.block as u32).or_default().push(Acquisition {
                wave: at.wave as u8,
                phase: wave.phase,
                source,
            });
            handoffs.notes += 1;
        }
    }

    pub(super) fn is_handed_off(&mut self, at: At, new: &Stamp, old: &Stamp) -> bool {
        if old.task != new.task {
            self.clock = self.task.clock.read().clone();
            return self.clock.has_passed(self.checker.order.witness(old.task).position);
        }
        let wave = &mut self.block.waves[at.wave as usize];
        let [has_acquired, has_seen_atomic] = [0, 1].map(|index| {
            wave.has_acquired[index] || self.block.first_acquired[index].is_some_and(|first| first < new.phase)
        });
        // The atomics of waves that have only read are too many to note, so seeing any stands for all of them.
        has_seen_atomic && old.kind != Kind::Write
            || has_acquired && {
                let handoffs = self.task.handoffs.lock();
                handoffs.notes >= MOST_NOTES || handoffs.is_direct(old, new) || wave.search.finds(old, new, &handoffs)
            }
    }

    pub(super) fn suspect(&self, old: Stamp, new: Stamp, details: impl FnOnce() -> (Place, Option<Arc<Region>>)) {
        if !is_seed(self.checker, &old, &new) {
            self.task.handoffs.lock().suspects.entry([old, new].map(|it| (it.task, it.site))).or_insert_with(|| {
                let (place, region) = details();
                Suspect { old, new, place, region }
            });
        }
    }
}

fn is_seed(checker: &Checker, old: &Stamp, new: &Stamp) -> bool {
    let read = if old.kind == Kind::Read { old } else { new };
    checker.order.witness(read.task).is_seed(read.site)
}

impl Checker {
    /// For a task that has finished.
    pub(crate) fn settle_handoffs(&self, task: &Task) {
        let suspects = std::mem::take(&mut *task.handoffs.lock()).suspects;
        for Suspect { old, new, place, region } in suspects.into_values().filter(|it| !is_seed(self, &it.old, &it.new))
        {
            self.report_race(&old, &new, || (place, region.map(|region| region.note())));
        }
    }
}
