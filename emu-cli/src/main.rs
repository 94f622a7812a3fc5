//! The `hipemu` command: starts a program with the emulator in place of AMD's runtime.
//!
//! It carries the library inside itself, and takes from `emu-core` only the options and the device models. Start
//! reading at [`run::Run::exec`].

mod devices;
mod library;
mod run;

use std::{env, process::ExitCode};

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
}

fn main() -> ExitCode {
    unset_empty_variables();
    let outcome = match Cli::parse() {
        Cli::Run(run) => run.exec(),
        Cli::Devices => devices::print().map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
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
