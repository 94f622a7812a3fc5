//! `printf`, `assert` and `new` in kernels.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use emu_testkit::run;

use crate::targets;

/// One command for each of two targets and each way of finding the hostcall buffer.
fn commands(what: &str) -> impl Iterator<Item = Command> {
    let builds =
        [["-O0", "-mcode-object-version=5"], ["-O3", "-mcode-object-version=4"], ["-O3", "-mcode-object-version=6"]];
    builds.into_iter().enumerate().flat_map(move |(turn, flags)| {
        targets::some(turn, 2, |_| true).into_iter().map(move |target| {
            let mut command = target.run(&target.source("hostcalls", &flags).program());
            command.arg(what);
            command
        })
    })
}

#[test]
fn printf_prints_and_returns_what_the_hosts_does() {
    for (mut device, mut host) in commands("formats").zip(commands("host-formats")) {
        assert_eq!(run(&mut device), run(&mut host));
    }
}

#[test]
fn every_thread_of_a_large_grid_prints_its_line_whole() {
    for mut command in commands("crowd") {
        let mut numbers: Vec<u32> = run(&mut command).lines().filter_map(|line| line.parse().ok()).collect();
        numbers.sort_unstable();
        assert!(numbers.into_iter().eq(0..10_000));
    }
}

#[test]
fn buffered_printf_prints_the_same_text_at_each_run_of_a_graph() {
    for target in targets::some(0, 2, |_| true) {
        let program = target.source("hostcalls", &["-mprintf-kind=buffered"]).program();
        let text = |what| {
            let output = run(target.run(&program).arg(what));
            output[..output.rfind("result").unwrap()].to_owned()
        };
        assert_eq!(text("formats-twice"), text("host-formats").repeat(2));
        assert_eq!(text("crowd").lines().count(), 10_000);
    }
}

#[test]
fn threads_get_separate_memory_from_new() {
    for mut command in commands("heap") {
        assert_eq!(run(&mut command), "result 9900\n");
    }
}

#[test]
fn a_failed_assertion_prints_its_condition_and_aborts() {
    for mut command in commands("assertion") {
        let output = command.output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(stderr.contains("threadIdx.x < limit") && stderr.contains("thread (63, 0, 0)"), "{stderr}");
        assert_eq!(output.status.signal(), Some(libc::SIGABRT));
    }
}
