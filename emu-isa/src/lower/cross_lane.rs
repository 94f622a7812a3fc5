//! Instructions by which one lane sees another's registers.

use super::{Lowering, Refusal, Result};
use crate::instruction::{Dpp, LanePattern, Operand, VectorForm, bit};
use crate::ir::{Alu, Expr, LANES, Op, Register, Type};

const WAVE: u32 = LANES as u32;
const ROW: u32 = 16;

/// Bits from another lane, and which lanes take the result unless all do.
type Moved<'b> = (Expr<'b>, Option<Expr<'b>>);

impl<'b> Lowering<'b> {
    pub(super) fn move_one_lane(&self, destination: Operand, sources: &[Operand]) -> Result<()> {
        let vector_register = |operand| match self.registers(operand)?.next() {
            Some(Register::Vector(index)) => Ok(index),
            _ => Err(Refusal::Unimplemented),
        };
        let lane = match sources.get(1) {
            Some(&lane) => self.read_bits(lane)? & i64::from(self.ir.lanes - 1),
            None => self.ir.exec().apply(Alu::TrailingZeros, &[]).cast(Type::I32).max(0),
        };
        if !lane.is_uniform() {
            return Err(Refusal::Unimplemented);
        }
        if self.mnemonic.stem == "writelane" {
            let value = Some(self.read_bits(sources[0])?).filter(Expr::is_uniform).ok_or(Refusal::Unimplemented)?;
            self.ir.effect(Op::WriteLane(vector_register(destination)?), &[lane, value]);
            return Ok(());
        }
        self.write(destination, self.ir.emit(Op::ReadLane(vector_register(sources[0])?), &[lane], 1, true))
    }

