//! What the tests and build scripts of all crates share: the HIP toolchain, a caching compiler and the built library.
//!
//! Every failure here is a panic that carries the tool's own message. Depends on no other crate of the workspace.
//! Start at [`Hip`].

mod compile;

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

pub use compile::Hip;

/// Where cargo puts the products of the profile that this crate was built in, such as `target/debug`.
const PROFILE_DIR: &str = env!("PROFILE_DIR");

/// The prefix of the HIP toolchain, which is installed on first use. AMD's headers are in its `include`.
pub fn toolchain() -> &'static Path {
    static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| run(&mut script("hip-toolchain")).trim_end().into());
    &PREFIX
}

/// The prefix of a package of conda-forge, which is installed on first use.
pub fn conda_package(name: &str) -> PathBuf {
    run(script("conda-package").arg(name)).trim_end().into()
}

/// A command for one of the scripts in `tools`.
pub fn script(name: &str) -> Command {
    Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tools").join(name))
}

/// A command for one of the toolchain's programs: `hipcc`, `llvm-objdump` or `llvm-mc`.
pub fn tool(name: &str) -> Command {
    Command::new(toolchain().join("bin").join(name))
}

/// Runs a command and returns its standard output. Panics, with all that it printed, unless it succeeds.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = match command.output() {
        Ok(output) => output,
        Err(error) => panic!("cannot start {command:?}: {error}"),
    };
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} ended with {}\n{stdout}{stderr}", output.status);
    stdout.into_owned()
}

/// The emulator's `libamdhip64.so`, in the profile of the running test.
///
/// The calling package must be `emu-capi` or list it among its dev-dependencies. Cargo then builds the shared library
/// along with the test, which keeps it up to date at no further cost.
pub fn library() -> PathBuf {
    let library = Path::new(PROFILE_DIR).join("deps/libamdhip64.so");
    assert!(library.exists(), "{} is missing: add emu-capi to this package's dev-dependencies", library.display());
    library
}
