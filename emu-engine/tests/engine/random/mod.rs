//! Random kernels give the same bits in the interpreter and in compiled code, on each instruction set.

#[rustfmt::skip]
mod source;

use emu_isa::Processor;
use emu_testkit::{Hip, run};

use crate::{compiling_sets, on_emulator};

const KERNELS_PER_PROGRAM: u64 = 10;

fn check(batch: u64) {
    let processor = Processor::ALL[batch as usize % Processor::ALL.len()];
    let level = ["-O3", "-O1", "-O2"][batch as usize % 3];
    let source = Hip::text(source::program(batch * KERNELS_PER_PROGRAM..(batch + 1) * KERNELS_PER_PROGRAM));
    let program = source.target(processor.name()).flags(["-w", "-fno-strict-aliasing", level]).program();
    let expected = run(on_emulator(&program, processor).env("HIPEMU_JIT", "off"));
    assert_eq!(expected.lines().count() as u64, KERNELS_PER_PROGRAM);
    for set in compiling_sets() {
        let compiled = run(on_emulator(&program, processor).envs([("HIPEMU_JIT", "always"), ("HIPEMU_SIMD", set)]));
        let differing: Vec<_> = compiled.lines().filter(|line| !expected.contains(line)).collect();
        assert!(compiled == expected, "{differing:?} differ with {set} in {}", program.display());
    }
}

#[test]
fn twenty_kernels() {
    (0..2).for_each(check);
}

#[test]
#[ignore = "takes ten minutes"]
fn five_hundred_kernels() {
    (2..52).for_each(check);
}
