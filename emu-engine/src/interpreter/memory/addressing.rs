//! From the operands of an access to the memory that its lanes reach.

use emu_core::Access;
use emu_isa::ir::{self, LANES, PRIVATE_APERTURE, SHARED_APERTURE, Space};

use super::cell::Cell;
use super::element::Element;
use super::span::{Span, lanes_where};
use crate::abi::{INDEXED_BY_LANE, SWIZZLED};
use crate::interpreter::Frame;
use crate::interpreter::frame::{CHUNK_LANES, CHUNKS, Place};
use crate::interpreter::placement::Site;
use crate::interpreter::simd::Simd;
use crate::trouble::{Cause, Trouble};

pub(super) struct Addressing {
    space: Space,
    displacement: i32,
    /// The two words of an address. An offset has only the first.
    low: Place,
    high: Place,
    buffer: [Place; 4],
    buffer_offset: Place,
}

/// What all active lanes of an access have in common.
pub(super) enum Reach<E> {
    /// Those whose offsets are in range lie in this span.
    Span(Span<E>),
    /// The same whole words of private memory, from this row, as a local variable is.
    Rows(usize),
    Irregular,
}

/// What the low word of an address is an offset in.
enum Region {
    Global { base: u64 },
    Shared,
    Private { base: u32 },
    OtherBuffer,
}

impl Addressing {
    pub fn new(site: &Site, ir::Access { space, displacement, .. }: ir::Access) -> Self {
        let ([low, high], [buffer_offset]) =
            (site.argument(if space == Space::Buffer { 2 } else { 0 }), site.argument(3));
        Self { space, displacement, low, high, buffer: site.argument(0), buffer_offset }
    }

    #[inline(always)]
    pub fn reach<E: Element>(&self, simd: impl Simd, frame: &mut Frame, exec: u64, access: Access) -> Reach<E> {
        let first = exec.trailing_zeros() as usize;
        let is_wide = matches!(self.space, Space::Global | Space::Flat);
        if exec == 0 || is_wide && !is_same_in_all(simd, frame, self.high, exec) {
            return Reach::Irregular;
        }
        let span = match self.region(frame, first) {
            Region::Shared => Span::of_shared(frame, self.low, self.displacement),
            Region::Global { base } => Span::of_global(frame, self.low, base, first, access),
            Region::Private { base } => {
                let offset = base.wrapping_add(frame.lane(self.low, first)) as usize;
                let is_rows =
                    size_of::<E>() >= 4 && offset.is_multiple_of(4) && offset / 4 + E::WORDS <= frame.private.len();
                let is_common = is_rows && is_same_in_all(simd, frame, self.low, exec);
                return if is_common { Reach::Rows(offset / 4) } else { Reach::Irregular };
            }
            Region::OtherBuffer => None,
        };
        span.map_or(Reach::Irregular, Reach::Span)
    }

    /// One lane's element, checked.
    #[inline(always)]
    pub fn cell<E: Element>(&self, frame: &Frame, lane: usize, access: Access) -> Result<Cell<E>, Box<Trouble>> {
        let low = frame.lane(self.low, lane);
        let cell = match self.region(frame, lane) {
            Region::Shared => Ok(Cell::shared(low.wrapping_add_signed(self.displacement))),
            Region::Global { base } => Cell::global(frame, base.wrapping_add(low.into()), access),
            Region::Private { base } => Cell::private(frame, base.wrapping_add(low), lane),
            Region::OtherBuffer => {
                Err(Cause::Unsupported("a buffer instruction on anything but the stack is not implemented".into()))
            }
        };
        cell.map_err(|cause| cause.in_lane(lane))
    }

    #[inline(always)]
    fn region(&self, frame: &Frame, lane: usize) -> Region {
        let private = |base: u32| Region::Private { base: base.wrapping_add_signed(self.displacement) };
        match self.space {
            Space::Shared => Region::Shared,
            Space::Private => private(0),
            Space::Global | Space::Flat => match (self.space, frame.lane(self.high, lane)) {
                (Space::Flat, SHARED_APERTURE) => Region::Shared,
                (Space::Flat, PRIVATE_APERTURE) => private(0),
                (_, high) => {
                    Region::Global { base: (u64::from(high) << 32).wrapping_add_signed(self.displacement.into()) }
                }
            },
            Space::Buffer if frame.word(self.buffer[1]) & SWIZZLED == 0 => Region::OtherBuffer,
            Space::Buffer if frame.word(self.buffer[3]) & INDEXED_BY_LANE == 0 => Region::OtherBuffer,
            // The uniform offsets of the stack's buffer count the bytes of a whole wave.
            Space::Buffer => {
                private(frame.word(self.buffer[0]).wrapping_add(frame.word(self.buffer_offset)) / LANES as u32)
            }
        }
    }
}

#[inline(always)]
fn is_same_in_all(simd: impl Simd, frame: &Frame, place: Place, exec: u64) -> bool {
    let first = frame.lane(place, exec.trailing_zeros() as usize);
    let mut different = 0;
    for chunk in 0..CHUNKS {
        let words = frame.words(place, chunk);
        different |= u64::from(lanes_where(simd, |lane| words[lane] != first)) << (chunk * CHUNK_LANES);
    }
    different & exec == 0
}
