//! The example projects, each with the tool that it is for.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{self, Path, PathBuf},
    process::Command,
};

use emu_testkit::{Hip, conda_package, run, script, toolchain};
use serde_json::Value;

use crate::{User, assert_fails};

fn example(name: &str) -> PathBuf {
    path::absolute(format!("../examples/{name}")).unwrap()
}

/// For a user who has installed `hipemu` and `hipcc`.
fn installed(mut command: Command) -> Command {
    let ours = [Path::new(env!("CARGO_BIN_EXE_hipemu")).with_file_name(""), toolchain().join("bin")];
    command
        .env("PATH", env::join_paths(ours.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap());
    command
}

fn stdout_of(command: &mut Command) -> String {
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

fn build_with_cmake(user: &User, source: &Path) {
    run(script("install-packages").args(["cmake", "make"]));
    let build = r#"cmake -S "$0" -B build -DCMAKE_CXX_COMPILER=hipcc && cmake --build build"#;
    run(installed(user.run_script(&["--device", "mi210,gfx1100"], build)).arg(source));
}

fn ctest(user: &User) -> Command {
    let mut command = user.command("ctest");
    command.args(["--test-dir", "build"]);
    command
}

#[test]
fn cmake_builds_for_the_native_devices_and_tests_on_each() {
    let user = User::new();
    build_with_cmake(&user, &example("cmake"));
    let report = run(ctest(&user).args(["-L", "gpu"]));
    assert!(report.contains("long@gfx1100") && report.contains("0 tests failed out of 4"), "{report}");
}

#[test]
fn cmake_keeps_the_arguments_and_the_order_of_tests_and_leaves_other_folders_alone() {
    let user = User::new();
    let write = |name: &str, text: &str| {
        fs::create_dir_all(user.home().join(name)).unwrap();
        fs::write(user.home().join(name).join("CMakeLists.txt"), text).unwrap();
    };
    write(
        ".",
        "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nenable_testing()\nadd_subdirectory(gpu)\nadd_subdirectory(idle)\nadd_subdirectory(host)",
    );
    write("host", r#"add_test(NAME plain COMMAND sh -c "test -z \"$LD_PRELOAD\"")"#);
    write("idle", "find_package(hipemu)\nhipemu_run_tests(REQUIRE_KERNELS)\nadd_test(NAME idle COMMAND true)");
    write(
        "gpu",
        r#"add_test(NAME second COMMAND sh -c "test -e $HIPEMU_DEVICES -a $# = 1" "" "a;b")
           add_test(NAME first COMMAND sh -c "touch $HIPEMU_DEVICES")
           set_tests_properties(second PROPERTIES DEPENDS first)
           find_package(hipemu)
           hipemu_run_tests(DEVICES mi210,mi210 mi100)"#,
    );
    build_with_cmake(&user, user.home());
    let report = stdout_of(&mut ctest(&user));
    assert!(report.contains("1 tests failed out of 6") && report.contains("idle (Failed)"), "{report}");
}

#[test]
fn pytest_fails_each_test_that_causes_a_finding_and_no_other() {
    let (user, python) = (User::new(), PathBuf::from(run(&mut script("python-clients")).trim_end()));
    let pytest = || {
        let mut command = installed(user.command(python.join("bin/pytest")));
        command.env("PYTHONPATH", example("../python")).env("PYTHONDONTWRITEBYTECODE", "1");
        command.args(["-p", "hipemu.plugin", "-p", "no:cacheprovider", "-rf"]).arg(example("pytest"));
        command
    };
    assert!(run(&mut pytest()).contains("4 passed"));
    for workers in ["0", "2"] {
        let report = stdout_of(pytest().env("FORGET_MASK", "1").args(["-n", workers]));
        assert!(report.contains("2 failed, 2 passed") && report.contains("test_double.py:15: error: "), "{report}");
        assert!(
            report.lines().filter(|line| line.starts_with("FAILED")).all(|line| line.contains("1000]")),
            "{report}"
        );
    }
    assert_fails(pytest().arg("--collect-only"), 67, "launched no kernel");
}

#[test]
fn a_crate_outside_the_workspace_passes_under_cargo_test_and_nextest() {
    let nextest = conda_package("cargo-nextest").join("bin/cargo-nextest");
    for (program, words) in [(Path::new(env!("CARGO")), &["test"][..]), (&nextest, &["nextest", "run"])] {
        let mut command = installed(Command::new(program));
        command.current_dir(example("rust")).args(words).arg("--locked");
        run(command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("example-rust")));
    }
}

#[test]
fn four_mpi_ranks_exchange_halos_and_share_their_files() {
    run(script("install-packages").args(["libopenmpi-dev", "openmpi-bin"]));
    let mpi_flags = ["--showme:compile", "--showme:link"].map(|what| run(Command::new("mpicxx").arg(what))).join(" ");
    let program =
        Hip::file(example("mpi/halo.hip")).target("gfx90a").flag("-g").flags(mpi_flags.split_whitespace()).program();
    let user = User::new();
    let mpirun = || {
        let flags = "--device mi210,mi210,mi210,mi210 --check all --json found --trace trace --coverage lines";
        let mut command = user.run(&Vec::from_iter(flags.split(' ')), "mpirun");
        command.args(["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "4"]).arg(&program);
        command
    };
    let read = |name| fs::read_to_string(user.home().join(name)).unwrap();
    let distinct = |list: &Value, key| {
        BTreeSet::from_iter(list.as_array().unwrap().iter().filter_map(|it| it[key].as_u64())).len()
    };

    assert_eq!(run(&mut mpirun()).matches("is correct").count(), 4);
    assert_eq!(read("lines").matches("DA:17,320\n").count(), 4, "{}", read("lines"));
    let trace = serde_json::from_str(&format!("{}]", read("trace").trim_end().trim_end_matches(','))).unwrap();
    assert_eq!(distinct(&trace, "pid"), 4);

    assert!(!mpirun().arg("forget").output().unwrap().status.success());
    assert!(distinct(&serde_json::from_str::<Value>(&read("found")).unwrap()["findings"], "process") == 4);
}

#[test]
fn the_github_workflow_passes_actionlint() {
    run(Command::new(conda_package("actionlint").join("bin/actionlint")).arg(example("github/hipemu.yml")));
}
