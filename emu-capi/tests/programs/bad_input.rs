use std::fs;
use std::os::unix::process::ExitStatusExt;

use crate::{TWO_DEVICES, program, run, source};

#[test]
fn a_bad_option_stops_a_program_that_ignores_statuses() {
    for (variable, value, named) in [
        ("HIPEMU_DEVICES", "mi21o", "`mi21o`"),
        ("HIPEMU_DEVCIES", "mi210", "did you mean HIPEMU_DEVICES?"),
        ("HIPEMU_LOG", "loud", "HIPEMU_LOG"),
        ("HIPEMU_KERNELS", "no-such-library.so", "no-such-library.so"),
    ] {
        let outcome = run(program("logged").env(variable, value));
        assert_eq!(outcome.status.code(), Some(2), "{outcome:#?}");
        outcome.assert_reports(&[named]);
    }
}

#[test]
fn launches_without_code_for_the_device_fail_and_say_once_what_to_do() {
    let outcome = run(program("launch_status").env("HIPEMU_DEVICES", "mi300x"));
    assert_eq!(outcome.stdout, "gfx942:sramecc+:xnack- hipErrorNoBinaryForGpu\n");
    outcome.assert_reports(&["hipLaunchKernel", "gfx90a", "--offload-arch=gfx942"]);
}

#[test]
fn truncated_code_is_refused_by_name() {
    let code = source("module_code").target("gfx90a");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cut.hsaco");
    for whole in [code.clone().code_object(), code.bundle()].map(|file| fs::read(file).unwrap()) {
        for length in [2, 40, whole.len() / 2, whole.len() - 1] {
            fs::write(&path, &whole[..length]).unwrap();
            let outcome = run(program("load_module").arg(&path));
            assert_eq!(outcome.stdout, "hipErrorInvalidImage\n".repeat(2), "{length} bytes: {outcome:#?}");
            outcome.assert_reports(&["hipModuleLoad:", "cut.hsaco", "truncated"]);
            outcome.assert_reports(&["hipModuleLoadData:", "truncated"]);
        }
    }
}

#[test]
fn a_fault_is_described_and_aborts_the_process() {
    for arguments in [&[][..], &["without waiting"]] {
        let outcome = run(program("fault").args(arguments));
        assert_eq!(outcome.status.signal(), Some(libc::SIGABRT), "{outcome:#?}");
        let address = outcome.stdout.trim_end();
        outcome.assert_reports(&["demo::stray<int>(int*)", "(2, 0, 0)", "(5, 0, 0)", address]);
    }
}

#[test]
fn another_devices_memory_faults_without_peer_access() {
    let outcome = run(program("peers").envs([TWO_DEVICES]));
    assert_eq!((outcome.stdout.as_str(), outcome.status.signal()), ("9\n9\n9\n", Some(libc::SIGABRT)), "{outcome:#?}");
}
