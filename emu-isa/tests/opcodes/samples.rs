//! Every opcode of every encoding, with random operands, as `llvm-mc` disassembles it.

use std::collections::{BTreeMap, BTreeSet};

use emu_isa::Generation::*;
use emu_isa::Processor;
use emu_testkit::tool;

/// An encoding's fixed bits, the position and number of its opcodes, and the operand bits to vary. Those leave
/// registers aligned.
type Encoding = (u128, u32, u128, u128);

const SHARED: &[Encoding] = &[
    (0x8000_0000, 23, 0x60, 0x001e_1e1e),
    (0xb000_0000, 23, 0x1d, 0x001e_0001),
    (0x0001_b800_0001, 23, 8, 0),
    (0xbe80_0000, 8, 256, 0x001e_001e),
    (0xbf00_0000, 16, 128, 0x0e1e),
    (0xbf80_0000, 16, 128, 0x0001),
    (0x0000_0100, 25, 0x3e, 0x013d_3c9e),
    (0x7e00_0000, 9, 256, 0x013c_011e),
    (0x7c00_0100, 17, 256, 0x0001_3c9e),
    // With DPP.
    (0x0001_0100_0000_00fa, 25, 0x3e, 0xfffc_0e1e_003c_3c00),
    (0x0001_5100_7e00_00fa, 9, 128, 0xff3c_0e1e_003c_0000),
];

const WITH_SDWA: &[Encoding] = &[
    (0x0000_00f9, 25, 0x3e, 0x3d3d_2d1e_003c_3c00),
    (0x0000_0600_7e00_00f9, 9, 128, 0x0005_001e_003c_0000),
    (0x7c00_00f9, 17, 256, 0x0505_841e_0000_3c00),
];

const GFX9: &[Encoding] = &[
    (0xc000_0000, 18, 256, 0x1c_0003_0c0e),
    (0xd000_0000, 16, 896, 0x0478_3d1e_0000_001e),
    (0x0402_0100_d000_0000, 16, 896, 0xe878_3c1e_0000_ff1e),
    (0x0002_0100_d000_0000, 16, 896, 0x6800_3c1e_0000_fb1e),
    (0x0100_d000_0000, 16, 896, 0x2800_001e_0000_991e),
    (0x1800_0000_d380_4000, 16, 128, 0x0478_3d1e_0000_001e),
    (0x0402_0100_d380_0000, 16, 128, 0x7878_3c1e_0000_fb1e),
    (0x0402_0100_d3ad_0800_0002_0100_d3ac_0000, 80, 2, 0x6078_3c1e_0000_831e_1800_3c1e_0000_1800),
    (0xd800_0000, 17, 256, 0x1e1e_1e1e_0000_0f0f),
    (0xd801_0000, 17, 256, 0x1e00_001e_0000_0000),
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
    (0xf000_0100, 18, 128, 0x8006_1e1e_0200_fe80),
    (0xf080_0100, 1, 8, 0x80e6_1e1e_0200_fe80),
];

const FROM_GFX10: &[Encoding] = &[
    (0xd400_0000, 16, 1024, 0x0478_3d1e_0000_001e),
    (0x0402_0100_d400_0000, 16, 1024, 0xe878_3c1e_0000_ff1e),
    (0x0002_0100_d400_0000, 16, 1024, 0x6800_3c1e_0000_db1e),
    (0x0100_d400_0000, 16, 1024, 0x2800_001e_0000_c91e),
    (0x1234_0401_ff00_d400_0000, 16, 1024, 0x0078_001e_0000_001e),
    (0x1800_0000_cc00_4000, 16, 128, 0x0478_3d1e_0000_001e),
    (0x1c02_0100_cc00_4000, 16, 128, 0xe078_3c1e_0000_bf1e),
    (0x0000_00e9, 25, 0x3e, 0xffff_ff1e_003c_3c00),
    (0xd800_0000, 18, 256, 0x1e1e_1e1e_0000_0f0f),
    (0xd802_0000, 18, 256, 0x1e00_1e00_0000_0000),
];

