//! Where a device's atomic instructions for floats do nothing: they leave memory as it is, and give zero.

use std::io::Write;
use std::ops::Range;
use std::sync::Once;

use emu_core::{AllocationInfo, MemoryKind};

use crate::Function;

/// The flags that make host memory coarse-grained: `hipHostMallocNonCoherent` and `hipExtHostRegisterCoarseGrained`.
const COARSE_GRAINED: u32 = AllocationInfo::NON_COHERENT | 0x8;

/// Remembers the last allocation that it was asked about, since the lanes of a wave mostly share one.
#[derive(Default)]
pub(crate) struct FloatAtomics {
    known: Range<u64>,
    are_lost: bool,
}

impl FloatAtomics {
    #[inline]
    pub fn are_lost_at(&mut self, function: &Function, address: u64) -> bool {
        if !self.known.contains(&address) {
            *self = Self::around(function, address);
        }
        self.are_lost
    }

    fn around(function: &Function, address: u64) -> Self {
        let may_be_lost = !function.code().processor.has_float_atomics_on_host();
        let Some(memory) = may_be_lost.then(|| function.device().runtime().memory().find(address)).flatten() else {
            return Self::default();
        };
        let are_lost = memory.kind == MemoryKind::Pinned && memory.flags & COARSE_GRAINED == 0;
        if are_lost {
            warn(function);
        }
        Self { known: memory.address..memory.end(), are_lost }
    }
}

/// The GPU is silent about it, which is no reason for us to be.
fn warn(function: &Function) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| {
        let (kernel, processor) = (function.source_name(), function.code().processor.name());
        let line = format!(
            "hipemu: {kernel}: an unsafe atomic operation on a float in pinned memory does nothing, as on {processor}: \
             use device memory, hipHostMallocNonCoherent or a safe atomic\n"
        );
        let _ = std::io::stderr().write_all(line.as_bytes());
    });
}
