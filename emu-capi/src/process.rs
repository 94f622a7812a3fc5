//! Starting the runtime inside someone else's process, and what a fault does to that process.

use std::sync::{LazyLock, OnceLock};

use emu_check::Checker;
use emu_core::{Fault, FaultKind, Hooks, Options, Runtime};

use crate::abi::hipErrorNoDevice;
use crate::boundary::error::{self, Error};
use crate::boundary::{foreign, log};
use crate::code::{registry, stand_ins};
use crate::release::RELEASE;

/// The exit status after a mistake in the options, as for a mistake on the command line.
const STARTUP_FAILURE: i32 = 2;
/// As for `timeout`.
const TIMEOUT_STATUS: i32 = 124;

static RUNTIME: OnceLock<&Runtime> = OnceLock::new();
static LASTING_FAULT: OnceLock<Error> = OnceLock::new();

pub fn install_hooks() {
    Runtime::install_hooks(Hooks { default_device: registry::default_device, on_fault });
}

/// Read at the first call, which is usually a registration ahead of `main`.
pub fn options() -> &'static Options {
    static OPTIONS: LazyLock<Options> = LazyLock::new(|| {
        install_hooks();
        let options = or_exit(Options::from_environment());
        or_exit(crate::injection::check_names(&options));
        options.wants_observer().then(|| or_exit(Checker::start(&options)));
        options
    });
    &OPTIONS
}

/// Starts the runtime if need be. Registration avoids this, since the default device depends on all of the code.
pub fn runtime() -> &'static Runtime {
    RUNTIME.get_or_init(|| {
        stand_ins::load();
        or_exit(Runtime::global())
    })
}

pub fn started_runtime() -> Option<&'static Runtime> {
    RUNTIME.get().copied()
}

/// Many programs ignore statuses, and would pass their tests without ever having had a device.
pub fn or_exit<T>(started: Result<T, impl std::fmt::Display>) -> T {
    started.unwrap_or_else(|error| {
        log::print(error);
        foreign::exit_at_once(STARTUP_FAILURE)
    })
}

/// Starts the runtime, and fails unless it has a device that still works.
pub fn check_devices() -> error::Result<()> {
    check_no_fault()?;
    match runtime().devices() {
        [] => Err(hipErrorNoDevice.because("HIP_, CUDA_ or ROCR_VISIBLE_DEVICES hides every device")),
        _ => Ok(()),
    }
}

/// Fails for ever once a kernel has faulted, in a release that survives that.
pub fn check_no_fault() -> error::Result<()> {
    LASTING_FAULT.get().cloned().map_or(Ok(()), Err)
}

fn on_fault(fault: &Fault) {
    log::print(fault);
    match fault.kind {
        FaultKind::Panic => {}
        FaultKind::IllegalAddress | FaultKind::Trap if !RELEASE.aborts_on_fault && !foreign::are_core_dumps_on() => {
            LASTING_FAULT.get_or_init(|| emu_core::Error::Fault(fault.clone()).into());
        }
        FaultKind::Timeout => {
            Checker::get().inspect(|checker| checker.save());
            foreign::exit_at_once(TIMEOUT_STATUS)
        }
        // What we cannot run is not the program's bug, so it must not reach the program's error handling.
        _ => {
            Checker::get().inspect(|checker| checker.save());
            std::process::abort()
        }
    }
}
