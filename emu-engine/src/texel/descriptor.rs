//! The fields of the hardware's descriptors, and the descriptors that the runtime makes for textures and surfaces.

use emu_core::{
    AddressMode, ArrayShape, ChannelKind, Device, Reading, Sampling, TexelFormat, TextureLayout, TextureView,
};

use emu_isa::ir::BufferFormat;
use emu_isa::{Generation, Processor};

use super::buffer::RangeCheck;
use super::format::{CHANNEL_BITS, Number, ONE, X, ZERO};

/// Its first bit, numbered through all words as in AMD's manuals, and its width.
#[derive(Clone, Copy)]
pub(super) struct Field(usize, u32);

impl Field {
    /// A field lies within two words.
    #[inline(always)]
    pub fn of(self, words: &[u32]) -> u64 {
        let word = |index: usize| u64::from(words.get(self.0 / 32 + index).copied().unwrap_or(0));
        (word(0) | word(1) << 32) >> (self.0 % 32) & ((1 << self.1) - 1)
    }

    /// The one that is `count` such fields further on.
    pub fn nth(self, count: usize) -> Self {
        Self(self.0 + count * self.1 as usize, self.1)
    }

    fn set(self, words: &mut [u32], value: u64) {
        let shifted = value << (self.0 % 32);
        words[self.0 / 32] |= shifted as u32;
        words[self.0 / 32 + 1] |= (shifted >> 32) as u32;
    }
}

/// In both images and buffers, one for each channel: what a kernel gets in its place.
pub(super) const SELECTOR: Field = Field(96, 3);

pub(super) mod buffer {
    use super::Field;

    pub const BASE: Field = Field(0, 48);
    pub const STRIDE: Field = Field(48, 14);
    /// Before gfx11, and from then on.
    pub const IS_SWIZZLED: [Field; 2] = [Field(63, 1), Field(62, 2)];
    pub const RECORDS: Field = Field(64, 32);
    pub const NUMBER_FORMAT: Field = Field(108, 3);
    pub const DATA_FORMAT: Field = Field(111, 4);
    /// From gfx10 on, these replace the two above.
    pub const FORMAT: Field = Field(108, 7);
    pub const RANGE_CHECK: Field = Field(124, 2);
    pub const ADDS_LANE: Field = Field(119, 1);
    /// Zero, unless this is really an image's descriptor.
    pub const TYPE: Field = Field(126, 2);
}

/// This is gfx9's layout, for every generation. Sizes are one less than they are, and the base counts units of 256 bytes.
pub(super) mod image {
    use super::Field;

    pub const BASE: Field = Field(0, 40);
    pub const DATA_FORMAT: Field = Field(52, 6);
    pub const NUMBER_FORMAT: Field = Field(58, 4);
    pub const WIDTH: Field = Field(64, 14);
    pub const HEIGHT: Field = Field(78, 14);
    pub const FIRST_LEVEL: Field = Field(108, 4);
    pub const LAST_LEVEL: Field = Field(112, 4);
    pub const TILING: Field = Field(116, 5);
    pub const TYPE: Field = Field(124, 4);
    pub const DEPTH: Field = Field(128, 13);
    pub const PITCH: Field = Field(141, 16);
    pub const FIRST_LAYER: Field = Field(160, 13);

    /// Each type, with its number of axes and whether it has layers besides.
    pub const TYPES: [(u64, usize, bool); 5] =
        [(8, 1, false), (9, 2, false), (10, 3, false), (12, 1, true), (13, 2, true)];
}

pub(super) mod sampler {
    use super::{AddressMode, Field};

    /// One for each axis.
    pub const ADDRESS_MODE: Field = Field(0, 3);
    pub const COUNTS_TEXELS: Field = Field(15, 1);
    /// To magnify, and then to minify: 0 for the nearest texel, 1 to blend.
    pub const FILTER: Field = Field(84, 2);
    pub const LEVEL_FILTER: Field = Field(90, 2);
    /// Zero for transparent black.
    pub const BORDER_COLOR: Field = Field(126, 2);

    pub const ADDRESS_MODES: [(u64, AddressMode); 4] =
        [(0, AddressMode::Wrap), (1, AddressMode::Mirror), (2, AddressMode::Clamp), (6, AddressMode::Border)];
}