const GFX10: &[Encoding] = &[
    (0xf400_0000, 18, 64, 0x0600_001c_0001_4c0e),
    (0xfa00_0000_f400_0000, 18, 64, 0x1c_0001_4c0e),
    (0x007d_0000_dc00_0000, 18, 128, 0x1e00_1e1e_0003_10ff),
    (0x007d_0000_dc00_4000, 18, 128, 0x1e02_1e00_0003_18ff),
    (0xdc00_4000, 18, 128, 0x1e0e_1e00_0003_18ff),
    (0xdc00_8000, 18, 128, 0x1e0e_1e1e_0003_18ff),
    (0xdc00_a000, 18, 32, 0x0e_001e_0001_10ff),
    (0xe000_0000, 18, 128, 0x0743_1e1e_0000_f0ff),
    (0xe200_0000, 18, 16, 0x0743_1e1e_0000_f0ff),
    (0xe001_0000, 18, 32, 0x0743_001e_0000_f0ff),
    (0xe800_0000, 16, 8, 0x0763_1e1e_03f8_f0ff),
    (0xf000_0100, 18, 128, 0xc006_1e1e_0200_3ea8),
    (0xf000_0101, 18, 128, 0xc006_1e1e_0200_3e28),
    (0xf000_010a, 18, 128, 0x1e1e_1e1e_8066_1e1e_0000_0e20),
];

const FROM_GFX11: &[Encoding] = &[
    (0x0001_0100_0402_00fa_d400_0000, 16, 1024, 0xff0c_0e1e_6078_3c00_0000_5b1e),
    (0x0002_00ea_d400_0000, 16, 1024, 0xffff_ff1e_6000_3c00_0000_5b1e),
    (0x0001_0100_7c00_00fa, 17, 256, 0xfffc_0e1e_0000_3c00),
    (0x0001_0100_1c02_00fa_cc00_4000, 16, 64, 0xff0c_0e1e_0078_3c00_0000_001e),
    (0x0101_c800_0100, 17, 512, 0x1f1e_3c1e_0000_3c1e),
    (0xbe80_4c83, 8, 2, 0x001e_0000),
];

const GFX11: &[Encoding] = &[
    (0xf400_0000, 18, 64, 0x0600_001c_0000_6c0e),
    (0xf800_0000_f400_0000, 18, 64, 0x1c_0000_6c0e),
    (0x007c_0000_dc00_0000, 18, 128, 0x1e00_1e1e_0000_e0ff),
    (0xdc01_0000, 18, 128, 0x1efc_1e00_0000_f0ff),
    (0xdc02_0000, 18, 128, 0x1e7c_1e1e_0000_f0ff),
    (0xe000_0000, 18, 256, 0x07c3_1e1e_0000_70ff),
    (0xe800_0000, 15, 16, 0x07c3_1e1e_03f8_70ff),
    (0xf000_0100, 18, 256, 0x0c06_1e1e_0003_7e94),
    (0xf000_0105, 18, 128, 0x1e1e_1e1e_0c06_1e1e_0002_0e10),
];

const GFX12: &[Encoding] = &[
    (0xf400_0000, 13, 64, 0x0600_001c_01e0_0c0e),
    (0xf800_0000_f400_0000, 13, 64, 0x80_001c_0000_0c0e),
    (0xec00_007c, 14, 256, 0x8000_ff1e_0f3c_001e_0000_0000),
    (0xed00_0000, 14, 256, 0x8000_ff00_0f3e_001e_0000_007c),
    (0xee00_0000, 14, 256, 0x8000_ff1e_0f3c_001e_0000_007c),
    (0x0080_0000_c400_0000, 14, 256, 0x0000_ff1e_c73c_181e_0000_0007),
    (0xd040_0000, 14, 256, 0x1e1e_1e1e_003c_301e_0380_0065),
    (0xe440_0000, 14, 256, 0x1e1e_1e1e_063c_301e_0380_2065),
    // The block's barrier.
    (0xbe80_4ec1, 8, 2, 0),
    (0xbf94_ffff, 0, 1, 0),
];

