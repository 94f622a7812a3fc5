//! From a point in an image to the texels around it, and their blend.

use emu_core::AddressMode;

use super::descriptor::sampler::*;
use super::image::Image;
use super::{Quad, unsupported};
use crate::trouble::Cause;

/// The hardware rounds a coordinate to this part of a texel. AMD's device libraries rely on it: they aim at a texel's
/// very edge, with an inexact reciprocal.
const STEPS: i64 = 256;
/// Keeps the sums of a wild coordinate from overflowing.
const FURTHEST: f64 = (1_u64 << 60) as f64;
/// No image has a texel here.
const OUTSIDE: u64 = u64::MAX;

pub(super) struct Sampler<'a> {
    image: &'a Image,
    modes: [AddressMode; 3],
    /// The steps in one unit of each coordinate.
    scales: [f64; 3],
    is_linear: bool,
}

impl<'a> Sampler<'a> {
    pub fn new(descriptor: &Quad, image: &'a Image, counts_texels: bool) -> Result<Self, Cause> {
        let filter = FILTER.of(descriptor);
        let chooses_level = LEVEL_FILTER.of(descriptor) != 0 && image.levels > 1;
        if filter > 1 || filter != FILTER.nth(1).of(descriptor) || chooses_level {
            return Err(unsupported("a sampler that depends on derivatives"));
        }
        let mode = |axis| {
            let code = ADDRESS_MODE.nth(axis).of(descriptor);
            let found = ADDRESS_MODES.into_iter().find(|&(known, _)| known == code && BORDER_COLOR.of(descriptor) == 0);
            found.map(|(_, mode)| mode).ok_or_else(|| unsupported("a sampler with this address mode or border colour"))
        };
        let counts_texels = counts_texels || COUNTS_TEXELS.of(descriptor) == 1;
        Ok(Self {
            image,
            modes: [mode(0)?, mode(1)?, mode(2)?],
            scales: image.first.counts.map(|count| (STEPS as u64 * if counts_texels { 1 } else { count }) as f64),
            is_linear: filter == 1 && !image.format.is_integer(),
        })
    }

    /// `fetch` reads the channels of the texel at an address.
    #[inline(always)]
    pub fn sample(&self, point: Quad, fetch: impl Fn(u64) -> Result<Quad, Cause>) -> Result<Quad, Cause> {
        let (neighbours, weights) = self.surroundings(point, self.is_linear);
        let corner = |sides| self.corner(&neighbours, sides).map_or(Ok([0; 4]), &fetch);
        if !self.is_linear {
            return corner(0);
        }
        let mut sums = [0.; 4];
        for sides in 0..1 << self.image.axes {
            let share = |axis: usize| if sides >> axis & 1 == 1 { weights[axis] } else { 1. - weights[axis] };
            let weight = share(0) * share(1) * share(2);
            // An infinity that has no weight must not make a NaN.
            if weight > 0. {
                let channels = corner(sides)?;
                (0..4).for_each(|index| sums[index] += weight * f64::from(f32::from_bits(channels[index])));
            }
        }
        Ok(sums.map(|sum| (sum as f32).to_bits()))
    }

    /// The four texels around a point: anticlockwise, from the lower left.
    pub fn gather(&self, point: Quad, fetch: impl Fn(u64) -> Result<Quad, Cause>) -> Result<[Quad; 4], Cause> {
        let (neighbours, _) = self.surroundings(point, true);
        let corner = |sides| self.corner(&neighbours, sides).map_or(Ok([0; 4]), &fetch);
        Ok([corner(2)?, corner(3)?, corner(1)?, corner(0)?])
    }

    /// For each axis the texels on both sides, and the weight of the second. Unless `is_linear`, only the nearest.
    #[inline(always)]
    fn surroundings(&self, point: Quad, is_linear: bool) -> ([[u64; 2]; 3], [f64; 3]) {
        let Image { axes, first: level, has_layer, .. } = *self.image;
        let coordinate = |index: usize| f64::from(f32::from_bits(point[index]));
        let (mut neighbours, mut weights) = ([[0; 2]; 3], [0.; 3]);
        if has_layer {
            neighbours[2][0] = ((coordinate(axes) + 0.5) as u64).min(level.counts[2] - 1);
        }
        for axis in 0..axes {
            let exact = (coordinate(axis) * self.scales[axis]).clamp(-FURTHEST, FURTHEST);
            let steps = (exact + 0.5_f64.copysign(exact)) as i64;
            let steps = if is_linear { steps - STEPS / 2 } else { steps };
            let texel = |index| fold(index, level.counts[axis] as i64, self.modes[axis]);
            neighbours[axis][0] = texel(steps.div_euclid(STEPS));
            if is_linear {
                neighbours[axis][1] = texel(steps.div_euclid(STEPS) + 1);
                weights[axis] = steps.rem_euclid(STEPS) as f64 / STEPS as f64;
            }
        }
        (neighbours, weights)
    }

    /// `sides` has a bit for each axis.
    #[inline(always)]
    fn corner(&self, neighbours: &[[u64; 2]; 3], sides: usize) -> Option<u64> {
        self.image.first.locate([0, 1, 2].map(|axis| neighbours[axis][sides >> axis & 1]))
    }
}

/// The texel that stands in for one that may be beyond the edge.
fn fold(index: i64, count: i64, mode: AddressMode) -> u64 {
    (match mode {
        _ if (0..count).contains(&index) => index,
        AddressMode::Wrap => index.rem_euclid(count),
        AddressMode::Mirror => index.rem_euclid(2 * count).min((-1 - index).rem_euclid(2 * count)),
        AddressMode::Clamp => index.clamp(0, count - 1),
        AddressMode::Border => return OUTSIDE,
    }) as u64
}
