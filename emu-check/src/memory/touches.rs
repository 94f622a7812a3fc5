//! The accesses of whole tasks: copies, fills, signals and closure kernels.

use std::ops::Range;
use std::sync::Arc;

use emu_core::{Check, Touch, Usage};

use super::{Entry, Kind, LINE, Lookup, PAGE, Problem, Stamp, View};
use crate::Checker;
use crate::order::Task;
use crate::report::{Finding, Note, Place};

/// How many entries a line of global memory keeps, so that its shadow is less than four times its size.
pub(crate) const ROOM: usize = 5;
/// For one copy or fill, whose lines mostly tell the same story.
const MOST_CONFLICTS: usize = 16;

impl Checker {
    pub(crate) fn touch(&self, task: &Task, touch: Touch) {
        let user = self.order.enrol(task, None);
        match touch {
            Touch::Use { place, extent, usage } => {
                let mut view = None;
                for start in extent.rows().map(|row| place.address_of(row)) {
                    let addresses = start..start + extent.width;
                    let Some(view) = self.view(task, user, &mut view, &addresses, usage) else { continue };
                    self.record(task, user, view, addresses, usage, |_| u64::MAX);
                }
            }
            Touch::Anything { address } => {
                self.regions.stop_tracking_writes(address);
                self.view(task, user, &mut None, &(address..address + 1), Usage::Write);
            }
            Touch::Copy { destination, source, extent } => {
                let mut views = [None, None];
                for row in extent.rows() {
                    self.copy(
                        task,
                        user,
                        &mut views,
                        [source, destination].map(|end| end.address_of(row)),
                        extent.width,
                    );
                }
            }
        }
    }

    /// What is unwritten at the source is so at the destination.
    fn copy(&self, task: &Task, user: u32, [from, to]: &mut [Option<View>; 2], starts: [u64; 2], bytes: u64) {
        let from = self.view(task, user, from, &(starts[0]..starts[0] + bytes), Usage::Read);
        let to = self.view(task, user, to, &(starts[1]..starts[1] + bytes), Usage::Write);
        for done in (0..bytes).step_by(PAGE as usize).filter(|_| from.is_some() || to.is_some()) {
            let [source, destination] = starts.map(|start| start + done..start + bytes.min(done + PAGE));
            // With a line to spare at each end, for a destination that is aligned otherwise.
            let (mut written, origin) =
                ([u64::MAX; (PAGE / LINE) as usize + 3], (source.start / LINE * LINE).wrapping_sub(LINE));
            if let Some(from) = from {
                self.record(task, user, from, source.clone(), Usage::Read, |_| 0);
                if from.region.tracks_writing() {
                    from.shadow
                        .visit(source.clone(), |at, line, _| written[((at - origin) / LINE) as usize] = line.written);
                }
            }
            let written_at = |line: u64| {
                let bit = line.wrapping_sub(destination.start).wrapping_add(source.start).wrapping_sub(origin);
                let [low, high] = [0, 1].map(|next| u128::from(written[(bit / LINE) as usize + next]));
                ((high << LINE | low) >> (bit % LINE)) as u64
            };
            to.inspect(|to| self.record(task, user, to, destination.clone(), Usage::Write, written_at));
        }
    }

