//! What a test observes, for `hipemu compare`. Its process prints each observation, and the parent files them.

use std::{
    any::{Any, type_name},
    cell::Cell,
    collections::HashMap,
    env,
    ffi::c_void,
    fmt::Debug,
    path::PathBuf,
    sync::{LazyLock, Mutex},
};

use emu_compare::{Header, Observation};

use crate::{api::*, devices, get, properties, text};

const PREFIX: &str = "conformance: observed ";

static FILE: LazyLock<Option<PathBuf>> = LazyLock::new(|| env::var_os("CONFORMANCE_RECORD").map(PathBuf::from));

thread_local! {
    /// Only the test's own thread observes, since the order of others is left to chance.
    static IS_OBSERVING: Cell<bool> = const { Cell::new(false) };
    static LAST_CALL: Cell<&'static str> = const { Cell::new("") };
}

pub(crate) fn start() {
    if FILE.is_some() {
        let runtime = if cfg!(feature = "rocm") { "rocm" } else { "hipemu" }.into();
        let devices = devices().map(|device| text(properties(device).gcnArchName.as_ptr())).collect();
        print!(
            "\n{PREFIX}{}",
            emu_compare::header_line(Header { runtime, version: get(hipRuntimeGetVersion), devices })
        );
        IS_OBSERVING.set(true);
    }
}

pub fn observe(what: &str, outcome: impl Debug) {
    if IS_OBSERVING.replace(false) {
        println!("\n{PREFIX}{what}\t{outcome:?}");
        IS_OBSERVING.set(true);
    }
}

/// For steps whose calls or values depend on timing.
pub fn unobserved<T>(steps: impl FnOnce() -> T) -> T {
    let (was_observing, outcome) = (IS_OBSERVING.replace(false), steps());
    IS_OBSERVING.set(was_observing);
    outcome
}

pub(crate) fn observe_call(name: &'static str, result: &dyn Any) {
    if let Some(status) = result.downcast_ref::<hipError_t>() {
        LAST_CALL.set(name);
        observe(name, status);
    }
}

/// Of pointers it notes only which allocations of pools share one, and of handles nothing.
pub(crate) fn observe_output<T: Debug + 'static>(value: &T) {
    static BLOCKS: LazyLock<Mutex<HashMap<usize, usize>>> = LazyLock::new(Mutex::default);
    let call = LAST_CALL.get();
    match (value as &dyn Any).downcast_ref::<*mut c_void>() {
        Some(address) if call.starts_with("hipMalloc") && call.ends_with("Async") => {
            let mut blocks = BLOCKS.lock().expect("a panic ends the process");
            let count = blocks.len();
            observe(call, format_args!("gave, block {}", blocks.entry(address.addr()).or_insert(count)));
        }
        _ if type_name::<T>().starts_with('*') => {}
        _ => observe(call, format_args!("gave, {}", emu_compare::without_addresses(&format!("{value:?}")))),
    }
}

/// Files what a test's process printed.
pub(crate) fn save(test: &str, stdout: &str, has_passed: bool) {
    let Some(file) = &*FILE else { return };
    let mut printed = stdout.lines().filter_map(|line| line.strip_prefix(PREFIX));
    let header = printed.next().map_or(String::new(), |header| format!("{header}\n"));
    let verdict = ("the test", if has_passed { "passed" } else { "failed" });
    let steps = printed.filter_map(|line| line.split_once('\t')).chain([verdict]).enumerate();
    let lines =
        steps.map(|(step, (call, outcome))| emu_compare::observation_line(test, step, Observation::new(call, outcome)));
    emu_compare::append(file, &(header + &String::from_iter(lines))).expect("CONFORMANCE_RECORD names a writable file");
}
