//! Where one thread is.

use crate::{Grid, Xyz};

/// One thread of a launch. What a closure does not ask of it is never computed.
#[derive(Clone, Copy, Debug)]
pub struct Thread<'a> {
    pub(crate) grid: &'a Grid,
    pub(crate) block: Xyz,
    pub(crate) local: Xyz,
    pub(crate) local_index: usize,
    pub(crate) global: Xyz,
    pub(crate) index: usize,
}

impl<'a> Thread<'a> {
    /// The thread at `global`, which is point number `index` of the grid's extent.
    #[inline(always)]
    pub(crate) fn in_grid(grid: &'a Grid, global: Xyz, index: usize) -> Self {
        let size = grid.block_size().at_least_one();
        let local = global.zip(size, |at, size| at % size);
        let block = global.zip(size, |at, size| at / size);
        Self { grid, block, local, local_index: size.index_of(local), global, index }
    }

    /// The thread at `local` in `block`, which is that block's thread number `local_index`.
    #[inline(always)]
    pub(crate) fn in_block(grid: &'a Grid, block: Xyz, local: Xyz, local_index: usize) -> Self {
        let global = block.zip(grid.block_size(), |at, size| at * size).zip(local, |origin, at| origin + at);
        Self { grid, block, local, local_index, global, index: grid.extent().index_of(global) }
    }

    /// Its number in the grid's extent, x varying fastest: the index of its element in a row-major array.
    #[inline]
    pub fn index(self) -> usize {
        self.index
    }

    /// Its position in the grid: HIP's `blockIdx * blockDim + threadIdx`.
    #[inline]
    pub fn global(self) -> Xyz {
        self.global
    }

    /// Its position in its block: HIP's `threadIdx`.
    #[inline]
    pub fn local(self) -> Xyz {
        self.local
    }

    /// Its number in its block, x varying fastest.
    #[inline]
    pub fn local_index(self) -> usize {
        self.local_index
    }

    /// The position of its block: HIP's `blockIdx`.
    #[inline]
    pub fn block(self) -> Xyz {
        self.block
    }

    #[inline]
    pub fn grid(self) -> &'a Grid {
        self.grid
    }

    /// False for the spare threads of a block that overhangs the extent of a [`Grid::covering`].
    #[inline]
    pub fn is_inside(self) -> bool {
        self.grid.extent().contains(self.global)
    }
}
