//! The `hipemu` command, used as from a shell.

mod cache;
mod checks;
mod discovery;
mod doctor;
mod examples;
mod hardship;
mod inspect;
mod integrations;
mod loading;
mod options;
mod process;
mod rocm;

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::Command,
};

use emu_testkit::Hip;
use tempfile::TempDir;

/// A user with an empty home folder, which is also the current folder, and no variables but `HOME` and `PATH`.
struct User(TempDir);

impl User {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn home(&self) -> &Path {
        self.0.path()
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.home()).env("PATH", "/usr/bin:/bin").current_dir(self.home());
        command
    }

    fn hipemu(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_hipemu"));
        command.args(arguments);
        command
    }

    /// `hipemu run OPTIONS -- PROGRAM`
    fn run(&self, options: &[&str], program: impl AsRef<OsStr>) -> Command {
        let mut command = self.hipemu(["run"]);
        command.args(options).arg("--").arg(program);
        command
    }

    fn run_script(&self, options: &[&str], script: &str) -> Command {
        let mut command = self.run(options, "sh");
        command.args(["-c", script]);
        command
    }
}

/// The source of a HIP program that prints the name of each device.
fn device_lister() -> Hip {
    Hip::file("tests/command/list_devices.hip").target("gfx90a")
}

fn list_devices() -> PathBuf {
    device_lister().program()
}

const MI210: &str = "AMD Instinct MI210\n";

#[track_caller]
fn assert_fails(command: &mut Command, status: i32, complaint: &str) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{stderr}");
    assert!(stderr.contains(complaint), "{stderr}");
}
