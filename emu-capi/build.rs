//! Links the library so that the loader takes it for AMD's.

use std::{env, fs, path::PathBuf};

/// A program does not start unless the library defines each version node that it was linked against. The nodes stay
/// empty: an unversioned symbol satisfies a reference to any of them.
const VERSION_NODES: &str =
    "4.2 4.3 4.4 4.5 5.0 5.1 5.2 5.3 5.5 5.6 6.0 6.1 6.2 6.3 6.4 6.5 7.1 7.2 7.14 7.15 7.16 7.17 7.18";

fn main() {
    let nodes: String = VERSION_NODES.split(' ').map(|node| format!("hip_{node} {{}};\n")).collect();
    let list = include_str!("src/boundary/interposed.in").split_once('{').expect("it is a macro's call").1;
    let interposed = Vec::from_iter(list.split(',').filter_map(|entry| Some(entry.trim().split_once(' ')?.0)));
    let exports = format!("{{ global: {}; }};", interposed.join("; "));
    // Rust's linker, lld, accepts these version scripts beside rustc's own. GNU ld would not.
    for (name, text) in [("versions.map", nodes + "ROCR_1 {};"), ("interposed.map", exports)] {
        let script = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join(name);
        fs::write(&script, text).expect("a writable target folder");
        println!("cargo::rustc-link-arg-cdylib=-Wl,--version-script={}", script.display());
    }
    // A Rust program that has the runtime inside it keeps the C library's.
    interposed.iter().for_each(|name| println!("cargo::rustc-link-arg-cdylib=-Wl,--defsym={name}=hipemu_{name}"));
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libamdhip64.so.6");
    // This lets the library find itself under its other names, ahead of any other search path.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--disable-new-dtags,-rpath,$ORIGIN");
    // Worker threads outlive any `dlclose`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // With this function a new thread takes the loader's lock, which a constructor that waits for the thread holds. Rust
    // does without it.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap=__cxa_thread_atexit_impl");
    // LLVM's only use of glibc 2.36, which would rule out Ubuntu 22.04 and RHEL 9.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap=arc4random");
    println!("cargo::rustc-link-arg-tests=-rdynamic");
    println!("cargo::rerun-if-changed=build.rs");
}
