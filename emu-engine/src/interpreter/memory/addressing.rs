//! From the operands of an access to the memory that its lanes reach.

use emu_check::Attempt;
use emu_core::Access;
use emu_isa::ir::{self, PRIVATE_APERTURE, SHARED_APERTURE, Space};

use super::cell::Cell;
use super::element::Element;
use super::span::{Bounds, Span, is_any};
use crate::abi::{INDEXED_BY_LANE, SWIZZLED};
use crate::interpreter::Frame;
use crate::interpreter::chunk::CHUNK_LANES;
use crate::interpreter::place::Place;
use crate::interpreter::placement::Site;
use crate::interpreter::simd::Simd;
use crate::texel::Buffer;
use crate::trouble::{Cause, Trouble, describe_memory};

pub(super) struct Addressing {
    /// Its address.
    pub instruction: u64,
    displacement: i32,
    /// The two words of an address. An offset has only the first.
    pub low: Place,
    pub high: Place,
    buffer: [Place; 4],
    buffer_offset: Place,
    buffer_index: Option<Place>,
}

/// What all active lanes of an access have in common.
pub(super) enum Reach<E> {
    Span(Span<E>),
    /// The same whole words of private memory, from this row, as a local variable is.
    Rows(usize),
    Irregular,
}

/// What the low word of an address is an offset in.
pub(super) enum Region {
    Global { base: u64 },
    Shared,
    Private { base: u32 },
    OtherBuffer,
}

impl Addressing {
    pub fn new(site: &Site, ir::Access { space, displacement, is_indexed, .. }: ir::Access) -> Self {
        let ([low, high], [buffer_offset]) =
            (site.argument(if space == Space::Buffer { 2 } else { 0 }), site.argument(3));
        let buffer_index = is_indexed.then(|| site.argument::<1>(1)[0]);
        Self {
            instruction: site.address,
            displacement,
            low,
            high,
            buffer: site.argument(0),
            buffer_offset,
            buffer_index,
        }
    }

    /// `space` is the access's own. A caller that knows it spares the step the other cases.
    #[inline(always)]
    pub fn reach<E: Element>(&self, simd: impl Simd, frame: &mut Frame, space: Space, access: Access) -> Reach<E> {
        let exec = frame.exec();
        let first = exec.trailing_zeros() as usize;
        let is_wide = matches!(space, Space::Global | Space::Flat);
        if exec == 0 || is_wide && !is_same_in_all(simd, frame, self.high, exec) {
            return Reach::Irregular;
        }
        let bounds = match self.region(frame, space, first) {
            Region::Shared => Bounds::of_shared(frame, self.displacement),
            Region::Global { base } => Bounds::of_global(frame, base, frame.lane(self.low, first), access),
            Region::Private { base } => {
                let offset = base.wrapping_add(frame.lane(self.low, first)) as usize;
                let is_rows =
                    size_of::<E>() >= 4 && offset.is_multiple_of(4) && offset / 4 + E::WORDS <= frame.private().len();
                let is_common = is_rows && is_same_in_all(simd, frame, self.low, exec);
                return if is_common { Reach::Rows(offset / 4) } else { Reach::Irregular };
            }
            Region::OtherBuffer => self.bounds_in_buffer(frame.reborrow(), first, access),
        };
        let Some(bounds) = bounds else { return Reach::Irregular };
        let Some(span) = bounds.span(simd, frame, self.low, exec) else { return Reach::Irregular };
        if space == Space::Global {
            span.prefetch();
        }
        Reach::Span(span)
    }

    /// One lane's element, checked.
    #[inline(always)]
    pub fn cell<E: Element>(
        &self,
        frame: &mut Frame,
        space: Space,
        lane: usize,
        access: Access,
        is_atomic: bool,
    ) -> Result<Cell<E>, Box<Trouble>> {
        if frame.launch.checks_memory {
            let (space, address, bytes) = self.locate(frame, space, lane, size_of::<E>() as u64);
            let attempt = Attempt { lane: Some(lane), address, bytes, writes: access == Access::Write, is_atomic };
            if bytes > 0 && !is_admitted(frame.reborrow(), self.instruction, space, attempt) {
                return Ok(Cell::nowhere());
            }
        }
        let low = frame.lane(self.low, lane);
        let cell = match self.region(frame, space, lane) {
            Region::Shared => Ok(Cell::shared(low.wrapping_add_signed(self.displacement))),
            Region::Global { base } => Cell::global(frame, base.wrapping_add(low.into()), access),
            Region::Private { base } => Cell::private(frame, base.wrapping_add(low), lane),
            Region::OtherBuffer => self
                .locate_in_buffer(frame, lane, low)
                .and_then(|(address, bytes_in_range)| Cell::clipped(frame, address, bytes_in_range, access)),
        };
        cell.map_err(|cause| cause.in_lane(lane))
    }

