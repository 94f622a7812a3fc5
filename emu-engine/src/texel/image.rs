//! Where the texels of an image lie.

use emu_core::ArrayShape;

use super::descriptor::image::*;
use super::format::Format;
use super::{Quad, unsupported};
use crate::trouble::Cause;

pub(super) struct Image {
    pub format: Format,
    /// Not counting layers.
    pub axes: usize,
    /// Whether a layer follows the axes among the instruction's coordinates. An image without layers ignores it.
    pub has_layer: bool,
    pub levels: u32,
    /// The largest level that the descriptor shows.
    pub first: Level,
    first_level: u32,
    first_layer: u64,
    base: u64,
    shape: ArrayShape,
    pitch: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Level {
    address: u64,
    /// Texels in a row, rows in a slice, and slices or layers.
    pub counts: [u64; 3],
    /// The bytes from each of those to the next.
    strides: [u64; 3],
}

impl Image {
    /// None if the descriptor stands for no image.
    pub fn new(descriptor: &[u32], has_layer: bool) -> Result<Option<Self>, Cause> {
        let kind = TYPE.of(descriptor);
        if kind < TYPES[0].0 {
            return Ok(None);
        }
        let found = TYPES.into_iter().find(|&(code, ..)| code == kind && TILING.of(descriptor) == 0);
        let (_, axes, is_layered) = found.ok_or_else(|| unsupported("a tiled, cube map or multisampled image"))?;
        let Some(format) = Format::new(DATA_FORMAT.of(descriptor), NUMBER_FORMAT.of(descriptor), descriptor)? else {
            return Ok(None);
        };
        let height = if axes > 1 { HEIGHT.of(descriptor) + 1 } else { 0 };
        let depth = if axes > 2 || is_layered { DEPTH.of(descriptor) + 1 } else { 0 };
        let first_level = FIRST_LEVEL.of(descriptor) as u32;
        let mut image = Self {
            format,
            axes,
            has_layer: has_layer && axes < 3,
            levels: (LAST_LEVEL.of(descriptor) as u32).saturating_sub(first_level) + 1,
            first: Level::default(),
            first_level,
            first_layer: if is_layered { FIRST_LAYER.of(descriptor).min(depth - 1) } else { 0 },
            base: BASE.of(descriptor) * ArrayShape::ALIGNMENT,
            shape: ArrayShape { width: WIDTH.of(descriptor) + 1, height, depth, is_layered },
            pitch: PITCH.of(descriptor) + 1,
        };
        image.first = image.level(0);
        Ok(Some(image))
    }

    /// The address of the texel at whole coordinates, if there is one.
    pub fn locate(&self, coordinates: Quad, has_level: bool) -> Option<u64> {
        let mut place = [0; 3];
        (0..self.axes).for_each(|axis| place[axis] = coordinates[axis].into());
        if self.has_layer && self.shape.is_layered {
            place[2] = coordinates[self.axes].into();
        }
        match if has_level { coordinates[self.axes + usize::from(self.has_layer)] } else { 0 } {
            0 => self.first.locate(place),
            level => (level < self.levels).then(|| self.level(level).locate(place))?,
        }
    }

    /// The layers of a 1-D image take the place of its height.
    pub fn measure(&self, level: u32) -> Quad {
        let counts = if level < self.levels { self.level(level).counts } else { [0; 3] };
        let [width, height, depth] = counts.map(|count| count as u32);
        if self.axes == 1 { [width, depth, height, self.levels] } else { [width, height, depth, self.levels] }
    }

    fn level(&self, level: u32) -> Level {
        let (level, texel) = (self.first_level + level, self.format.bytes as u64);
        let [width, height, depth] = self.shape.level(level).counts();
        let row = texel * if level == 0 { self.pitch } else { width };
        let address = self.base + self.shape.level_offset(level, texel) + self.first_layer * row * height;
        Level { address, counts: [width, height, depth - self.first_layer], strides: [texel, row, row * height] }
    }
}

impl Level {
    pub fn locate(&self, place: [u64; 3]) -> Option<u64> {
        let offset = |axis: usize| (place[axis] < self.counts[axis]).then(|| place[axis] * self.strides[axis]);
        Some(self.address + offset(0)? + offset(1)? + offset(2)?)
    }
}
