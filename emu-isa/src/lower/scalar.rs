//! Scalar arithmetic, and what it leaves in the condition code.

use super::arithmetic::{bit_mask, compare, leading_bits, pack_halves};
use super::{Lowering, Refusal, Result};
use crate::instruction::{Class, Format, Modifiers, Operand, ScalarForm, special};
use crate::ir::{Alu, Expr, Register, Type};

/// A result, and the new condition code if it changes.
type Outcome<'b> = (Expr<'b>, Option<Expr<'b>>);

impl<'b> Lowering<'b> {
    pub(super) fn scalar(&self, form: &ScalarForm) -> Result<()> {
        let (stem, format) = (self.mnemonic.stem, self.mnemonic.first_format);
        let read = |&(operand, format)| Ok(self.widen(self.read(operand, format)?, format));
        let mut sources = form.sources.iter().map(read).collect::<Result<Vec<_>>>()?;
        sources.extend(form.immediate.map(|value| {
            let value = if format.class == Class::Signed { i64::from(value as i16) } else { value.into() };
            self.ir.constant(format.working_type(), value as u64)
        }));

        let Some(destination) = form.destination else {
            self.ir.write(Register::Scc, scalar_test(stem, &sources).ok_or(Refusal::Unimplemented)?);
            return Ok(());
        };
        if let Some((operation, kind @ ("saveexec" | "wrexec"))) = stem.split_once('_') {
            // Saving first lets an engine compute the new mask in place.
            let exec = Operand::scalar(special::EXEC, format.words());
            let old = self.read_bits(exec)?;
            (kind == "saveexec").then(|| self.write(destination, old)).transpose()?;
            let new = logic(operation, sources[0], old).ok_or(Refusal::Unimplemented)?;
            let is_any_active = new.is_not_zero();
            (kind == "wrexec").then(|| self.write(destination, new)).transpose()?;
            self.write(exec, new)?;
            self.ir.write(Register::Scc, is_any_active);
            return Ok(());
        }
        let (result, condition) = match stem {
            _ if stem.starts_with("movrel") => return self.move_relative(destination, form.sources[0].0, format),
            _ if format.is_float() || self.mnemonic.last_format.is_float() => {
                (self.scalar_float(form, destination, sources)?, None)
            }
            _ => {
                let old = self.read(destination, format)?.cast(format.working_type());
                self.scalar_result(old, &sources).ok_or(Refusal::Unimplemented)?
            }
        };
        self.write(destination, result)?;
        condition.into_iter().for_each(|condition| self.ir.write(Register::Scc, condition));
        Ok(())
    }

