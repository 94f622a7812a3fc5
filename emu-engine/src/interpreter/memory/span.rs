//! The fast path: all active lanes are within one range of global or shared memory that is known to be accessible.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

use emu_core::Access;

use super::element::{Data, Element};
use super::whole;
use crate::interpreter::Frame;
use crate::interpreter::chunk::{CHUNK_LANES, CHUNKS, LaneMask, Words, chunk_mask, chunks_of, lanes_of};
use crate::interpreter::place::Place;
use crate::interpreter::simd::Simd;

const PREFETCH_DISTANCE: usize = 1024;

/// The low word of an address leads to `start + (low + bias)`, which may be accessed if that offset is at most `limit`.
pub(super) struct Bounds<E> {
    start: *mut E,
    bias: u32,
    limit: u32,
}

/// An access whose active lanes are all within bounds.
pub(super) struct Span<E> {
    bounds: Bounds<E>,
    low: Place,
    pattern: Pattern,
    /// The offset of each chunk's first lane.
    firsts: [u32; CHUNKS],
}

/// How the elements of each chunk lie. In all but the last pattern, inactive lanes are within bounds too.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pattern {
    Consecutive,
    Identical,
    /// One word apart, as when each lane of a stencil loads its neighbours too.
    Overlapping,
    Scattered,
}

/// Whether `test`, given a chunk's number, picks any active lane.
#[inline(always)]
pub(super) fn is_any(exec: u64, test: impl Fn(usize) -> LaneMask) -> bool {
    let picked = [test(0), test(1), test(2), test(3)].map(u64::from);
    (picked[0] | picked[1] << 16 | picked[2] << 32 | picked[3] << 48) & exec != 0
}

impl<E: Element> Bounds<E> {
    const SIZE: u32 = size_of::<E>() as u32;

    #[inline(always)]
    pub fn of_shared(frame: &mut Frame, displacement: i32) -> Option<Self> {
        let limit = frame.launch.shared_limit.checked_sub(Self::SIZE)?;
        Some(Self { start: frame.shared().as_mut_ptr().cast(), bias: displacement as u32, limit })
    }

    /// The window around `base + low`, as far as 32-bit offsets from `base` reach.
    #[inline(always)]
    pub fn of_global(frame: &mut Frame, base: u64, low: u32, access: Access) -> Option<Self> {
        let window = frame.window(base.checked_add(low.into())?, access)?;
        let (first, end) = (window.start.saturating_sub(base), (window.end - base).min(1 << 32));
        let limit = (end - first).checked_sub(Self::SIZE.into())? as u32;
        Some(Self { start: (base + first) as *mut E, bias: (first as u32).wrapping_neg(), limit })
    }

    /// Without the elements that end further than `end` from the base.
    pub fn ending_at(self, end: u64) -> Option<Self> {
        let limit = end.checked_sub(u64::from(self.bias.wrapping_neg()) + u64::from(Self::SIZE))?;
        Some(Self { limit: limit.min(self.limit.into()) as u32, ..self })
    }

    #[inline(always)]
    pub fn span(self, simd: impl Simd, frame: &Frame, low: Place, exec: u64) -> Option<Span<E>> {
        let (mut firsts, mut furthest) = ([0; CHUNKS], 0);
        for (chunk, first) in firsts.iter_mut().enumerate() {
            let is_idle = exec != u64::MAX && chunk_mask(exec, chunk) == 0;
            *first = if is_idle { 0 } else { frame.lane(low, chunk * CHUNK_LANES).wrapping_add(self.bias) };
            furthest = furthest.max(*first);
        }
        let mut span = Span { bounds: self, low, pattern: Pattern::Consecutive, firsts };
        if span.has_stride(simd, frame, exec, furthest, Self::SIZE) {
            return Some(span);
        }
        span.pattern = Pattern::Identical;
        if span.has_stride(simd, frame, exec, furthest, 0) {
            return Some(span);
        }
        span.pattern = Pattern::Overlapping;
        if E::WORDS > 1 && span.has_stride(simd, frame, exec, furthest, 4) {
            return Some(span);
        }
        span.pattern = Pattern::Scattered;
        let limit = [span.bounds.limit; CHUNK_LANES];
        let strays = is_any(
            exec,
            #[inline(always)]
            |chunk| simd.exceeds(span.offsets(simd, frame, chunk), limit),
        );
        (!strays).then_some(span)
    }

    #[inline(always)]
    fn at(&self, offset: u32) -> *mut E {
        self.start.wrapping_byte_add(offset as usize)
    }
}

