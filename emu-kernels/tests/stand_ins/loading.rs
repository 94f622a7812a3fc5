use std::path::{Path, PathBuf};
use std::process::Command;

use emu_kernels::{StandInError, StandIns};

fn refusal(path: &Path) -> StandInError {
    // SAFETY: these libraries have no code of their own.
    unsafe { StandIns::open(path) }.unwrap_err()
}

fn compile(folder: &Path, source: &str) -> PathBuf {
    std::fs::write(folder.join("kernels.rs"), source).unwrap();
    let status = Command::new("rustc").args(["--crate-type=cdylib", "kernels.rs"]).current_dir(folder).status();
    assert!(status.unwrap().success());
    folder.join("libkernels.so")
}

#[test]
fn a_missing_file_and_one_that_is_no_library_give_the_reason() {
    let missing = refusal(Path::new("absent.so")).to_string();
    assert!(missing.starts_with("cannot load the kernel library absent.so: No such file"), "{missing}");
    let text = refusal(Path::new("Cargo.toml")).to_string();
    assert!(text.contains("invalid ELF header"), "{text}");
}

#[test]
fn a_library_without_the_table_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let library = compile(folder.path(), "");
    assert_eq!(refusal(&library), StandInError::NoTable(library));
}

#[test]
fn a_table_of_another_version_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = compile(folder.path(), "#[no_mangle] pub static HIPEMU_KERNEL_TABLE: u32 = 999;");
    assert_eq!(refusal(&path), StandInError::OtherVersion { path, found: 999 });
}
