//! Finds a barrier that part of a block skips.
//!
//! Threads that end do not hold up a barrier, so ending early is no finding. Threads count as having skipped one when
//! they turn up again, in code that the others reach only after it.

use emu_core::Check;

use super::{At, Watch};
use crate::report::{Finding, Note};

#[derive(Default)]
pub(super) struct Barriers {
    /// How many barriers are known to have opened.
    pub phase: u32,
    /// The phase that waves are ending, and where the first of them did.
    latest: (u32, u32),
    /// The first at which only some waves met, while others were at another.
    odd: Option<u32>,
    /// The last access of each wave that ended instead of reaching the latest barrier.
    deserters: Vec<(u32, u32)>,
}

impl Watch {
    pub(super) fn reach_barrier(&mut self, at: At, site: u32, lanes: u64) {
        let (wave, barriers) = (&mut self.block.waves[at.wave as usize], &mut self.block.barriers);
        (wave.phase, wave.has_written_in_phase, wave.last_access) = (wave.phase.wrapping_add(1), false, None);
        barriers.phase = wave.phase - 1;
        match barriers.latest {
            (phase, first) if phase == wave.phase => {
                barriers.odd = barriers.odd.or((first != site).then_some(first.min(site)))
            }
            _ => barriers.latest = (wave.phase, site),
        }
        let (skipped, returning) =
            (std::mem::replace(&mut wave.barrier, site), std::mem::replace(&mut wave.absent, !lanes) & lanes);
        if returning != 0 && self.checks_sync {
            self.report_skipped(at, skipped, site, Some(returning.trailing_zeros() as usize));
        }
    }

    #[inline]
    pub(super) fn check_barriers(&mut self, at: At, site: u32, lanes: u64) {
        let (waves, barriers) = (&self.block.waves, &mut self.block.barriers);
        let wave = &waves[at.wave as usize];
        if wave.phase > barriers.phase {
            barriers.phase = wave.phase;
            let ended = (0..).zip(waves).filter(|(_, other)| other.phase < wave.phase);
            barriers.deserters = ended.filter_map(|(index, other)| Some((index, other.last_access?.site))).collect();
        }
        if let Some(&(deserter, _)) = barriers.deserters.iter().find(|&&(_, last)| last == site) {
            let skipped = barriers.odd.unwrap_or(wave.barrier);
            self.report_skipped(At { wave: deserter, ..at }, skipped, site, None);
        } else if lanes & wave.absent != 0 && lanes & !wave.absent != 0 {
            self.report_skipped(at, wave.barrier, site, Some((lanes & wave.absent).trailing_zeros() as usize));
        }
    }

    fn report_skipped(&self, at: At, barrier: u32, later: u32, lane: Option<usize>) {
        self.report(Check::Sync, ("skipped", barrier), || {
            let skipper = Note::new("a part of the block gets here without it".into(), self.place(at, later, lane));
            let place = self.subject.place(barrier, Some(at.block), None);
            Finding::new(Check::Sync, "not all threads of a block reach this barrier".into(), place).with(skipper)
        });
    }
}