    /// The memory that one lane reaches, its address there, and how many of its `bytes` are within its buffer.
    #[inline(never)]
    pub fn locate(&self, frame: &Frame, space: Space, lane: usize, bytes: u64) -> (Space, u64, u64) {
        let low = frame.lane(self.low, lane);
        match self.region(frame, space, lane) {
            Region::Shared => (Space::Shared, low.wrapping_add_signed(self.displacement).into(), bytes),
            Region::Global { base } => (Space::Global, base.wrapping_add(low.into()), bytes),
            Region::Private { base } => (Space::Private, base.wrapping_add(low).into(), bytes),
            Region::OtherBuffer => {
                let (address, in_range) = self.locate_in_buffer(frame, lane, low).unwrap_or_default();
                (Space::Global, address, if in_range < bytes { in_range / 4 * 4 } else { bytes })
            }
        }
    }

    /// The part of a buffer without records that is in range, and near what one lane reaches.
    #[inline(never)]
    fn bounds_in_buffer<E: Element>(&self, mut frame: Frame, lane: usize, access: Access) -> Option<Bounds<E>> {
        let start = self.locate_in_buffer(&frame, lane, 0).ok().filter(|_| self.buffer_index.is_none());
        let ((base, bytes_in_range), low) = (start?, frame.lane(self.low, lane));
        Bounds::of_global(&mut frame, base, low, access)?.ending_at(bytes_in_range)
    }

    #[inline(always)]
    fn locate_in_buffer(&self, frame: &Frame, lane: usize, offset: u32) -> Result<(u64, u64), Cause> {
        let buffer =
            Buffer::new(frame.launch, &self.buffer.map(|place| frame.word(place)), self.buffer_index.is_some())?;
        let index = self.buffer_index.map_or(0, |place| frame.lane(place, lane));
        Ok(buffer.locate(index, offset, self.displacement as u32, frame.word(self.buffer_offset)))
    }

    #[inline(always)]
    pub fn region(&self, frame: &Frame, space: Space, lane: usize) -> Region {
        let private = |base: u32| Region::Private { base: base.wrapping_add_signed(self.displacement) };
        match space {
            Space::Shared => Region::Shared,
            Space::Private => private(0),
            Space::Global | Space::Flat => match (space, frame.lane(self.high, lane)) {
                (Space::Flat, SHARED_APERTURE) => Region::Shared,
                (Space::Flat, PRIVATE_APERTURE) => private(0),
                (_, high) => {
                    Region::Global { base: (u64::from(high) << 32).wrapping_add_signed(self.displacement.into()) }
                }
            },
            Space::Buffer if frame.word(self.buffer[1]) & SWIZZLED == 0 => Region::OtherBuffer,
            Space::Buffer if frame.word(self.buffer[3]) & INDEXED_BY_LANE == 0 => Region::OtherBuffer,
            // The uniform offsets of the stack's buffer count the bytes of a whole wave.
            Space::Buffer => private(
                frame.word(self.buffer[0]).wrapping_add(frame.word(self.buffer_offset))
                    >> frame.launch.lanes.trailing_zeros(),
            ),
        }
    }
}

/// Asks the memory check, which reports what it refuses. A stack that overflows is past saving, and is left to fault.
#[inline(never)]
pub(super) fn is_admitted(mut frame: Frame, instruction: u64, space: Space, attempt: Attempt) -> bool {
    let (launch, Attempt { address, bytes, writes, .. }) = (frame.launch, attempt);
    let answer = frame.with_watch(instruction, |watch, at, _| {
        let size = match space {
            Space::Shared => launch.shared_limit,
            Space::Private if launch.function.info().descriptor.has_dynamic_stack => return true,
            Space::Private => launch.private_bytes,
            _ => {
                let is_allowed = launch.allows(address, bytes, if writes { Access::Write } else { Access::Read });
                let refusal: &dyn Fn() -> String = &|| describe_memory(launch.function.device(), address);
                return watch.admits(at, attempt, (!is_allowed).then_some(refusal));
            }
        };
        address + bytes <= size.into() || watch.admits_stray(at, attempt, space, size)
    });
    answer.unwrap_or(true)
}

#[inline(always)]
fn is_same_in_all(simd: impl Simd, frame: &Frame, place: Place, exec: u64) -> bool {
    let first = frame.lane(place, exec.trailing_zeros() as usize);
    !is_any(
        exec,
        #[inline(always)]
        |chunk| simd.differs(frame.words(place, chunk), [first; CHUNK_LANES]),
    )
}
