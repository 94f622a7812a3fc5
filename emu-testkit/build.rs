//! Tells the crate where cargo puts the products of the current profile.

use std::{env, path::PathBuf};

fn main() {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let profile_dir = out_dir.ancestors().nth(3).expect("OUT_DIR is PROFILE/build/PACKAGE/out");
    println!("cargo::rustc-env=PROFILE_DIR={}", profile_dir.display());
    println!("cargo::rerun-if-changed=build.rs");
}
