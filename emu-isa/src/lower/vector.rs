//! A vector instruction from end to end: sources and their modifiers, the arithmetic, and the result's way back.

use super::arithmetic::by_truth_table;
use super::operands::{change_sign, saturate};
use super::{Lowering, Refusal, Result};
use crate::Generation::Gfx9;
use crate::instruction::{
    Class, File, Format, Mnemonic, Modifiers, Operand, Packing, Part, Rest, Variant, VectorForm, bit,
};
use crate::ir::{Expr, Type};

/// A result, and its carry or flag if it has one.
pub(super) type Computed<'b> = (Expr<'b>, Option<Expr<'b>>);

impl<'b> Lowering<'b> {
    pub(super) fn vector(&self, form: &VectorForm) -> Result<()> {
        let (Some(destination), Some(format)) = (form.destination, form.signature.result) else { return Ok(()) };
        match self.mnemonic.stem {
            "readlane" | "readfirstlane" | "writelane" => self.move_one_lane(destination, &form.sources),
            "swap" | "swaprel" => self.swap(form, destination, format),
            stem if stem.starts_with("movrel") && form.dpp.is_none() && !matches!(form.variant, Variant::Sdwa(_)) => {
                self.move_relative(destination, form.sources[0], format)
            }
            stem if stem.starts_with("permlane") => self.permute_lanes(form, destination),
            _ => self.commit(form, self.new_values(form)?),
        }
    }

    pub(super) fn dual(&self, halves: &[(Mnemonic, VectorForm); 2]) -> Result<()> {
        let values = halves.each_ref().map(|(mnemonic, form)| Self { mnemonic: *mnemonic, ..*self }.new_values(form));
        halves.iter().zip(values).try_for_each(|((_, form), values)| self.commit(form, values?))
    }

    /// Those of the destination, and of the mask of carries.
    fn new_values(&self, form: &VectorForm) -> Result<Computed<'b>> {
        let (destination, format) = form.destination.zip(form.signature.result).ok_or(Refusal::Unimplemented)?;
        let read = |(position, &operand)| self.read_packed_source(form, operand, position);
        let mut bits = form.sources.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
        let mut is_written = None;
        if let Some((dpp, first)) = form.dpp.zip(bits.first_mut()) {
            (*first, is_written) = self.moved_across_lanes(form.sources[0], dpp)?;
        }
        let old = || self.read_destination(destination);
        bits.extend(form.signature.accumulates.then(old).transpose()?);

