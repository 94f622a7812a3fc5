//! Kernels run with IEEE defaults, whatever traps, rounding or flushing the application has turned on.

use std::arch::asm;

/// All exceptions masked, round to nearest, denormals kept.
const DEFAULT_MXCSR: u32 = 0x1f80;

/// Restores the thread's own environment, sticky flags included, when dropped.
pub(super) struct Saved(u32);

pub(super) fn enter_default() -> Saved {
    let mut saved = 0;
    // SAFETY: this stores the register into a live `u32`.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut saved, options(nostack, preserves_flags)) };
    load(DEFAULT_MXCSR);
    Saved(saved)
}

impl Drop for Saved {
    fn drop(&mut self) {
        load(self.0);
    }
}

fn load(mxcsr: u32) {
    // SAFETY: the value is the default that Rust assumes, or the one that this thread came with.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mxcsr, options(nostack, readonly)) };
}
