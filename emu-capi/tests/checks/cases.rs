//! Each file in `cases` is a buggy program and its repaired twin, beside the report that the bug must get.
//!
//! `BLESS=1` stores the reports instead, to be read before they are committed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use emu_testkit::Hip;
use regex::Regex;

use crate::{FINDINGS_STATUS, emulated};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checks")
}

fn names() -> Vec<String> {
    let files =
        folder().join("cases").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names = Vec::from_iter(files.filter_map(|file| Some(file.strip_suffix(".hip")?.to_owned())));
    names.sort();
    names
}

/// One program holds them all, since compiling takes far longer than running.
pub fn program(level: &str) -> PathBuf {
    let mut source = String::from("#include \"cases.h\"\n");
    for name in names() {
        for (twin, is_buggy) in [("buggy", true), ("repaired", false)] {
            source += &format!(
                "namespace {twin}::{name} {{\nconstexpr bool BUG = {is_buggy};\n#include \"cases/{name}.hip\"\n"
            );
            source += &format!("bool is_listed = cases[\"{twin}::{name}\"] = run;\n}}\n");
        }
    }
    Hip::text(source).target("gfx90a").target("gfx1100").flags([level, "-g", "-w", "-I"]).flag(folder()).program()
}

/// Without what depends on the schedule, the size of a wave or the compiler.
fn essence(report: &str) -> String {
    let rules = [
        (r"(?m)^/.*/cases/", ""),
        (r"buggy::\w+::", ""),
        (r", (block|threads?) \([\d, ]+\)( to \([\d, ]+\))?", ""),
        (r"(read|write) of \d+ bytes?", "$1"),
        (r"at offset \d+ of (the thread's private memory) of \d+ bytes", "outside $1"),
        (r"holds \d+ of", "holds some of"),
    ];
    rules
        .iter()
        .fold(report.into(), |text, (pattern, new)| Regex::new(pattern).unwrap().replace_all(&text, *new).into())
}

fn judge(level: &str, target: &str, settings: &[(&str, &str)]) {
    let (program, names) = (program(level), names());
    let run = |twin, name| -> Output {
        let mut command = emulated(&program);
        command
            .arg(format!("{twin}::{name}"))
            .env("HIPEMU_CHECK", "all")
            .env("HIPEMU_DEVICES", format!("{target}:cus=2"));
        command.envs(settings.iter().copied()).output().unwrap()
    };
    let mut mistakes = String::new();
    for name in &names {
        let (buggy, repaired, stored) =
            (run("buggy", name), run("repaired", name), folder().join(format!("cases/{name}.txt")));
        let report = essence(&String::from_utf8_lossy(&buggy.stderr));
        if std::env::var_os("BLESS").is_some() {
            fs::write(&stored, &report).unwrap();
        }
        let is_named = report.contains(&format!("[{}]", name.split('_').next().unwrap()));
        if buggy.status.code() != Some(FINDINGS_STATUS)
            || !is_named
            || fs::read_to_string(stored).ok().as_ref() != Some(&report)
        {
            mistakes += &format!("--- {name} ended with {} and\n{report}", buggy.status);
        }
        if !repaired.status.success() || !repaired.stderr.is_empty() {
            mistakes += &format!(
                "--- the twin of {name} ended with {} and\n{}",
                repaired.status,
                String::from_utf8_lossy(&repaired.stderr)
            );
        }
    }
    assert!(names.len() >= 40 && mistakes.is_empty(), "{mistakes}");
}

#[test]
fn optimised_in_waves_of_64() {
    judge("-O3", "gfx90a", &[]);
}

#[test]
fn optimised_in_waves_of_32() {
    judge("-O3", "gfx1100", &[]);
}

#[test]
fn unoptimised_in_waves_of_64() {
    judge("-O0", "gfx90a", &[]);
}

#[test]
fn unoptimised_in_waves_of_32() {
    judge("-O0", "gfx1100", &[]);
}

#[test]
fn compiled() {
    judge("-O3", "gfx90a", &[("HIPEMU_JIT", "always")]);
}

#[test]
fn in_another_order() {
    judge("-O3", "gfx1100", &[("HIPEMU_SEED", "7")]);
}
