//! The encodings of matrix instructions: MFMA on gfx9, and WMMA later.

use super::{Decoded, Reader, Result, VECTOR, opcodes, registers};
use crate::Generation::Gfx9;
use crate::Processor;
use crate::instruction::{Controls, File, Form, MatrixForm, MatrixShape, Mnemonic, Operand, Scale};

impl Reader<'_> {
    pub(super) fn matrix(&mut self, mnemonic: Mnemonic) -> Decoded {
        if mnemonic.stem != "mfma_ld_scale" {
            return Ok((mnemonic, Form::Matrix(Box::new(self.product(mnemonic)?))));
        }
        // These two words are a prefix, which gives the next instruction its scales.
        let mut scale = |index: u32| {
            let byte = self.field(11 + index, 1) | self.field(59 + index, 1) << 1;
            Ok(Scale { source: self.source(self.field(32 + 9 * index, 9), 1)?, byte: byte as u8 })
        };
        let (scales, encoding) = ([scale(0)?, scale(1)?], self.field(23, 9));
        let mut next = Reader { words: &self.words[2..], bits: 0, taken: 0, ..*self };
        let is_whole = next.take_word().and(next.take_word()).is_ok() && next.field(23, 9) == encoding;
        let scaled = next.look_up(&opcodes::VOP3P, next.field(16, 7)).ok();
        let Some(scaled) = scaled.filter(|scaled| is_whole && scaled.name.ends_with("f8f6f4")) else {
            return Ok((mnemonic, Form::Opaque));
        };
        self.taken += 2;
        Ok((scaled, Form::Matrix(Box::new(MatrixForm { scales: Some(scales), ..next.product(scaled)? }))))
    }

    fn product(&mut self, mnemonic: Mnemonic) -> Result<MatrixForm> {
        let [first, second, last] = [(8, 3), (11, 4), (61, 3)].map(|(at, bits)| self.field(at, bits) as u8);
        let controls = match self.generation {
            Gfx9 => Controls::Mfma { group_size: first, leader: second, lane_pattern: last },
            _ => Controls::Wmma { negate_high: first, select: second & 7, negate_low: last, clamp: self.flag(15) },
        };
        let shape = MatrixShape::of(&mnemonic, self.processor, self.lanes, controls).ok_or_else(|| self.unknown())?;
        let [a, b, c] = [32, 41, 50].map(|first| self.field(first, 9));
        let is_accumulator = |bit| self.generation == Gfx9 && self.flag(bit);
        let [in_a, in_b] = [59, 60].map(is_accumulator);
        let in_sums = is_accumulator(15) || self.processor == Processor::Gfx908;
        Ok(MatrixForm {
            destination: self.matrix_operand(VECTOR + self.field(0, 8), shape.sum_words(), in_sums)?,
            sources: [
                self.matrix_operand(a, shape.factor_words(0), in_a)?,
                self.matrix_operand(b, shape.factor_words(1), in_b)?,
                if shape.is_sparse { self.source(c, 1)? } else { self.matrix_operand(c, shape.sum_words(), in_sums)? },
            ],
            shape,
            controls,
            scales: None,
        })
    }

    fn matrix_operand(&mut self, code: u32, count: u8, is_accumulator: bool) -> Result<Operand> {
        match code {
            VECTOR.. if is_accumulator => Ok(registers(File::Accumulator, code - VECTOR, count)),
            _ => self.source(code, count),
        }
    }
}
