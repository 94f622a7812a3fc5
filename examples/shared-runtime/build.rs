//! Makes each test executable the HIP runtime of the C++ libraries that it loads.

fn main() {
    // Export the HIP functions, and answer to the name of the library that C++ code expects them in.
    println!("cargo::rustc-link-arg-tests=-rdynamic");
    println!("cargo::rustc-link-arg-tests=-Wl,-soname,libamdhip64.so.6");
    println!("cargo::rerun-if-changed=build.rs");
}
