//! Each thread's private memory, in which lanes are interleaved word by word.

use super::addressing::Group;
use super::{Data, Element, scatter_to_lane};
use crate::interpreter::frame::{CHUNK_LANES, lanes_of};
use crate::interpreter::simd::Simd;
use crate::interpreter::{Frame, Outcome};
use crate::trouble::{Cause, Trouble};

#[inline(always)]
pub(super) fn load<E: Element>(simd: impl Simd, frame: &mut Frame, group: &Group, result: Data) -> Outcome {
    let Some(row) = common_row::<E>(simd, frame, group) else {
        return lanes_of(group.mask).try_for_each(|lane| {
            read::<E>(frame, group, lane).map(|element| scatter_to_lane(frame, result, group.chunk, lane, element))
        });
    };
    for (index, &place) in result[..E::WORDS].iter().enumerate() {
        frame.set_lanes(simd, place, group.chunk, group.mask, frame.private[row + index][group.chunk].0);
    }
    Ok(())
}

#[inline(always)]
pub(super) fn store<E: Element>(simd: impl Simd, frame: &mut Frame, group: &Group, data: Data) -> Outcome {
    let Some(row) = common_row::<E>(simd, frame, group) else {
        return lanes_of(group.mask).try_for_each(|lane| {
            let element = E::from_words(|index| frame.words(data[index], group.chunk)[lane % CHUNK_LANES]);
            write(frame, group, lane, element)
        });
    };
    for (index, &place) in data[..E::WORDS].iter().enumerate() {
        let new = frame.words(place, group.chunk);
        let words = &mut frame.private[row + index][group.chunk].0;
        *words = simd.blend(group.mask, new, *words);
    }
    Ok(())
}

/// The first row of an element of whole words that all lanes have at the same offset, as they have a local variable.
#[inline(always)]
fn common_row<E: Element>(simd: impl Simd, frame: &Frame, group: &Group) -> Option<usize> {
    let offset = group.origin(simd, 0)? as usize;
    let is_whole_words = size_of::<E>() >= 4 && offset.is_multiple_of(4);
    (is_whole_words && offset / 4 + E::WORDS <= frame.private.len()).then_some(offset / 4)
}

pub(super) fn read<E: Element>(frame: &mut Frame, group: &Group, lane: usize) -> Result<E, Box<Trouble>> {
    let mut element = E::zeroed();
    for_each_piece(frame, group, lane, &mut element, |stored, own| own.copy_from_slice(stored))?;
    Ok(element)
}

pub(super) fn write<E: Element>(frame: &mut Frame, group: &Group, lane: usize, mut element: E) -> Outcome {
    for_each_piece(frame, group, lane, &mut element, |stored, own| stored.copy_from_slice(own))
}

/// Pairs the pieces of a lane's memory with the same bytes of `element`. No piece crosses a word.
#[inline(always)]
fn for_each_piece<E: Element>(
    frame: &mut Frame,
    group: &Group,
    lane: usize,
    element: &mut E,
    visit: impl Fn(&mut [u8], &mut [u8]),
) -> Outcome {
    let offset = group.offsets[lane % CHUNK_LANES];
    let (start, size) = (offset as usize, size_of::<E>());
    if start + size > 4 * frame.private.len() {
        return Err(Cause::OutsideStack { offset }.in_lane(group.lane_in_wave(lane)));
    }
    let mut in_pieces_of = |piece: usize| {
        for (index, own) in bytemuck::bytes_of_mut(element).chunks_exact_mut(piece).enumerate() {
            let at = start + index * piece;
            let word = &mut frame.private[at / 4][group.chunk].0[lane % CHUNK_LANES];
            visit(&mut bytemuck::bytes_of_mut(word)[at % 4..][..piece], own);
        }
    };
    if start.is_multiple_of(size.min(4)) {
        in_pieces_of(size.min(4))
    } else {
        in_pieces_of(1)
    }
    Ok(())
}
