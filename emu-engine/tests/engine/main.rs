//! Tests of whole kernels. The programs that they build are in `tests/programs`.

mod differential;
mod disassembly;
mod faults;
mod hostcalls;
mod images;
mod random;
mod tiers;

use std::path::Path;
use std::process::Command;

use emu_isa::Processor;
use emu_testkit::Hip;

/// A program with code for every processor.
fn source(name: &str) -> Hip {
    let source = Hip::file(format!("tests/programs/{name}.hip"));
    Processor::ALL.into_iter().fold(source, |source, processor| source.target(processor.name()))
}

fn on_emulator(program: &Path, processor: Processor) -> Command {
    let mut command = Command::new(program);
    command.env("LD_PRELOAD", emu_testkit::library()).env("HIPEMU_DEVICES", processor.name());
    command
}

/// The instruction sets of this CPU that there is a compiler for, widest first.
fn compiling_sets() -> impl Iterator<Item = &'static str> {
    let sets = [("avx512", is_x86_feature_detected!("avx512bw")), ("avx2", is_x86_feature_detected!("avx2"))];
    sets.into_iter().filter_map(|(name, is_present)| is_present.then_some(name))
}
