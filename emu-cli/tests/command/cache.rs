//! Where the library is unpacked.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::PathBuf,
    process::{Command, Stdio},
};

use emu_testkit::run;

use crate::{MI210, User, assert_fails, list_devices};

fn print_library(user: &User) -> Command {
    user.run_script(&[], r#"printf %s "$LD_PRELOAD""#)
}

fn library(user: &User) -> PathBuf {
    run(&mut print_library(user)).into()
}

#[test]
fn the_library_lies_in_a_private_folder_of_the_users_cache() {
    let user = User::new();
    let library = library(&user);
    assert!(library.starts_with(user.home().join(".cache/hipemu")), "{library:?}");
    assert_eq!(library.parent().unwrap().metadata().unwrap().mode() & 0o777, 0o700);
}

#[test]
fn the_cache_can_be_moved() {
    let user = User::new();
    let cache = user.home().join("elsewhere");
    assert!(PathBuf::from(run(print_library(&user).env("XDG_CACHE_HOME", &cache))).starts_with(cache));
}

#[test]
fn a_second_run_keeps_the_file() {
    let user = User::new();
    let inode = || library(&user).metadata().unwrap().ino();
    assert_eq!(inode(), inode());
}

#[test]
fn a_deleted_library_comes_back() {
    let user = User::new();
    fs::remove_file(library(&user)).unwrap();
    assert_eq!(run(&mut user.run(&[], list_devices())), MI210);
}

#[test]
fn first_runs_can_race() {
    let (user, program) = (User::new(), list_devices());
    let runs = [(); 8].map(|()| user.run(&[], &program).stdout(Stdio::piped()).spawn().unwrap());
    for run in runs {
        assert_eq!(run.wait_with_output().unwrap().stdout, MI210.as_bytes());
    }
    assert_eq!(
        library(&user).parent().unwrap().read_dir().unwrap().count(),
        6,
        "one library, four links and the CMake package"
    );
}

#[test]
fn a_path_that_the_loader_would_split_is_refused() {
    let user = User::new();
    for name in ["a b", "a:b"] {
        assert_fails(user.run(&[], "true").env("HOME", user.home().join(name)), 125, "XDG_CACHE_HOME");
    }
}

#[test]
fn a_folder_that_others_can_write_to_is_refused() {
    let user = User::new();
    fs::set_permissions(library(&user).parent().unwrap(), Permissions::from_mode(0o777)).unwrap();
    assert_fails(&mut user.run(&[], "true"), 125, "another user can write to it");
}