impl<E: Element> Span<E> {
    #[inline(always)]
    pub fn load(&self, simd: impl Simd, frame: &mut Frame, exec: u64, data: &Data) {
        match self.pattern {
            Pattern::Consecutive => self.load_strided(simd, frame, exec, data, size_of::<E>()),
            Pattern::Identical => self.load_strided(simd, frame, exec, data, 0),
            Pattern::Overlapping => self.load_strided(simd, frame, exec, data, 4),
            Pattern::Scattered => {
                for chunk in (0..CHUNKS).filter(|&chunk| chunk_mask(exec, chunk) != 0) {
                    let mask = chunk_mask(exec, chunk);
                    let offsets = simd.blend(mask, self.offsets(simd, frame, chunk), [0; CHUNK_LANES]);
                    // SAFETY: active lanes are within bounds, and so is the offset zero that the others read.
                    unsafe { self.load_chunk(simd, frame, chunk, mask, data, |lane| offsets[lane] as usize) };
                }
            }
        }
    }

    /// `stride` is that of the pattern.
    #[inline(always)]
    fn load_strided(&self, simd: impl Simd, frame: &mut Frame, exec: u64, data: &Data, stride: usize) {
        for chunk in chunks_of(exec) {
            let first = self.firsts[chunk] as usize;
            // SAFETY: the pattern is within bounds.
            unsafe { self.load_chunk(simd, frame, chunk, chunk_mask(exec, chunk), data, |lane| first + lane * stride) };
        }
    }

    /// # Safety
    /// The offset of each lane, active or not, must be within bounds.
    #[inline(always)]
    unsafe fn load_chunk(
        &self,
        simd: impl Simd,
        frame: &mut Frame,
        chunk: usize,
        mask: LaneMask,
        data: &Data,
        offset: impl Fn(usize) -> usize,
    ) {
        E::for_each_word(
            #[inline(always)]
            |index| {
                // SAFETY: the caller vouches for the offsets.
                let words =
                    Words::from_words(|lane| unsafe { E::read_word(self.bounds.start.byte_add(offset(lane)), index) });
                frame.set_lanes(simd, data[index], chunk, mask, words);
            },
        );
    }

    #[inline(always)]
    pub fn store(&self, simd: impl Simd, frame: &Frame, exec: u64, data: &Data) {
        for chunk in chunks_of(exec) {
            let mut words = [[0; CHUNK_LANES]; 4];
            E::for_each_word(
                #[inline(always)]
                |index| words[index] = frame.words(data[index], chunk),
            );
            let element = |lane: usize| E::from_words(|index| words[index][lane % CHUNK_LANES]);
            let mask = chunk_mask(exec, chunk);
            if self.pattern == Pattern::Consecutive && mask == LaneMask::MAX {
                let mut elements = [E::zeroed(); CHUNK_LANES];
                elements.iter_mut().enumerate().for_each(|(lane, slot)| *slot = element(lane));
                // SAFETY: the pattern is within bounds.
                unsafe { whole::write(self.bounds.at(self.firsts[chunk]).cast(), elements) };
                continue;
            }
            // Other threads may be writing the elements of inactive lanes, so those are left alone.
            let offsets = self.offsets(simd, frame, chunk);
            // SAFETY: active lanes are within bounds.
            let store =
                |lane: usize| unsafe { whole::write(self.bounds.at(offsets[lane % CHUNK_LANES]), element(lane)) };
            if mask == LaneMask::MAX { (0..CHUNK_LANES).for_each(store) } else { lanes_of(mask).for_each(store) }
        }
    }

    /// Whether in each chunk every lane is `stride` beyond the one before, and within bounds.
    #[inline(always)]
    fn has_stride(&self, simd: impl Simd, frame: &Frame, exec: u64, furthest: u32, stride: u32) -> bool {
        let steps = Words::from_words(|lane| lane as u32 * stride);
        u64::from(furthest) + u64::from(steps[CHUNK_LANES - 1]) <= self.bounds.limit.into()
            && !is_any(
                exec,
                #[inline(always)]
                |chunk| {
                    simd.differs(self.offsets(simd, frame, chunk), simd.add([self.firsts[chunk]; CHUNK_LANES], steps))
                },
            )
    }

    #[inline(always)]
    fn offsets(&self, simd: impl Simd, frame: &Frame, chunk: usize) -> Words {
        simd.add(frame.words(self.low, chunk), [self.bounds.bias; CHUNK_LANES])
    }

    /// Asks the CPU for what later waves will probably want. Steps are too far apart for it to run ahead by itself.
    #[inline(always)]
    pub fn prefetch(&self) {
        for first in self.firsts {
            let ahead = self.bounds.at(first).wrapping_byte_add(PREFETCH_DISTANCE);
            // SAFETY: a prefetch is only a hint, whatever its address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(ahead.cast()) };
        }
    }
}
