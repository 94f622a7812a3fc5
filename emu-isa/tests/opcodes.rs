//! Every opcode of every encoding, with random operands, against `llvm-mc`.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use emu_isa::{Processor, decode};
use emu_testkit::tool;

/// Each encoding's fixed bits, the position and number of its opcodes, and the operand bits to vary. Those leave
/// registers aligned, and modifiers that only some instructions take unset.
const ENCODINGS: [(u64, u32, u64, u64); 22] = [
    (0x8000_0000, 23, 0x60, 0x001e_1e1e),
    (0xb000_0000, 23, 0x1d, 0x001e_0001),
    (0xbe80_0000, 8, 256, 0x001e_001e),
    (0xbf00_0000, 16, 128, 0x0e1e),
    (0xbf80_0000, 16, 128, 0x0001),
    (0xc000_0000, 18, 256, 0x1c_0002_0c0e),
    (0x0000_0100, 25, 0x3e, 0x003c_3c1e),
    (0x7e00_0000, 9, 256, 0x003c_011e),
    (0x7c00_0100, 17, 256, 0x3c1e),
    (0xd000_0000, 16, 896, 0x0478_3d1e_0000_001e),
    (0x1800_0000_d380_4000, 16, 128, 0x0478_3d1e_0000_001e),
    (0xd800_0000, 17, 256, 0x1e1e_1e1e_0000_0f0f),
    (0xdc00_0000, 18, 128, 0x1e00_1e1e_0001_00ff),
    (0xdc00_4000, 18, 128, 0x1e00_1e00_0001_10ff),
    (0xdc00_8000, 18, 128, 0x1e0e_1e1e_0001_10ff),
    (0xe000_0000, 18, 128, 0x0703_1e1e_0000_70ff),
    // Loads straight to shared memory.
    (0xdc00_6000, 18, 32, 0x001e_0001_10ff),
    (0xdc00_a000, 18, 32, 0x0e_001e_0001_10ff),
    (0xe001_0000, 18, 32, 0x0703_001e_0002_f0ff),
    (0xe800_0000, 15, 16, 0x07e3_1e1e_03f8_70ff),
    // Images, without a sampler and with one.
    (0xf000_0100, 18, 128, 0x8006_1e1e_0201_fe80),
    (0xf080_0100, 1, 8, 0x80e6_1e1e_0201_fe80),
];

/// Half of the bytes get no operand bits, since LLVM insists on that for the fields that an instruction lacks.
fn samples(random: &mut fastrand::Rng) -> Vec<u64> {
    let mut samples = Vec::new();
    for (fixed, position, opcodes, operands) in ENCODINGS {
        for opcode in 0..opcodes {
            for _ in 0..12 {
                let kept = u64::from_le_bytes([(); 8].map(|()| if random.bool() { 0xff } else { 0 }));
                samples.push(fixed | opcode << position | random.u64(..) & operands & kept);
            }
        }
    }
    samples
}

/// The text of each sample that LLVM can decode and encode again, by the bytes of its instruction.
fn disassemble(processor: Processor, samples: &[u64]) -> HashMap<Vec<u8>, String> {
    let mut input = String::new();
    for sample in samples {
        writeln!(input, "{:?}", sample.to_le_bytes()).unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let arguments = ["-triple=amdgcn-amd-amdhsa", "-disassemble", "-show-encoding", "-mcpu", processor.name()];
    // It reports each invalid sample, and then fails.
    let output = tool("llvm-mc").args(arguments).arg(file.path()).output().unwrap();
    let parse = |line: &str| {
        let (text, encoding) = line.split_once("; encoding: [")?;
        let bytes = encoding.trim_end_matches(']').split(',').map(|byte| u8::from_str_radix(byte.get(2..)?, 16).ok());
        Some((bytes.collect::<Option<_>>()?, text.trim().to_owned()))
    };
    String::from_utf8(output.stdout).unwrap().lines().filter_map(parse).collect()
}

#[test]
fn names_sizes_and_operands_agree_with_llvm() {
    for processor in Processor::ALL {
        let theirs = disassemble(processor, &samples(&mut fastrand::Rng::with_seed(1)));
        let mut differences = BTreeMap::new();
        for (bytes, text) in theirs.iter().filter(|(_, text)| !text.contains("/*")) {
            let name = text.split(' ').next().unwrap().trim_end_matches("_e32").trim_end_matches("_e64");
            let ours =
                decode(processor, bytes).map(|ours| (ours.size(), ours.to_string(), ours.is_known_by_name_only()));
            let agrees = ours.as_ref().is_ok_and(|(size, ours, is_name_only)| {
                *size == bytes.len() && (ours == text || *is_name_only && name == ours)
            });
            if !agrees {
                differences.insert(name, format!("{text}\n{ours:?}"));
            }
        }
        assert!(theirs.len() > 5000, "only {} samples were valid", theirs.len());
        assert!(differences.is_empty(), "{}", differences.into_values().collect::<Vec<_>>().join("\n"));
    }
}