/// Half of the bytes get no operand bits, since LLVM insists on that for the fields that an instruction lacks.
fn random_code(processor: Processor) -> Vec<u128> {
    let encodings = match processor.generation() {
        Gfx9 => [SHARED, WITH_SDWA, GFX9].concat(),
        Gfx10 => [SHARED, WITH_SDWA, FROM_GFX10, GFX10].concat(),
        Gfx11 => [SHARED, FROM_GFX10, FROM_GFX11, GFX11].concat(),
        Gfx12 => [SHARED, FROM_GFX10, FROM_GFX11, GFX12].concat(),
    };
    let (mut random, mut samples) = (fastrand::Rng::with_seed(1), Vec::new());
    for (fixed, position, opcodes, operands) in encodings {
        for plain in (0..opcodes).map(|opcode| fixed ^ opcode << position) {
            let kept =
                |random: &mut fastrand::Rng| u128::from_le_bytes([(); 16].map(|()| 0xff * u8::from(random.bool())));
            samples.push(plain);
            samples.extend((0..8).map(|_| plain | random.u128(..) & operands & kept(&mut random)));
        }
    }
    samples
}

/// The text of each valid sample, by its bytes. Assembling it once more clears the bits that mean nothing.
pub fn disassembled(processor: Processor, lanes: u32) -> BTreeMap<Vec<u8>, String> {
    let halves = if processor.generation() >= Gfx11 { ",+real-true16" } else { "" };
    let llvm = |action: &str, lines: BTreeSet<String>| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, Vec::from_iter(lines).join("\n")).unwrap();
        let mut command = tool("llvm-mc");
        command.args(["-triple=amdgcn-amd-amdhsa", action, "-show-encoding", "-mcpu", processor.name()]);
        // It reports each invalid sample, and then fails.
        let output = command.arg(format!("-mattr=+wavefrontsize{lanes}{halves}")).arg(file.path()).output().unwrap();
        String::from_utf8(output.stdout).unwrap().lines().filter_map(parse).collect::<BTreeMap<_, _>>()
    };
    let without_padding = |sample: u128| {
        let words = (128 - sample.leading_zeros() as usize).div_ceil(32).max(2);
        format!("{:?}", &sample.to_le_bytes()[..4 * words])
    };
    let first = llvm("-disassemble", random_code(processor).into_iter().map(without_padding).collect());
    let assembled = llvm("-assemble", first.values().cloned().collect());
    let mut samples = llvm("-disassemble", assembled.keys().map(|bytes| format!("{bytes:?}")).collect());
    let names: BTreeSet<_> = samples.values().map(|text| name_in(text).to_owned()).collect();
    // The assembler is stricter, and accepts no sample of a few opcodes.
    samples.extend(first.into_iter().filter(|(_, text)| !names.contains(name_in(text))));
    assert!(samples.len() > 5000, "only {} samples were valid", samples.len());
    samples
}

fn parse(line: &str) -> Option<(Vec<u8>, String)> {
    let (text, encoding) = line.split_once("; encoding: [").filter(|_| !line.contains("/*"))?;
    let bytes = encoding.trim_end_matches(']').split(',').map(|byte| u8::from_str_radix(byte.get(2..)?, 16).ok());
    Some((bytes.collect::<Option<_>>()?, text.split_whitespace().collect::<Vec<_>>().join(" ")))
}

/// Without the suffixes of its encoding.
pub fn name_in(text: &str) -> &str {
    ["_dpp", "_sdwa", "_e32", "_e64"].into_iter().fold(text.split(' ').next().unwrap(), str::trim_end_matches)
}
