//! Instructions by which one lane sees another's registers.

use super::{Lowering, Refusal, Result};
use crate::instruction::{Dpp, LanePattern, Operand};
use crate::ir::{Alu, Expr, LANES, Op, Register, Type};

const WAVE: u32 = LANES as u32;
const ROW: u32 = 16;

impl<'b> Lowering<'b> {
    pub(super) fn move_one_lane(&self, destination: Operand, sources: &[Operand]) -> Result<()> {
        let vector_register = |operand| match self.registers(operand)?.next() {
            Some(Register::Vector(index)) => Ok(index),
            _ => Err(Refusal::Unimplemented),
        };
        let lane = match sources.get(1) {
            Some(&lane) => self.read_bits(lane)?,
            None => self.ir.exec().apply(Alu::TrailingZeros, &[]).cast(Type::I32).max(0),
        };
        if !lane.is_uniform() {
            return Err(Refusal::Unimplemented);
        }
        if self.mnemonic.stem == "writelane" {
            self.ir.effect(Op::WriteLane(vector_register(destination)?), &[lane, self.read_bits(sources[0])?]);
            return Ok(());
        }
        self.write(destination, self.ir.emit(Op::ReadLane(vector_register(sources[0])?), &[lane], 1, true))
    }

    /// A DPP source, and which lanes take the result unless all do.
    pub(super) fn moved_across_lanes(&self, bits: Expr<'b>, dpp: Dpp) -> (Expr<'b>, Option<Expr<'b>>) {
        let source = self.ir.lane_constants(|lane| dpp.pattern.source_of(lane).unwrap_or(WAVE));
        let is_enabled = |&lane: &u32| dpp.rows >> (lane / ROW) & dpp.banks >> (lane % ROW / 4) & 1 == 1;
        let enabled: u64 = (0..WAVE).filter(is_enabled).map(|lane| 1 << lane).sum();
        let by_masks = (enabled != u64::MAX).then(|| self.ir.constant(Type::U64, enabled).lane_bit());
        let by_source = (!dpp.reads_zero).then(|| self.ir.word(1).pull(source).differs_from(0));
        (bits.map_words(|word| word.pull(source)), by_masks.into_iter().chain(by_source).reduce(|a, b| a & b))
    }

    /// The lane that each lane reads in `ds_swizzle_b32`.
    pub(super) fn swizzle_sources(&self, fields: u32) -> Result<Expr<'b>> {
        let (and, or, xor) = (fields & 31, fields >> 5 & 31, fields >> 10 & 31);
        match fields >> 14 {
            0 | 1 => Ok(self.ir.lane_constants(|lane| lane & 32 | (lane & and | or) ^ xor)),
            2 => Ok(self.ir.lane_constants(|lane| quad_source(fields, lane))),
            _ => Err(Refusal::Unimplemented),
        }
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
