//! The instructions on images.

use arrayvec::ArrayVec;

use super::{Operand, Policy, Texel};
use crate::ir::TexelAction;

#[derive(Clone, Debug)]
pub(crate) struct ImageForm {
    pub texel: Texel,
    /// The destination, or what a store writes.
    pub data: Operand,
    /// The gradients if there are any, then the coordinates and the level. On gfx9 it is only the first register,
    /// since the descriptor alone knows how many there are.
    pub address: ArrayVec<Operand, 13>,
    pub descriptor: Operand,
    pub sampler: Option<Operand>,
    /// From gfx10 on: 1D, 2D, 3D, cube, 1D array, 2D array, and two that are multisampled.
    pub dimension: Option<u8>,
    pub has_layer: bool,
    pub has_level: bool,
    pub detail: Detail,
    pub counts_texels: bool,
    /// Two coordinates share each register.
    pub has_half_coordinates: bool,
    pub policy: Policy,
}

/// How a sample asks for a level of a mipmap. The runtime's samplers always take the finest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    Finest,
    /// By a float after the coordinates.
    Given,
    /// By how each axis changes along x, and then along y, before the coordinates.
    FromGradients,
    /// The same, two to a register.
    FromHalfGradients,
}

impl Detail {
    pub fn gradient_words(self, axes: u8) -> u8 {
        match self {
            Self::FromGradients => 2 * axes,
            Self::FromHalfGradients => 2 * axes.div_ceil(2),
            _ => 0,
        }
    }
}

impl ImageForm {
    /// None for the kinds of image, and of gradient, that we do not model.
    pub fn address_words(&self) -> Option<u8> {
        let axes: u8 = match self.dimension {
            None => return Some(1 + u8::from(self.detail.gradient_words(1) > 0)),
            Some(dimension @ (0..=2 | 4 | 5)) => dimension % 4 + 1,
            _ => return None,
        };
        let coordinates = axes + u8::from(self.has_layer);
        let count = match self.detail {
            _ if self.texel.action == TexelAction::Measure => 1,
            Detail::Given => coordinates + 1,
            Detail::FromGradients | Detail::FromHalfGradients => {
                return (!self.has_half_coordinates).then_some(self.detail.gradient_words(axes) + coordinates);
            }
            Detail::Finest => coordinates + u8::from(self.has_level),
        };
        Some(if self.has_half_coordinates { count.div_ceil(2) } else { count })
    }
}
