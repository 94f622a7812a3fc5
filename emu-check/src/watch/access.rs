//! Holds each access of a wave against the shadow of its memory.
//!
//! Two accesses race if one writes, they are not both atomic, and nothing orders them: not their tasks, no barrier, and
//! no [hand-off](super::handoffs). The lanes of one wave go in step, and so never race with each other.

use std::ops::Range;
use std::sync::Arc;

use emu_isa::ir::{Exchange, Probe, Space};

use super::footprint::runs_of;
use super::{At, Lanes, LastAccess, Watch};
use crate::memory::{Entry, Kind, LINE, Line, ROOM, Region, Stamp, lines_of};

/// Shared memory is small, so its lines can afford more entries.
const SHARED_ROOM: usize = 12;

/// The values of an access, which are seldom needed.
pub trait Data {
    /// For a store.
    fn has_unwritten(&self) -> bool;
    fn unwritten(&self, lane: usize, word: usize) -> u32;
    /// Whether the lane stores what is there already.
    fn changes_nothing(&mut self, lane: usize) -> bool;
    /// For a load. The bits start as zero.
    fn add_unwritten(&mut self, lane: usize, word: usize, bits: u32);
}

/// What an access found in the shadow.
#[derive(Default)]
struct Found {
    has_unwritten: bool,
    has_unwritten_word: bool,
    /// Each with the address of its line.
    conflicts: Vec<(u64, Entry)>,
    writers: Vec<(u64, Stamp)>,
}

impl Watch {
    pub fn access(&mut self, at: At, probe: Probe, lanes: &Lanes, has_waited: bool, data: &mut dyn Data) {
        let site = self.enter(at);
        self.wave(at).epoch = self.wave(at).epoch.wrapping_add(has_waited.into());
        if lanes.active == 0 {
            return;
        } else if lanes.space == Space::Private {
            return self.access_private(at, probe, lanes, data);
        }
        let kind = match probe {
            Probe::Read(access) if !access.cache.is_coherent() => Kind::Read,
            Probe::Write(access) if !access.cache.is_coherent() => Kind::Write,
            Probe::Write(_) | Probe::Update(..) => Kind::Update,
            _ => Kind::Poll,
        };
        let (stamp, address) = (self.stamp(at, site, kind), lanes.address(lanes.first()));
        if self.checks_sync && !lanes.is_scalar {
            self.check_barriers(at, site, lanes.active);
            self.wave(at).last_access =
                Some(LastAccess { site, address: (lanes.space == Space::Global).then_some(address) });
        }
        let runs = runs_of(lanes, site);
        if self.checks_races {
            self.note_part_in_handoffs(at, probe, &stamp, lanes, &runs);
        }
        let found = self.record(probe, stamp, lanes.space, &runs);
        match probe {
            Probe::Read(_) if found.has_unwritten => self.load_unwritten(at, site, lanes, data),
            Probe::Write(_) if self.checks_writing && data.has_unwritten() => {
                self.store_unwritten(at, site, lanes, data)
            }
            Probe::Update(_, exchange) if found.has_unwritten_word && exchange != Exchange::Always => {
                self.report_unwritten_atomic(at, site, lanes)
            }
            _ => {}
        }
        if !found.writers.is_empty() {
            self.acquire(at, lanes.space, &found.writers);
        }
        found.conflicts.iter().for_each(|&(line, old)| self.judge(at, &stamp, lanes, line, old, data));
    }

