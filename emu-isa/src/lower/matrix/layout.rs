//! Which lane holds each element of a matrix, and as which of its own. AMD's matrix instruction calculator is the source.

use crate::Generation::{Gfx9, Gfx11, Gfx12};
use crate::instruction::{Controls, Format, MatrixForm, MatrixShape};
use crate::ir::{MatrixProduct, Run, Tile, Type};

/// The lanes that the hardware's patterns keep together.
const ROW: u32 = 16;
/// How many terms share an exponent.
const SCALED_TOGETHER: u32 = 32;

pub(super) fn product(form: &MatrixForm) -> MatrixProduct {
    let shape = &form.shape;
    let side = shape.side.min(ROW);
    let (group_size, leader, lane_pattern) = match form.controls {
        Controls::Mfma { group_size, leader, lane_pattern } if has_broadcasts(form) => {
            (group_size, leader, lane_pattern)
        }
        _ => (0, 0, 0),
    };
    let tile = |block: u32, top: u32, left: u32| {
        let group = (1 << group_size).min(shape.blocks);
        let block_of_a = block - block % group + u32::from(leader) % group;
        let term = |term| {
            let (a, b) = (factor_place(shape, 0, block_of_a, term), factor_place(shape, 1, block, term));
            [run(a.0, a.1 + top), run(b.0, rearranged(b.1 + left, lane_pattern))]
        };
        let row = |row| sum_place(shape, block, row);
        let rows = (top..top + side).map(row).map(|(element, lane)| run(element, lane + left));
        Tile { rows: rows.collect(), terms: (0..shape.depth).map(term).collect() }
    };
    let corners = || (0..shape.side).step_by(side as usize);
    let tiles = (0..shape.blocks)
        .flat_map(|block| corners().flat_map(move |top| corners().map(move |left| (block, top, left))));
    MatrixProduct {
        ty: if shape.sum == Format::F64 { Type::F64 } else { Type::F32 },
        side: side as usize,
        tiles: tiles.map(|(block, top, left)| tile(block, top, left)).collect(),
    }
}

/// The lane that has the exponent of an element.
pub(super) fn scale_lane(shape: &MatrixShape, factor: usize, element: u32, lane: u32) -> u32 {
    let length = run_length(shape, factor);
    let term = (element / length * shape.groups(factor) + lane / shape.side) * length;
    term / SCALED_TOGETHER * shape.side + lane % shape.side
}

fn has_broadcasts(form: &MatrixForm) -> bool {
    let has_choice_of_formats = form.shape.side * form.shape.depth == 2048;
    !form.shape.is_sparse && form.shape.sum != Format::F64 && !has_choice_of_formats
}

fn run(element: u32, first_lane: u32) -> Run {
    Run { element: element as u8, first_lane: first_lane as u8 }
}

/// How many consecutive terms a lane has, before the next group of lanes takes over.
fn run_length(shape: &MatrixShape, factor: usize) -> u32 {
    let bits = shape.factors[factor].bits;
    let has_two_runs = match shape.generation {
        Gfx9 => shape.factor_words(factor) == 8,
        Gfx12 => bits == 16 && shape.lanes == 32,
        _ => false,
    };
    (shape.depth / shape.groups(factor)) >> u32::from(has_two_runs)
}

/// The element that is this term of A or B, and the lane of the first row or column.
fn factor_place(shape: &MatrixShape, factor: usize, block: u32, term: u32) -> (u32, u32) {
    let (length, groups) = (run_length(shape, factor), shape.groups(factor));
    let group = term / length % groups;
    let is_crossed = shape.generation == Gfx12 && groups == 4 && shape.factors[factor].bits < 16;
    let group = if is_crossed { crossed(group) } else { group };
    (term / length / groups * length + term % length, (group * shape.blocks + block) * shape.side)
}

/// The element that is this row of C and D, and the lane of the first column.
fn sum_place(shape: &MatrixShape, block: u32, row: u32) -> (u32, u32) {
    let (side, groups) = (shape.side, shape.lanes / shape.side);
    match shape.generation {
        Gfx11 => (row / groups, row % groups * side),
        Gfx12 if groups == 4 => (row % 4, crossed(row / 4) * side),
        Gfx12 => (row % 8, row / 8 * side),
        _ => {
            let height = if shape.sum == Format::F64 { 1 } else { 4 };
            let blocks_abreast = (groups * height).div_ceil(side);
            let element = block * (side * side / shape.lanes) + row / (height * groups) * height + row % height;
            (element, (block % blocks_abreast + row / height % groups * blocks_abreast) * side)
        }
    }
}

/// On gfx12 the upper half of a wave of 64 takes the second and the fourth quarters.
fn crossed(quarter: u32) -> u32 {
    quarter % 2 * 2 + quarter / 2
}

/// The lane of B that stands in for this one.
fn rearranged(lane: u32, pattern: u8) -> u32 {
    match pattern {
        0 => lane,
        1 => lane % 32,
        2 => lane | 32,
        3 => (lane + ROW) % 64,
        row => u32::from(row - 4) * ROW + lane % ROW,
    }
}
