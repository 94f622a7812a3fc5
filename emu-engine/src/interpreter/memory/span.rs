//! The fast path: a range of global or shared memory that is known to be accessible, and 16 lanes at a time in it.

use emu_core::Access;

use super::element::{Data, Element};
use crate::interpreter::Frame;
use crate::interpreter::frame::{CHUNK_LANES, Place, Words, lanes_of};
use crate::interpreter::simd::{LaneMask, Simd};

/// A lane's element is at `start + (low + bias)`, and may be accessed if that offset is at most `limit`.
pub(super) struct Span<E> {
    start: *mut E,
    low: Place,
    bias: u32,
    limit: u32,
}

/// How the elements of a chunk lie. The offsets are within the limit, those of inactive lanes too.
enum Pattern {
    Consecutive(u32),
    Identical(u32),
    Scattered(Words),
}

#[inline(always)]
pub(super) fn lanes_where(simd: impl Simd, holds: impl Fn(usize) -> bool) -> LaneMask {
    simd.top_bits(Words::from_words(|lane| if holds(lane) { u32::MAX } else { 0 }))
}

impl<E: Element> Span<E> {
    const SIZE: u32 = size_of::<E>() as u32;

    #[inline(always)]
    pub fn of_shared(frame: &mut Frame, low: Place, displacement: i32) -> Option<Self> {
        let limit = (frame.shared.len() as u32).checked_sub(Self::SIZE)?;
        Some(Self { start: frame.shared.as_mut_ptr().cast(), low, bias: displacement as u32, limit })
    }

    /// The window around one lane's address, as far as 32-bit offsets from `base` reach.
    #[inline(always)]
    pub fn of_global(frame: &mut Frame, low: Place, base: u64, lane: usize, access: Access) -> Option<Self> {
        let address = base.checked_add(frame.lane(low, lane).into())?;
        let window = frame.windows.around(frame.launch, address, access)?;
        let (first, end) = (window.start.saturating_sub(base), (window.end - base).min(1 << 32));
        let limit = (end - first).checked_sub(Self::SIZE.into())? as u32;
        Some(Self { start: (base + first) as *mut E, low, bias: (first as u32).wrapping_neg(), limit })
    }

    /// Returns false, having done nothing, if an active lane is out of range.
    #[inline(always)]
    pub fn load(&self, simd: impl Simd, frame: &mut Frame, chunk: usize, mask: LaneMask, data: &Data) -> bool {
        macro_rules! put {
            (|$lane:pat_param| $element:expr) => {
                for (index, &place) in data[..E::WORDS].iter().enumerate() {
                    frame.set_lanes(simd, place, chunk, mask, Words::from_words(|$lane| $element.word(index)));
                }
            };
        }
        // SAFETY: the offsets of a pattern are within the limit.
        unsafe {
            match self.pattern(simd, frame, chunk, mask) {
                Some(Pattern::Consecutive(first)) => {
                    let elements = self.at(first).cast::<[E; CHUNK_LANES]>().read_unaligned();
                    put!(|lane| elements[lane]);
                }
                Some(Pattern::Identical(offset)) => {
                    let element = self.at(offset).read_unaligned();
                    put!(|_| element);
                }
                Some(Pattern::Scattered(offsets)) => put!(|lane| self.at(offsets[lane]).read_unaligned()),
                None => return false,
            }
        }
        true
    }

    /// Returns false, having done nothing, if an active lane is out of range.
    #[inline(always)]
    pub fn store(&self, simd: impl Simd, frame: &mut Frame, chunk: usize, mask: LaneMask, data: &Data) -> bool {
        let offsets = match self.pattern(simd, frame, chunk, mask) {
            Some(Pattern::Consecutive(first)) if mask == LaneMask::MAX => {
                let mut elements = [E::zeroed(); CHUNK_LANES];
                for (lane, element) in elements.iter_mut().enumerate() {
                    *element = E::of_lane(frame, data, chunk * CHUNK_LANES + lane);
                }
                // SAFETY: the offsets of a pattern are within the limit.
                unsafe { self.at(first).cast::<[E; CHUNK_LANES]>().write_unaligned(elements) };
                return true;
            }
            Some(Pattern::Consecutive(first)) => Words::from_words(|lane| first + lane as u32 * Self::SIZE),
            Some(Pattern::Identical(offset)) => [offset; CHUNK_LANES],
            Some(Pattern::Scattered(offsets)) => offsets,
            None => return false,
        };
        // Other threads may be writing the elements of inactive lanes, so those are left alone.
        for lane in lanes_of(mask).map(|lane| lane % CHUNK_LANES) {
            // SAFETY: the offsets of a pattern are within the limit.
            unsafe { self.at(offsets[lane]).write_unaligned(E::of_lane(frame, data, chunk * CHUNK_LANES + lane)) };
        }
        true
    }

    #[inline(always)]
    fn at(&self, offset: u32) -> *mut E {
        self.start.wrapping_byte_add(offset as usize)
    }

    #[inline(always)]
    fn pattern(&self, simd: impl Simd, frame: &Frame, chunk: usize, mask: LaneMask) -> Option<Pattern> {
        let lows = frame.words(self.low, chunk);
        let leader = mask.trailing_zeros();
        let leading_low = frame.lane(self.low, chunk * CHUNK_LANES + leader as usize);
        let first_low = leading_low.wrapping_sub(leader * Self::SIZE);
        let (leading, first) = (leading_low.wrapping_add(self.bias), first_low.wrapping_add(self.bias));

        let strays = lanes_where(simd, |lane| lows[lane] != first_low.wrapping_add(lane as u32 * Self::SIZE));
        if strays & mask == 0 && u64::from(first) + u64::from(15 * Self::SIZE) <= self.limit.into() {
            return Some(Pattern::Consecutive(first));
        }
        if lanes_where(simd, |lane| lows[lane] != leading_low) & mask == 0 {
            return (leading <= self.limit).then_some(Pattern::Identical(leading));
        }
        let offsets =
            simd.blend(mask, Words::from_words(|lane| lows[lane].wrapping_add(self.bias)), [leading; CHUNK_LANES]);
        (lanes_where(simd, |lane| offsets[lane] > self.limit) == 0).then_some(Pattern::Scattered(offsets))
    }
}
