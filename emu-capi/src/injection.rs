//! Makes calls fail on purpose, so that a program's error paths run.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use emu_core::Journal;
use emu_core::{Injection, Options};

use crate::abi::*;
use crate::boundary::error::Result;
use crate::boundary::loader;
use crate::process::options;

/// Parts of the names of the calls that allocate memory.
const ALLOCATING: [&str; 7] =
    ["Malloc", "HostAlloc", "MemAlloc", "hipMemCreate", "ArrayCreate", "Array3DCreate", "hipHostRegister"];

/// A misspelt name would never fail.
pub fn check_names(options: &Options) -> std::result::Result<(), String> {
    let is_known =
        |name: &str| name == Injection::ALLOCATION || name.starts_with("hip") && loader::own_symbol(name).is_some();
    let unknown = options.injections.iter().find(|injection| !is_known(&injection.function));
    unknown.map_or(Ok(()), |it| Err(format!("cannot make {it} fail: HIP has no such function")))
}

/// Counts a call, and fails if it is one that the user has picked.
pub fn count(call: &str) -> Result<()> {
    static COUNTS: LazyLock<Vec<AtomicU64>> = LazyLock::new(|| options().injections.iter().map(|_| 0.into()).collect());
    let allocates =
        ALLOCATING.iter().any(|part| call.contains(part)) && !call.contains("Graph") && !call.contains("Get");
    let names = [
        call,
        call.trim_end_matches("_spt"),
        call.trim_end_matches("R0600"),
        if allocates { Injection::ALLOCATION } else { call },
    ];
    let counted = options().injections.iter().zip(&*COUNTS).filter(|(it, _)| names.contains(&it.function.as_str()));
    let due = counted.filter(|(it, count)| count.fetch_add(1, Ordering::Relaxed) + 1 == it.call.get());
    due.reduce(|first, _| first).map_or(Ok(()), |(injection, _)| {
        Journal::InjectedFailure.note("");
        let status = if allocates { hipErrorOutOfMemory } else { hipErrorUnknown };
        Err(status.because(format!("failing on purpose, as --fail {injection} asks")).announced())
    })
}
