//! Tests of whole kernels. The programs that they build are in `tests/programs`.

mod differential;
mod disassembly;
mod faults;
mod hostcalls;
mod images;
mod random;
mod targets;
mod tiers;

/// The instruction sets of this CPU that there is a compiler for, widest first.
fn compiling_sets() -> impl Iterator<Item = &'static str> + Clone {
    let sets = [("avx512", is_x86_feature_detected!("avx512bw")), ("avx2", is_x86_feature_detected!("avx2"))];
    sets.into_iter().filter_map(|(name, is_present)| is_present.then_some(name))
}
