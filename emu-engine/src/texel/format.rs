//! Between the bits of a texel, its channels as 32-bit numbers, and a kernel's registers.

use emu_isa::Generation;
use emu_isa::ir::BufferFormat;
use half::f16;

use super::descriptor::{SELECTOR, buffer};
use super::{Quad, unsupported};
use crate::trouble::Cause;

/// For each data format, the width of each channel from the lowest. The first is that of no resource at all.
pub(super) const CHANNEL_BITS: [Quad; 15] = [
    [0, 0, 0, 0],
    [8, 0, 0, 0],
    [16, 0, 0, 0],
    [8, 8, 0, 0],
    [32, 0, 0, 0],
    [16, 16, 0, 0],
    [11, 11, 10, 0],
    [10, 11, 11, 0],
    [2, 10, 10, 10],
    [10, 10, 10, 2],
    [8, 8, 8, 8],
    [32, 32, 0, 0],
    [16, 16, 16, 16],
    [32, 32, 32, 0],
    [32, 32, 32, 32],
];

/// Selectors. The other three channels follow the first.
pub(super) const ZERO: u64 = 0;
pub(super) const ONE: u64 = 1;
pub(super) const X: u64 = 4;

const ALPHA: usize = 3;

/// A number format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Number {
    Unorm = 0,
    Snorm = 1,
    /// An integer that the kernel gets as a float.
    UnsignedScaled = 2,
    SignedScaled = 3,
    Unsigned = 4,
    Signed = 5,
    Float = 7,
    Srgb = 9,
}

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub bytes: usize,
    bits: Quad,
    number: Number,
    selectors: [u64; 4],
}

impl Format {
    /// None if the descriptor stands for no resource.
    pub fn new(data: u64, number: u64, descriptor: &[u32]) -> Result<Option<Self>, Cause> {
        use Number::*;
        if data == 0 {
            return Ok(None);
        }
        let unknown = || unsupported(format_args!("the data format {data} with the number format {number}"));
        let bits = *CHANNEL_BITS.get(data as usize).ok_or_else(unknown)?;
        let numbers = [Unorm, Snorm, UnsignedScaled, SignedScaled, Unsigned, Signed, Float, Srgb];
        let exists = |number| number != Float || bits.iter().all(|width| matches!(width, 0 | 10..));
        let number = numbers.into_iter().find(|&known| known as u64 == number && exists(known)).ok_or_else(unknown)?;
        let selectors = [0, 1, 2, 3].map(|channel| SELECTOR.nth(channel).of(descriptor));
        Ok(Some(Self { bytes: bits.iter().sum::<u32>() as usize / 8, bits, number, selectors }))
    }

