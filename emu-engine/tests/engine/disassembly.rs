//! Our decoder against `llvm-objdump`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use emu_isa::{Generation, Image, Processor, decode};
use emu_testkit::{run, tool};
use object::{Object, ObjectSection};

use crate::targets::Target;

/// Every instruction that `program` has for `target` must decode to the same size and the same text.
pub fn assert_agrees_with_objdump(program: &Path, target: Target) {
    let executable = fs::read(program).unwrap();
    let bundle = object::File::parse(&*executable).unwrap().section_by_name(".hip_fatbin").unwrap().data().unwrap();
    let code = Image::parse(bundle).unwrap().code_for(target.device).unwrap().unwrap();
    assert!(check(&code, target.processor(), target.lanes) > 20);
}

/// Returns the number of instructions.
fn check(code_object: &[u8], processor: Processor, lanes: u32) -> usize {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, code_object).unwrap();
    let halves = if processor.generation() >= Generation::Gfx11 { ",+real-true16" } else { "" };
    let listing = run(tool("llvm-objdump")
        .arg("--disassemble")
        .arg(format!("--mattr=+wavefrontsize{lanes}{halves}"))
        .arg(file.path()));

    let mut checked = 0;
    let mut differences = BTreeMap::new();
    // A line reads: `s_endpgm // 000000001600: BF810000`.
    for (theirs, comment) in listing.lines().filter_map(|line| line.strip_prefix('\t')?.split_once("//")) {
        let theirs = theirs.split_whitespace().collect::<Vec<_>>().join(" ");
        let words = comment.split_whitespace().skip(1).map_while(|word| u32::from_str_radix(word, 16).ok());
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        if theirs == "v_illegal" {
            continue; // the zeros between functions
        }
        let ours = decode(processor, lanes, &bytes);
        let agrees = ours.as_ref().is_ok_and(|ours| {
            let text = ours.to_string();
            // Hand-written code has labels where branches go.
            let is_cut_short = ours.is_known_by_name_only() || ours.name().contains("branch");
            ours.size() == bytes.len() && (text == theirs || is_cut_short && theirs.starts_with(ours.name()))
        });
        if !agrees {
            let ours = ours.map(|ours| (ours.to_string(), ours.size()));
            differences.insert(theirs.split(' ').next().map(String::from), format!("{theirs}\n{ours:?}"));
        }
        checked += 1;
    }
    assert!(differences.is_empty(), "{processor:?}: {}", differences.into_values().collect::<Vec<_>>().join("\n"));
    checked
}

/// `CODE_OBJECTS` names a folder of them, such as `hipemu inspect --extract` fills.
#[test]
#[ignore = "needs real libraries"]
fn any_code_objects() {
    let mut counts = BTreeMap::new();
    for entry in fs::read_dir(std::env::var_os("CODE_OBJECTS").unwrap()).unwrap() {
        let bytes = fs::read(entry.unwrap().path()).unwrap();
        let object = emu_isa::CodeObject::parse(&bytes).unwrap();
        let Some(kernel) = object.kernels.first() else { continue };
        *counts.entry(object.processor).or_insert(0) += check(&bytes, object.processor, kernel.descriptor.lanes);
    }
    println!("instructions that agree: {counts:?}");
    assert!(!counts.is_empty());
}
