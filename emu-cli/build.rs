//! Provides the library that the command carries, and a digest of it.
//!
//! Stable cargo cannot make one package depend on another's shared library, so a second cargo builds it.

use std::{
    env, fs,
    hash::{DefaultHasher, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

/// Names a library to carry instead, for those who have built it already.
const PREBUILT: &str = "HIPEMU_PREBUILT_LIBRARY";

fn main() {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package lies in its workspace");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));

    let library = if cfg!(clippy) {
        Vec::new() // Clippy makes no executable.
    } else {
        let path = match env::var_os(PREBUILT) {
            Some(prebuilt) => watched(workspace.join(prebuilt)),
            None => build_library(workspace, &out_dir),
        };
        fs::read(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    };

    let mut hasher = DefaultHasher::new();
    hasher.write(&library);
    println!("cargo::rustc-env=LIBRARY_DIGEST={:016x}", hasher.finish());
    fs::write(out_dir.join("library"), library).expect("OUT_DIR is writable");
}

fn build_library(workspace: &Path, out_dir: &Path) -> PathBuf {
    for entry in workspace.read_dir().expect("the workspace is readable").flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with("emu-") || name.starts_with("Cargo.")) {
            watched(entry.path());
        }
    }

    // Cargo's PROFILE variable does not tell custom profiles apart. The folder's name does.
    let profile_folder = out_dir.iter().nth_back(3).expect("OUT_DIR is PROFILE/build/PACKAGE/out");
    let profile = if profile_folder == "debug" { "dev".as_ref() } else { profile_folder };
    let target = env::var_os("TARGET").expect("cargo sets TARGET");
    let target_dir = out_dir.join("target");
    let status = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"))
        .current_dir(workspace)
        .args(["build", "--locked", "--package", "emu-capi", "--lib"])
        .args(["--profile".as_ref(), profile, "--target".as_ref(), &target])
        // The outer cargo holds the lock on its own folders.
        .envs([("CARGO_TARGET_DIR", &target_dir), ("CARGO_BUILD_BUILD_DIR", &target_dir)])
        .status()
        .expect("cargo starts");
    assert!(status.success(), "building libamdhip64.so failed");
    target_dir.join(target).join(profile_folder).join("libamdhip64.so")
}

fn watched(path: PathBuf) -> PathBuf {
    println!("cargo::rerun-if-changed={}", path.display());
    path
}
