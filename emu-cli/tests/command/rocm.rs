//! AMD's own runtime on the emulated devices, and comparisons with it.

use std::{fs, path::PathBuf, process::Command};

use emu_testkit::{Hip, conda_package, run};

use crate::{MI210, User, assert_fails, list_devices};

fn with_rocm(mut command: Command) -> Command {
    // It needs the C++ library beside it.
    command.env("LD_LIBRARY_PATH", conda_package("hip-runtime-amd=6.3.3").join("lib"));
    command
}

fn on_every_device() -> PathBuf {
    Hip::file("tests/command/on_every_device.hip").target("gfx90a").target("gfx1100").program()
}

#[test]
fn amds_runtime_runs_kernels_and_their_printf_on_each_device() {
    let user = User::new();
    let flags = ["--runtime", "rocm", "--device", "mi210", "--device", "gfx1100"];
    let printed = run(&mut with_rocm(user.run(&flags, on_every_device())));
    assert_eq!(printed, "HIP 6.3\n64 lanes\nsum 4950\n32 lanes\nsum 4950\n");
}

#[test]
fn without_amds_runtime_or_with_checks_it_says_so() {
    let user = User::new();
    assert_fails(&mut user.run(&["--runtime", "rocm"], list_devices()), 2, "needs AMD's libamdhip64.so.6");
    assert_fails(&mut user.run(&["--runtime", "rocm", "--check", "all"], list_devices()), 2, "hipemu's own runtime");
}

#[test]
fn a_program_is_compared_up_to_its_first_unknown_difference() {
    let user = User::new();
    let compare = || with_rocm(user.hipemu(["compare".as_ref(), "--".as_ref(), on_every_device().as_os_str()]));
    assert!(run(&mut compare()).contains("0 unknown and 1 known differences"));

    let output = compare().arg("empty").output().unwrap();
    let table = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1), "{table}");
    assert!(table.contains("    A | hipErrorInvalidValue\n    B | hipErrorInvalidConfiguration\n"), "{table}");
}

#[test]
fn recordings_are_compared_by_their_values() {
    let user = User::new();
    assert_eq!(run(&mut user.run(&["--record", "a"], list_devices())), MI210);
    run(&mut with_rocm(user.run(&["--record", "b", "--runtime", "rocm"], list_devices())));
    run(&mut user.run(&["--record", "c", "--device", "mi210", "--device", "mi210"], list_devices()));
    assert!(run(&mut user.hipemu(["compare", "a", "b"])).contains("B: rocm, HIP 6.3."));
    assert_eq!(user.hipemu(["compare", "a", "c"]).output().unwrap().status.code(), Some(1));
    fs::write(user.home().join("d"), "notes\n").unwrap();
    assert_fails(&mut user.hipemu(["compare", "a", "d"]), 125, "d:1: this is not a line of a recording");
}