        let (result, carry) = match form.variant {
            Variant::Packed { high_half, negate } => (self.packed(form, &bits, format, high_half, negate)?, None),
            Variant::Short if form.signature.is_packed => (self.packed(form, &bits, format, 0b111, 0)?, None),
            _ if form.signature.is_packed => return Err(Refusal::Unimplemented),
            _ => self.single(form, &bits, format)?,
        };
        let mask_of = |truth: Expr<'b>| is_written.map_or(truth, |is_written| truth & is_written).ballot();
        if format.class == Class::Mask {
            return Ok((mask_of(result), None));
        }
        let (part, rest) = self.destination_part(form, format);
        let is_in_place = result.ty == Type::F16 && (part, rest) == (Part::half(false), Rest::Zero);
        let mut placed = if is_in_place { result } else { self.place(result, part, rest, old)? };
        if let Some(is_written) = is_written {
            placed = is_written.select(placed.cast(placed.ty.unsigned()), old()?);
        }
        Ok((placed, carry.map(mask_of)))
    }

    fn commit(&self, form: &VectorForm, (value, carries): Computed<'b>) -> Result<()> {
        form.destination.map_or(Ok(()), |destination| self.write_destination(destination, value))?;
        if self.mnemonic.stem.starts_with("cmpx") {
            self.ir.set_exec(value);
        }
        form.carry_out.zip(carries).map_or(Ok(()), |(register, carries)| self.write(register, carries))
    }

    /// An accumulator is the last of `bits`.
    fn single(&self, form: &VectorForm, bits: &[Expr<'b>], format: Format) -> Result<Computed<'b>> {
        let formats = form.signature.sources.iter().chain([&format]);
        let modified = |(index, (&bits, &format))| self.modified(form, index, bits, format);
        let mut sources = bits.iter().zip(formats).enumerate().map(modified).collect::<Result<Vec<_>>>()?;
        let mask = Format::mask(self.ir.lanes);
        sources.extend(form.carry_in.map(|carries| self.read(carries, mask).map(Expr::lane_bit)).transpose()?);
        match Packing::of(&self.mnemonic) {
            Some(_) if form.modifiers.clamp || form.modifiers.output_scale != 0 => Err(Refusal::Unimplemented),
            Some(packing) => Ok((self.packing(packing, &sources), None)),
            None if self.mnemonic.stem == "bitop3" => Ok((by_truth_table(form.truth_table(), &sources), None)),
            None => self.evaluate(form.modifiers, self.mnemonic.stem, &sources, format),
        }
    }

    /// Applies the modifiers of source `index`, and widens it.
    fn modified(&self, form: &VectorForm, index: usize, bits: Expr<'b>, format: Format) -> Result<Expr<'b>> {
        let (modifiers, stem) = (form.modifiers, self.mnemonic.stem);
        let selected = match form.variant {
            Variant::Sdwa(sdwa) if index < 2 && format.bits <= 32 => {
                let (part, ty) =
                    (sdwa.sources[index], if bit(sdwa.sign_extend, index) { Type::I32 } else { Type::U32 });
                bits.cast(ty).bit_field(part.offset, part.bits)
            }
            // Later generations have the two bits the other way round.
            _ if format.bits == 8 && self.processor.generation() > Gfx9 => {
                bits >> (8 * i64::from(modifiers.high_half.reverse_bits() >> 6))
            }
            _ if format.bits == 8 => bits >> (8 * i64::from(modifiers.high_half & 3)),
            _ if format.bits == 16 && bit(modifiers.high_half, if index < form.sources.len() { index } else { 3 }) => {
                bits >> 16
            }
            _ => bits,
        };
        let [absolute, negate] =
            [modifiers.absolute, modifiers.negate].map(|mask| bit(mask, index) && stem != "bitop3");
        let holds_several = !format.is_float() && self.mnemonic.last_format.is_float() && format.bits > 8;
        if (absolute || negate) && (holds_several || format.bits > 64) {
            return Err(Refusal::Unimplemented);
        }
        let signed = change_sign(selected, format, absolute, negate);
        Ok(match stem {
            // Classes are read from the bits themselves, denormal and signalling as they may be.
            "cmp_class" | "cmpx_class" => signed.cast(format.float_type()),
            _ => self.widen(signed, format),
        })
    }

    /// Computes a result with its output modifiers. Only its low `format.bits` bits count.
    pub(super) fn evaluate(
        &self,
        modifiers: Modifiers,
        stem: &str,
        sources: &[Expr<'b>],
        format: Format,
    ) -> Result<Computed<'b>> {
        let is_integer = matches!(format.class, Class::Unsigned | Class::Signed);
        let can_overflow = ["add", "sub", "mul", "mad", "dot"].iter().any(|start| stem.starts_with(start));
        if modifiers.clamp && is_integer && can_overflow {
            return self.saturating(stem, sources, format);
        }
        if modifiers.clamp && stem.contains("sad") {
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
        let result = self.scale_and_clamp(result, format, modifiers.output_scale, modifiers.clamp && stem != "dot2");
        Ok((self.round(result, format), carry))
    }

    fn saturating(&self, stem: &str, sources: &[Expr<'b>], format: Format) -> Result<Computed<'b>> {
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
        let (stem, selected) = (self.mnemonic.stem, form.modifiers.high_half);
        let is_early = !matches!(form.variant, Variant::Sole) && !form.signature.accumulates && form.sources.len() < 3;
        let is_scalar = matches!(form.destination, Some(Operand::Registers { file: File::Scalar, .. }));
        match form.variant {
            Variant::Sdwa(sdwa) if sdwa.destination != Part::WHOLE && format.bits <= 32 => {
                (sdwa.destination, sdwa.rest)
            }
            _ if format.bits == 8 => (Part::byte(selected >> 2), Rest::Preserve),
            _ if format.bits != 16 || form.signature.is_packed => (Part::WHOLE, Rest::Zero),
            Variant::Packed { .. } => (Part::half(stem == "fma_mixhi"), Rest::Preserve),
            _ if is_scalar || self.processor.generation() == Gfx9 && (is_early || stem.ends_with("legacy")) => {
                (Part::half(false), Rest::Zero)
            }
            _ => (Part::half(bit(selected, 3)), Rest::Preserve),
        }
    }
}
