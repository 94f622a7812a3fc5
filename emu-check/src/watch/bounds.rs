//! The memory check. It needs no probes: it narrows the windows through which both tiers reach memory, and so hears
//! only of the accesses that miss them.

use std::hash::Hash;
use std::ops::Range;

use emu_core::Check;
use emu_isa::ir::Space;

use super::{At, Watch};
use crate::memory::{Lookup, PAGE, Problem};
use crate::report::Finding;

/// How many views a watch remembers.
const VIEWS: usize = 16;

/// One lane's access, or without a lane the scalar unit's.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub lane: Option<usize>,
    pub address: u64,
    pub bytes: u64,
    pub writes: bool,
    pub is_atomic: bool,
}

impl Attempt {
    fn describe(&self) -> String {
        let bytes = if self.bytes == 1 { "1 byte".into() } else { format!("{} bytes", self.bytes) };
        format!("{} of {bytes}", if self.writes { "write" } else { "read" })
    }
}

impl Watch {
    /// The index of the view that holds `address`, unless its memory is not tracked.
    #[inline]
    pub(super) fn view_at(&mut self, address: u64) -> Result<Option<usize>, Problem> {
        match self.views.iter().position(|view| view.addresses.contains(&address)) {
            None if self.untracked_page != Some(address / PAGE) => self.add_view(address),
            known => Ok(known),
        }
    }

    fn add_view(&mut self, address: u64) -> Result<Option<usize>, Problem> {
        match self.checker.look_up(&self.task, self.user, address) {
            Lookup::Allowed(view) => {
                self.views.truncate(VIEWS - 1);
                self.views.insert(0, view);
                Ok(Some(0))
            }
            Lookup::Untracked => Ok((self.untracked_page = self.checks_memory.then_some(address / PAGE), None).1),
            Lookup::Refused(problem) => Err(problem),
        }
    }

    /// The part of a window around `address` that this launch may touch.
    pub fn narrow(&mut self, window: Range<u64>, address: u64) -> Option<Range<u64>> {
        let Some(index) = self.view_at(address).ok()? else { return Some(window) };
        let allowed = &self.views[index].addresses;
        Some(window.start.max(allowed.start)..window.end.min(allowed.end))
    }

    /// Returns whether an access to global memory may go ahead, and reports it if not. `refusal` says why the device
    /// itself would fault, if it would.
    pub fn admits(&mut self, at: At, attempt: Attempt, refusal: Option<&dyn Fn() -> String>) -> bool {
        let Attempt { lane, address, bytes, .. } = attempt;
        // Compilers round scalar loads up, as far as their alignment makes that safe.
        let needed = if lane.is_none() && address.is_multiple_of(bytes.next_power_of_two()) {
            1
        } else {
            bytes - 3 * u64::from(lane.is_none())
        };
        let problem = match self.view_at(address) {
            Ok(Some(index)) if needed > self.views[index].addresses.end - address => Some(self.views[index].overrun()),
            Ok(_) if refusal.is_none() => return true,
            Ok(Some(_)) => None,
            Ok(None) => self.checker.regions.near(address).map(Problem::Outside),
            Err(problem) => Some(problem),
        };
        if let Some(Problem::Overtaken(region)) = &problem {
            self.checker.report_overtaken(region, self.user);
            return false;
        }
        let site = self.enter(at);
        let (key, starts_inside) = (
            problem.as_ref().map(std::mem::discriminant),
            matches!(self.view_at(address), Ok(Some(_))) && refusal.is_none(),
        );
        self.judge_overrun(attempt, starts_inside, site, key, |this| {
            let (access, place) = (attempt.describe(), this.place(at, site, lane));
            match (problem, refusal) {
                (Some(problem), _) => problem.finding(&access, address, place),
                (None, why) => Finding::new(
                    Check::Memory,
                    format!("illegal {access}: {}", why.map_or(String::new(), |why| why())),
                    place,
                ),
            }
        })
    }

    /// The same for an access beyond the `size` of shared or private memory.
    pub fn admits_stray(&mut self, at: At, attempt: Attempt, space: Space, size: u32) -> bool {
        let site = self.enter(at);
        self.judge_overrun(attempt, attempt.address < size.into(), site, (), |this| {
            let memory =
                if space == Space::Shared { "the block's shared memory" } else { "the thread's private memory" };
            let message =
                format!("{} at offset {} of {memory} of {size} bytes", attempt.describe(), attempt.address as i32);
            Finding::new(Check::Memory, message, this.place(at, site, attempt.lane))
        })
    }

    /// Compilers widen an atomic on a byte or a half to its aligned word, and may load that word first. So such a load
    /// is reported only when its block ends without the atomic.
    fn judge_overrun(
        &mut self,
        Attempt { address, bytes, writes, is_atomic, .. }: Attempt,
        starts_inside: bool,
        site: u32,
        key: impl Hash,
        finding: impl FnOnce(&Self) -> Finding,
    ) -> bool {
        if !starts_inside || bytes != 4 || !address.is_multiple_of(4) || writes && !is_atomic {
            self.report(Check::Memory, (site, key), || finding(self));
            return false;
        }
        if is_atomic || !self.block.last_words.contains_key(&address) {
            let suspicion = (!is_atomic).then(|| (site, finding(self)));
            self.block.last_words.insert(address, suspicion);
        }
        true
    }

    pub(super) fn report_last_words(&mut self) {
        for (site, finding) in std::mem::take(&mut self.block.last_words).into_values().flatten() {
            self.report(Check::Memory, site, || finding);
        }
    }
}
