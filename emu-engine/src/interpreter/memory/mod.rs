//! Loads, stores and atomics. Every access is checked before it happens.
//!
//! Usually all lanes reach one [`Span`] of memory, or the same variable on their stacks, and move 16 at a time. Whatever
//! is left, faults included, goes lane by lane through a [`Cell`].

mod addressing;
mod cell;
mod element;
pub(super) mod probe;
mod span;
mod whole;

use emu_check::Attempt;
use emu_core::Access::{Read, Write};
use emu_isa::ir::{Access, Space};

use self::addressing::{Addressing, Reach};
use self::element::{Data, Element};
use super::atomic::Combiner;
use super::chunk::{chunk_mask, chunks_of, lanes_of};
use super::placement::Site;
use super::simd::Simd;
use super::{Frame, Outcome, Step};
use crate::float_atomics::FloatAtomics;
use crate::trouble::Cause;

/// Makes the step that calls a method of `$transfer`, compiled for the access's element and, if it is common, its space.
macro_rules! specialised_step {
    ($simd:ident, $access:ident, $transfer:ident.$method:ident) => {
        specialised_step!($simd, $access, $transfer.$method; 1 u8, 2 u16, 4 [u32; 1], 8 [u32; 2], 12 [u32; 3], 16 [u32; 4])
    };
    ($simd:ident, $access:ident, $transfer:ident.$method:ident; $($size:literal $element:ty),*) => {
        match ($access.bytes, $access.space) {
            $(
                ($size, Space::Global) => specialised_step!(@ $simd, $transfer.$method::<$element>, Space::Global),
                ($size, Space::Shared) => specialised_step!(@ $simd, $transfer.$method::<$element>, Space::Shared),
                ($size, space) => specialised_step!(@ $simd, $transfer.$method::<$element>, space),
            )*
            (bytes, _) => unreachable!("no such instruction moves {bytes} bytes for each lane"),
        }
    };
    (@ $simd:ident, $transfer:ident.$method:ident::<$element:ty>, $space:expr) => {
        $simd.step(#[inline(always)] move |frame| $transfer.$method::<$element>($simd, frame, $space))
    };
}

pub(super) fn load<S: Simd>(simd: S, site: &Site, access: Access) -> Step {
    let transfer = Transfer { addressing: Addressing::new(site, access), data: site.results() };
    // The fast path reads word by word, which could tear an element that the program expects others to be writing.
    match access.bytes {
        8 if access.cache.is_coherent() => specialised_step!(@ simd, transfer.load_whole::<[u32; 2]>, access.space),
        16 if access.cache.is_coherent() => specialised_step!(@ simd, transfer.load_whole::<[u32; 4]>, access.space),
        _ => specialised_step!(simd, access, transfer.load),
    }
}

pub(super) fn store<S: Simd>(simd: S, site: &Site, access: Access) -> Step {
    let data = site.argument(access.space.argument_count());
    let transfer = Transfer { addressing: Addressing::new(site, access), data };
    specialised_step!(simd, access, transfer.store)
}

pub(super) fn atomic<S: Simd>(simd: S, site: &Site, access: Access, combine: Combiner, is_on_floats: bool) -> Step {
    let operands = [0, 1].map(|index| site.argument(access.space.argument_count() + index));
    let (addressing, result) = (Addressing::new(site, access), site.results());
    let update = Update { addressing, operands, result, combine, is_on_floats };
    specialised_step!(simd, access, update.apply; 4 [u32; 1], 8 [u32; 2])
}

pub(super) fn uniform_load<S: Simd>(simd: S, site: &Site, access: Access) -> Step {
    let (address, result, instruction) = (site.argument(0), site.result.clone(), site.address);
    simd.step(
        #[inline(always)]
        move |frame| {
            // The scalar unit ignores the low bits of an address.
            let address = frame.double_word(address).wrapping_add_signed(access.displacement.into()) & !3;
            let bytes = 4 * result.len();
            if frame.window(address, Read).is_none_or(|window| window.end - address < bytes as u64) {
                let attempt = Attempt { lane: None, address, bytes: bytes as u64, writes: false, is_atomic: false };
                if frame.launch.checks_memory
                    && !addressing::is_admitted(frame.reborrow(), instruction, Space::Global, attempt)
                {
                    result.iter().for_each(|&place| frame.set_word(place, 0));
                    return Ok(());
                } else if !frame.launch.allows(address, bytes as u64, Read) {
                    return Err(Cause::IllegalAccess { address, bytes, access: Read }.in_lane(None));
                }
            }
            for (index, &place) in result.iter().enumerate() {
                // SAFETY: the launch allows these aligned words.
                frame.set_word(place, unsafe { (address as *const u32).add(index).read() });
            }
            Ok(())
        },
    )
}

/// A load into `data`, or a store from it. A load may overwrite its own address, lane by lane.
struct Transfer {
    addressing: Addressing,
    data: Data,
}

impl Transfer {
    #[inline(always)]
    fn load<E: Element>(&self, simd: impl Simd, frame: &mut Frame, space: Space) -> Outcome {
        let exec = frame.exec();
        match self.addressing.reach::<E>(simd, frame, space, Read) {
            Reach::Span(span) => span.load(simd, frame, exec, &self.data),
            Reach::Rows(first) => {
                for (row, &place) in (first..).zip(&self.data[..E::WORDS]) {
                    for chunk in chunks_of(exec) {
                        let words = frame.private()[row][chunk].0;
                        frame.set_lanes(simd, place, chunk, chunk_mask(exec, chunk), words);
                    }
                }
            }
            Reach::Irregular => return self.load_lanes::<E>(frame.reborrow(), space),
        }
        Ok(())
    }

    #[inline(always)]
    fn store<E: Element>(&self, simd: impl Simd, frame: &mut Frame, space: Space) -> Outcome {
        let exec = frame.exec();
        match self.addressing.reach::<E>(simd, frame, space, Write) {
            Reach::Span(span) => span.store(simd, frame, exec, &self.data),
            Reach::Rows(first) => {
                for (row, &place) in (first..).zip(&self.data[..E::WORDS]) {
                    for chunk in chunks_of(exec) {
                        let new = frame.words(place, chunk);
                        let words = &mut frame.private()[row][chunk].0;
                        *words = simd.blend(chunk_mask(exec, chunk), new, *words);
                    }
                }
            }
            Reach::Irregular => return self.store_lanes::<E>(frame.reborrow(), space),
        }
        Ok(())
    }

    #[inline(always)]
    fn load_whole<E: Element>(&self, _: impl Simd, frame: &mut Frame, space: Space) -> Outcome {
        self.load_lanes::<E>(frame.reborrow(), space)
    }

    #[inline(never)]
    fn load_lanes<E: Element>(&self, mut frame: Frame, space: Space) -> Outcome {
        let frame = &mut frame;
        for lane in lanes_of(frame.exec()) {
            self.addressing
                .cell::<E>(frame, space, lane, Read, false)?
                .read(frame)
                .put_in_lane(frame, &self.data, lane);
        }
        Ok(())
    }

    #[inline(never)]
    fn store_lanes<E: Element>(&self, mut frame: Frame, space: Space) -> Outcome {
        let frame = &mut frame;
        for lane in lanes_of(frame.exec()) {
            let element = E::of_lane(frame, &self.data, lane);
            self.addressing.cell(frame, space, lane, Write, false)?.write(frame, element);
        }
        Ok(())
    }
}

struct Update {
    addressing: Addressing,
    operands: [Data; 2],
    result: Data,
    combine: Combiner,
    is_on_floats: bool,
}

impl Update {
    #[inline(always)]
    fn apply<E: Element>(&self, _: impl Simd, frame: &mut Frame, space: Space) -> Outcome {
        let mut float_atomics = FloatAtomics::default();
        for lane in lanes_of(frame.exec()) {
            let operand = |index: usize| E::of_lane(frame, &self.operands[index], lane).to_bits();
            let (first, second) = (operand(0), operand(1));
            let cell = self.addressing.cell::<E>(frame, space, lane, Write, true)?;
            let is_lost = |address| self.is_on_floats && float_atomics.are_lost_at(&frame.launch.function, address);
            let old = match cell.global_address().is_some_and(is_lost) {
                true => Ok(E::zeroed()),
                false => cell.update(frame, |old| (self.combine)(old, first, second)),
            };
            old.map_err(|cause| cause.in_lane(lane))?.put_in_lane(frame, &self.result, lane);
        }
        Ok(())
    }
}
