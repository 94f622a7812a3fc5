//! Records the outcome of each call, for `hipemu compare`.

use std::cell::Cell;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use emu_compare::{Header, Observation};
use emu_core::{Implementation, Runtime};

use crate::boundary::rocm;
use crate::process::{options, or_exit};
use crate::release::RELEASE;

thread_local! {
    /// This thread's number, and how many calls it has made.
    static PLACE: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// `parts` are the status and each output.
pub fn record(path: &Path, call: &str, arguments: String, parts: &str) {
    static COMMAND: LazyLock<String> =
        LazyLock::new(|| Vec::from_iter(std::env::args_os().map(|word| word.to_string_lossy().into_owned())).join(" "));
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    // How often a program polls, and what it hears, depends on timing.
    if call.contains("Query") && (parts.starts_with("hipSuccess") || parts.starts_with("hipErrorNotReady")) {
        return;
    }
    let (thread, step) = match PLACE.get() {
        (0, _) => (THREADS.fetch_add(1, Relaxed) + 1, 0),
        known => known,
    };
    PLACE.set((thread, step + 1));
    let observation = Observation { call: call.into(), arguments, outcome: emu_compare::without_addresses(parts) };
    let line = emu_compare::observation_line(&format!("{}, thread {thread}", *COMMAND), step, observation);
    let header = if step == 0 { emu_compare::header_line(header()) } else { String::new() };
    or_exit(
        emu_compare::append(path, &(header + &line))
            .map_err(|error| format!("cannot write {}: {error}", path.display())),
    );
}

fn header() -> Header {
    let (runtime, version) = match options().runtime {
        Implementation::Hipemu => ("hipemu", RELEASE.version),
        Implementation::Rocm => ("rocm", rocm::version()),
    };
    let devices = Runtime::installed_models(options()).iter().map(|model| model.target_id.into()).collect();
    Header { runtime: runtime.into(), version, devices }
}
