//! Options, their variables, and mistakes in either.

use std::fs;

use emu_core::MODELS;
use emu_testkit::run;

use crate::{MI210, User, assert_fails, list_devices};

#[test]
fn every_listed_device_can_be_chosen() {
    let user = User::new();
    let table = run(&mut user.hipemu(["devices"]));
    assert_eq!(table.lines().count(), 1 + MODELS.len());
    for row in table.lines().skip(1) {
        let name = row.split(' ').next().unwrap();
        let product = run(&mut user.run(&["--device", name], list_devices()));
        assert!(row.ends_with(&format!("  {}", product.trim())), "{row} is not {product}");
    }
}

#[test]
fn devices_come_in_the_order_given() {
    let names = run(&mut User::new().run(&["--device", "gfx942", "--device", "mi210:cus=2"], list_devices()));
    assert_eq!(names, format!("AMD Instinct MI300X\n{MI210}"));
}

#[test]
fn a_flag_outranks_its_variable() {
    let user = User::new();
    let with_variable = |options| run(user.run(options, list_devices()).env("HIPEMU_DEVICES", "mi210,mi210"));
    assert_eq!(with_variable(&[]), MI210.repeat(2));
    assert_eq!(with_variable(&["--device", "mi210"]), MI210);
}

#[test]
fn an_empty_variable_counts_as_unset() {
    let empty = ["HIPEMU_DEVICES", "HIPEMU_KERNELS", "HIPEMU_LOG"].map(|name| (name, ""));
    assert_eq!(run(User::new().run(&[], list_devices()).envs(empty)), MI210);
}

#[test]
fn a_run_prints_nothing_unless_asked_to_log() {
    let user = User::new();
    let stderr = |options| String::from_utf8(user.run(options, list_devices()).output().unwrap().stderr).unwrap();
    assert_eq!(stderr(&[]), "");
    assert!(stderr(&["--log"]).contains("hipGetDeviceCount"));
}

#[test]
fn a_relative_kernels_path_survives_a_change_of_folder() {
    let user = User::new();
    fs::write(user.home().join("kernels.so"), "found").unwrap();
    assert_eq!(run(&mut user.run_script(&["--kernels", "kernels.so"], r#"cd / && cat "$HIPEMU_KERNELS""#)), "found");
}

#[test]
fn missing_kernels_are_named() {
    assert_fails(&mut User::new().run(&["--kernels", "absent.so"], "true"), 125, "absent.so");
}

#[test]
fn a_misspelt_option_is_refused_with_a_suggestion() {
    assert_fails(&mut User::new().run(&["--devcie", "mi210"], "true"), 2, "'--device'");
}

#[test]
fn a_misspelt_variable_is_refused_with_a_suggestion() {
    assert_fails(User::new().run(&[], "true").env("HIPEMU_DEVICE", "mi210"), 125, "did you mean HIPEMU_DEVICES?");
}

#[test]
fn a_misspelt_device_is_refused_with_the_choices() {
    assert_fails(&mut User::new().run(&["--device", "mi21o"], "true"), 2, "`mi21o`: choose from mi210");
}

#[test]
fn a_program_is_required() {
    assert_fails(&mut User::new().hipemu(["run"]), 2, "<PROGRAM>");
}
