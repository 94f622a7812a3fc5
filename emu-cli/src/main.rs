//! The `hipemu` command: starts a program with the emulator in place of AMD's runtime.
//!
//! It carries the library inside itself, and runs no kernel in its own process. Start reading at
//! [`run::Run::exec`].

mod compare;
mod devices;
mod doctor;
mod environment;
mod gpu_code;
mod inspect;
mod library;
mod run;
mod supervise;

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, FromArgMatches, Parser};
use emu_core::Options;

/// The exit status when the command itself fails, as for `env` and `timeout`.
const OWN_FAILURE: u8 = 125;

const EXAMPLES: &str = "Examples:
  hipemu run -- ./app
  hipemu run --check all --device mi300x --device mi300x -- ctest
  hipemu doctor ./app
  eval \"$(hipemu env --device gfx1100)\"";

#[derive(Parser)]
#[command(name = "hipemu", version, about, after_help = EXAMPLES)]
enum Cli {
    /// Run a program, and every process that it starts, on emulated GPUs
    Run(Box<run::Run>),
    /// Print the variables that put everything a shell starts on emulated GPUs
    Env(Box<environment::Env>),
    /// Say why a program would not run
    Doctor(doctor::Doctor),
    /// Show how two runtimes differ, on a program or in two recordings
    Compare(compare::Compare),
    /// List the GPUs that can be emulated
    Devices,
    /// List the targets and kernels in a file, and anything in them that cannot be run
    Inspect(inspect::Inspect),
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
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
    let configure = |command| file.clone().unwrap_or_default().configure(command);
    let command = ["run", "env", "doctor"].iter().fold(Cli::command(), |all, name| all.mut_subcommand(name, configure));
    match Cli::from_arg_matches(&command.get_matches())? {
        Cli::Run(run) => run.exec(file?),
        Cli::Env(env) => env.print(file?).map(|()| ExitCode::SUCCESS),
        Cli::Doctor(doctor) => doctor.print(file.err()),
        Cli::Compare(compare) => compare.print(),
        Cli::Devices => devices::print().map(|()| ExitCode::SUCCESS),
        Cli::Inspect(inspect) => inspect.print().map(|()| ExitCode::SUCCESS),
        Cli::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hipemu", &mut script);
            Ok(io::stdout().write_all(&script).map(|()| ExitCode::SUCCESS)?)
        }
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
