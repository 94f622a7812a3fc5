//! What is still alive at exit.

use std::collections::BTreeMap;
use std::sync::Arc;

use emu_core::Check;
use itertools::Itertools;
use parking_lot::Mutex;

use crate::Checker;
use crate::call::Call;
use crate::report::Finding;

/// By handle: what each is, and what made it.
pub(crate) type Objects = Mutex<BTreeMap<u64, (&'static str, Arc<Call>)>>;

impl Checker {
    /// The program has been given something that it must destroy.
    pub fn created(&self, kind: &'static str, handle: u64) {
        if self.options.has(Check::Leak) {
            self.objects.lock().insert(handle, (kind, Call::current()));
        }
    }

    pub fn destroyed(&self, handle: u64) {
        self.objects.lock().remove(&handle);
    }

    /// One finding for each place in the program.
    pub(crate) fn report_leaks(&self) {
        let memory =
            self.regions.held_by_program().into_iter().map(|it| ("allocation", it.born.call.clone(), it.size()));
        let objects = Vec::from_iter(self.objects.lock().values().map(|(kind, call)| (*kind, call.clone(), 0)));
        let all = memory.chain(objects).map(|(kind, call, bytes)| ((call.place(), kind, call.name), bytes));
        for ((place, kind, call), sizes) in all.into_group_map().into_iter().sorted() {
            let (count, bytes) = (sizes.len(), sizes.iter().sum::<u64>());
            let message = match (count, bytes) {
                (1, 0) => format!("the {kind} from {call} is never destroyed"),
                (_, 0) => format!("{count} {kind}s from {call} are never destroyed"),
                (1, _) => format!("{bytes} bytes from {call} are never freed"),
                _ => format!("{bytes} bytes from {count} calls of {call} are never freed"),
            };
            self.findings.add(Finding::new(Check::Leak, message, place));
        }
    }
}
