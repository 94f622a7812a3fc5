//! A vector instruction from end to end: sources and their modifiers, the arithmetic, and the result's way back.

use super::arithmetic::pack_halves;
use super::operands::{change_sign, saturate};
use super::{Lowering, Refusal, Result};
use crate::instruction::{Class, Format, Operand, Part, Rest, Variant, VectorForm, bit};
use crate::ir::{Alu, Expr, Type};

impl<'b> Lowering<'b> {
    pub(super) fn vector(&self, form: &VectorForm) -> Result<()> {
        let (Some(destination), Some(format)) = (form.destination, form.signature.result) else { return Ok(()) };
        match (self.mnemonic.stem, form.variant) {
            ("readlane" | "readfirstlane" | "writelane", _) => self.move_one_lane(destination, &form.sources),
            ("swap", _) => {
                let (first, second) = (self.read_bits(destination)?, self.read_bits(form.sources[0])?);
                self.write(destination, second)?;
                self.write(form.sources[0], first)
            }
            ("fma_mix" | "fma_mixlo" | "fma_mixhi", Variant::Packed { high_half, negate }) => {
                self.mixed_precision(form, destination, high_half, negate)
            }
            (_, Variant::Packed { high_half, negate }) if form.signature.is_packed => {
                self.packed(form, destination, format, high_half, negate)
            }
            (_, Variant::Short) if form.signature.is_packed => self.packed(form, destination, format, 0b111, 0),
            ("dot2", Variant::Packed { high_half, negate }) => {
                self.dot_of_halves(form, destination, format, high_half, negate)
            }
            (_, Variant::Packed { high_half, negate }) => {
                let is_plain = high_half & 3 == 3 && negate | form.modifiers.negate | form.modifiers.high_half == 0;
                if is_plain { self.single(form, destination, format) } else { Err(Refusal::Unimplemented) }
            }
            _ if form.signature.is_packed => Err(Refusal::Unimplemented),
            _ => self.single(form, destination, format),
        }
    }

    fn single(&self, form: &VectorForm, destination: Operand, format: Format) -> Result<()> {
        let mut bits = self.source_bits(form, destination, format)?;
        let mut is_written = None;
        if let Variant::Dpp(dpp) = form.variant {
            (bits[0].0, is_written) = self.moved_across_lanes(bits[0].0, dpp);
        }
        let mut sources: Vec<_> =
            bits.iter().enumerate().map(|(index, &(bits, format))| self.modified(form, index, bits, format)).collect();
        sources.extend(form.carry_in.map(|mask| self.read(mask, Format::MASK).map(Expr::lane_bit)).transpose()?);

        let (result, carry) = self.evaluate(form, self.mnemonic.stem, &sources, format)?;
        let mask_of = |truth: Expr<'b>| is_written.map_or(truth, |is_written| truth & is_written).ballot();
        if format.class == Class::Mask {
            let mask = mask_of(result);
            self.write(destination, mask)?;
            return if self.mnemonic.stem.starts_with("cmpx") { self.write(Operand::EXEC, mask) } else { Ok(()) };
        }

        let old = || self.read_destination(destination);
        let (part, rest) = self.destination_part(form, format);
        let mut placed = if result.ty == Type::F16 && (part, rest) == (Part::half(false), Rest::Zero) {
            result
        } else {
            self.place(result, part, rest, old)?
        };
        if let Some(is_written) = is_written {
            placed = is_written.select(placed, old()?);
        }
        self.write_destination(destination, placed)?;
        form.carry_out.zip(carry).map_or(Ok(()), |(register, carry)| self.write(register, mask_of(carry)))
    }

    /// Each source's bits with its format. An accumulator counts as the last.
    fn source_bits(&self, form: &VectorForm, destination: Operand, result: Format) -> Result<Vec<(Expr<'b>, Format)>> {
        let sources = form.sources.iter().zip(&form.signature.sources).enumerate();
        let sources =
            sources.map(|(position, (&operand, &format))| Ok((self.read_source(operand, format, position)?, format)));
        sources.chain(form.signature.accumulates.then(|| Ok((self.read_destination(destination)?, result)))).collect()
    }