    /// These mean what their vector twins do.
    fn scalar_float(&self, form: &ScalarForm, destination: Operand, mut sources: Vec<Expr<'b>>) -> Result<Expr<'b>> {
        let (mut stem, mut format) = (self.mnemonic.stem, self.mnemonic.first_format);
        match stem {
            "fmac" => sources.push(self.widen(self.read_bits(destination)?, format)),
            "cvt_hi" => (stem, sources[0]) = ("cvt", self.widen(self.read_bits(form.sources[0].0)? >> 16, Format::F16)),
            "cvt_pkrtz" => format = Format::U32,
            _ => {}
        }
        Ok(self.evaluate(Modifiers::default(), stem, &sources, format)?.0)
    }

    /// `old` is the value of the destination.
    fn scalar_result(&self, old: Expr<'b>, sources: &[Expr<'b>]) -> Option<Outcome<'b>> {
        let scc = self.ir.read(Register::Scc);
        let no_carry = scc.like(0);
        let flagged = |a: Expr<'b>, alu, others: &[Expr<'b>]| {
            let (result, flag) = a.apply_with_flag(alu, others);
            (result, Some(flag))
        };
        let tested = |result: Expr<'b>| (result, Some(result.is_not_zero()));
        Some(match (self.mnemonic.stem, sources) {
            ("mov" | "movk" | "sext", &[a]) => (a, None),
            ("cmov" | "cmovk", &[a]) => (scc.select(a, old), None),
            ("cselect", &[a, b]) => (scc.select(a, b), None),
            ("add", &[a, b]) if a.ty == Type::U64 => (a + b, None),
            ("sub", &[a, b]) if a.ty == Type::U64 => (a - b, None),
            ("add", &[a, b]) if a.ty.is_signed() => flagged(a, Alu::AddWithOverflow, &[b]),
            ("addk", &[a]) => flagged(old, Alu::AddWithOverflow, &[a]),
            ("sub", &[a, b]) if a.ty.is_signed() => {
                let difference = a - b;
                (difference, Some(((a ^ b) & (a ^ difference)).is_below(0)))
            }
            ("add", &[a, b]) => flagged(a, Alu::AddWithCarry, &[b]),
            ("addc", &[a, b]) => flagged(a, Alu::AddWithCarry, &[b, scc]),
            ("sub", &[a, b]) => flagged(a, Alu::SubWithBorrow, &[b, no_carry]),
            ("subb", &[a, b]) => flagged(a, Alu::SubWithBorrow, &[b, scc]),
            ("lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add", &[a, b]) => {
                let by: i64 = self.mnemonic.stem[4..5].parse().ok()?;
                let sum = (a.convert(Type::U64) << by) + b.convert(Type::U64);
                (sum.word(0), Some(sum.word(1).differs_from(0)))
            }
            ("mul", &[a, b]) => (a * b, None),
            ("mulk", &[a]) => (old * a, None),
            ("mul_hi", &[a, b]) => (a.apply(Alu::MulHigh, &[b]), None),
            ("min", &[a, b]) => (a.min(b), Some(a.is_below(b))),
            ("max", &[a, b]) => (a.max(b), Some(b.is_below(a))),
            ("abs", &[a]) => tested(absolute(a)),
            ("absdiff", &[a, b]) => tested(absolute(a - b)),
            ("not", &[a]) => tested(!a),
            ("lshl", &[a, by]) => tested(a << by),
            ("lshr" | "ashr", &[a, by]) => tested(a >> by),
            ("bfm", &[width, offset]) => (bit_mask(old.ty, width, offset), None),
            ("bfe", &[a, fields]) => tested(bit_field(a, fields)),
            ("bitset0", &[bit]) => (old.and_not(old.like(1) << bit), None),
            ("bitset1", &[bit]) => (old | old.like(1) << bit, None),
            ("brev", &[a]) => (a.apply(Alu::ReverseBits, &[]), None),
            ("bcnt0", &[a]) => tested((!a).apply(Alu::CountOnes, &[])),
            ("bcnt1", &[a]) => tested(a.apply(Alu::CountOnes, &[])),
            ("ff0", &[a]) => ((!a).apply(Alu::TrailingZeros, &[]), None),
            ("ff1", &[a]) => (a.apply(Alu::TrailingZeros, &[]), None),
            ("flbit", &[a]) => (leading_bits(a), None),
            ("wqm", &[a]) => tested(((a | a >> 1 | a >> 2 | a >> 3) & 0x1111_1111_1111_1111) * 15),
            ("quadmask", &[a]) => {
                let quads = (0..8 * i64::from(a.ty.words())).map(|quad| (a >> (4 * quad) & 15).differs_from(0));
                tested(self.ir.pack(quads.map(|is_any| is_any.select(self.ir.word(1), 0)), 1).convert(a.ty))
            }
            ("bitreplicate", &[a]) => (self.ir.pack((0..32).map(|bit| a.bit_field(bit, 1) * 3), 2), None),
            ("pack_hl", &[a, b]) => (pack_halves(a >> 16, b), None),
            ("pack_ll", &[a, b]) => (pack_halves(a, b), None),
            ("pack_lh", &[a, b]) => (pack_halves(a, b >> 16), None),
            ("pack_hh", &[a, b]) => (pack_halves(a >> 16, b >> 16), None),
            (operation, &[a, b]) => tested(logic(operation, a, b)?),
            _ => return None,
        })
    }
}

fn scalar_test<'b>(stem: &str, sources: &[Expr<'b>]) -> Option<Expr<'b>> {
    match (stem.split_once('_').unwrap_or((stem, "")), sources) {
        (("cmp" | "cmpk", condition), &[a, b]) => compare(condition, a, b),
        (("bitcmp0", _), &[a, bit]) => Some((a >> bit & 1).equals(0)),
        (("bitcmp1", _), &[a, bit]) => Some((a >> bit & 1).equals(1)),
        _ => None,
    }
}

fn logic<'b>(operation: &str, a: Expr<'b>, b: Expr<'b>) -> Option<Expr<'b>> {
    Some(match operation {
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "andn1" => b.and_not(a),
        "andn2" => a.and_not(b),
        "orn1" => b.apply(Alu::OrNot, &[a]),
        "orn2" => a.apply(Alu::OrNot, &[b]),
        "nand" => !(a & b),
        "nor" => !(a | b),
        "xnor" => !(a ^ b),
        _ => return None,
    })
}

fn absolute(value: Expr) -> Expr {
    value.max(value.like(0) - value)
}

/// `fields` holds an offset, and from bit 16 a width that may reach past the top of the value.
fn bit_field<'b>(value: Expr<'b>, fields: Expr<'b>) -> Expr<'b> {
    let bits = 32 * u32::from(value.ty.words());
    if let (32, Some(fields)) = (bits, fields.as_constant())
        && let (offset, width @ 1..) = (fields & 31, fields >> 16 & 127)
    {
        return value.bit_field(offset, width.min(32 - offset));
    }
    let width = fields.bit_field(16, 7).min(i64::from(bits));
    let unused = width.like(i64::from(bits)) - width;
    width.differs_from(0).select(value >> fields << unused >> unused, 0)
}
