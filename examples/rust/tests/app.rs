//! Runs `app.hip` with this package's library standing in for two of its kernels. `hipcc` and `hipemu` are on the PATH.

use std::{env, path::Path, process::Command};

fn app(target: &str) -> Command {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(target);
    let compiled =
        Command::new("hipcc").args([&format!("--offload-arch={target}"), "app.hip", "-o"]).arg(&program).status();
    assert!(compiled.unwrap().success());
    let library = env::current_exe().unwrap().with_file_name("libexample_rust.so");
    let mut command = Command::new("hipemu");
    command.args(["run", "--kernels"]).arg(library).arg(program);
    command
}

#[test]
fn the_closures_do_the_work_of_the_empty_kernels() {
    let expected: u32 = (1..=1000).map(|value| 2 * value + 1).sum();
    assert_eq!(String::from_utf8_lossy(&app("gfx942").output().unwrap().stdout), format!("{expected}\n"));
}

#[test]
fn an_overrun_fails_the_launch_and_names_its_thread() {
    let output = app("gfx90a").arg("1001").output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(String::from_utf8_lossy(&output.stdout), "hipErrorLaunchFailure\n", "{stderr}");
    let report = "transform<float>: block (3, 0, 0), thread (232, 0, 0) panicked: index out of bounds";
    assert!(stderr.contains(report), "{stderr}");
}
