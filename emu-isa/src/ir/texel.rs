//! How wave IR describes an access to texels: elements whose place and format come from a descriptor.

use crate::Generation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelAccess {
    pub action: TexelAction,
    pub resource: Resource,
    /// Each channel takes the low half of its word, and floats are in half precision.
    pub is_half: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TexelAction {
    Load,
    Store,
    /// Filters around a point whose coordinates are floats. They count texels if this or the sampler says so.
    Sample {
        counts_texels: bool,
    },
    /// One channel of the four texels that a linear filter would blend.
    Gather {
        counts_texels: bool,
        channel: u8,
    },
    /// The width, height and depth of the level that the address names, and the number of levels.
    Measure,
}

/// Decides what the first three arguments hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// (descriptor of eight words, sampler of four, up to four coordinates). The descriptor says how many axes there
    /// are. The layer, and then the level, follow them.
    Image { has_layer: bool, has_level: bool },
    /// (descriptor of four words, uniform offset, index and offset)
    Buffer {
        displacement: u32,
        is_indexed: bool,
        /// Replaces the descriptor's format.
        format: Option<u8>,
    },
}

/// The sizes of a texel's channels, and how they are read, as gfx9 numbers both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferFormat {
    pub data: u8,
    pub number: u8,
}

impl BufferFormat {
    /// From the field of a typed instruction.
    pub fn decode(generation: Generation, code: u8) -> Option<Self> {
        match generation {
            Generation::Gfx9 => Some(Self { data: code & 15, number: code >> 4 }),
            _ => Self::all(generation).nth(code.into()),
        }
    }

    /// Later generations count through the combinations that exist.
    pub fn all(generation: Generation) -> impl Iterator<Item = Self> {
        let numbers = move |data| match data {
            0 => 1,
            6 | 7 if generation > Generation::Gfx10 => 0x80,
            8 if generation > Generation::Gfx10 => 0x33,
            1 | 3 | 8 | 9 | 10 => 0x3f,
            4 | 11 | 13 | 14 => 0xb0,
            _ => 0xbf,
        };
        let combinations = (0..15).flat_map(|data| (0..8).map(move |number| Self { data, number }));
        combinations.filter(move |format| numbers(format.data) >> format.number & 1 == 1)
    }
}
