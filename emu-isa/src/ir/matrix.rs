//! How wave IR describes a product of matrices that are spread over the lanes of a wave.

use super::Type;

/// Lowering has unpacked the elements, and has worked out where they lie. What is left is sums of outer products.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatrixProduct {
    /// Of all elements: [`F32`](Type::F32) or [`F64`](Type::F64).
    pub ty: Type,
    /// Of each tile: 4 or 16.
    pub side: usize,
    pub tiles: Vec<Tile>,
}

/// A square part of the sums.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile {
    /// Where each of its rows is, both in C and in the result.
    pub rows: Vec<Run>,
    /// The columns of A and the rows of B whose products are added to it, in this order.
    pub terms: Vec<[Run; 2]>,
}

/// One element of each of as many neighbouring lanes as a tile is wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub element: u8,
    pub first_lane: u8,
}
