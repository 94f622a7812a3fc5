//! Splits an access into groups of lanes, each within one chunk and one region of memory.

use emu_isa::ir::{Access, LANES, PRIVATE_APERTURE, SHARED_APERTURE, Space};

use super::Element;
use super::region::Region;
use crate::abi::{INDEXED_BY_LANE, SWIZZLED};
use crate::interpreter::frame::{CHUNK_LANES, CHUNKS, Place, Words, chunk_mask};
use crate::interpreter::placement::Site;
use crate::interpreter::simd::{LaneMask, Simd};
use crate::interpreter::{Frame, Outcome, Step};
use crate::trouble::{Cause, Trouble};

pub(super) struct Group {
    pub chunk: usize,
    /// Never empty.
    pub mask: LaneMask,
    pub target: Target,
    pub offsets: Words,
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    Linear(Region),
    Private,
}

impl Group {
    pub fn lane_in_wave(&self, lane: usize) -> usize {
        self.chunk * CHUNK_LANES + lane
    }

    /// The offset of lane 0, if each lane's is `stride` beyond that of the lane before.
    #[inline(always)]
    pub fn origin(&self, simd: impl Simd, stride: usize) -> Option<u32> {
        let (first, stride) = (self.mask.trailing_zeros(), stride as u32);
        let origin = self.offsets[first as usize % CHUNK_LANES].checked_sub(first * stride)?;
        let expected = Words::from_words(|lane| origin.wrapping_add(lane as u32 * stride));
        let stays_in_range = origin.checked_add(CHUNK_LANES as u32 * stride).is_some();
        (stays_in_range && equal_lanes(simd, self.offsets, expected) & self.mask == self.mask).then_some(origin)
    }
}

#[inline(always)]
fn equal_lanes(simd: impl Simd, a: Words, b: Words) -> LaneMask {
    simd.top_bits(Words::from_words(|lane| if a[lane] == b[lane] { u32::MAX } else { 0 }))
}

#[derive(Clone, Copy)]
pub(super) struct Addressing {
    space: Space,
    displacement: i32,
    /// The two words of an address. An offset has only the first.
    address: [Place; 2],
    buffer: [Place; 4],
    buffer_offset: Place,
}

impl Addressing {
    pub fn new(site: &Site, Access { space, displacement, .. }: Access) -> Self {
        let address = site.argument(if space == Space::Buffer { 2 } else { 0 });
        Self { space, displacement, address, buffer: site.argument(0), buffer_offset: site.argument::<1>(3)[0] }
    }

    /// Makes the step that calls `visit`, which must be `#[inline(always)]`, with each group of active lanes.
    pub fn step(self, simd: impl Simd, visit: impl Fn(&mut Frame, &Group) -> Outcome + Send + Sync + 'static) -> Step {
        simd.step(
            #[inline(always)]
            move |frame| {
                let exec = frame.exec();
                let base = if self.space == Space::Buffer && exec != 0 { self.scratch_base(frame)? } else { 0 };
                for chunk in 0..CHUNKS {
                    let mut rest = chunk_mask(exec, chunk);
                    while rest != 0 {
                        // A load may overwrite its own address, but only in the lanes that are done.
                        let group = self.first_group(simd, frame, chunk, rest, base);
                        rest &= !group.mask;
                        visit(frame, &group)?;
                    }
                }
                Ok(())
            },
        )
    }

    /// The lanes of `mask` that reach the same region as its first.
    #[inline(always)]
    fn first_group(&self, simd: impl Simd, frame: &Frame, chunk: usize, mut mask: LaneMask, base: u32) -> Group {
        let mut displacement = base.wrapping_add_signed(self.displacement);
        let target = match self.space {
            Space::Shared => Target::Linear(Region::Shared),
            Space::Private | Space::Buffer => Target::Private,
            Space::Global | Space::Flat => {
                let highs = frame.words(self.address[1], chunk);
                let high = highs[mask.trailing_zeros() as usize % CHUNK_LANES];
                mask &= equal_lanes(simd, highs, [high; CHUNK_LANES]);
                match (self.space, high) {
                    (Space::Flat, SHARED_APERTURE) => Target::Linear(Region::Shared),
                    (Space::Flat, PRIVATE_APERTURE) => Target::Private,
                    _ => {
                        displacement = 0;
                        let base = (u64::from(high) << 32).wrapping_add_signed(self.displacement.into());
                        Target::Linear(Region::Global { base })
                    }
                }
            }
        };
        let lows = frame.words(self.address[0], chunk);
        Group { chunk, mask, target, offsets: Words::from_words(|lane| lows[lane].wrapping_add(displacement)) }
    }

    /// Where in each thread's private memory the buffer starts. Its uniform offsets count the bytes of a whole wave.
    #[inline(always)]
    fn scratch_base(&self, frame: &Frame) -> Result<u32, Box<Trouble>> {
        if frame.word(self.buffer[1]) & SWIZZLED == 0 || frame.word(self.buffer[3]) & INDEXED_BY_LANE == 0 {
            let what = "a buffer instruction on anything but the stack is not implemented";
            return Err(Cause::Unsupported(what.into()).in_lane(None));
        }
        Ok(frame.word(self.buffer[0]).wrapping_add(frame.word(self.buffer_offset)) / LANES as u32)
    }
}
