//! When kernels are compiled, and the cache of their code.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::targets::GFX90A;

/// What the log says became of the kernel `hot`, or of `recursive`.
fn fates(jit: &str, cache: &Path) -> [String; 2] {
    let mut command = GFX90A.run(&GFX90A.source("tiers", &[]).program());
    let output =
        command.envs([("HIPEMU_JIT", jit), ("HIPEMU_LOG", "1")]).env("XDG_CACHE_HOME", cache).output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    ["hot", "recursive"].map(|kernel| {
        let line = log.lines().find(|line| line.starts_with(&format!("hipemu: \"{kernel}(")));
        let fate = line.and_then(|line| line.rsplit_once("), ")).map_or("", |(_, fate)| fate);
        fate.trim_end_matches(" ms")
            .trim_end_matches(|digit: char| digit.is_ascii_digit())
            .trim_end_matches(" in ")
            .into()
    })
}

fn files_in(cache: &Path) -> Vec<PathBuf> {
    let list = |folder: PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    list(cache.join("hipemu/code")).flat_map(list).collect()
}

#[test]
fn a_kernel_that_keeps_running_is_compiled() {
    let (mut command, cache) = (GFX90A.run(&GFX90A.source("tiers", &[]).program()), tempfile::tempdir().unwrap());
    command.arg("keep running").envs([("HIPEMU_JIT", "auto"), ("HIPEMU_LOG", "1")]).env("XDG_CACHE_HOME", cache.path());
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let fate = log.find(|line| line.starts_with("hipemu: \"hot("));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(fate.is_some_and(|line| line.contains("for blocks of (256, 1, 1), was compiled")));
}

#[test]
fn the_user_can_have_all_kernels_compiled_or_none() {
    let cache = tempfile::tempdir().unwrap();
    assert_eq!(fates("off", cache.path()), ["", ""]);
    assert_eq!(fates("always", cache.path()), ["was compiled", "stays interpreted: it is recursive"]);
}

#[test]
fn a_later_run_finds_the_code_unless_it_is_damaged() {
    let cache = tempfile::tempdir().unwrap();
    assert_eq!(fates("always", cache.path())[0], "was compiled");
    assert_eq!(fates("always", cache.path())[0], "was found in the cache");
    let damages: [fn(&mut Vec<u8>); 2] = [|bytes| bytes[200] ^= 1, |bytes| bytes.truncate(10)];
    for damage in damages {
        for file in files_in(cache.path()) {
            let mut bytes = fs::read(&file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        assert_eq!(fates("always", cache.path())[0], "was compiled");
    }
    assert_eq!(fates("always", cache.path())[0], "was found in the cache");
}

#[test]
fn a_cache_that_others_can_write_to_is_not_used() {
    let cache = tempfile::tempdir().unwrap();
    fates("always", cache.path());
    fs::set_permissions(cache.path().join("hipemu/code"), fs::Permissions::from_mode(0o777)).unwrap();
    assert_eq!(fates("always", cache.path())[0], "was compiled");
}

#[test]
fn a_cache_that_cannot_be_made_costs_only_time() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(fates("always", file.path())[0], "was compiled");
}
