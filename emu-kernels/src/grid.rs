//! The shape of a launch.

use std::fmt;
use std::ops::Range;

use emu_core::{DeviceModel, Dim3, LaunchShape};

/// A size or a position in three dimensions. A number, a pair or a triple converts into a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C)]
pub struct Xyz {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

impl Xyz {
    /// The number of points in a box of this size.
    #[inline]
    pub fn volume(self) -> usize {
        self.x * self.y * self.z
    }

    #[inline]
    pub(crate) fn zip(self, other: Self, combine: impl Fn(usize, usize) -> usize) -> Self {
        Self { x: combine(self.x, other.x), y: combine(self.y, other.y), z: combine(self.z, other.z) }
    }

    /// Dividing by this cannot panic, so the compiler drops a division whose result nothing uses.
    #[inline]
    pub(crate) fn at_least_one(self) -> Self {
        self.zip(1.into(), usize::max)
    }

    /// Whether `point` lies in a box of this size.
    #[inline]
    pub(crate) fn contains(self, point: Self) -> bool {
        point.x < self.x && point.y < self.y && point.z < self.z
    }

    /// The number of `point` in a box of this size, x varying fastest.
    #[inline]
    pub(crate) fn index_of(self, point: Self) -> usize {
        (point.z * self.y + point.y) * self.x + point.x
    }

    /// The inverse of [`index_of`](Self::index_of).
    #[inline]
    pub(crate) fn point_at(self, index: usize) -> Self {
        if index < self.x {
            return Self { x: index, y: 0, z: 0 };
        }
        let Self { x: width, y: height, .. } = self.at_least_one();
        let row = index / width;
        Self { x: index % width, y: row % height, z: row / height }
    }

    /// Visits the points of a box that have these numbers. Each row is one counted loop, so it can be vectorised.
    #[inline(always)]
    pub(crate) fn sweep(self, indices: Range<usize>, mut visit: impl FnMut(Self, usize)) {
        let (mut first, mut index) = (self.point_at(indices.start), indices.start);
        while index < indices.end {
            let length = (self.x - first.x).min(indices.end - index);
            for step in 0..length {
                visit(Self { x: first.x + step, ..first }, index + step);
            }
            index += length;
            let Self { y, z, .. } = first;
            first = if y + 1 < self.y { Self { x: 0, y: y + 1, z } } else { Self { x: 0, y: 0, z: z + 1 } };
        }
    }

    fn to_dim3(self) -> Option<Dim3> {
        Some(Dim3::new(self.x.try_into().ok()?, self.y.try_into().ok()?, self.z.try_into().ok()?))
    }
}

impl From<usize> for Xyz {
    fn from(x: usize) -> Self {
        Self { x, y: 1, z: 1 }
    }
}

impl From<(usize, usize)> for Xyz {
    fn from((x, y): (usize, usize)) -> Self {
        Self { x, y, z: 1 }
    }
}

impl From<(usize, usize, usize)> for Xyz {
    fn from((x, y, z): (usize, usize, usize)) -> Self {
        Self { x, y, z }
    }
}

impl fmt::Display for Xyz {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// How many threads a launch has, and how they form blocks. It is held to the device's limits when it is launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Grid {
    blocks: Xyz,
    block_size: Xyz,
    extent: Xyz,
    dynamic_shared_bytes: u32,
}

impl Grid {
    /// Whole blocks, as in `<<<blocks, block_size>>>`.
    pub fn new(blocks: impl Into<Xyz>, block_size: impl Into<Xyz>) -> Self {
        let (blocks, block_size) = (blocks.into(), block_size.into());
        Self { blocks, block_size, extent: blocks.zip(block_size, usize::saturating_mul), dynamic_shared_bytes: 0 }
    }

    /// Enough blocks to give each point of `extent` a thread.
    ///
    /// A per-thread closure runs for those threads only, so it needs no `if i < n`. A block closure sees whole blocks,
    /// and asks [`Thread::is_inside`](crate::Thread::is_inside).
    pub fn covering(extent: impl Into<Xyz>, block_size: impl Into<Xyz>) -> Self {
        let (extent, block_size) = (extent.into(), block_size.into());
        Self { extent, ..Self::new(extent.zip(block_size.at_least_one(), usize::div_ceil), block_size) }
    }

    /// HIP's `gridDim`.
    #[inline]
    pub fn blocks(&self) -> Xyz {
        self.blocks
    }

    /// HIP's `blockDim`.
    #[inline]
    pub fn block_size(&self) -> Xyz {
        self.block_size
    }

    /// The size in threads.
    #[inline]
    pub fn extent(&self) -> Xyz {
        self.extent
    }

    /// For a stand-in, the third value between the program's `<<<` and `>>>`. Otherwise zero.
    #[inline]
    pub fn dynamic_shared_bytes(&self) -> usize {
        self.dynamic_shared_bytes as usize
    }

    /// Checks the limits of a device, and that no thread's number overflows. An empty grid passes, and runs nothing.
    pub(crate) fn validate(&self, model: &DeviceModel) -> emu_core::Result<()> {
        let too_large = emu_core::Error::InvalidConfiguration("the grid has too many threads");
        let blocks = self.blocks.at_least_one();
        let (grid, block) = blocks.to_dim3().zip(self.block_size.to_dim3()).ok_or(too_large.clone())?;
        LaunchShape { grid, block, dynamic_shared_bytes: self.dynamic_shared_bytes }.validate(model)?;
        if grid.volume().saturating_mul(block.volume()) <= isize::MAX as u64 { Ok(()) } else { Err(too_large) }
    }

    /// How many blocks of a valid grid the device holds at once.
    pub(crate) fn resident_blocks(&self, model: &DeviceModel) -> usize {
        let per_unit = model.blocks_per_compute_unit(self.block_size.volume() as u32, self.dynamic_shared_bytes);
        per_unit as usize * model.compute_units as usize
    }

    pub(crate) fn from_shape(shape: LaunchShape) -> Self {
        let widen = |Dim3 { x, y, z }| (x as usize, y as usize, z as usize);
        Self { dynamic_shared_bytes: shape.dynamic_shared_bytes, ..Self::new(widen(shape.grid), widen(shape.block)) }
    }
}
