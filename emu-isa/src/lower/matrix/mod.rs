//! Matrix instructions. Their elements are unpacked here, in ordinary operations, so one product serves every format.

mod layout;

use super::conversion::scaled;
use super::minifloat::Minifloat;
use super::operands::{change_sign, flush, saturate};
use super::{Lowering, Refusal, Result};
use crate::instruction::{Controls, Format, MatrixForm, Operand, Part, Rest, Scale, bit};
use crate::ir::{Expr, Op, Type};
use crate::{Generation, Processor};

impl<'b> Lowering<'b> {
    /// Every lane takes part, active or not.
    pub(super) fn matrix(&self, form: &MatrixForm) -> Result<()> {
        self.ir.with_exec(self.ir.mask(u64::MAX), || {
            let (shape, addends) = (form.shape, self.addends(form)?);
            // Sums of small integers are exact in single precision, until C is added.
            let start = if shape.sum.is_float() { addends.clone() } else { vec![self.ir.word(0); addends.len()] };
            let operands =
                [self.factor(form, 0)?, self.factor(form, 1)?, start].map(|elements| self.ir.join(&elements));
            let (product, words) = (layout::product(form), operands[2].shape().words);
            let ty = product.ty;
            let sums = self.ir.emit(Op::Matrix(Box::new(product)), &operands, words, false);
            let result = |(index, addend)| {
                self.result(form, sums.element(index, 32 * u32::from(ty.words())).cast(ty), addend, index)
            };
            let results = (0..).zip(addends).map(result).collect::<Result<Vec<_>>>()?;
            self.write(form.destination, self.ir.pack(results, shape.sum_stride()))
        })
    }

