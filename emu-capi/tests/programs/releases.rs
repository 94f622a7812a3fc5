//! Programs of HIP 5, 6 and 7. The toolchain builds only for 6, so the library that a program needs is renamed in it.

use std::os::unix::{fs::symlink, process::ExitStatusExt};
use std::process::Command;

use crate::{Outcome, TWO_DEVICES, run, source};

pub fn run_as(major: u32, name: &str, argument: &str) -> Outcome {
    run_as_with(major, name, |command| command.arg(argument))
}

pub fn run_as_with(major: u32, name: &str, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let (program, soname) = (folder.path().join(name), format!("libamdhip64.so.{major}"));
    symlink(emu_testkit::library(), folder.path().join(&soname)).unwrap();
    // Other processes write the file: one that we held open could leak into another test's child, and not start.
    emu_testkit::run(Command::new("cp").arg(source(name).target("gfx90a").program()).arg(&program));
    emu_testkit::run(Command::new("sed").arg("-i").arg(format!("s/libamdhip64[.]so[.]6/{soname}/")).arg(&program));
    run(prepare(Command::new(program).env_clear().env("LD_LIBRARY_PATH", folder.path())))
}

#[test]
fn a_program_gets_the_rules_of_the_release_that_it_needs() {
    for (name, major) in
        ["releases", "array_releases"].into_iter().flat_map(|name| [5, 6, 7].map(|major| (name, major)))
    {
        let outcome = run_as(major, name, &major.to_string());
        assert!(outcome.status.success() && outcome.stderr.is_empty(), "HIP {major}: {outcome:#?}");
    }
}

#[test]
fn in_hip_7_a_fault_fails_every_later_call() {
    for (kernel, status) in [("stray", "hipErrorIllegalAddress\n"), ("trap", "hipErrorLaunchFailure\n")] {
        let outcome = run_as(7, "lasting_fault", kernel);
        assert_eq!((outcome.status.code(), &outcome.stdout), (Some(0), &status.repeat(5)), "{outcome:#?}");
        outcome.assert_reports(&[kernel]);
    }
}

#[test]
fn earlier_releases_abort_and_so_does_an_unsupported_instruction() {
    for (major, kernel) in [(5, "stray"), (6, "trap"), (7, "unsupported")] {
        let outcome = run_as(major, "lasting_fault", kernel);
        assert_eq!(outcome.status.signal(), Some(libc::SIGABRT), "{outcome:#?}");
        outcome.assert_reports(&[kernel]);
    }
}

#[test]
fn streams_and_graphs_follow_their_release() {
    for major in [6, 7] {
        let outcome =
            run_as_with(major, "release_streams", |command| command.arg(major.to_string()).envs([TWO_DEVICES]));
        assert!(outcome.status.success() && outcome.stderr.is_empty(), "HIP {major}: {outcome:#?}");
    }
}
