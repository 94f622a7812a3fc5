//! Conversions between the types of numbers.

use super::Lowering;
use super::arithmetic::pack_halves;
use super::minifloat::Minifloat;
use super::operands::saturate;
use super::rounding::narrow;
use crate::instruction::{Class, Packing};
use crate::ir::{Alu, Direction, Expr, Type};

impl<'b> Lowering<'b> {
    pub(super) fn conversion(&self, stem: &str, sources: &[Expr<'b>]) -> Option<Expr<'b>> {
        let to = self.mnemonic.first_format;
        let convert = |value: Expr<'b>| match to.class {
            Class::Unsigned | Class::Signed if to.bits < 32 && value.ty.is_float() => {
                saturate(value.convert(Type::I32), to)
            }
            Class::Unsigned | Class::Signed if to.bits < 32 => saturate(value, to),
            _ => value.convert(to.working_type()),
        };
        let normalise = |value: Expr<'b>| {
            let (least, scale) = if to.class == Class::Signed { (-1., 32767.) } else { (0., 65535.) };
            let scaled = value.convert(Type::F64).max(least).min(1.) * scale;
            convert(value.equals(value).select(scaled, 0.).apply(Alu::RoundEven, &[]))
        };
        Some(match (stem, sources) {
            ("cvt", &[a]) => match self.mnemonic.tail {
                "" => convert(a),
                byte => convert(a.bit_field(8 * byte.strip_prefix("ubyte")?.parse::<u32>().ok()?, 8)),
            },
            ("cvt_flr", &[a]) => convert(a.apply(Alu::Floor, &[])),
            ("cvt_rpi", &[a]) => convert((a + 0.5).apply(Alu::Floor, &[])),
            ("cvt_off", &[a]) => convert(a) * (1. / 16.),
            ("cvt_norm", &[a]) => normalise(a),
            ("cvt_pknorm", &[low, high]) => pack_halves(normalise(low), normalise(high)),
            ("cvt_pkrtz", &[low, high]) => pack_halves(half_towards_zero(low), half_towards_zero(high)),
            ("cvt_pk", &[low, high]) if self.mnemonic.last_format.bits == 32 && to.bits == 16 => {
                pack_halves(convert(low), convert(high))
            }
            ("cvt_pk" | "cvt_pkaccum", &[a, index, bytes]) => {
                let offset = (index & 3) << 3;
                bytes.and_not(bytes.like(0xff) << offset) | convert(a.apply(Alu::RoundEven, &[])) << offset
            }
            _ => return None,
        })
    }

    pub(super) fn packing(&self, packing: Packing, sources: &[Expr<'b>]) -> Expr<'b> {
        let Packing { from, to, count, holders, .. } = packing;
        let scale = packing.is_scaled.then(|| sources[sources.len() - 1].cast(Type::U32).bit_field(23, 8));
        let mut random = packing.is_stochastic.then(|| sources[holders as usize]);
        let convert = |index: u32| {
            let holder = sources[(index % holders) as usize];
            let value = if holder.ty.is_float() {
                holder
            } else {
                self.widen(holder.element(index / holders, from.bits), from)
            };
            let value = scale.map_or(value, |scale| scaled(value, scale, to.bits < from.bits));
            let own = random.map(|bits| std::mem::replace(random.insert(bits), next_random(bits)));
            match own {
                Some(_) => self.narrow_to(Minifloat::of(to, self.processor), value, own),
                None => self.round(value, to),
            }
        };
        self.ir.pack((0..count).map(convert), to.bits)
    }
}

/// Multiplies by the power of two that an 8-bit exponent stands for, or divides by it.
pub(super) fn scaled<'b>(value: Expr<'b>, exponent: Expr<'b>, divides: bool) -> Expr<'b> {
    let power = if divides { exponent.like(127) - exponent } else { exponent - 127 };
    exponent.differs_from(255).select(value.apply(Alu::Ldexp, &[power]), f64::NAN)
}

/// One step of the hardware's shift register.
pub(super) fn next_random(bits: Expr) -> Expr {
    bits << 1 ^ (bits.cast(Type::I32) >> 31 & 197)
}

fn half_towards_zero(value: Expr) -> Expr {
    narrow(value, Type::F16, Direction::TowardsZero)
}
