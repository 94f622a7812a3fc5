//! Links the parts of LLVM that compile for x86-64, statically: programs that load us may bring an LLVM of their own.

use std::process::Command;

fn llvm_config(arguments: &[&str]) -> String {
    let output = Command::new("llvm-config-19").arg("--link-static").args(arguments).output();
    let output = output.ok().filter(|output| output.status.success());
    String::from_utf8_lossy(&output.unwrap_or_else(|| lacking("LLVM 19", "llvm-19-dev")).stdout).into()
}

fn lacking(what: &str, package: &str) -> ! {
    eprintln!("hipemu needs {what}. On Debian or Ubuntu, install the package {package}");
    std::process::exit(1)
}

/// The compiler repeats a name that it does not find.
fn has_archive(name: &str) -> bool {
    let output = Command::new("cc").arg(format!("-print-file-name=lib{name}.a")).output();
    output.is_ok_and(|output| output.stdout.starts_with(b"/"))
}

fn main() {
    println!("cargo::rustc-link-search=native={}", llvm_config(&["--libdir"]).trim());
    for flag in llvm_config(&["--libs", "x86codegen", "passes", "irreader"]).split_whitespace() {
        println!("cargo::rustc-link-lib=static:-bundle={}", flag.trim_start_matches("-l"));
    }
    // If we loaded the system's C++ library, it would hide a newer one that the program brings. `emu-isa` has zstd.
    for (library, package) in [("stdc++", "g++"), ("z", "zlib1g-dev")] {
        if !has_archive(library) {
            lacking(&format!("lib{library}.a"), package);
        }
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
