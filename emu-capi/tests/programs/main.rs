//! Whole HIP programs, from `tests/hip`, run on the shared library as a user would run them.

mod bad_input;
mod drawing;
mod kernels;
mod linking;
mod loading;
mod log;
mod memory;
mod process;
mod releases;
mod rocm_variables;
mod soak;
mod stand_ins;

use std::process::{Command, ExitStatus};

use emu_testkit::Hip;

const TWO_DEVICES: (&str, &str) = ("HIPEMU_DEVICES", "mi210,mi210");

fn source(name: &str) -> Hip {
    Hip::file(format!("tests/hip/{name}.hip"))
}

/// A command for a program, with none of the options of whoever runs the tests.
fn emulated(program: Hip) -> Command {
    let mut command = Command::new(program.program());
    command.env_clear().env("LD_PRELOAD", emu_testkit::library());
    command
}

fn program(name: &str) -> Command {
    emulated(source(name).target("gfx90a"))
}

#[derive(Debug)]
struct Outcome {
    status: ExitStatus,
    stdout: String,
    stderr: String,
}

fn run(command: &mut Command) -> Outcome {
    let output = command.output().expect("the program starts");
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).expect("text"));
    Outcome { status: output.status, stdout, stderr }
}

/// Runs a program that must succeed and leave standard error empty, and returns its standard output.
#[track_caller]
fn run_cleanly(command: &mut Command) -> String {
    let outcome = run(command);
    assert!(outcome.status.success() && outcome.stderr.is_empty(), "{outcome:#?}");
    outcome.stdout
}

impl Outcome {
    /// Asserts that one line of ours, and only one, has all of `parts`.
    #[track_caller]
    fn assert_reports(&self, parts: &[&str]) {
        let is_it = |line: &&str| line.starts_with("hipemu: ") && parts.iter().all(|part| line.contains(part));
        assert_eq!(self.stderr.lines().filter(is_it).count(), 1, "{parts:?} in {self:#?}");
    }
}
