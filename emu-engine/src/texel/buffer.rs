//! Where an access to a buffer goes, and how much of it is in range.

use super::descriptor::buffer::{ADDS_LANE, BASE, IS_SWIZZLED, RECORDS, STRIDE, TYPE};
use super::unsupported;
use crate::trouble::Cause;

/// Any buffer but the stack's.
#[derive(Clone, Copy)]
pub(crate) struct Buffer {
    pub base: u64,
    /// Zero unless the instruction has an index.
    pub stride: u64,
    /// Of the stride's size, or bytes if that is zero.
    pub records: u64,
}

impl Buffer {
    #[inline(always)]
    pub fn new(descriptor: &[u32], is_indexed: bool) -> Result<Self, Cause> {
        if IS_SWIZZLED.of(descriptor) | ADDS_LANE.of(descriptor) != 0 {
            return Err(unsupported("a buffer other than the stack that is swizzled, or indexed by lane,"));
        }
        Ok(Self {
            base: BASE.of(descriptor),
            stride: if is_indexed { STRIDE.of(descriptor) } else { 0 },
            records: if TYPE.of(descriptor) == 0 { RECORDS.of(descriptor) } else { 0 },
        })
    }

    /// One lane's address, and how many bytes from there on are in range. Only the first sum of offsets wraps.
    #[inline(always)]
    pub fn locate(&self, index: u32, offset: u32, displacement: u32, uniform_offset: u32) -> (u64, u64) {
        let offset = u64::from(offset.wrapping_add(displacement)) + u64::from(uniform_offset);
        let bytes_in_range = match self.stride {
            0 => self.records.saturating_sub(offset),
            _ if u64::from(index) < self.records => u64::MAX,
            _ => 0,
        };
        (self.base + u64::from(index) * self.stride + offset, bytes_in_range)
    }
}
