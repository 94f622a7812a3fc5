//! The checkers, seeds, traces and coverage, on whole HIP programs.

mod cases;
mod outputs;
mod seeds;

use std::path::Path;
use std::process::Command;

use emu_testkit::Hip;

const FINDINGS_STATUS: i32 = 66;

/// A command for a program, with none of the options of whoever runs the tests.
fn emulated(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("LD_PRELOAD", emu_testkit::library());
    command
}

fn program(name: &str) -> Command {
    emulated(&Hip::file(format!("tests/hip/{name}.hip")).target("gfx90a").flag("-g").program())
}
