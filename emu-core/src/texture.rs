//! What a texture or a surface shows of memory, and how it is sampled.

use crate::error::require;
use crate::{Array, ArrayShape, ChannelKind, Memory, Result, TexelFormat};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureView {
    pub address: u64,
    pub layout: TextureLayout,
    pub format: TexelFormat,
    pub reading: Reading,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureLayout {
    /// Fetched by index, and never filtered.
    Linear { texels: u32 },
    /// The pitch is that of the first level's rows, in texels.
    Image { shape: ArrayShape, pitch: u32, levels: u32 },
}

/// What a kernel gets for a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    AsStored,
    /// An integer as a float from 0, or -1, to 1.
    Normalized,
    /// Likewise, with the three colours converted from sRGB.
    Srgb,
}

/// What lies beyond the edge of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    Wrap,
    Mirror,
    Clamp,
    Border,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    pub address_modes: [AddressMode; 3],
    /// Blends the texels around a point, instead of taking the nearest.
    pub is_linear: bool,
    /// Coordinates run from 0 to 1, instead of counting texels.
    pub is_normalized: bool,
}

impl Sampling {
    /// Only normalised coordinates can wrap or mirror. Others clamp instead.
    pub fn new(address_modes: [AddressMode; 3], is_linear: bool, is_normalized: bool) -> Self {
        let possible = |mode| if is_normalized || mode == AddressMode::Border { mode } else { AddressMode::Clamp };
        Self { address_modes: address_modes.map(possible), is_linear, is_normalized }
    }
}

impl TextureView {
    /// What the hardware's descriptor can hold.
    pub const MAX_PITCH: u64 = 1 << 16;

    /// `first` is the largest of the levels.
    pub fn of_array(first: &Array, levels: u32) -> Self {
        let layout = TextureLayout::Image { shape: first.shape, pitch: first.shape.width as u32, levels };
        Self { address: first.address, layout, format: first.format, reading: Reading::AsStored }
    }

    pub fn of_linear(memory: &Memory, address: u64, bytes: u64, format: TexelFormat) -> Result<Self> {
        let texels = bytes / format.bytes();
        require((1..u32::MAX.into()).contains(&texels), "the texture is empty, or too large")?;
        Self::of_memory(memory, address, bytes, TextureLayout::Linear { texels: texels as u32 }, format)
    }

    pub fn of_rows(
        memory: &Memory,
        address: u64,
        [width, height]: [u64; 2],
        pitch_bytes: u64,
        format: TexelFormat,
    ) -> Result<Self> {
        let (sides, pitch) = (1..=ArrayShape::MAX_SIDE, pitch_bytes / format.bytes());
        require(sides.contains(&width) && sides.contains(&height), "the texture is empty, or too large")?;
        require(pitch_bytes.is_multiple_of(ArrayShape::ALIGNMENT), "the pitch is not a multiple of 256")?;
        require((width..=Self::MAX_PITCH).contains(&pitch), "the pitch is narrower than a row, or too wide")?;
        let shape = ArrayShape { width, height, depth: 0, is_layered: false };
        let layout = TextureLayout::Image { shape, pitch: pitch as u32, levels: 1 };
        Self::of_memory(memory, address, pitch_bytes * (height - 1) + width * format.bytes(), layout, format)
    }

    fn of_memory(
        memory: &Memory,
        address: u64,
        bytes: u64,
        layout: TextureLayout,
        format: TexelFormat,
    ) -> Result<Self> {
        require(address.is_multiple_of(ArrayShape::ALIGNMENT), "the address is not a multiple of 256")?;
        require(memory.locate(address, bytes)?.is_some(), "the device cannot see pageable memory")?;
        Ok(Self { address, layout, format, reading: Reading::AsStored })
    }

    /// The same bits, as texels of another format.
    pub fn reinterpreted(self, format: TexelFormat) -> Result<Self> {
        require(format.bytes() == self.format.bytes(), "the view's texels are not the size of the array's")?;
        Ok(Self { format, ..self })
    }

    /// Only integers of 8 or 16 bits are ever normalised, and only four channels are ever sRGB.
    pub fn read_as(self, is_normalized: bool, is_srgb: bool) -> Result<Self> {
        let TexelFormat { kind, bits, channels } = self.format;
        let reading = if is_srgb && channels == 4 {
            require(is_normalized && (kind, bits) == (ChannelKind::Unsigned, 8), "sRGB needs normalised bytes")?;
            require(
                matches!(self.layout, TextureLayout::Image { .. }),
                "the hardware cannot read linear memory as sRGB",
            )?;
            Reading::Srgb
        } else if is_normalized && kind != ChannelKind::Float && bits < 32 {
            Reading::Normalized
        } else {
            Reading::AsStored
        };
        Ok(Self { reading, ..self })
    }
}
