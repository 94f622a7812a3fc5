//! The same source on the emulator and on the host, at each optimisation level and code object version.

use emu_isa::Processor;
use emu_testkit::run;

use crate::targets::{self, Target};
use crate::{compiling_sets, disassembly};

/// Both sides must round where the source says, and wrap where it overflows.
const EXACTLY: [&str; 4] = ["-fwrapv", "-ffp-contract=off", "-Xclang", "-ffloat16-excess-precision=none"];

/// Runs in the interpreter on one instruction set. If it is optimised it runs on each, and in compiled code on one.
fn check(name: &str, flags: &[&str], targets: Vec<Target>) {
    for (turn, target) in (name.len()..).zip(targets) {
        let program = target.source(name, &[&EXACTLY[..], flags].concat()).program();
        let (is_optimised, sets) = (flags.contains(&"-O3"), compiling_sets().chain(["baseline"]));
        let count = if is_optimised || std::env::var_os("TEST_TARGETS").is_some() { sets.clone().count() } else { 1 };
        let interpreted = sets.cycle().skip(turn).take(count).map(|set| (set, "off"));
        let is_compiled = is_optimised || std::env::var_os("HIPEMU_JIT").is_some();
        let compiled = compiling_sets().cycle().nth(turn).filter(|_| is_compiled).map(|set| (set, "always"));
        let report = |(set, jit)| run(target.run(&program).envs([("HIPEMU_SIMD", set), ("HIPEMU_JIT", jit)]));
        let reports: Vec<_> = interpreted.chain(compiled).map(report).collect();
        let cases: u32 = reports[0].split_once(" cases").and_then(|(count, _)| count.parse().ok()).expect(&reports[0]);
        assert!(cases > 0);
        assert!(
            reports.iter().all(|report| *report == reports[0]),
            "on {target}, results depend on the host: {reports:?}"
        );
        disassembly::assert_agrees_with_objdump(&program, target);
    }
}

/// Compiling is most of what these tests cost, so each gets one target.
fn one_of_pair(pair: usize, side: usize) -> Vec<Target> {
    targets::some(2 * pair + side % 2, 1, |_| true)
}

macro_rules! programs {
    ($($turn:literal $name:ident $($flag:literal)*),*) => {
        $(mod $name {
            use super::{check, one_of_pair};

            #[test]
            fn o0_v5() {
                check(stringify!($name), &["-O0", "-mcode-object-version=5", $($flag),*], one_of_pair($turn + 6, $turn + 1));
            }

            #[test]
            fn o1_v4() {
                check(stringify!($name), &["-O1", "-mcode-object-version=4", $($flag),*], one_of_pair($turn + 4, $turn));
            }

            #[test]
            fn o2_v6() {
                check(stringify!($name), &["-O2", "-mcode-object-version=6", $($flag),*], one_of_pair($turn + 2, $turn + 1));
            }

            #[test]
            fn o3_v5() {
                check(stringify!($name), &["-O3", "-mcode-object-version=5", $($flag),*], one_of_pair($turn, $turn));
            }
        })*
    };
}

programs!(0 block, 1 wave, 2 integer, 3 float, 4 control, 5 conversion, 6 math, 7 denormals "-fgpu-flush-denormals-to-zero");

/// For programs that mostly differ between instruction sets.
fn each_that(is_suitable: impl Fn(Processor) -> bool) -> Vec<Target> {
    targets::some(0, usize::MAX, |target| !target.is_generic() && is_suitable(target.processor()))
}

#[test]
fn instructions_that_compilers_seldom_choose() {
    check("assembly", &["-O3"], targets::some(0, 4, |target| !target.is_generic()));
}

#[test]
fn instructions_of_recent_processors() {
    check(
        "recent",
        &["-O3"],
        targets::some(0, 5, |target| !target.is_generic() && target.processor() >= Processor::Gfx950),
    );
}

#[test]
fn rare_ways_to_memory() {
    check("memory", &["-O3"], targets::varied());
}

#[test]
fn floats_of_eight_bits_and_fewer() {
    check(
        "minifloats",
        &["-O3"],
        each_that(|it| matches!(it, Processor::Gfx942 | Processor::Gfx950 | Processor::Gfx1200)),
    );
}

#[test]
fn matrix_products() {
    check(
        "matrix",
        &["-O3"],
        each_that(|it| !matches!(it, Processor::Gfx906 | Processor::Gfx1030 | Processor::Gfx1150)),
    );
}

#[test]
fn buffers_with_their_ranges_and_formats() {
    check("buffers", &["-O3"], targets::some(0, 6, |target| !target.is_generic()));
}

#[test]
fn flat_pointers_to_private_memory_in_compiled_code() {
    let program =
        targets::GFX90A.source("control", &[&EXACTLY[..], &["-O1", "-mcode-object-version=4"]].concat()).program();
    run(targets::GFX90A.run(&program).env("HIPEMU_JIT", "always"));
}

#[test]
fn atomics_that_the_compiler_combines_with_dpp() {
    check("block", &["-munsafe-fp-atomics", "-mllvm", "-amdgpu-atomic-optimizer-strategy=DPP"], one_of_pair(1, 0));
}

#[test]
fn arguments_that_are_preloaded_into_registers() {
    check("conversion", &["-mllvm", "-amdgpu-kernarg-preload-count=16"], each_that(|it| it == Processor::Gfx942));
}

#[test]
fn calls_and_a_dispatch_packet_without_optimisation_in_v4() {
    check("block", &["-O0", "-mcode-object-version=4"], one_of_pair(0, 0));
}

#[test]
fn rounding_modes_other_than_to_nearest() {
    check("rounding", &[], targets::some(0, 2, |_| true));
}
