//! Sixteen lanes: the part of a wave that the host works on at once.

use bytemuck::{Pod, Zeroable};
use emu_isa::ir::LANES;

pub(super) const CHUNK_LANES: usize = 16;
pub(super) const CHUNKS: usize = LANES / CHUNK_LANES;

/// One bit for each lane of a chunk.
pub(super) type LaneMask = u16;
pub(super) type Words = [u32; CHUNK_LANES];
/// One word for each lane of a wave.
pub(crate) type Row = [Chunk; CHUNKS];

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Chunk(pub Words);

/// The part of a wave's mask that covers one chunk.
#[inline(always)]
pub(super) fn chunk_mask(mask: u64, chunk: usize) -> LaneMask {
    (mask >> (chunk * CHUNK_LANES)) as LaneMask
}

/// The chunks that may have active lanes. A wave of 32 has only the first half.
#[inline(always)]
pub(super) fn chunks_of(exec: u64) -> impl Iterator<Item = usize> {
    (0..CHUNKS).take_while(move |&chunk| chunk != CHUNKS / 2 || exec >> 32 != 0)
}

/// The set bits of a mask, lowest first.
#[inline(always)]
pub(crate) fn lanes_of(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut rest = mask.into();
    std::iter::from_fn(move || {
        let lane = (rest != 0).then(|| rest.trailing_zeros() as usize);
        rest &= rest.wrapping_sub(1);
        lane
    })
}
