//! Checks, seeds, injected failures and `hipemu.toml`.

use std::{fs, os::unix::process::ExitStatusExt, path::PathBuf, process::Command};

use emu_testkit::{Hip, run};
use serde_json::Value;

use crate::{User, assert_fails, list_devices};

fn faulty() -> PathBuf {
    Hip::file("tests/command/faulty.hip").target("gfx90a").flags(["-g", "-w"]).program()
}

fn with_file(text: &str) -> User {
    let user = User::new();
    fs::write(user.home().join("hipemu.toml"), text).unwrap();
    user
}

#[test]
fn findings_of_children_whose_status_is_ignored_give_66_and_share_a_report() {
    let user = User::new();
    let script = r#"cd / && "$0" overrun; "$0" overrun; "$0" none"#;
    let mut command = user.run_script(&["--check", "memory", "--json", "found.json"], script);
    for _twice in 0..2 {
        assert_fails(command.arg(faulty()), 66, "faulty.hip:6: error: write of 4 bytes at offset 4");
        let report: Value = serde_json::from_slice(&fs::read(user.home().join("found.json")).unwrap()).unwrap();
        assert_eq!(report["findings"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_checked_program_keeps_its_own_failure_or_signal() {
    let user = User::new();
    assert_fails(user.run_script(&["--check", "all"], r#""$0" overrun; exit 5"#).arg(faulty()), 5, "[memory]");
    assert_eq!(user.run_script(&["--check", "all"], "kill -TERM $PPID; sleep 9").status().unwrap().signal(), Some(15));
    assert_eq!(user.run(&["--check", "all"], faulty()).arg("none").output().unwrap().stderr, b"");
}

#[test]
fn the_command_that_seeds_print_repeats_the_failure() {
    let user = User::new();
    let output = user.run(&["--seeds", "40"], faulty()).arg("order").output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    let line = stderr.lines().last().unwrap();
    assert!(output.status.code() == Some(1) && line.contains(" run --seed "), "{stderr}");
    assert_eq!(Command::new("sh").args(["-c", line]).env("HOME", user.home()).status().unwrap().code(), Some(1));
    run(user.run(&["--seeds", "3"], faulty()).arg("none"));
}

#[test]
fn one_call_can_be_made_to_fail() {
    let user = User::new();
    assert_fails(
        user.run(&["--fail", "hipMallocManaged:1"], faulty()).arg("none"),
        3,
        "hipMallocManaged: failing on purpose",
    );
    run(user.run(&["--fail", "hipMallocManaged:2"], faulty()).arg("none"));
    assert_fails(user.run(&["--fail", "hipMaloc:1"], faulty()).arg("none"), 2, "HIP has no such function");
}

#[test]
fn failing_each_allocation_finds_the_one_that_is_not_tested() {
    let user = User::new();
    run(user.run(&["--fail-allocations", "--check", "leak"], faulty()).arg("none"));
    let output = user.run(&["--fail-allocations"], faulty()).arg("careless").output().unwrap();
    assert_eq!(output.status.signal(), Some(11));
    assert!(String::from_utf8_lossy(&output.stderr).contains(" run --fail allocation:2 -- "), "{output:?}");
}

#[test]
fn the_file_gives_defaults_that_variables_and_flags_outrank() {
    let user = with_file("\u{feff}device = [\"mi300x\", \"mi210\"]\r\n\r\nlog = false\r\n");
    fs::create_dir(user.home().join("build")).unwrap();
    let devices =
        |command: &mut Command| run(command.current_dir(user.home().join("build"))).replace("AMD Instinct ", "");
    assert_eq!(devices(&mut user.run(&[], list_devices())), "MI300X\nMI210\n");
    assert_eq!(devices(user.run(&[], list_devices()).env("HIPEMU_DEVICES", "mi250x")), "MI250X\n");
    assert_eq!(devices(&mut user.run(&["--device", "mi210"], list_devices())), "MI210\n");
}

#[test]
fn a_suppression_hides_only_what_fits_all_of_it() {
    let status = |fields: &str| {
        let user = with_file(&format!("check = \"memory,leak\"\n[[suppress]]\n{fields}"));
        user.run_script(&[], r#"cd / && "$0" overrun"#).arg(faulty()).output().unwrap().status.code()
    };
    for hiding in ["kernel = 'overrun'", "check = 'memory'\nfile = 'faulty.hip'\nline = 6", "message = 'write *'"] {
        assert_eq!(status(hiding), Some(0), "{hiding}");
    }
    for other in ["kernel = 'name_*'", "check = 'race'\nkernel = 'overrun'", "file = 'faulty.hip'\nline = 7"] {
        assert_eq!(status(other), Some(66), "{other}");
    }
}

#[test]
fn the_file_may_have_capitals_spaces_and_a_comment_in_latin_1() {
    let user = User::new();
    fs::write(user.home().join("hipemu.toml"), b"# caf\xe9\nCheck = 'Leak, MEMORY'\n[[suppress]]\ncheck = 'Leak'")
        .unwrap();
    assert_fails(user.run(&[], faulty()).arg("overrun"), 66, "[memory]");
}

#[test]
fn a_mistake_in_the_file_is_named_with_its_line() {
    let mistakes = [
        ("\n\nchek = 'all'", "hipemu.toml:3: unknown key `chek`"),
        ("log = true\ncheck = 'memry'", "hipemu.toml:2: invalid value 'memry'"),
        ("[[suppress]]\nkernal = 'x'", "hipemu.toml:2: unknown field `kernal`"),
        ("[[suppress]]", "hipemu.toml:1: an empty suppression"),
        ("\n[suppress]\nline = 1", "hipemu.toml:2: start each suppression with [[suppress]]"),
        ("seed = ", "hipemu.toml:1: "),
    ];
    mistakes
        .into_iter()
        .for_each(|(text, complaint)| assert_fails(&mut with_file(text).run(&[], "true"), 125, complaint));
}
