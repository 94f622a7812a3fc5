//! Arrays: device memory with a shape and a format, which programs reach only through copies, textures and surfaces.
//!
//! Texels lie row after row with no padding. Each level of a mipmap follows the one before it.

use std::sync::Arc;

use crate::error::require;
use crate::{Allocation, Device, Error, Extent, MemoryKind, Pitched, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelKind {
    Unsigned,
    Signed,
    Float,
}

/// One, two or four channels of the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelFormat {
    pub kind: ChannelKind,
    pub bits: u32,
    pub channels: u32,
}

impl TexelFormat {
    pub fn new(kind: ChannelKind, bits: u32, channels: u32) -> Result<Self> {
        require(matches!(channels, 1 | 2 | 4), "a texel has 1, 2 or 4 channels")?;
        require(matches!(bits, 8 | 16 | 32), "a channel has 8, 16 or 32 bits")?;
        require(kind != ChannelKind::Float || bits > 8, "a float has 16 or 32 bits")?;
        Ok(Self { kind, bits, channels })
    }

    pub fn bytes(self) -> u64 {
        (self.bits / 8 * self.channels).into()
    }
}

/// In texels. An axis that the array lacks has the size 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayShape {
    pub width: u64,
    pub height: u64,
    pub depth: u64,
    /// The depth counts layers, which neither shrink from level to level nor blend with each other.
    pub is_layered: bool,
}

impl ArrayShape {
    pub const MAX_SIDE: u64 = 16384;
    pub const MAX_DEPTH: u64 = 8192;
    /// Of the memory that a texture starts at.
    pub const ALIGNMENT: u64 = 256;

    /// How many texels lie along each axis.
    pub fn counts(self) -> [u64; 3] {
        [self.width, self.height, self.depth].map(|size| size.max(1))
    }

    /// Each level is half the size of the one before, down to one texel.
    pub fn level(self, level: u32) -> Self {
        let shrunk = |size: u64| (size >> level).max(size.min(1));
        let depth = if self.is_layered { self.depth } else { shrunk(self.depth) };
        Self { width: shrunk(self.width), height: shrunk(self.height), depth, ..self }
    }

    /// The bytes that the levels before this one take.
    pub fn level_offset(self, level: u32, texel_bytes: u64) -> u64 {
        let bytes = |level| texel_bytes * self.level(level).counts().iter().product::<u64>();
        (0..level).map(|level| bytes(level).next_multiple_of(Self::ALIGNMENT)).sum()
    }

    fn check(self, levels: u32) -> Result<()> {
        require(self.width > 0, "an array needs a width")?;
        match self.is_layered {
            true => require(self.depth > 0, "a layered array needs a layer")?,
            false => require(self.depth == 0 || self.height > 0, "an array with a depth needs a height")?,
        }
        let side = self.width.max(self.height);
        require(side <= Self::MAX_SIDE && self.depth <= Self::MAX_DEPTH, "the array is too large")?;
        require(levels <= side.max(self.depth).ilog2() + 1, "the array is too small for so many levels")
    }
}

/// A whole array, or one level of a mipmapped one.
pub struct Array {
    storage: Arc<Allocation>,
    pub device: &'static Device,
    pub address: u64,
    pub shape: ArrayShape,
    pub format: TexelFormat,
    /// The caller's own: they are only reported back.
    pub flags: u32,
}

impl Device {
    pub fn require_images(&self) -> Result<()> {
        self.model().has_images.then_some(()).ok_or(Error::NotSupported("an array or a texture on this GPU"))
    }

    /// The levels of a new array, largest first. There is always one.
    pub fn allocate_array(
        &'static self,
        shape: ArrayShape,
        format: TexelFormat,
        levels: u32,
        flags: u32,
    ) -> Result<Vec<Arc<Array>>> {
        self.require_images()?;
        shape.check(levels)?;
        let (levels, offset) = (levels.max(1), |level| shape.level_offset(level, format.bytes()));
        let storage = Arc::new(self.allocate(MemoryKind::Device, offset(levels), 0)?);
        let level = |level| {
            let address = storage.address() + offset(level);
            Array { storage: storage.clone(), device: self, address, shape: shape.level(level), format, flags }
        };
        Ok((0..levels).map(level).map(Arc::new).collect())
    }
}

impl Array {
    /// Keeps the texels in memory after the array is freed.
    pub fn storage(&self) -> Arc<Allocation> {
        self.storage.clone()
    }

    pub fn row_bytes(&self) -> u64 {
        self.shape.width * self.format.bytes()
    }

    /// Where a box of texels lies, if it is inside the array. The layers of a 1-D array count as rows or as slices.
    pub fn locate(&self, corner: [u64; 3], size: Extent) -> Result<Pitched> {
        let size = [size.width, size.height, size.depth];
        let fits = |counts: [u64; 3]| (0..3).all(|axis| corner[axis].saturating_add(size[axis]) <= counts[axis]);
        let [width, height, depth] = self.shape.counts();
        let is_inside = fits([width, height, depth]) || self.shape.height == 0 && fits([width, depth, 1]);
        require(is_inside, "the box is not inside the array")?;
        let (row_pitch, slice_pitch) = (self.row_bytes(), self.row_bytes() * height);
        let offset = corner[0] * self.format.bytes() + corner[1] * row_pitch + corner[2] * slice_pitch;
        Ok(Pitched { address: self.address + offset, row_pitch, slice_pitch })
    }
}
