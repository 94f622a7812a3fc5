//! Loads, stores and atomics. Every access is checked before it happens, for 16 lanes at once where they are adjacent.

mod addressing;
mod private;
mod region;

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use bytemuck::Pod;
use emu_core::Access::{Read, Write};
use emu_isa::ir::Access;

use self::addressing::{Addressing, Group, Target};
use self::region::{Pattern, Region};
use super::atomic::Combiner;
use super::frame::{CHUNK_LANES, Place, Words, lanes_of};
use super::placement::Site;
use super::simd::{LaneMask, Simd};
use super::{Frame, Outcome, Step};
use crate::trouble::Cause;

/// The words of the largest element.
type Data = [Place; 4];

/// What one lane moves. It is zero-extended to whole words.
trait Element: Pod {
    const WORDS: usize = size_of::<Self>().div_ceil(4);
    fn word(self, index: usize) -> u32;
    fn from_words(word: impl Fn(usize) -> u32) -> Self;
}

macro_rules! narrow_elements {
    ($($ty:ty),*) => {
        $(impl Element for $ty {
            #[inline(always)]
            fn word(self, _: usize) -> u32 {
                self.into()
            }

            #[inline(always)]
            fn from_words(word: impl Fn(usize) -> u32) -> Self {
                word(0) as Self
            }
        })*
    };
}
narrow_elements!(u8, u16);

impl<const N: usize> Element for [u32; N] {
    #[inline(always)]
    fn word(self, index: usize) -> u32 {
        self[index]
    }

    #[inline(always)]
    fn from_words(word: impl Fn(usize) -> u32) -> Self {
        let mut words = [0; N];
        (0..N).for_each(|index| words[index] = word(index));
        words
    }
}

/// Makes the step that calls `$function`, for the access's type of element, on each group of lanes.
macro_rules! for_each_group {
    ($function:ident, $simd:ident, $site:ident, $access:ident, $data:expr) => {
        for_each_group!($function, $simd, $site, $access, $data; 1 u8, 2 u16, 4 [u32; 1], 8 [u32; 2], 12 [u32; 3], 16 [u32; 4])
    };
    ($function:ident, $simd:ident, $site:ident, $access:ident, $data:expr; $($bytes:literal $element:ty),*) => {{
        let (addressing, data) = (Addressing::new($site, $access), $data);
        match $access.bytes {
            $($bytes => addressing.step($simd, #[inline(always)] move |frame, group| {
                $function::<$element>($simd, frame, group, data)
            }),)*
            bytes => unreachable!("no instruction moves {bytes} bytes for each lane"),
        }
    }};
}

pub(super) fn load<S: Simd>(simd: S, site: &Site, access: Access) -> Step {
    for_each_group!(load_group, simd, site, access, site.results())
}

pub(super) fn store<S: Simd>(simd: S, site: &Site, access: Access) -> Step {
    for_each_group!(store_group, simd, site, access, site.argument(access.space.argument_count()))
}

