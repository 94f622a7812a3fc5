//! Where an access to a buffer goes, and how much of it is in range.

use emu_isa::Generation;

use super::descriptor::buffer::{ADDS_LANE, BASE, IS_SWIZZLED, RANGE_CHECK, RECORDS, STRIDE, TYPE};
use super::unsupported;
use crate::launch::Launch;
use crate::trouble::Cause;

/// Any buffer but the stack's.
#[derive(Clone, Copy)]
pub(crate) struct Buffer {
    base: u64,
    stride: u64,
    records: u64,
    check: RangeCheck,
}

/// Numbered as descriptors choose it from gfx10 on.
#[derive(Clone, Copy)]
pub(super) enum RangeCheck {
    IndexAndOffset,
    Index,
    /// Everything is in range, unless there are no records.
    None,
    /// The records count bytes.
    Offset,
}

impl Buffer {
    #[inline(always)]
    pub fn new(launch: &Launch, descriptor: &[u32], is_indexed: bool) -> Result<Self, Cause> {
        use RangeCheck::*;
        let (generation, stride) = (launch.function.code().processor.generation(), STRIDE.of(descriptor));
        if IS_SWIZZLED[usize::from(generation >= Generation::Gfx11)].of(descriptor) | ADDS_LANE.of(descriptor) != 0 {
            return Err(unsupported("a buffer other than the stack that is swizzled, or indexed by lane,"));
        }
        let check = match generation {
            Generation::Gfx9 if is_indexed && stride != 0 => Index,
            Generation::Gfx9 => Offset,
            _ => [IndexAndOffset, Index, None, Offset][RANGE_CHECK.of(descriptor) as usize],
        };
        let records = if TYPE.of(descriptor) == 0 { RECORDS.of(descriptor) } else { 0 };
        Ok(Self { base: BASE.of(descriptor), stride, records, check })
    }

    /// One lane's address, and how many bytes from there on are in range. Only the first sum of offsets wraps.
    #[inline(always)]
    pub fn locate(&self, index: u32, offset: u32, displacement: u32, uniform_offset: u32) -> (u64, u64) {
        let (index, own_offset) = (u64::from(index), u64::from(offset.wrapping_add(displacement)));
        let offset = own_offset + u64::from(uniform_offset);
        let bytes_in_range = match self.check {
            RangeCheck::Offset => self.records.saturating_sub(offset),
            RangeCheck::IndexAndOffset if index < self.records => self.stride.saturating_sub(own_offset),
            RangeCheck::Index if index < self.records => u64::MAX,
            RangeCheck::None if self.records > 0 => u64::MAX,
            _ => 0,
        };
        (self.base + index * self.stride + offset, bytes_in_range)
    }
}