/// The hardware's descriptor, then what AMD's device libraries read after it: HSA's numbers for the type and the order
/// of the channels, and the width.
pub fn describe_view(device: &Device, view: &TextureView) -> [u32; 12] {
    let mut words = [0; 12];
    let mut set = |field: Field, value: u64| field.set(&mut words, value);
    let TexelFormat { bits, channels, .. } = view.format;
    let widths = [0, 1, 2, 3].map(|channel| if channel < channels { bits } else { 0 });
    let data_format = CHANNEL_BITS.iter().position(|&known| known == widths).unwrap_or(0) as u64;
    for (channel, missing) in [ZERO, ZERO, ZERO, ONE].into_iter().enumerate() {
        set(SELECTOR.nth(channel), if widths[channel] > 0 { X + channel as u64 } else { missing });
    }
    let width = match view.layout {
        TextureLayout::Linear { texels } => {
            set(buffer::BASE, view.address);
            set(buffer::STRIDE, view.format.bytes());
            set(buffer::RECORDS, texels.into());
            let format = BufferFormat { data: data_format as u8, number: number(view) as u8 };
            match Processor::named(device.model().target_id).map(Processor::generation) {
                Some(later @ (Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12)) => {
                    set(buffer::FORMAT, BufferFormat::all(later).position(|known| known == format).unwrap_or(0) as u64);
                    set(buffer::RANGE_CHECK, RangeCheck::Index as u64);
                }
                _ => {
                    set(buffer::DATA_FORMAT, format.data.into());
                    set(buffer::NUMBER_FORMAT, format.number.into());
                }
            }
            texels
        }
        TextureLayout::Image { shape, pitch, levels } => {
            let [width, height, depth] = shape.counts();
            set(image::BASE, view.address / ArrayShape::ALIGNMENT);
            set(image::DATA_FORMAT, data_format);
            set(image::NUMBER_FORMAT, number(view) as u64);
            set(image::WIDTH, width - 1);
            set(image::HEIGHT, height - 1);
            set(image::DEPTH, depth - 1);
            set(image::PITCH, u64::from(pitch) - 1);
            set(image::LAST_LEVEL, u64::from(levels) - 1);
            set(image::TYPE, image_type(shape));
            width as u32
        }
    };
    words[8..11].copy_from_slice(&[hsa_channel_type(view), hsa_channel_order(view), width]);
    words
}

pub fn describe_sampler(sampling: &Sampling) -> [u32; 8] {
    let mut words = [0; 8];
    for (axis, wanted) in sampling.address_modes.into_iter().enumerate() {
        let found = sampler::ADDRESS_MODES.into_iter().find(|&(_, mode)| mode == wanted);
        sampler::ADDRESS_MODE.nth(axis).set(&mut words, found.map_or(0, |(code, _)| code));
    }
    sampler::COUNTS_TEXELS.set(&mut words, (!sampling.is_normalized).into());
    (0..2).for_each(|filter| sampler::FILTER.nth(filter).set(&mut words, sampling.is_linear.into()));
    words
}

fn image_type(shape: ArrayShape) -> u64 {
    let axes = 1 + usize::from(shape.height > 0) + usize::from(shape.depth > 0 && !shape.is_layered);
    let found =
        image::TYPES.into_iter().find(|&(_, count, is_layered)| (count, is_layered) == (axes, shape.is_layered));
    found.map_or(0, |(code, ..)| code)
}

fn number(view: &TextureView) -> Number {
    match (view.reading, view.format.kind) {
        (Reading::Srgb, _) => Number::Srgb,
        (_, ChannelKind::Float) => Number::Float,
        (Reading::Normalized, ChannelKind::Unsigned) => Number::Unorm,
        (Reading::Normalized, ChannelKind::Signed) => Number::Snorm,
        (Reading::AsStored, ChannelKind::Unsigned) => Number::Unsigned,
        (Reading::AsStored, ChannelKind::Signed) => Number::Signed,
    }
}

/// `hsa_ext_image_channel_type_t`, in which each kind's sizes follow each other.
fn hsa_channel_type(view: &TextureView) -> u32 {
    let of_eight_bits = match number(view) {
        Number::Snorm => 0,
        Number::Signed => 8,
        Number::Unsigned => 11,
        Number::Float => 13,
        _ => 2,
    };
    of_eight_bits + (view.format.bits / 8).ilog2()
}

/// `hsa_ext_image_channel_order_t`: R, RG, sRGBA or RGBA.
fn hsa_channel_order(view: &TextureView) -> u32 {
    match (view.format.channels, view.reading) {
        (1, _) => 1,
        (2, _) => 3,
        (_, Reading::Srgb) => 14,
        _ => 8,
    }
}
