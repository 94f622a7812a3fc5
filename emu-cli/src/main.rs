//! The `hipemu` command: starts a program with the emulator in place of AMD's runtime.
//!
//! It carries the library inside itself, and runs no kernel in its own process. Start reading at
//! [`run::Run::exec`].

mod devices;
mod inspect;
mod library;
mod run;

use std::{env, io, process::ExitCode};

use clap::Parser;

/// The exit status when the command itself fails, as for `env` and `timeout`.
const OWN_FAILURE: u8 = 125;

#[derive(Parser)]
#[command(name = "hipemu", version, about)]
enum Cli {
    /// Run a program, and every process that it starts, on emulated GPUs
    Run(run::Run),
    /// List the GPUs that can be emulated
    Devices,
    /// List the targets and kernels in a file, and anything in them that cannot be run
    Inspect(inspect::Inspect),
}

fn main() -> ExitCode {
    unset_empty_variables();
    let outcome = match Cli::parse() {
        Cli::Run(run) => run.exec(),
        Cli::Devices => devices::print().map(|()| ExitCode::SUCCESS),
        Cli::Inspect(inspect) => inspect.print().map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        // `head` has seen enough.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("hipemu: {error:#}");
        OWN_FAILURE.into()
    })
}

/// An empty variable counts as unset, but clap would take it for a value.
fn unset_empty_variables() {
    for (name, value) in env::vars_os() {
        if value.is_empty() && name.as_encoded_bytes().starts_with(b"HIPEMU_") {
            // SAFETY: there is no other thread.
            unsafe { env::remove_var(name) };
        }
    }
}