    /// An instruction with its `own` format takes the channels in order.
    pub fn of_buffer(generation: Generation, descriptor: &[u32], own: Option<u8>) -> Result<Option<Self>, Cause> {
        let in_descriptor = match generation {
            Generation::Gfx9 => buffer::DATA_FORMAT.of(descriptor) | buffer::NUMBER_FORMAT.of(descriptor) << 4,
            Generation::Gfx10 => buffer::FORMAT.of(descriptor),
            _ => buffer::FORMAT.of(descriptor) & 63,
        };
        let code = own.unwrap_or(in_descriptor as u8);
        let found =
            BufferFormat::decode(generation, code).ok_or_else(|| unsupported(format_args!("the format {code}")));
        let BufferFormat { data, number } = found?;
        let in_order = |format: Self| {
            let missing = [ZERO, ZERO, ZERO, ONE];
            let selector =
                |channel: usize| if format.bits[channel] > 0 { X + channel as u64 } else { missing[channel] };
            Self { selectors: [0, 1, 2, 3].map(selector), ..format }
        };
        Ok(Self::new(data.into(), number.into(), descriptor)?
            .map(|format| if own.is_some() { in_order(format) } else { format }))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.number, Number::Unsigned | Number::Signed)
    }

    /// No channel crosses from one of the texel's words to the next.
    #[inline(always)]
    pub fn decode(&self, texel: Quad) -> Quad {
        if self.bits[0] == 32 && matches!(self.number, Number::Unsigned | Number::Signed | Number::Float) {
            return texel;
        }
        let mut channels = [0; 4];
        for (channel, first, bits) in self.fields() {
            channels[channel] = self.number_of(channel).decode(texel[first / 32] >> (first % 32) & mask(bits), bits);
        }
        channels
    }

    pub fn encode(&self, channels: Quad) -> Quad {
        let mut texel = [0; 4];
        for (channel, first, bits) in self.fields() {
            texel[first / 32] |= (self.number_of(channel).encode(channels[channel], bits) & mask(bits)) << (first % 32);
        }
        texel
    }

    #[inline(always)]
    pub fn registers_of(&self, channels: Quad, is_half: bool) -> Quad {
        let one = if self.is_integer() { 1 } else { 1_f32.to_bits() };
        let words = self.selectors.map(|selector| match selector {
            X.. => channels[(selector - X) as usize % 4],
            ONE => one,
            _ => 0,
        });
        match (is_half, self.is_integer()) {
            (false, _) => words,
            (true, true) => words.map(|word| word & 0xffff),
            (true, false) => words.map(|word| f16::from_f32(f32::from_bits(word)).to_bits().into()),
        }
    }

    pub fn channels_of(&self, mut registers: Quad, is_half: bool) -> Quad {
        if is_half {
            let number = if self.is_integer() { self.number } else { Number::Float };
            registers = registers.map(|half| number.decode(half, 16));
        }
        let source = |channel| self.selectors.iter().position(|&selector| selector == X + channel);
        [0, 1, 2, 3].map(|channel| source(channel).map_or(0, |index| registers[index]))
    }

    /// Each channel, with its first bit and its width.
    fn fields(&self) -> impl Iterator<Item = (usize, usize, u32)> {
        self.bits
            .into_iter()
            .take_while(|&bits| bits > 0)
            .enumerate()
            .scan(0, |next, (channel, bits)| Some((channel, std::mem::replace(next, *next + bits as usize), bits)))
    }

    fn number_of(&self, channel: usize) -> Number {
        if self.number == Number::Srgb && channel == ALPHA { Number::Unorm } else { self.number }
    }
}

impl Number {
    fn decode(self, raw: u32, bits: u32) -> u32 {
        let signed = (raw << (32 - bits)) as i32 >> (32 - bits);
        let fraction = || raw as f32 / mask(bits) as f32;
        f32::to_bits(match self {
            Self::Unsigned => return raw,
            Self::Signed => return signed as u32,
            Self::Float if bits == 32 => return raw,
            // The smaller floats are halves without the sign and the last bits.
            Self::Float => f16::from_bits((raw << 15_u32.saturating_sub(bits)) as u16).to_f32(),
            Self::Unorm => fraction(),
            Self::Snorm => (signed as f32 / mask(bits - 1) as f32).max(-1.),
            Self::UnsignedScaled => raw as f32,
            Self::SignedScaled => signed as f32,
            Self::Srgb => match f64::from(fraction()) {
                dark @ ..=0.04045 => (dark / 12.92) as f32,
                light => ((light + 0.055) / 1.055).powf(2.4) as f32,
            },
        })
    }

    /// What does not fit saturates.
    fn encode(self, word: u32, bits: u32) -> u32 {
        let (value, most, most_signed) = (f64::from(f32::from_bits(word)), mask(bits), mask(bits - 1) as i32);
        let unsigned = |value: u32| value.min(most);
        let signed = |value: i32| value.clamp(!most_signed, most_signed) as u32;
        let fraction = |value: f64| unsigned((value * f64::from(most)).round_ties_even() as u32);
        match self {
            Self::Unsigned => unsigned(word),
            Self::Signed => signed(word as i32),
            Self::Float if bits == 32 => word,
            Self::Float if bits == 16 => f16::from_f64(value).to_bits().into(),
            Self::Float if value <= 0. => 0,
            Self::Float => u32::from(f16::from_f64(value).to_bits()) >> (15 - bits),
            Self::Unorm => fraction(value),
            Self::Snorm => signed((value.clamp(-1., 1.) * f64::from(most_signed)).round_ties_even() as i32),
            Self::UnsignedScaled => unsigned(value as u32),
            Self::SignedScaled => signed(value as i32),
            Self::Srgb if value < 0.0031308 => fraction(12.92 * value),
            Self::Srgb => fraction(1.055 * value.powf(1. / 2.4) - 0.055),
        }
    }
}

fn mask(bits: u32) -> u32 {
    u32::MAX >> (32 - bits)
}