    /// A lane's elements of A (0) or of B (1).
    fn factor(&self, form: &MatrixForm, factor: usize) -> Result<Vec<Expr<'b>>> {
        let (shape, format) = (form.shape, form.shape.factors[factor]);
        let bits = Some(self.read_bits(form.sources[factor])?).filter(|bits| !bits.is_uniform());
        let bits = bits.ok_or(Refusal::Unimplemented)?;
        let element = |index: u32| {
            let is_negated = match form.controls {
                Controls::Wmma { negate_low, negate_high, .. } => {
                    format.bits == 16 && bit([negate_low, negate_high][index as usize % 2], factor)
                }
                Controls::Mfma { lane_pattern, .. } => self.negates_doubles(form) && bit(lane_pattern, factor),
            };
            let value =
                self.matrix_element(change_sign(bits.element(index, format.bits), format, false, is_negated), format);
            form.scales.map_or(Ok(value), |scales| {
                Ok(scaled(value, self.exponent(form, scales[factor], factor, index)?, false))
            })
        };
        let elements =
            (0..32 * u32::from(shape.factor_words(factor)) / format.bits).map(element).collect::<Result<Vec<_>>>()?;
        if shape.is_sparse && factor == 0 { self.spread_out(form, &elements) } else { Ok(elements) }
    }

    /// The mode does not matter here. Only gfx90a flushes 16-bit denormals.
    fn matrix_element(&self, bits: Expr<'b>, format: Format) -> Expr<'b> {
        let flushes = self.processor == Processor::Gfx90a;
        match format {
            Format::F16 if flushes => flush(bits.cast(Type::F16)).convert(Type::F32),
            Format::F16 => bits.cast(Type::F16).convert(Type::F32),
            Format::BF16 if flushes => flush(Minifloat::of(format, self.processor).widen(bits)),
            // This kind of single precision has only ten bits of fraction.
            Format::F32 if self.mnemonic.name.ends_with("xf32") => bits.and_not(0x1fff).cast(Type::F32),
            Format::F32 | Format::F64 => bits.cast(format.working_type()),
            _ if format.is_float() => self.widen(bits, format),
            _ => self.widen(bits, format).cast(Type::I32).convert(Type::F32),
        }
    }

    /// That of one of a lane's elements, which another lane may hold.
    fn exponent(&self, form: &MatrixForm, scale: Scale, factor: usize, element: u32) -> Result<Expr<'b>> {
        let offset = if matches!(scale.source, Operand::Float(_)) { 23 } else { 8 * u32::from(scale.byte) };
        let own = self.read_bits(scale.source)?.bit_field(offset, 8);
        let holder = |lane| layout::scale_lane(&form.shape, factor, element, lane);
        let is_own = own.is_uniform() || (0..form.shape.lanes).all(|lane| holder(lane) == lane);
        Ok(if is_own { own } else { own.pull(self.ir.lane_constants(holder)) })
    }

    /// Puts each pair of a sparse A in its places among four, which two bits give for each.
    fn spread_out(&self, form: &MatrixForm, stored: &[Expr<'b>]) -> Result<Vec<Expr<'b>>> {
        let set = match form.controls {
            Controls::Mfma { group_size: 0, leader: set, .. } | Controls::Wmma { select: set, .. } => u32::from(set),
            Controls::Mfma { .. } => 0,
        };
        let places = self.read_bits(form.sources[2])? >> i64::from(2 * set * stored.len() as u32 % 32);
        let spread = |(pair, stored): (u32, &[Expr<'b>])| {
            let [first, second] = [0, 2].map(|offset| places.bit_field(4 * pair + offset, 2));
            [0, 1, 2, 3].map(|place| first.equals(place).select(stored[0], second.equals(place).select(stored[1], 0.)))
        };
        Ok((0..).zip(stored.chunks(2)).flat_map(spread).collect())
    }

    /// A lane's elements of C.
    fn addends(&self, form: &MatrixForm) -> Result<Vec<Expr<'b>>> {
        let (shape, format) = (form.shape, form.shape.sum);
        let operand = if shape.is_sparse { form.destination } else { form.sources[2] };
        let bits = self.read(operand, format)?;
        let (absolute, negate) = match form.controls {
            Controls::Wmma { negate_low, negate_high, .. } if format.is_float() => {
                (bit(negate_high, 2), bit(negate_low, 2))
            }
            Controls::Mfma { lane_pattern, .. } => (false, self.negates_doubles(form) && bit(lane_pattern, 2)),
            Controls::Wmma { .. } => (false, false),
        };
        let addend = |index| {
            let own = match operand {
                Operand::Registers { .. } => {
                    bits.element(index, shape.sum_stride()) >> i64::from(sum_part(form).offset)
                }
                _ => bits,
            };
            let own = change_sign(own, format, absolute, negate);
            if format.bits == 16 { self.matrix_element(own, format) } else { own.cast(format.working_type()) }
        };
        Ok((0..shape.sums_per_lane()).map(addend).collect())
    }

    /// The bits of a lane's `index`th element of D.
    fn result(&self, form: &MatrixForm, sum: Expr<'b>, addend: Expr<'b>, index: u32) -> Result<Expr<'b>> {
        let format = form.shape.sum;
        match (format, form.controls) {
            (Format::I32, Controls::Wmma { clamp: true, .. }) => {
                Ok(saturate(sum.convert(Type::I32).convert(Type::I64) + addend.convert(Type::I64), format).word(0))
            }
            (Format::I32, _) => Ok(sum.convert(Type::I32) + addend),
            (Format::F16 | Format::BF16, _) => {
                let old = || Ok(self.read_bits(form.destination)?.word(index as u8));
                self.place(self.round(sum, format), sum_part(form), Rest::Preserve, old)
            }
            _ => Ok(sum),
        }
    }

    fn negates_doubles(&self, form: &MatrixForm) -> bool {
        form.shape.sum == Format::F64 && self.processor.is_gfx94x()
    }
}

/// On gfx11 a 16-bit sum has a register to itself, and takes either half.
fn sum_part(form: &MatrixForm) -> Part {
    match form.controls {
        Controls::Wmma { select, .. } if form.shape.generation == Generation::Gfx11 && form.shape.sum.bits == 16 => {
            Part::half(bit(select, 2))
        }
        _ => Part::WHOLE,
    }
}