    #[inline]
    fn record(&mut self, probe: Probe, stamp: Stamp, space: Space, runs: &[Range<u64>]) -> Found {
        let (mut found, mut conflicts, checks_races, order) =
            (Found::default(), Vec::new(), self.checks_races, &self.checker.order);
        let (clock, room) = (std::mem::take(&mut self.clock), if space == Space::Shared { SHARED_ROOM } else { ROOM });
        let follows_task = |old| clock.has_passed(order.witness(old).position);
        let exchanges = matches!(probe, Probe::Update(_, Exchange::Always | Exchange::IfEqual));
        for run in runs {
            self.visit(space, run.clone(), |address, line, bytes, tracks_writing| {
                if tracks_writing {
                    let missing = bytes & !line.written;
                    found.has_unwritten |= missing != 0;
                    found.has_unwritten_word |=
                        missing & missing >> 1 & missing >> 2 & missing >> 3 & 0x1111_1111_1111_1111 != 0;
                    line.written |= if stamp.kind <= Kind::Update { bytes } else { 0 };
                }
                if !checks_races {
                    return;
                }
                if space == Space::Shared {
                    line.forget_phases_before(stamp.phase);
                }
                if stamp.kind == Kind::Poll {
                    let is_news = |old: &Stamp| {
                        if old.task == stamp.task {
                            old.block != stamp.block || old.wave != stamp.wave
                        } else {
                            !follows_task(old.task)
                        }
                    };
                    found.writers.extend(line.writers(bytes).filter(is_news).map(|old| (address, old)));
                }
                if exchanges {
                    line.record(
                        Entry { bytes, stamp: Stamp { kind: Kind::Exchange, ..stamp } },
                        room,
                        follows_task,
                        &mut conflicts,
                    );
                }
                if !matches!(probe, Probe::Acquire(_)) {
                    line.record(Entry { bytes, stamp }, room, follows_task, &mut conflicts);
                }
                if !conflicts.is_empty() {
                    found.conflicts.extend(conflicts.drain(..).map(|old| (address, old)));
                }
            });
        }
        self.clock = clock;
        found
    }

    /// Calls `visit` with each line's address and shadow, its bytes that are in the range, and whether they can be
    /// unwritten. What is out of bounds has no shadow.
    #[inline]
    pub(super) fn visit(
        &mut self,
        space: Space,
        Range { mut start, end }: Range<u64>,
        mut visit: impl FnMut(u64, &mut Line, u64, bool),
    ) {
        if space == Space::Shared {
            let (lines, end) = (&mut self.block.shared, end.min(self.subject.shared_bytes.into()));
            if start < end && lines.len() < end.div_ceil(LINE) as usize {
                lines.resize_with(end.div_ceil(LINE) as usize, Line::default);
            }
            let lines_in_range = (start < end).then(|| lines_of(start..end)).into_iter().flatten();
            return lines_in_range
                .for_each(|(at, bytes)| visit(at, &mut lines[(at / LINE) as usize], bytes, self.checks_writing));
        }
        while start < end {
            let Ok(Some(index)) = self.view_at(start) else {
                start = (start | 3).saturating_add(1);
                continue;
            };
            let view = &self.views[index];
            let (part, tracks_writing) = (start..end.min(view.addresses.end), view.region.tracks_writing());
            start = part.end;
            view.shadow.visit(part, |at, line, bytes| visit(at, line, bytes, tracks_writing));
        }
    }

    /// For two accesses that neither their tasks nor a barrier were known to order.
    fn judge(
        &mut self,
        at: At,
        new: &Stamp,
        lanes: &Lanes,
        line: u64,
        Entry { bytes, stamp: old }: Entry,
        data: &mut dyn Data,
    ) {
        let overlaps = |&lane: &usize| {
            let element = lanes.address(lane)..lanes.address(lane).saturating_add(lanes.bytes.into());
            lines_of(element).any(|(address, own)| address == line && own & bytes != 0)
        };
        if self.is_handed_off(at, new, &old) {
            return;
        }
        // Threads that all raise one flag look just like this when they do it atomically.
        let mut is_harmless = |lane| {
            old.task == new.task && old.kind == Kind::Write && new.kind == Kind::Write && data.changes_nothing(lane)
        };
        let Some(lane) = lanes.each().filter(overlaps).find(|&lane| !is_harmless(lane)) else { return };
        let region = self.region_at(lanes.space, lanes.address(lane));
        let threads = (!lanes.is_scalar).then_some(lane);
        match (old.kind, new.kind) {
            (Kind::Read, Kind::Update) | (Kind::Update, Kind::Read) => {
                self.suspect(old, *new, || (self.place(at, new.site, threads), region))
            }
            _ => {
                self.checker.report_race(&old, new, || (self.place(at, new.site, threads), region.map(|it| it.note())))
            }
        }
    }

    pub(super) fn region_at(&mut self, space: Space, address: u64) -> Option<Arc<Region>> {
        let index = (space == Space::Global).then(|| self.view_at(address).ok().flatten())??;
        Some(self.views[index].region.clone())
    }
}