    /// `known` is the one that served the last row. These accesses are reported, but not dropped.
    fn view<'v>(
        &self,
        task: &Task,
        user: u32,
        known: &'v mut Option<View>,
        addresses: &Range<u64>,
        usage: Usage,
    ) -> Option<&'v View> {
        let holds = |view: &View| view.addresses.start <= addresses.start && addresses.end <= view.addresses.end;
        if known.as_ref().is_some_and(holds) || addresses.is_empty() {
            return known.as_ref().filter(|_| !addresses.is_empty());
        }
        let problem = match self.look_up(task, user, addresses.start) {
            Lookup::Allowed(view) if holds(&view) => return Some(known.insert(view)),
            // A program may clear or save all of its pieces at once.
            Lookup::Allowed(view) if view.region.addresses == *addresses => {
                return Some(known.insert(view.region.view()?));
            }
            Lookup::Refused(Problem::OutsidePiece(region, _)) if region.addresses == *addresses => {
                return Some(known.insert(region.view()?));
            }
            Lookup::Allowed(view) => view.overrun(),
            Lookup::Refused(problem) => problem,
            Lookup::Untracked => return None,
        };
        let access = format!(
            "{} of {} bytes",
            if usage == Usage::Read { "read" } else { "write" },
            addresses.end - addresses.start
        );
        match &problem {
            Problem::Overtaken(region) => self.report_overtaken(region, user),
            _ => self.findings.report(Check::Memory, Arc::as_ptr(&task.call), || {
                problem.finding(
                    &access,
                    addresses.start,
                    self.order.witness(user).place(&Stamp::of_whole(user, Kind::Read)),
                )
            }),
        }
        None
    }

    /// `written` gives the bytes of the line at an address that count as written afterwards.
    fn record(
        &self,
        task: &Task,
        user: u32,
        view: &View,
        addresses: Range<u64>,
        usage: Usage,
        written: impl Fn(u64) -> u64,
    ) {
        let kind = match usage {
            Usage::Read => Kind::Read,
            Usage::Write => Kind::Write,
            Usage::Atomic => Kind::Update,
            Usage::Await => Kind::Poll,
        };
        let stamp = self.options.has(Check::Race).then(|| Stamp::of_whole(user, kind));
        let writes = !matches!(usage, Usage::Read | Usage::Await) && view.region.tracks_writing();
        if stamp.is_none() && !writes {
            return;
        }
        let (clock, mut conflicts, mut sources) = (task.clock.read().clone(), Vec::new(), Vec::new());
        view.shadow.visit(addresses, |at, line, bytes| {
            line.written = if writes { line.written & !bytes | written(at) & bytes } else { line.written };
            let Some(stamp) = stamp else { return };
            sources.extend(line.writers(bytes).filter(|_| usage == Usage::Await));
            line.record(
                Entry { bytes, stamp },
                ROOM,
                |old| clock.has_passed(self.order.witness(old).position),
                &mut conflicts,
            );
            conflicts.dedup_by_key(|conflict| (conflict.stamp.task, conflict.stamp.site));
            conflicts.truncate(MOST_CONFLICTS);
        });
        sources.iter().for_each(|source| task.clock.write().join(&self.order.witness(source.task).clock));
        for (old, new) in conflicts.iter().zip(stamp.iter().cycle()) {
            self.report_race(&old.stamp, new, || (self.order.witness(user).place(new), Some(view.region.note())));
        }
    }

    /// `details` are the place of the new access, and the allocation unless the memory is a block's own.
    pub(crate) fn report_race(&self, old: &Stamp, new: &Stamp, details: impl FnOnce() -> (Place, Option<Note>)) {
        let witnesses = [old, new].map(|stamp| self.order.witness(stamp.task));
        let key =
            (witnesses.map(|it| Arc::as_ptr(&it.call)), [old, new].map(|it| (it.site, it.kind)), old.task == new.task);
        self.findings.report(Check::Race, key, || {
            let (place, allocation) = details();
            let mut sides = [(old.kind, witnesses[0].place(old), witnesses[0]), (new.kind, place, witnesses[1])];
            sides.sort_by_key(|(kind, place, witness)| {
                (*kind, place.source.clone(), place.offset, witness.call.place())
            });
            let [first, second] = sides.each_ref().map(|(kind, ..)| match kind {
                Kind::Write => "write",
                Kind::Update => "atomic update",
                Kind::Read | Kind::Poll | Kind::Exchange => "read",
            });
            let whose = match (old.task == new.task, old.block == new.block) {
                (true, true) => "another wave",
                (true, false) => "another block",
                (false, _) if witnesses[0].stream == witnesses[1].stream => "another branch of a graph",
                (false, _) => "another stream",
            };
            let memory = if allocation.is_some() { "global" } else { "shared" };
            let message = format!(
                "{first} in {memory} memory races with {} {second} from {whose}",
                if second.starts_with('a') { "an" } else { "a" }
            );
            let mut finding = Finding::new(Check::Race, message, sides[0].1.clone());
            finding = finding.against(Note::new(format!("that {second} is here"), sides[1].1.clone()));
            for ((.., witness), which) in sides.iter().zip(["first", "second"]) {
                let launch = Note::new(format!("{} launched the {which}", witness.call.name), witness.call.place());
                finding.notes.extend((old.task != new.task && witness.is_machine_code()).then_some(launch));
            }
            allocation.into_iter().fold(finding, Finding::with)
        });
    }
}
