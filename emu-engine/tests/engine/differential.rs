//! The same source on the emulator and on the host, at each optimisation level and code object version.

use emu_isa::Processor;
use emu_testkit::run;

use crate::{compiling_sets, disassembly, on_emulator, source};

/// Both sides must round where the source says, and wrap where it overflows.
const EXACTLY: [&str; 5] = ["-w", "-fwrapv", "-ffp-contract=off", "-Xclang", "-ffloat16-excess-precision=none"];

fn check(name: &str, flags: &[&str]) {
    let program = source(name).flags(EXACTLY).flags(flags).program();
    for processor in Processor::ALL {
        let run_with = |set| run(on_emulator(&program, processor).env("HIPEMU_SIMD", set));
        let reports: Vec<_> = compiling_sets().chain(["baseline"]).map(run_with).collect();
        let cases: u32 = reports[0].split_once(" cases").and_then(|(count, _)| count.parse().ok()).expect(&reports[0]);
        assert!(cases > 0);
        assert!(reports.iter().all(|report| *report == reports[0]), "results depend on the host CPU: {reports:?}");
        disassembly::assert_agrees_with_objdump(&program, processor);
    }
}

/// Compiling every kernel for every processor and instruction set would take too long: `HIPEMU_JIT=always` does that.
fn check_compiled(name: &str, flags: &[&str]) {
    let (program, turn) = (source(name).flags(EXACTLY).flags(flags).program(), name.len());
    let processor = Processor::ALL[turn % Processor::ALL.len()];
    let set = compiling_sets().nth(turn / 2 % 2).unwrap_or("avx2");
    let report = |jit| run(on_emulator(&program, processor).envs([("HIPEMU_SIMD", set), ("HIPEMU_JIT", jit)]));
    assert_eq!(report("always"), report("off"));
}

macro_rules! programs {
    ($($name:ident $($flag:literal)*),*) => {
        $(mod $name {
            #[test]
            fn o0_v5() {
                super::check(stringify!($name), &["-O0", "-mcode-object-version=5", $($flag),*]);
            }

            #[test]
            fn o1_v4() {
                super::check(stringify!($name), &["-O1", "-mcode-object-version=4", $($flag),*]);
            }

            #[test]
            fn o2_v6() {
                super::check(stringify!($name), &["-O2", "-mcode-object-version=6", $($flag),*]);
            }

            #[test]
            fn o3_v5() {
                super::check(stringify!($name), &["-O3", "-mcode-object-version=5", $($flag),*]);
            }

            #[test]
            fn compiled() {
                super::check_compiled(stringify!($name), &["-O3", "-mcode-object-version=5", $($flag),*]);
            }
        })*
    };
}

programs!(integer, float, conversion, math, control, block, wave, assembly, denormals "-fgpu-flush-denormals-to-zero");

#[test]
fn flat_pointers_to_private_memory_in_compiled_code() {
    check_compiled("control", &["-O1", "-mcode-object-version=4"]);
}

#[test]
fn atomics_that_the_compiler_combines_with_dpp() {
    check("block", &["-munsafe-fp-atomics", "-mllvm", "-amdgpu-atomic-optimizer-strategy=DPP"]);
}

#[test]
fn buffers_with_their_ranges_and_formats() {
    check("buffers", &[]);
}

#[test]
fn arguments_that_are_preloaded_into_registers() {
    check("conversion", &["-mllvm", "-amdgpu-kernarg-preload-count=16"]);
}

#[test]
fn calls_and_a_dispatch_packet_without_optimisation_in_v4() {
    check("block", &["-O0", "-mcode-object-version=4"]);
}

#[test]
fn rounding_modes_other_than_to_nearest() {
    check("rounding", &[]);
}
