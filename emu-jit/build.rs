//! Links the parts of LLVM that compile for x86-64, statically: programs that load us may bring an LLVM of their own.

use std::process::Command;

fn llvm_config(arguments: &[&str]) -> String {
    let output = Command::new("llvm-config-19").arg("--link-static").args(arguments).output();
    let output = output.ok().filter(|output| output.status.success());
    String::from_utf8_lossy(&output.expect("hipemu needs LLVM 19: install llvm-19-dev").stdout).into()
}

fn main() {
    println!("cargo::rustc-link-search=native={}", llvm_config(&["--libdir"]).trim());
    for flag in llvm_config(&["--libs", "x86codegen", "passes", "irreader"]).split_whitespace() {
        println!("cargo::rustc-link-lib=static:-bundle={}", flag.trim_start_matches("-l"));
    }
    // If we loaded the system's C++ library, it would hide a newer one that the program brings. `emu-isa` has zstd.
    for library in ["stdc++", "z"] {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