#[inline(always)]
fn load_group<E: Element>(simd: impl Simd, frame: &mut Frame, group: &Group, result: Data) -> Outcome {
    let Target::Linear(region) = group.target else { return private::load::<E>(simd, frame, group, result) };
    match region.pattern::<E>(simd, frame, group, Read) {
        Pattern::Consecutive(start) => {
            // SAFETY: the region allows all 16 elements.
            let elements = unsafe { start.cast::<[E; CHUNK_LANES]>().read_unaligned() };
            for (index, &place) in result[..E::WORDS].iter().enumerate() {
                frame.set_lanes(
                    simd,
                    place,
                    group.chunk,
                    group.mask,
                    Words::from_words(|lane| elements[lane].word(index)),
                );
            }
        }
        Pattern::Identical(pointer) => {
            // SAFETY: the region allows this element.
            let element = unsafe { pointer.read_unaligned() };
            for (index, &place) in result[..E::WORDS].iter().enumerate() {
                frame.set_lanes(simd, place, group.chunk, group.mask, [element.word(index); CHUNK_LANES]);
            }
        }
        Pattern::Scattered => {
            for lane in lanes_of(group.mask) {
                let pointer = region.element::<E>(frame, group, lane, Read)?;
                // SAFETY: the region allows this element.
                let element = pointer.map_or(E::zeroed(), |pointer| unsafe { pointer.read_unaligned() });
                scatter_to_lane(frame, result, group.chunk, lane, element);
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn store_group<E: Element>(simd: impl Simd, frame: &mut Frame, group: &Group, data: Data) -> Outcome {
    let Target::Linear(region) = group.target else { return private::store::<E>(simd, frame, group, data) };
    let words = [0, 1, 2, 3].map(
        #[inline(always)]
        |index| frame.words(data[index], group.chunk),
    );
    let element = |lane: usize| E::from_words(|index| words[index][lane % CHUNK_LANES]);
    match region.pattern::<E>(simd, frame, group, Write) {
        Pattern::Consecutive(start) if group.mask == LaneMask::MAX => {
            // SAFETY: the region allows all 16 elements.
            (0..CHUNK_LANES).for_each(|lane| unsafe { start.add(lane).write_unaligned(element(lane)) });
        }
        Pattern::Consecutive(start) => {
            // SAFETY: as above. Other threads may be writing the elements of inactive lanes, so those are left alone.
            lanes_of(group.mask).for_each(|lane| unsafe { start.add(lane).write_unaligned(element(lane)) });
        }
        Pattern::Identical(_) | Pattern::Scattered => {
            for lane in lanes_of(group.mask) {
                if let Some(pointer) = region.element::<E>(frame, group, lane, Write)? {
                    // SAFETY: the region allows this element.
                    unsafe { pointer.write_unaligned(element(lane)) };
                }
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn scatter_to_lane<E: Element>(frame: &mut Frame, result: Data, chunk: usize, lane: usize, element: E) {
    for (index, &place) in result[..E::WORDS].iter().enumerate() {
        frame.words_mut(place, chunk)[lane % CHUNK_LANES] = element.word(index);
    }
}

pub(super) fn uniform_load<S: Simd>(simd: S, site: &Site, access: Access) -> Step {
    let (address, result) = (site.argument(0), site.result.clone());
    simd.step(
        #[inline(always)]
        move |frame| {
            // The scalar unit ignores the low bits of an address.
            let address = frame.double_word(address).wrapping_add_signed(access.displacement.into()) & !3;
            let bytes = 4 * result.len();
            if !frame.launch.allows(address, bytes as u64, Read) {
                return Err(Cause::IllegalAccess { address, bytes, access: Read }.in_lane(None));
            }
            for (index, &place) in result.iter().enumerate() {
                // SAFETY: the launch allows these aligned words.
                frame.set_word(place, unsafe { (address as *const u32).add(index).read() });
            }
            Ok(())
        },
    )
}

pub(super) fn atomic<S: Simd>(simd: S, site: &Site, access: Access, combine: Combiner) -> Step {
    let first = access.space.argument_count();
    let update = Update { operands: [site.argument(first), site.argument(first + 1)], result: site.results(), combine };
    for_each_group!(update_group, simd, site, access, update; 4 [u32; 1], 8 [u32; 2])
}

#[derive(Clone, Copy)]
struct Update {
    operands: [Data; 2],
    result: Data,
    combine: Combiner,
}

#[inline(always)]
fn update_group<E: Element>(_: impl Simd, frame: &mut Frame, group: &Group, update: Update) -> Outcome {
    let widen = |element: E| (0..E::WORDS).map(|index| u64::from(element.word(index)) << (32 * index)).sum::<u64>();
    let narrow = |wide: u64| E::from_words(|index| (wide >> (32 * index)) as u32);
    let words = update.operands.map(|data| [frame.words(data[0], group.chunk), frame.words(data[1], group.chunk)]);
    for lane in lanes_of(group.mask) {
        let [operand, second] =
            [0, 1].map(|which| widen(E::from_words(|index| words[which][index][lane % CHUNK_LANES])));
        let combine = |old| (update.combine)(old, operand, second);
        let old = match group.target {
            Target::Private => {
                let old = private::read::<E>(frame, group, lane)?;
                private::write(frame, group, lane, narrow(combine(widen(old))))?;
                old
            }
            Target::Linear(region) => match region.element::<E>(frame, group, lane, Write)? {
                None => E::zeroed(),
                // One thread runs all of a block's waves, so shared memory needs no atomic instructions.
                // SAFETY: the region allows this element.
                Some(pointer) if region == Region::Shared => unsafe {
                    let old = pointer.read_unaligned();
                    pointer.write_unaligned(narrow(combine(widen(old))));
                    old
                },
                Some(pointer) if !pointer.addr().is_multiple_of(size_of::<E>()) => {
                    return Err(Cause::MisalignedAtomic { address: pointer as u64 }.in_lane(group.lane_in_wave(lane)));
                }
                // SAFETY: the region allows this element, and it is aligned.
                Some(pointer) => narrow(unsafe { update_atomically(pointer, combine) }),
            },
        };
        scatter_to_lane(frame, update.result, group.chunk, lane, old);
    }
    Ok(())
}

/// # Safety
/// `pointer` must be valid for writes, and aligned to the size of `E`.
#[inline(always)]
unsafe fn update_atomically<E: Element>(pointer: *mut E, combine: impl Fn(u64) -> u64) -> u64 {
    let (set, fetch) = (Ordering::SeqCst, Ordering::Relaxed);
    // SAFETY: the caller vouches for the pointer.
    unsafe {
        match E::WORDS {
            1 => AtomicU32::from_ptr(pointer.cast()).update(set, fetch, |old| combine(old.into()) as u32).into(),
            _ => AtomicU64::from_ptr(pointer.cast()).update(set, fetch, combine),
        }
    }
}
