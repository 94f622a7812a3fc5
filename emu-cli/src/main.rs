//! The `hipemu` command: starts a program with the emulator in place of AMD's runtime.
//!
//! It carries the library inside itself, and runs no kernel in its own process. Start reading at
//! [`run::Run::exec`].

mod compare;
mod devices;
mod inspect;
mod library;
mod run;
mod supervise;

use std::{env, io, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser};
use emu_core::Options;

/// The exit status when the command itself fails, as for `env` and `timeout`.
const OWN_FAILURE: u8 = 125;

#[derive(Parser)]
#[command(name = "hipemu", version, about)]
enum Cli {
    /// Run a program, and every process that it starts, on emulated GPUs
    Run(Box<run::Run>),
    /// Show how two runtimes differ, on a program or in two recordings
    Compare(compare::Compare),
    /// List the GPUs that can be emulated
    Devices,
    /// List the targets and kernels in a file, and anything in them that cannot be run
    Inspect(inspect::Inspect),
}

fn main() -> ExitCode {
    unset_empty_variables();
    obey().unwrap_or_else(|error| {
        // `head` has seen enough.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("hipemu: {error:#}");
        OWN_FAILURE.into()
    })
}

fn obey() -> anyhow::Result<ExitCode> {
    // A faulty file must not stand in the way of the help, or of the commands that do not use it.
    let file = Options::find_file();
    let command = Cli::command().mut_subcommand("run", |run| file.clone().unwrap_or_default().configure(run));
    match Cli::from_arg_matches(&command.get_matches())? {
        Cli::Run(run) => run.exec(file?),
        Cli::Compare(compare) => compare.print(),
        Cli::Devices => devices::print().map(|()| ExitCode::SUCCESS),
        Cli::Inspect(inspect) => inspect.print().map(|()| ExitCode::SUCCESS),
    }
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
