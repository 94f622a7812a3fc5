use std::process::Command;

use crate::{program, run, source};

fn replaced() -> Command {
    let mut command = program("replaced");
    command.env("HIPEMU_KERNELS", emu_testkit::library().with_file_name("libtest_stand_ins.so"));
    command
}

#[test]
fn closures_stand_in_for_every_way_of_launching() {
    let outcome = run(replaced().arg(source("module_code").target("gfx90a").code_object()));
    assert_eq!(outcome.stdout, "1001\n1002\nhipErrorLaunchFailure\n1003\nhipErrorInvalidDeviceFunction\n");
    assert!(outcome.status.success(), "{outcome:#?}");
    outcome.assert_reports(&["explode", "the closure gave up"]);
    outcome.assert_reports(&["`mismatched` does not fit"]);
    outcome.assert_reports(&["\"misspelt\" matched no kernel"]);
}

#[test]
fn closures_need_no_code_for_the_device() {
    let outcome = run(replaced().env("HIPEMU_DEVICES", "mi300x"));
    assert_eq!(outcome.stdout, "1001\n1002\nhipErrorLaunchFailure\n", "{outcome:#?}");
}
