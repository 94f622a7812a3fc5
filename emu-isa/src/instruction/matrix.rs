//! Matrix instructions, which compute D = A × B + C with each matrix spread over the lanes of a wave.

use super::{Class, Format, Mnemonic, Operand, bit};
use crate::{Generation, Processor};

#[derive(Clone, Debug)]
pub(crate) struct MatrixForm {
    pub shape: MatrixShape,
    pub destination: Operand,
    /// A, B and C. A sparse product adds to its destination, and has the places of A's elements instead of C.
    pub sources: [Operand; 3],
    pub controls: Controls,
    /// For A and for B.
    pub scales: Option<[Scale; 2]>,
}

/// An exponent for each 32 elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub source: Operand,
    pub byte: u8,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Controls {
    /// `cbsz`, `abid` and `blgp`. Each group of blocks takes A from its leader, and the lanes of B are rearranged.
    /// Sparse products, those of doubles, and those with a choice of formats give the fields other uses.
    Mfma { group_size: u8, leader: u8, lane_pattern: u8 },
    /// `select` is the half that holds 16-bit sums, or the set of places for a sparse product.
    Wmma { negate_low: u8, negate_high: u8, select: u8, clamp: bool },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MatrixShape {
    pub generation: Generation,
    pub lanes: u32,
    /// Both the rows of A and the columns of B.
    pub side: u32,
    /// The terms of each sum.
    pub depth: u32,
    /// How many independent products there are.
    pub blocks: u32,
    pub factors: [Format; 2],
    pub sum: Format,
    /// Only two of every four elements of A are stored.
    pub is_sparse: bool,
}

/// The formats that an `f8f6f4` instruction chooses from.
const CHOICES: [(Class, u32); 5] =
    [(Class::Float, 8), (Class::Bfloat, 8), (Class::Float, 6), (Class::Bfloat, 6), (Class::Float, 4)];

impl MatrixShape {
    /// Reads the likes of `v_mfma_f32_32x32x4_2b_f16`, or `v_mfma_f32_32x32x4f16` as it was first called.
    pub fn of(mnemonic: &Mnemonic, processor: Processor, lanes: u32, controls: Controls) -> Option<Self> {
        let mut words = mnemonic.name.split('_').skip(3);
        let mut sizes = words.next()?.splitn(3, 'x');
        let (side, rest): (u32, _) = (sizes.next()?.parse().ok()?, sizes.nth(1)?);
        let (depth, attached) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
        let (depth, words): (u32, Vec<_>) = (depth.parse().ok()?, words.collect());
        let (factors, blocks) = match (Format::parse(attached), controls) {
            (Some(format), _) => {
                let is_short = format == Format::BF16 && words.is_empty();
                let per_lane = if format.bits >= 32 { 1 } else { 4 >> u32::from(is_short) };
                ([format; 2], lanes * per_lane / (side * depth))
            }
            (_, Controls::Mfma { group_size, lane_pattern, .. }) if words == ["f8f6f4"] => {
                let format = |code: u8| CHOICES.get(usize::from(code)).map(|&(class, bits)| Format { class, bits });
                ([format(group_size)?, format(lane_pattern)?], 1)
            }
            (_, Controls::Mfma { .. }) => {
                let blocks = words[0].strip_suffix('b').and_then(|count| count.parse().ok());
                ([mnemonic.middle_format, mnemonic.last_format], blocks.unwrap_or(1))
            }
            (_, Controls::Wmma { negate_low, .. }) => {
                let [a, b] = [mnemonic.middle_format, mnemonic.last_format];
                ([a.with_sign(bit(negate_low, 0)), b.with_sign(bit(negate_low, 1))], 1)
            }
        };
        let (generation, sum, is_sparse) =
            (processor.generation(), mnemonic.first_format, mnemonic.stem.starts_with('s'));
        Some(Self { generation, lanes, side, depth, blocks, factors, sum, is_sparse })
    }

    /// Among how many groups of lanes the terms of A (0) or of B (1) are divided. On gfx11 every lane has them all.
    pub fn groups(&self, factor: usize) -> u32 {
        match self.generation {
            Generation::Gfx11 => 1,
            _ => (self.lanes / (self.side * self.blocks)).min(self.stored_bits(factor) / 32),
        }
    }

    pub fn factor_words(&self, factor: usize) -> u8 {
        (self.stored_bits(factor) / self.groups(factor) / 32) as u8
    }

    pub fn sums_per_lane(&self) -> u32 {
        self.side * self.side * self.blocks / self.lanes
    }

    /// How far apart a lane's sums are. On gfx11 even a 16-bit one takes a register.
    pub fn sum_stride(&self) -> u32 {
        if self.generation == Generation::Gfx11 { 32 } else { self.sum.bits }
    }

    pub fn sum_words(&self) -> u8 {
        (self.sums_per_lane() * self.sum_stride() / 32) as u8
    }

    /// Of one row of A, or one column of B.
    fn stored_bits(&self, factor: usize) -> u32 {
        (self.depth * self.factors[factor].bits) >> u32::from(self.is_sparse && factor == 0)
    }
}
