//! Runs `app.hip` on the emulator, with this package's library standing in for its kernels.

use std::process::Command;

use emu_testkit::{Hip, library, run};

fn app(target: &str) -> Command {
    let mut command = Command::new(Hip::file("app.hip").target(target).program());
    command.env_clear().env("LD_PRELOAD", library());
    command.env("HIPEMU_KERNELS", library().with_file_name("libexample_stand_in.so"));
    command
}

#[test]
fn the_closures_do_the_work_of_the_empty_kernels() {
    let expected: u32 = (1..=1000).map(|value| 2 * value + 1).sum();
    for target in ["gfx90a", "gfx942"] {
        assert_eq!(run(&mut app(target)), format!("{expected}\n"));
    }
}

#[test]
fn an_overrun_fails_the_launch_and_names_its_thread() {
    let output = app("gfx90a").arg("1001").output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(String::from_utf8_lossy(&output.stdout), "hipErrorLaunchFailure\n", "{stderr}");
    let report = "transform<float>: block (3, 0, 0), thread (232, 0, 0) panicked: index out of bounds";
    assert!(stderr.contains(report), "{stderr}");
}
