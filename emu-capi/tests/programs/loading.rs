//! Each way in which device code reaches the runtime.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use emu_testkit::Hip;
use serde_json::json;

use crate::releases::run_as_with;
use crate::{TWO_DEVICES, emulated, program, run, run_cleanly, source};

fn constructed_code() -> Hip {
    source("constructed_code").flag("-fgpu-allow-device-init")
}

fn code_object(target: &str) -> Vec<u8> {
    fs::read(constructed_code().target(target).code_object()).unwrap()
}

fn bundle() -> PathBuf {
    constructed_code().target("gfx90a").bundle()
}

#[test]
fn constructors_and_destructors_run_each_time_that_code_is_opened_and_closed() {
    let object = constructed_code().target("gfx90a").flag("-DSHARED_OBJECT").shared_library();
    let printed = run_cleanly(program("open_and_close").args([object, bundle()]));
    assert_eq!(printed, "last seed 41\nlast seed 42\nlast seed 40\nfinished\n");
}

#[test]
fn a_constructor_can_wait_for_work_while_its_library_is_being_opened() {
    let object = source("working_constructor").target("gfx90a").shared_library();
    assert_eq!(run_cleanly(program("working_constructor").arg(object)), "worked\nworked\n");
}

#[test]
fn hip_7_has_libraries_and_launch_attributes() {
    let outcome = run_as_with(7, "hip_7_launches", |command| command.arg(bundle()).envs([TWO_DEVICES]));
    assert!(outcome.status.success() && outcome.stdout == "last seed 41\n".repeat(4), "{outcome:#?}");
}

#[test]
fn translation_units_can_be_linked_on_the_device() {
    let other = source("separate").target("gfx90a").flags(["-fgpu-rdc", "-DOTHER_UNIT"]).object();
    run_cleanly(&mut emulated(source("separate").target("gfx90a").flag("-fgpu-rdc").flag(other)));
}

/// Writes an archive whose second unit of `bin/app` has `code` for `target`, as AMD's `rocm_kpack` lays it out.
fn write_archive(path: &Path, target: &str, code: &[u8], is_compressed: bool) {
    const HEADER_BYTES: usize = 16;
    let entry = |ordinal| BTreeMap::from([(target, json!({ "type": "hsaco", "ordinal": ordinal }))]);
    let mut contents = json!({ "gfx_arches": [target], "toc": { "bin/app#0": entry(0), "bin/app#1": entry(1) } });
    let mut blobs = Vec::new();
    if is_compressed {
        blobs.extend(2_u32.to_le_bytes());
        for frame in [b"other", code].map(|unit| zstd::encode_all(unit, 1).unwrap()) {
            blobs.extend((frame.len() as u32).to_le_bytes().into_iter().chain(frame));
        }
        (contents["compression_scheme"], contents["zstd_offset"]) = (json!("zstd-per-kernel"), json!(HEADER_BYTES));
    } else {
        blobs.extend([b"other", code].concat());
        let places = json!([{ "offset": HEADER_BYTES, "size": 5 }, { "offset": HEADER_BYTES + 5, "size": code.len() }]);
        (contents["compression_scheme"], contents["blobs"]) = (json!("none"), places);
    }
    let header = [&b"KPAK\x01\0\0\0"[..], &(HEADER_BYTES + blobs.len()).to_le_bytes()].concat();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, [header, blobs, rmp_serde::to_vec(&contents).unwrap()].concat()).unwrap();
}

/// A command for a copy of a program, which looks for files in its folder.
fn installed(program: Hip, folder: &Path) -> Command {
    let mut command = Command::new(folder.join("app"));
    emu_testkit::run(Command::new("cp").arg(program.program()).arg(command.get_program()));
    command.env_clear().env("LD_PRELOAD", emu_testkit::library());
    command
}

fn split_program(folder: &Path) -> Command {
    installed(source("split").flag("--cuda-host-only"), folder)
}

#[test]
fn a_split_build_finds_its_archive_and_chooses_the_device_by_it() {
    // The toolchain cannot build for the generic target, whose code differs from this only in the machine's number.
    const MACHINE: usize = 48;
    let mut generic = code_object("gfx942");
    generic[MACHINE] = 0x5f;
    for (target, code, is_compressed) in
        [("gfx90a:xnack-", code_object("gfx90a"), false), ("gfx9-4-generic", generic, true)]
    {
        let folder = tempfile::tempdir().unwrap();
        write_archive(&folder.path().join(format!(".kpack/app_{target}.kpack")), target, &code, is_compressed);
        assert_eq!(run_cleanly(&mut split_program(folder.path())), "hipSuccess 1141\n");
    }
}

#[test]
fn a_missing_or_damaged_archive_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let (mut command, elsewhere) = (split_program(folder.path()), folder.path().join("elsewhere.kpack"));
    let outcome = run(&mut command);
    assert_eq!(outcome.stdout, "hipErrorNoBinaryForGpu 0\n");
    outcome.assert_reports(&["bin/app", ".kpack/app_gfx90a.kpack"]);

    write_archive(&elsewhere, "gfx90a", &code_object("gfx90a"), true);
    assert_eq!(run_cleanly(command.env("ROCM_KPACK_PATH", &elsewhere)), "hipSuccess 1141\n");
    let whole = fs::read(&elsewhere).unwrap();
    for length in [3, 15, 100, whole.len() - 1] {
        fs::write(&elsewhere, &whole[..length]).unwrap();
        let outcome = run(&mut command);
        assert_eq!(outcome.stdout, "hipErrorInvalidImage 0\n");
        outcome.assert_reports(&["elsewhere.kpack"]);
    }
}

#[test]
fn amds_compiler_library_is_found_beside_the_program_and_finds_us() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = source("compiler").flag("--cuda-host-only");
    let mut command = installed(compiler.clone().flag("-Wl,-rpath,$ORIGIN"), folder.path());
    let outcome = run(command.env("ROCM_PATH", folder.path()).envs([TWO_DEVICES]));
    assert_eq!(outcome.stdout, "HIPRTC_ERROR_INTERNAL_ERROR\n");
    outcome.assert_reports(&["hiprtcCompileProgram", "libhiprtc"]);

    // As in ROCm, its own search path leads to AMD's runtime.
    let to_amds_runtime = format!("-Wl,--disable-new-dtags,-rpath,{}/lib", emu_testkit::toolchain().display());
    let library = compiler.flags(["-DLIBRARY", &to_amds_runtime]).shared_library();
    symlink(library, folder.path().join("libhiprtc.so.6")).unwrap();
    assert_eq!(run_cleanly(&mut command), "");
}
