//! Kernels that never end, and machines that have little to give.

use std::{
    fs::{self, Permissions},
    io::{BufRead, BufReader},
    os::unix::{
        fs::PermissionsExt,
        process::{CommandExt, ExitStatusExt},
    },
    path::PathBuf,
    process::Stdio,
};

use emu_testkit::{Hip, run, script, tool};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};

use crate::{User, assert_fails};

fn endless() -> Hip {
    Hip::file("tests/command/endless.hip").target("gfx90a").flag("-g")
}

#[test]
fn a_timeout_says_where_the_waves_are_in_either_tier() {
    for jit in ["off", "always"] {
        let output = User::new().run(&["--timeout", "0.3", "--jit", jit], endless().program()).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(124), &b"launched\n"[..]), "{stderr}");
        assert!(stderr.starts_with("hipemu: endless(int volatile*): still running after 300ms"), "{stderr}");
        let is_at = |line, wave| stderr.lines().any(|it| it.contains(line) && it.contains(wave));
        assert!(is_at("endless.hip:8,", "wave 0 of block") && is_at("endless.hip:", "wave 1 of block"), "{stderr}");
    }
    run(User::new().run(&["--timeout", "60"], endless().program()).arg("set"));
    assert_fails(&mut User::new().run(&["--timeout", "-1"], "true"), 2, "-1");
}

#[test]
fn ctrl_c_ends_an_endless_kernel() {
    let (user, program) = (User::new(), endless().program());
    for flags in [&[][..], &["--jit", "always"], &["--check", "memory"], &["--seeds", "9"]] {
        // A shell's background job inherits an order to ignore the signal.
        let mut command = user.command("env");
        command.args(["--default-signal=INT", env!("CARGO_BIN_EXE_hipemu"), "run"]).args(flags).arg(&program);
        let mut child = command.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).lines().next();
        kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(Signal::INT.as_raw()), "{flags:?}");
    }
}

#[test]
fn one_core_and_a_home_that_cannot_be_written_are_enough_without_root() {
    const NOBODY: u32 = 65534;
    let (user, temporary) = (User::new(), tempfile::tempdir().unwrap());
    fs::copy(env!("CARGO_BIN_EXE_hipemu"), user.home().join("hipemu")).unwrap();
    fs::copy(endless().program(), user.home().join("app")).unwrap();
    fs::set_permissions(user.home(), Permissions::from_mode(0o555)).unwrap();
    fs::set_permissions(temporary.path(), Permissions::from_mode(0o1777)).unwrap();
    let mut command = user.command("sh");
    let on_one_core =
        r#"taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" ./hipemu run --jit always --check all ./app set"#;
    command.args(["-c", on_one_core]).env("TMPDIR", temporary.path());
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    assert_eq!(run(&mut command), "launched\n");
    fs::set_permissions(user.home(), Permissions::from_mode(0o700)).unwrap();
}

#[test]
fn too_little_address_space_is_named_with_its_remedy() {
    let (user, limited) = (User::new(), r#"ulimit -v 8000000; exec "$0" set"#);
    assert_fails(user.run_script(&[], limited).arg(endless().program()), 2, "raise `ulimit -v`, or shrink the device");
}

#[test]
fn a_program_with_address_sanitizer_runs() {
    run(script("install-packages").arg("libclang-rt-22-dev"));
    let sanitized = endless().flags(["-Xarch_host", "-fsanitize=address"]);
    let library = PathBuf::from(run(tool("hipcc").arg("-print-file-name=libclang_rt.asan-x86_64.so")));
    let shared =
        sanitized.clone().flag("-shared-libasan").flag(format!("-Wl,-rpath,{}", library.with_file_name("").display()));
    for program in [sanitized.program(), shared.program()] {
        assert_eq!(run(User::new().run(&["--jit", "always"], program).arg("set")), "launched\n");
    }
}

#[test]
fn a_program_runs_under_gdb() {
    run(script("install-packages").arg("gdb"));
    let steps = ["break hipDeviceSynchronize", "run set", "continue"].map(|step| format!("--eval-command={step}"));
    let session = run(User::new().run(&["--jit", "always"], "gdb").arg("--batch").args(steps).arg(endless().program()));
    assert!(session.contains("Breakpoint 1,") && session.contains("exited normally"), "{session}");
}