    /// Applies the modifiers of source `index`, and widens it.
    fn modified(&self, form: &VectorForm, index: usize, bits: Expr<'b>, format: Format) -> Expr<'b> {
        let modifiers = form.modifiers;
        let selected = match form.variant {
            Variant::Sdwa(sdwa) if index < 2 && format.bits <= 32 => {
                let (part, ty) =
                    (sdwa.sources[index], if bit(sdwa.sign_extend, index) { Type::I32 } else { Type::U32 });
                bits.cast(ty).bit_field(part.offset, part.bits)
            }
            _ if format.bits == 16 && index < form.sources.len() && bit(modifiers.high_half, index) => bits >> 16,
            _ => bits,
        };
        let signed = change_sign(selected, format, bit(modifiers.absolute, index), bit(modifiers.negate, index));
        match self.mnemonic.stem {
            // Classes are read from the bits themselves, denormal and signalling as they may be.
            "cmp_class" | "cmpx_class" if format == Format::F16 => signed.cast(Type::F16),
            "cmp_class" | "cmpx_class" => signed.cast(format.working_type()),
            _ => self.widen(signed, format),
        }
    }

    /// Computes a result with its output modifiers. Only its low `format.bits` bits count.
    fn evaluate(
        &self,
        form: &VectorForm,
        stem: &str,
        sources: &[Expr<'b>],
        format: Format,
    ) -> Result<(Expr<'b>, Option<Expr<'b>>)> {
        let is_integer = matches!(format.class, Class::Unsigned | Class::Signed);
        let can_overflow = ["add", "sub", "mul", "mad", "dot"].iter().any(|start| stem.starts_with(start));
        if form.modifiers.clamp && is_integer && can_overflow {
            return self.saturating(stem, sources, format);
        }
        if form.modifiers.clamp && stem.contains("sad") {
            return Err(Refusal::Unimplemented);
        }
        let (result, carry) = match self.directed(stem, sources, format)? {
            Some(result) => (result, None),
            None => self.compute(stem, sources)?,
        };
        if !format.is_float() {
            return Ok((result, carry));
        }
        // AMD's tests expect a dot product of halves to ignore its clamp.
        let clamps = form.modifiers.clamp && stem != "dot2";
        let result = self.scale_and_clamp(result, format, form.modifiers.output_scale, clamps);
        Ok((self.round(result, format)?, carry))
    }

    fn saturating(&self, stem: &str, sources: &[Expr<'b>], format: Format) -> Result<(Expr<'b>, Option<Expr<'b>>)> {
        let (wrapped, carry) = self.compute(stem, sources)?;
        let result = match carry {
            Some(_) if format.class == Class::Signed => return Err(Refusal::Unimplemented),
            Some(carry) => carry.select(wrapped.like(if stem.starts_with("sub") { 0 } else { -1 }), wrapped),
            None if stem.starts_with("mul_hi") => wrapped,
            None => {
                let wide: Vec<_> = sources.iter().map(|source| source.convert(Type::I64)).collect();
                saturate(self.compute(stem, &wide)?.0, format).word(0)
            }
        };
        Ok((result, carry))
    }

    /// The first 16-bit instructions clear the high half of their register. Later ones leave it alone.
    fn destination_part(&self, form: &VectorForm, format: Format) -> (Part, Rest) {
        let stem = self.mnemonic.stem;
        match form.variant {
            Variant::Sdwa(sdwa) if sdwa.destination != Part::WHOLE => (sdwa.destination, sdwa.rest),
            _ if format.bits != 16 => (Part::WHOLE, Rest::Zero),
            Variant::Sole if !stem.ends_with("legacy") => {
                (Part::half(bit(form.modifiers.high_half, 3)), Rest::Preserve)
            }
            _ if form.signature.accumulates => (Part::half(false), Rest::Preserve),
            _ => (Part::half(false), Rest::Zero),
        }
    }

    fn packed(&self, form: &VectorForm, destination: Operand, format: Format, high_half: u8, negate: u8) -> Result<()> {
        let stem = self.mnemonic.stem.trim_start_matches("pk_");
        let bits = self.source_bits(form, destination, format)?;
        let element = |index: usize, is_high: bool| match bits[index] {
            (bits, Format { bits: 16, .. }) => bits >> if is_high { 16 } else { 0 },
            (bits, _) => bits.word(is_high.into()),
        };
        let half = |high_half: u8, negate: u8| {
            let source = |(index, &(_, format)): (usize, &(_, Format))| {
                let is_negated = format.is_float() && bit(negate, index);
                self.widen(change_sign(element(index, bit(high_half, index)), format, false, is_negated), format)
            };
            let sources: Vec<_> = bits.iter().enumerate().map(source).collect();
            self.evaluate(form, stem, &sources, format).map(|(result, _)| result)
        };
        let modifiers = form.modifiers;
        let (low, high) = match stem {
            "mov" => (element(0, bit(modifiers.high_half, 0)), element(1, bit(modifiers.high_half, 1))),
            _ => (half(modifiers.high_half, modifiers.negate)?, half(high_half, negate)?),
        };
        self.write_destination(
            destination,
            if format.bits == 16 { pack_halves(low, high) } else { self.ir.join(&[low, high]) },
        )
    }

    /// Each factor is a pair of halves that the modifiers choose and negate. The sum is one whole number.
    fn dot_of_halves(
        &self,
        form: &VectorForm,
        destination: Operand,
        format: Format,
        high_half: u8,
        negate: u8,
    ) -> Result<()> {
        let (modifiers, element) = (form.modifiers, self.mnemonic.last_format);
        let factor = |index: usize| {
            let is_constant = matches!(form.sources[index], Operand::Float(_));
            let bits = self.read_source(form.sources[index], if is_constant { element } else { Format::U32 }, index)?;
            let half = |high_half: u8, negate: u8| {
                let chosen = if bit(high_half, index) { bits >> 16 } else { bits };
                change_sign(chosen, element, false, element.is_float() && bit(negate, index))
            };
            let is_plain = bit(high_half & !(modifiers.high_half | modifiers.negate | negate), index);
            let pair = || pack_halves(half(modifiers.high_half, modifiers.negate), half(high_half, negate));
            Ok(if is_plain { bits } else { pair() })
        };
        let sum = self.read_source(form.sources[2], format, 2)?;
        let sum = self.widen(change_sign(sum, format, false, format.is_float() && bit(modifiers.negate, 2)), format);
        let (result, _) = self.evaluate(form, "dot2", &[factor(0)?, factor(1)?, sum], format)?;
        self.write_destination(destination, result)
    }

    /// A single-precision FMA in which each source, and the result, may be half precision.
    fn mixed_precision(&self, form: &VectorForm, destination: Operand, is_half: u8, absolute: u8) -> Result<()> {
        let modifiers = form.modifiers;
        let source = |index: usize| {
            let format = if bit(is_half, index) { Format::F16 } else { Format::F32 };
            let bits = self.read_source(form.sources[index], format, index)?;
            let bits = if bit(is_half & modifiers.high_half, index) { bits >> 16 } else { bits };
            Ok(self.widen(change_sign(bits, format, bit(absolute, index), bit(modifiers.negate, index)), format))
        };
        let format = self.mnemonic.first_format;
        let sources @ [a, b, c] = [source(0)?, source(1)?, source(2)?];
        let sum = self.directed("fma", &sources, format)?.unwrap_or_else(|| a.apply(Alu::Fma, &[b, c]));
        let result = self.round(self.scale_and_clamp(sum, format, 0, modifiers.clamp), format)?;
        let part = if format == Format::F32 { Part::WHOLE } else { Part::half(self.mnemonic.stem == "fma_mixhi") };
        let placed = self.place(result, part, Rest::Preserve, || self.read_destination(destination))?;
        self.write_destination(destination, placed)
    }
}
