//! However a program looks for AMD's library, it gets ours.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use emu_testkit::{Hip, run};

use crate::{MI210, User, device_lister, list_devices};

/// A folder with a rival library of the given name, which finds no device.
fn installed_rocm(soname: &str) -> PathBuf {
    let source = r#"
        extern "C" int hipGetDeviceCount(int*) { return 100; }
        extern "C" int hipDeviceGetName(char*, int, int) { return 100; }"#;
    let flags = ["-Wl,--as-needed".to_owned(), format!("-Wl,-soname,{soname}")];
    let library = Hip::text(source).target("gfx90a").flags(flags).shared_library();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("rocm-with-{soname}"));
    fs::create_dir_all(&folder).unwrap();
    let copy = tempfile::NamedTempFile::new_in(&folder).unwrap();
    fs::copy(library, &copy).unwrap();
    copy.persist(folder.join(soname)).unwrap();
    folder
}

#[test]
fn a_program_runs_where_no_rocm_is_installed() {
    assert_eq!(run(&mut User::new().run(&[], list_devices())), MI210);
}

#[test]
fn child_processes_are_covered() {
    assert_eq!(run(User::new().run_script(&[], r#"cd / && "$0" && "$0""#).arg(list_devices())), MI210.repeat(2));
}

#[test]
fn a_child_that_resets_the_library_path_is_covered() {
    assert_eq!(run(User::new().run_script(&[], r#"LD_LIBRARY_PATH=/usr/lib "$0""#).arg(list_devices())), MI210);
}

#[test]
fn an_installed_rocm_loses_even_through_an_rpath() {
    let rocm = installed_rocm("libamdhip64.so.6");
    let program = device_lister().flag(format!("-Wl,--disable-new-dtags,-rpath,{}", rocm.display())).program();
    let found_alone = run(Command::new(&program).env("LD_TRACE_LOADED_OBJECTS", "1"));
    assert!(found_alone.contains(rocm.to_str().unwrap()), "{found_alone}");
    assert_eq!(run(User::new().run(&[], program).env("LD_LIBRARY_PATH", rocm)), MI210);
}

#[test]
fn every_name_and_path_opens_the_one_library() {
    let source = r#"
        #include <dlfcn.h>
        #include <cstdio>
        int main(int, char** arguments) {
          void* library = dlopen(arguments[1], RTLD_NOW);
          bool same = library && dlsym(library, "hipMalloc") == dlsym(RTLD_DEFAULT, "hipMalloc");
          puts(same ? "same" : "different");
        }"#;
    let (user, program) = (User::new(), Hip::text(source).target("gfx90a").program());
    for name in ["libamdhip64.so", "libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7"] {
        let rival = installed_rocm(name);
        assert_eq!(run(user.run(&[], &program).arg(name).env("LD_LIBRARY_PATH", rival)), "same\n", "{name}");
    }
    for name in ["libamdhip64.so", "libamdhip64.so.7.1.70100"] {
        assert_eq!(run(user.run(&[], &program).arg(installed_rocm(name).join(name))), "same\n", "{name}");
    }
}

#[test]
fn other_libraries_are_still_found_through_the_callers_run_path() {
    let source = r#"
        #include <dlfcn.h>
        #include <cstdio>
        int main() { puts(dlopen("libplugin.so", RTLD_NOW) ? "found" : dlerror()); }"#;
    let run_path = format!("-Wl,--enable-new-dtags,-rpath,{}", installed_rocm("libplugin.so").display());
    assert_eq!(run(&mut User::new().run(&[], Hip::text(source).target("gfx90a").flag(run_path).program())), "found\n");
}

#[test]
fn the_users_preloads_stay_first() {
    let preloads = run(User::new().run(&[], "printenv").arg("LD_PRELOAD").env("LD_PRELOAD", "libm.so.6"));
    assert!(preloads.starts_with("libm.so.6:/") && preloads.ends_with("/libamdhip64.so\n"), "{preloads}");
}

#[test]
fn the_users_library_path_comes_second_and_gains_no_empty_entry() {
    let user = User::new();
    let path_with = |own| run(user.run(&[], "printenv").arg("LD_LIBRARY_PATH").env("LD_LIBRARY_PATH", own));
    assert_eq!(path_with("/a:/b"), path_with("").replace('\n', ":/a:/b\n"));
}
