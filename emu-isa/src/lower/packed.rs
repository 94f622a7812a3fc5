//! The instructions whose modifiers come in pairs: two operations at once, dot products, and mixed precision.

use super::arithmetic::pack_halves;
use super::operands::change_sign;
use super::{Lowering, Refusal, Result};
use crate::Generation::Gfx11;
use crate::instruction::{Class, Format, Mnemonic, Operand, Variant, VectorForm, bit};
use crate::ir::{Alu, Expr};

impl<'b> Lowering<'b> {
    /// The bits of any source. What a constant stands for depends on how the instruction unpacks it.
    pub(super) fn read_packed_source(&self, form: &VectorForm, operand: Operand, position: usize) -> Result<Expr<'b>> {
        let (Mnemonic { stem, last_format: element, .. }, own) = (self.mnemonic, form.signature.sources[position]);
        let (is_packed_encoding, is_mixed_half) = match form.variant {
            Variant::Packed { high_half, .. } => (true, stem.starts_with("fma_mix") && bit(high_half, position)),
            _ => (false, false),
        };
        let is_pair = element.bits == 16 && element.is_float() && own.bits == 32 && !own.is_float() && position < 2
            || form.signature.is_packed && own.bits == 16;
        let format = match operand {
            Operand::Float(_) if is_pair && !stem.starts_with("cmp") => element,
            _ if stem.starts_with("fma_mix") => {
                if is_mixed_half {
                    Format::F16
                } else {
                    Format::F32
                }
            }
            _ => own,
        };
        let bits = self.read_source(operand, format, position)?;
        let is_repeated = matches!(operand, Operand::Float(_))
            && is_pair
            && format.is_float()
            && self.processor.generation() >= Gfx11
            && (!is_packed_encoding || format == Format::BF16);
        Ok(if is_repeated { pack_halves(bits, bits) } else { bits })
    }

    /// The instruction's modifiers describe the low operation, and `high_half` and `negate` the high one.
    pub(super) fn packed(
        &self,
        form: &VectorForm,
        bits: &[Expr<'b>],
        format: Format,
        high_half: u8,
        negate: u8,
    ) -> Result<Expr<'b>> {
        let modifiers = form.modifiers;
        match self.mnemonic.stem {
            stem if stem.starts_with("fma_mix") => self.mixed_precision(form, bits, high_half, negate),
            "dot2" => self.dot_of_halves(form, bits, format, high_half, negate),
            _ if form.signature.is_packed => self.two_operations(form, bits, format, high_half, negate),
            stem => {
                // The bits that would negate a factor give it a sign, if its name leaves that open.
                let (mut lowering, is_open) = (*self, self.mnemonic.last_format.class == Class::EitherSign);
                let Mnemonic { middle_format, last_format, .. } = &mut lowering.mnemonic;
                *middle_format = middle_format.with_sign(bit(modifiers.negate, 0));
                *last_format = last_format.with_sign(bit(modifiers.negate, 1));
                let (allowed, is_float) = (if is_open { 3 } else { 0 }, format.is_float());
                if (modifiers.negate & !allowed | negate) & if is_float { 3 } else { 7 } != 0
                    || modifiers.high_half != 0
                {
                    return Err(Refusal::Unimplemented);
                }
                let mut sources = bits.to_vec();
                if let Some(sum) = sources.get_mut(2) {
                    *sum = self.widen(change_sign(*sum, format, bit(negate, 2), bit(modifiers.negate, 2)), format);
                }
                Ok(lowering.evaluate(modifiers, stem, &sources, format)?.0)
            }
        }
    }

    fn two_operations(
        &self,
        form: &VectorForm,
        bits: &[Expr<'b>],
        format: Format,
        high_half: u8,
        negate: u8,
    ) -> Result<Expr<'b>> {
        let (stem, modifiers) = (self.mnemonic.stem.trim_start_matches("pk_"), form.modifiers);
        let element = |index: usize, is_high: bool| match format.bits {
            16 => bits[index] >> if is_high { 16 } else { 0 },
            _ => bits[index].word(is_high.into()),
        };
        let half = |high_half: u8, negate: u8| {
            let source = |index: usize| {
                let format = *form.signature.sources.get(index).unwrap_or(&format);
                let is_negated = format.is_float() && bit(negate, index);
                self.widen(change_sign(element(index, bit(high_half, index)), format, false, is_negated), format)
            };
            let sources: Vec<_> = (0..bits.len()).map(source).collect();
            self.evaluate(modifiers, stem, &sources, format).map(|(result, _)| result)
        };
        let (low, high) = match stem {
            "mov" => (element(0, bit(modifiers.high_half, 0)), element(1, bit(modifiers.high_half, 1))),
            _ => (half(modifiers.high_half, modifiers.negate)?, half(high_half, negate)?),
        };
        Ok(if format.bits == 16 { pack_halves(low, high) } else { self.ir.join(&[low, high]) })
    }

    /// Each factor is a pair of halves that the modifiers choose and negate. The sum is one whole number.
    fn dot_of_halves(
        &self,
        form: &VectorForm,
        bits: &[Expr<'b>],
        format: Format,
        high_half: u8,
        negate: u8,
    ) -> Result<Expr<'b>> {
        let (modifiers, element) = (form.modifiers, self.mnemonic.last_format);
        let factor = |index: usize| {
            let half = |high_half: u8, negate: u8| {
                let chosen = if bit(high_half, index) { bits[index] >> 16 } else { bits[index] };
                change_sign(chosen, element, false, element.is_float() && bit(negate, index))
            };
            let is_plain = bit(high_half & !(modifiers.high_half | modifiers.negate | negate), index);
            if is_plain {
                bits[index]
            } else {
                pack_halves(half(modifiers.high_half, modifiers.negate), half(high_half, negate))
            }
        };
        let sum =
            self.widen(change_sign(bits[2], format, false, format.is_float() && bit(modifiers.negate, 2)), format);
        Ok(self.evaluate(modifiers, "dot2", &[factor(0), factor(1), sum], format)?.0)
    }

    /// A single-precision FMA in which each source, and the result, may be half precision.
    fn mixed_precision(&self, form: &VectorForm, bits: &[Expr<'b>], is_half: u8, absolute: u8) -> Result<Expr<'b>> {
        let modifiers = form.modifiers;
        let source = |index: usize| {
            let format = if bit(is_half, index) { Format::F16 } else { Format::F32 };
            let bits = if bit(is_half & modifiers.high_half, index) { bits[index] >> 16 } else { bits[index] };
            self.widen(change_sign(bits, format, bit(absolute, index), bit(modifiers.negate, index)), format)
        };
        let format = self.mnemonic.first_format;
        let sources @ [a, b, c] = [0, 1, 2].map(source);
        let sum = self.directed("fma", &sources, format)?.unwrap_or_else(|| a.apply(Alu::Fma, &[b, c]));
        Ok(self.round(self.scale_and_clamp(sum, format, 0, modifiers.clamp), format))
    }
}
