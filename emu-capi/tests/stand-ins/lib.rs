//! Stands in for the kernels of `hip/replaced.hip`, giving other results than they do.

use emu_kernels::Atomic;

emu_kernels::stand_ins! {
    "store" => per_thread |thread, out: &[Atomic<i32>], value: i32| out[thread.index()].set(value + 1000),
    "explode" => per_thread |_| panic!("the closure gave up"),
    "mismatched" => per_thread |_, _wider: u64| {},
    "misspelt" => per_thread |_| {},
}
