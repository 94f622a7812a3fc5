//! The program takes the command's place.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, process::ExitStatusExt},
    process::Stdio,
};

use emu_testkit::run;
use rustix::process::Signal;

use crate::{User, assert_fails};

#[test]
fn the_exit_status_is_the_programs() {
    assert_eq!(User::new().run_script(&[], "exit 42").status().unwrap().code(), Some(42));
}

#[test]
fn the_program_has_the_commands_process_id_and_so_gets_its_signals() {
    let user = User::new();
    let child = user.run_script(&[], "echo $$").stdout(Stdio::piped()).spawn().unwrap();
    let id = child.id();
    assert_eq!(child.wait_with_output().unwrap().stdout, format!("{id}\n").as_bytes());
}

#[test]
fn death_by_a_signal_is_passed_on_and_sigpipe_is_not_ignored() {
    for signal in [Signal::TERM, Signal::PIPE].map(Signal::as_raw) {
        let status = User::new().run_script(&[], &format!("kill -{signal} $$")).status().unwrap();
        assert_eq!(status.signal(), Some(signal));
    }
}

#[test]
fn arguments_arrive_untouched() {
    let user = User::new();
    let mut command = user.run(&[], "printf");
    command.args(["[%s]", "--device", "", "a b", "--"]).arg(OsStr::from_bytes(b"\xFF"));
    assert_eq!(command.output().unwrap().stdout, b"[--device][][a b][--][\xFF]");
}

#[test]
fn options_end_at_the_program_even_without_two_dashes() {
    assert_eq!(run(&mut User::new().hipemu(["run", "printf", "%s", "--help"])), "--help");
}

#[test]
fn a_missing_program_gives_127() {
    assert_fails(&mut User::new().run(&[], "./absent"), 127, "cannot run ./absent");
}

#[test]
fn a_file_that_is_not_executable_gives_126() {
    let user = User::new();
    fs::write(user.home().join("notes"), "").unwrap();
    assert_fails(&mut user.run(&[], "./notes"), 126, "cannot run ./notes");
}