    /// A register as another lane has it. Also tells whether that lane counts, unless all do or it reads as zero.
    pub(super) fn gather(
        &self,
        source: Operand,
        lane: Expr<'b>,
        reads_inactive: bool,
        reads_zero: bool,
    ) -> Result<Moved<'b>> {
        let read = || {
            let exists = (!reads_zero).then(|| self.ir.word(1).pull(lane));
            Ok((self.read_bits(source)?.map_words(|word| word.pull(lane)), exists))
        };
        let (bits, exists) = if reads_inactive { self.ir.with_exec(self.ir.mask(u64::MAX), read) } else { read() }?;
        Ok((bits, exists.map(|exists| exists.differs_from(0))))
    }

    pub(super) fn moved_across_lanes(&self, source: Operand, dpp: Dpp) -> Result<Moved<'b>> {
        let lane = self.ir.lane_constants(|lane| dpp.pattern.source_of(lane).unwrap_or(WAVE));
        let is_enabled = |&lane: &u32| dpp.rows >> (lane / ROW) & dpp.banks >> (lane % ROW / 4) & 1 == 1;
        let enabled: u64 = (0..WAVE).filter(is_enabled).map(|lane| 1 << lane).sum();
        let by_masks = (enabled != u64::MAX).then(|| self.ir.mask(enabled).lane_bit());
        let (bits, by_source) = self.gather(source, lane, dpp.reads_inactive, dpp.reads_zero)?;
        Ok((bits, by_masks.into_iter().chain(by_source).reduce(|a, b| a & b)))
    }

    pub(super) fn permute_lanes(&self, form: &VectorForm, destination: Operand) -> Result<()> {
        let (stem, flags, source) = (self.mnemonic.stem, form.modifiers.high_half, form.sources[0]);
        let moved = |from: Operand, to: Operand, lane, reads_inactive| {
            let ((bits, is_written), old) =
                (self.gather(from, lane, reads_inactive, bit(flags, 1))?, self.read_bits(to)?);
            Ok((is_written.map_or(bits, |is_written| is_written.select(bits, old)), old))
        };
        let partner = |distance| self.ir.lane_constants(|lane| lane ^ distance);
        let column = match (stem, &form.sources[1..]) {
            ("permlane64", _) if self.ir.lanes == 32 => return Ok(()),
            ("permlane64", _) => return self.write(destination, self.gather(source, partner(32), true, true)?.0),
            // The upper lanes of the destination change places with the lower lanes of the source.
            ("permlane16_swap" | "permlane32_swap", _) => {
                let distance = if stem == "permlane16_swap" { 16 } else { 32 };
                let is_upper = self.ir.lane_constants(|lane| lane & distance).differs_from(0);
                let (from_source, old_destination) = moved(source, destination, partner(distance), bit(flags, 0))?;
                let (from_destination, old_source) = moved(destination, source, partner(distance), bit(flags, 0))?;
                let new =
                    [is_upper.select(from_source, old_destination), is_upper.select(old_source, from_destination)];
                return self.write(destination, new[0]).and(self.write(source, new[1]));
            }
            (_, &[low, high]) => {
                let is_low = self.ir.mask(0x00ff_00ff_00ff_00ff).lane_bit();
                is_low.select(self.read_bits(low)?, self.read_bits(high)?)
                    >> self.ir.lane_constants(|lane| lane % 8 * 4)
            }
            (_, others) => self.read_bits(others[0])?,
        };
        let row = self.ir.lane_constants(|lane| lane & !15 ^ if stem.starts_with("permlanex") { ROW } else { 0 });
        self.write(destination, moved(source, destination, row | column & 15, bit(flags, 0))?.0)
    }

    /// The lane that each lane reads in `ds_swizzle_b32`.
    pub(super) fn swizzle_sources(&self, fields: u32) -> Expr<'b> {
        let (mask, or, xor) = (fields & 31, fields >> 5 & 31, fields >> 10 & 31);
        let rotation = if xor & 1 == 1 { 32 - or } else { or };
        let within_half = |lane: u32| match fields >> 13 {
            0..4 => (lane & mask | or) ^ xor,
            4 | 5 => quad_source(fields, lane),
            6 => lane & mask | (lane + rotation) & !mask,
            _ => lane.reverse_bits() >> 27 >> mask.count_ones() | lane & mask,
        };
        self.ir.lane_constants(|lane| lane & 32 | within_half(lane & 31) & 31)
    }

    /// Each `group` of lanes has loaded the rows of a matrix, and each lane is left with one of its columns.
    pub(super) fn transposed(&self, loaded: Expr<'b>, group: u32, bits: u32) -> Expr<'b> {
        let words = loaded.shape().words;
        let count = 32 * u32::from(words) / bits;
        let element = |index: u32| {
            let source =
                self.ir.lane_constants(|lane| lane - lane % group + index * group / count + lane % group / count);
            let first_bit = |lane: u32| lane % count * bits;
            let word_at = |ahead: u32| {
                let wanted = self.ir.lane_constants(|lane| first_bit(lane) / 32 + ahead);
                let choose =
                    |other, word: u8| wanted.equals(i64::from(word)).select(loaded.word(word).pull(source), other);
                (1..words).fold(loaded.word(0).pull(source), choose)
            };
            let holder = if 32 % bits == 0 { word_at(0) } else { self.ir.join(&[word_at(0), word_at(1)]) };
            (holder >> self.ir.lane_constants(|lane| first_bit(lane) % 32)).word(0).bit_field(0, bits)
        };
        self.ir.pack((0..count).map(element), bits)
    }
}

fn quad_source(fields: u32, lane: u32) -> u32 {
    lane & !3 | fields >> (2 * (lane & 3)) & 3
}

impl LanePattern {
    fn source_of(self, lane: u32) -> Option<u32> {
        let (row, column) = (lane - lane % ROW, lane % ROW);
        match self {
            Self::Quad(fields) => Some(quad_source(fields.into(), lane)),
            Self::Eight(fields) => Some(lane & !7 | fields >> (3 * (lane & 7)) & 7),
            Self::RowXor(mask) => Some(lane ^ u32::from(mask)),
            Self::RowShiftLeft(count) => Some(column + u32::from(count)).filter(|&to| to < ROW).map(|to| row + to),
            Self::RowShiftRight(count) => column.checked_sub(count.into()).map(|to| row + to),
            Self::RowRotateRight(count) => Some(row + (column + ROW - u32::from(count)) % ROW),
            Self::WaveShiftLeft => Some(lane + 1).filter(|&to| to < WAVE),
            Self::WaveRotateLeft => Some((lane + 1) % WAVE),
            Self::WaveShiftRight => lane.checked_sub(1),
            Self::WaveRotateRight => Some((lane + WAVE - 1) % WAVE),
            Self::RowMirror => Some(lane ^ 15),
            Self::HalfRowMirror => Some(lane ^ 7),
            Self::Broadcast15 => row.checked_sub(1),
            Self::Broadcast31 => (lane > 31).then_some(31),
            Self::RowBroadcast(column) => Some(row + u32::from(column)),
        }
    }
}
