//! Our decoder against `llvm-objdump`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use emu_isa::{Image, Processor, decode};
use emu_testkit::{run, tool};
use object::{Object, ObjectSection};

/// Every instruction that `program` has for `processor` must decode to the same size and the same text.
pub fn assert_agrees_with_objdump(program: &Path, processor: Processor) {
    let executable = fs::read(program).unwrap();
    let bundle = object::File::parse(&*executable).unwrap().section_by_name(".hip_fatbin").unwrap().data().unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, Image::parse(bundle).unwrap().code_for(processor.name()).unwrap().unwrap()).unwrap();
    let listing = run(tool("llvm-objdump").arg("--disassemble").arg(file.path()));

    let mut checked = 0;
    let mut differences = BTreeMap::new();
    // A line reads: `s_endpgm // 000000001600: BF810000`.
    for (theirs, comment) in listing.lines().filter_map(|line| line.strip_prefix('\t')?.split_once("//")) {
        let words = comment.split_whitespace().skip(1).map_while(|word| u32::from_str_radix(word, 16).ok());
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        let ours = decode(processor, &bytes).map(|instruction| (instruction.to_string(), instruction.size()));
        if ours != Ok((theirs.trim().into(), bytes.len())) {
            differences.insert(theirs.split(' ').next(), format!("{}\n{ours:?}", theirs.trim()));
        }
        checked += 1;
    }
    assert!(checked > 100, "{listing}");
    assert!(differences.is_empty(), "{}", differences.into_values().collect::<Vec<_>>().join("\n"));
}
