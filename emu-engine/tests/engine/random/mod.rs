//! Random kernels give the same bits in the interpreter and in compiled code, on each instruction set.

#[rustfmt::skip]
mod source;

use emu_testkit::{Hip, run};

use crate::{compiling_sets, targets};

const KERNELS_PER_PROGRAM: u64 = 10;

fn check(batch: u64) {
    let target = targets::some(batch as usize, 1, |_| true)[0];
    let level = ["-O3", "-O1", "-O2"][batch as usize % 3];
    let source = Hip::text(source::program(batch * KERNELS_PER_PROGRAM..(batch + 1) * KERNELS_PER_PROGRAM));
    let program = target.aim(source).flags(["-fno-strict-aliasing", level]).program();
    let expected = run(target.run(&program).env("HIPEMU_JIT", "off"));
    assert_eq!(expected.lines().count() as u64, KERNELS_PER_PROGRAM);
    for set in compiling_sets() {
        let compiled = run(target.run(&program).envs([("HIPEMU_JIT", "always"), ("HIPEMU_SIMD", set)]));
        let differing: Vec<_> = compiled.lines().filter(|line| !expected.contains(line)).collect();
        assert!(compiled == expected, "{differing:?} differ with {set} in {}", program.display());
    }
}

#[test]
fn forty_kernels() {
    (0..4).for_each(check);
}

#[test]
#[ignore = "takes ten minutes"]
fn five_hundred_kernels() {
    (4..54).for_each(check);
}
