//! What vector instructions compute, from sources that are already in their working types.

use super::conversion::next_random;
use super::operands::{IEEE_MODE, flush, saturate};
use super::{Lowering, Refusal, Result};
use crate::instruction::Format;
use crate::ir::{Alu, Expr, Type};

impl<'b> Lowering<'b> {
    /// The result of the instruction with this stem, and its carry or flag if it has one.
    pub(super) fn compute(&self, stem: &str, sources: &[Expr<'b>]) -> Result<(Expr<'b>, Option<Expr<'b>>)> {
        let no_carry = self.ir.constant(Type::Bool, 0);
        let (result, carry) = match (stem, sources) {
            ("add_co", &[a, b]) => a.apply_with_flag(Alu::AddWithCarry, &[b]),
            ("addc_co", &[a, b, carry]) => a.apply_with_flag(Alu::AddWithCarry, &[b, carry]),
            ("sub_co", &[a, b]) | ("subrev_co", &[b, a]) => a.apply_with_flag(Alu::SubWithBorrow, &[b, no_carry]),
            ("subb_co", &[a, b, borrow]) | ("subbrev_co", &[b, a, borrow]) => {
                a.apply_with_flag(Alu::SubWithBorrow, &[b, borrow])
            }
            ("mad", &[a, b, c]) if c.ty.words() > a.ty.words() => a.apply_with_flag(Alu::WideMulAdd, &[b, c]),
            ("div_scale", &[value, denominator, numerator]) => {
                value.apply_with_flag(Alu::DivScale, &[denominator, numerator])
            }
            _ => return Ok((self.compute_plain(stem, sources).ok_or(Refusal::Unimplemented)?, None)),
        };
        Ok((result, Some(carry)))
    }

    fn compute_plain(&self, stem: &str, sources: &[Expr<'b>]) -> Option<Expr<'b>> {
        if let Some(condition) = stem.strip_prefix("cmp_").or(stem.strip_prefix("cmpx_")) {
            return compare(condition, sources[0], sources[1]);
        }
        match stem {
            _ if stem.starts_with("cvt") => self.conversion(stem, sources),
            _ if stem.starts_with("dot") => self.dot_product(sources),
            _ if stem.starts_with("cube") => cube_map(stem, sources),
            _ if ["min", "max", "med"].iter().any(|start| stem.starts_with(start)) => self.extreme(stem, sources),
            _ => any_type(stem, sources).or_else(|| match sources.first()?.ty.is_float() {
                true => self.float(stem, sources),
                false => self.integer(stem, sources),
            }),
        }
    }

    fn integer(&self, stem: &str, sources: &[Expr<'b>]) -> Option<Expr<'b>> {
        let element = self.mnemonic.last_format;
        let count = |count: Expr<'b>| if element.bits == 16 { count & 15 } else { count };
        let below = |high_word: u32| self.ir.lane_constants(|lane| (((1_u64 << lane) - 1) >> (32 * high_word)) as u32);
        Some(match (stem, sources) {
            ("mul_hi", &[a, b]) => a.apply(Alu::MulHigh, &[b]),
            // With clamping, the sources arrive in 64 bits.
            ("mad" | "mad_legacy", &[a, b, c]) if a.ty.words() == 2 => a * b + c,
            ("mad" | "mad_legacy", &[a, b, c]) => a.apply(Alu::MulAdd, &[b, c]),
            ("add3", &[a, b, c]) if a.ty.words() == 2 => a + b + c,
            ("add3", &[a, b, c]) => a.apply(Alu::Add3, &[b, c]),
            ("not", &[a]) => !a,
            ("and", &[a, b]) => a & b,
            ("or", &[a, b]) => a | b,
            ("xor", &[a, b]) => a ^ b,
            ("xnor", &[a, b]) => !(a ^ b),
            ("xor3", &[a, b, c]) => a ^ b ^ c,
            ("prng", &[a]) => next_random(a),
            ("ashr_pk", &[a, b, by]) => {
                self.ir.pack([a, b].map(|value| saturate(value >> by, self.mnemonic.first_format) & 0xff), 8)
            }
            ("or3", &[a, b, c]) => a | b | c,
            ("and_or", &[a, b, c]) => a & b | c,
            ("xad", &[a, b, c]) => (a ^ b) + c,
            ("lshlrev", &[by, a]) => a << count(by),
            ("lshrrev" | "ashrrev", &[by, a]) => a >> count(by),
            ("lshl_add", &[a, by, c]) if by.as_constant() == Some(0) => a + c,
            // The 64-bit form has only three bits of count.
            ("lshl_add", &[a, by, c]) => a.apply(Alu::ShiftAdd, &[if element.bits == 64 { by & 7 } else { by }, c]),
            ("add_lshl", &[a, b, by]) => (a + b) << by,
            ("lshl_or", &[a, by, c]) => a << by | c,
            ("bfe", &[a, offset, width]) => a.apply(Alu::BitField, &[offset, width]),
            ("bfi", &[mask, a, b]) => mask & a | b.and_not(mask),
            ("bfm", &[width, offset]) => bit_mask(Type::U32, width, offset),
            ("alignbit", &[high, low, by]) => (self.ir.join(&[low, high]) >> (by & 31)).word(0),
            ("alignbyte", &[high, low, by]) => (self.ir.join(&[low, high]) >> ((by & 3) << 3)).word(0),
            ("perm", &[high, low, selectors]) => high.apply(Alu::PermuteBytes, &[low, selectors]),
            ("bfrev", &[a]) => a.apply(Alu::ReverseBits, &[]),
            ("ffbh", &[a]) => leading_bits(a),
            ("ffbl", &[a]) => a.apply(Alu::TrailingZeros, &[]),
            ("bcnt", &[a, sum]) => a.apply(Alu::CountOnes, &[]) + sum,
            ("mbcnt_lo", &[mask, sum]) => (below(0) & mask).apply(Alu::CountOnes, &[]) + sum,
            ("mbcnt_hi", &[mask, sum]) => (below(1) & mask).apply(Alu::CountOnes, &[]) + sum,
            ("sad", &[a, b, sum]) => self.pairs(a, b).fold(sum, |sum, (_, a, b)| sum + distance(a, b)),
            // The same sums, at four offsets in the first source.
            ("qsad_pk" | "mqsad_pk" | "mqsad", &[a, b, sums]) => {
                let (one, bits) = (if stem == "qsad_pk" { "sad" } else { "msad" }, self.mnemonic.first_format.bits);
                let sum = |index| {
                    let sum = self.integer(one, &[(a >> i64::from(8 * index)).word(0), b, sums.element(index, bits)]);
                    sum.map(|sum| sum.bit_field(0, bits))
                };
                self.ir.pack((0..4).map(sum).collect::<Option<Vec<_>>>()?, bits)
            }
            ("sad_hi", &[a, b, sum]) => self.pairs(a, b).fold(sum, |sum, (_, a, b)| sum + (distance(a, b) << 16)),
            ("msad", &[a, b, sum]) => {
                self.pairs(a, b).fold(sum, |sum, (_, a, b)| sum + b.differs_from(0).select(distance(a, b), 0))
            }
            ("lerp", &[a, b, rounding]) => self.pairs(a, b).fold(a.like(0), |bytes, (offset, a, b)| {
                bytes | (a + b + rounding.bit_field(offset, 1)) >> 1 << i64::from(offset)
            }),
            ("sat_pk", &[halves]) => {
                let byte = |offset| saturate(halves.cast(Type::I32).bit_field(offset, 16), self.mnemonic.first_format);
                byte(0) | byte(16) << 8
            }
            _ => return None,
        })
    }

    fn float(&self, stem: &str, sources: &[Expr<'b>]) -> Option<Expr<'b>> {
        let format = self.mnemonic.last_format;
        let is_half = format == Format::F16;
        Some(match (stem, sources) {
            ("fma_legacy" | "fmac_legacy", &[a, b, c]) if !is_half => {
                (a.differs_from(0.) & b.differs_from(0.)).select(a.apply(Alu::Fma, &[b, c]), c)
            }
            ("mullit", &[a, b, c]) => {
                let least = b.like(f64::from(f32::MIN));
                (least.is_below(b) & c.like(0.).is_below(c)).select(legacy_product(a, b), least)
            }
            ("fma" | "fmac" | "fmamk" | "fmaak" | "fma_legacy", &[a, b, c]) => {
                a.apply(if is_half { Alu::FmaToOdd } else { Alu::Fma }, &[b, c])
            }
            // These round twice, and have no denormals either.
            ("mad" | "mac" | "madmk" | "madak" | "mad_legacy", &[a, b, c]) if is_half => {
                let rounded = |value: Expr<'b>| flush(value.convert(Type::F16)).convert(Type::F32);
                rounded(rounded(rounded(a) * rounded(b)) + rounded(c))
            }
            ("mad" | "mac" | "madmk" | "madak", &[a, b, c]) => flush(flush(flush(a) * flush(b)) + flush(c)),
            ("mad_legacy", &[a, b, c]) => flush(flush(legacy_product(flush(a), flush(b))) + flush(c)),
            ("mul_legacy", &[a, b]) => legacy_product(a, b),
            ("rcp" | "rcp_iflag", &[a]) => a.apply(Alu::Reciprocal, &[]),
            ("rsq", &[a]) => a.apply(Alu::ReciprocalSqrt, &[]),
            ("sqrt", &[a]) => a.apply(Alu::Sqrt, &[]),
            ("exp" | "exp_legacy", &[a]) => a.apply(Alu::Exp2, &[]),
            ("log" | "log_legacy", &[a]) => a.apply(Alu::Log2, &[]),
            ("sin", &[a]) => a.apply(Alu::Sin, &[]),
            ("cos", &[a]) => a.apply(Alu::Cos, &[]),
            ("floor", &[a]) => a.apply(Alu::Floor, &[]),
            ("ceil", &[a]) => a.apply(Alu::Ceil, &[]),
            ("trunc", &[a]) => a.apply(Alu::Truncate, &[]),
            ("rndne", &[a]) => a.apply(Alu::RoundEven, &[]),
            ("fract", &[a]) => {
                let precision = match format.bits {
                    16 => half::f16::MANTISSA_DIGITS,
                    32 => f32::MANTISSA_DIGITS,
                    _ => f64::MANTISSA_DIGITS,
                };
                let (fraction, below_one) = (a - a.apply(Alu::Floor, &[]), a.like(1. - 0.5_f64.powi(precision as i32)));
                below_one.is_below(fraction).select(below_one, fraction)
            }
            ("ldexp", &[a, exponent]) => a.apply(Alu::Ldexp, &[exponent]),
            ("frexp_mant", &[a]) => a.apply(Alu::Mantissa, &[]),
            ("frexp_exp", &[a]) => a.apply(Alu::Exponent, &[]),
            ("div_fmas", &[a, b, c]) => a.apply(Alu::DivFmas, &[b, c, self.vcc().ok()?.lane_bit()]),
            ("div_fixup" | "div_fixup_legacy", &[a, b, c]) => a.apply(Alu::DivFixup, &[b, c]),
            ("trig_preop", &[a, segment]) => a.apply(Alu::TrigPreop, &[segment]),
            ("pack", &[low, high]) => pack_halves(low.convert(Type::F16), high.convert(Type::F16)),
            _ => return None,
        })
    }

    fn dot_product(&self, sources: &[Expr<'b>]) -> Option<Expr<'b>> {
        let &[a, b, sum] = sources else { return None };
        // With clamping the sum arrives wider than the elements.
        let formats = [self.mnemonic.middle_format, self.mnemonic.last_format];
        if formats[1].bits == 8 && !sum.ty.is_float() {
            let dot = Alu::DotOfBytes(formats.map(|format| format.working_type().is_signed()));
            return Some(sum + a.word(0).cast(Type::I32).apply(dot, &[b.word(0)]).convert(sum.ty));
        }
        Some(self.pairs(a.word(0), b.word(0)).fold(sum, |sum, (_, a, b)| match sum.ty {
            Type::F32 => a.apply(Alu::Fma, &[b, sum]),
            _ => sum + a.convert(sum.ty) * b.convert(sum.ty),
        }))
    }

    /// The elements that two words hold in the instruction's source formats, each pair with its offset in bits.
    fn pairs(&self, a: Expr<'b>, b: Expr<'b>) -> impl Iterator<Item = (u32, Expr<'b>, Expr<'b>)> {
        let (first, second) = (self.mnemonic.middle_format, self.mnemonic.last_format);
        let element = move |word: Expr<'b>, offset: u32, format| self.widen(word >> i64::from(offset), format);
        let offsets = (0..32).step_by(second.bits as usize);
        offsets.map(move |offset| (offset, element(a, offset, first), element(b, offset, second)))
    }

    /// The stems that end in `num` ignore a NaN, and those that are spelt out pass it on.
    fn extreme(&self, stem: &str, sources: &[Expr<'b>]) -> Option<Expr<'b>> {
        let ignores_nan = sources[0].ty.is_float() && (stem.ends_with("_num") || self.next.mode & IEEE_MODE == 0);
        let choose = |plain, number| {
            move |a: Expr<'b>, b| match stem.contains("imum") {
                true => is_ordered(a, b).select(a.apply(number, &[b]), a + b),
                false => a.apply(if ignores_nan { number } else { plain }, &[b]),
            }
        };
        let (min, max) = (choose(Alu::Min, Alu::MinNumber), choose(Alu::Max, Alu::MaxNumber));
        Some(match (&stem.trim_end_matches("_num").replace("imum", "")[..], sources) {
            ("min", &[a, b]) => min(a, b),
            ("max", &[a, b]) => max(a, b),
            ("min3", &[a, b, c]) => min(min(a, b), c),
            ("max3", &[a, b, c]) => max(max(a, b), c),
            ("minmax", &[a, b, c]) => max(min(a, b), c),
            ("maxmin", &[a, b, c]) => min(max(a, b), c),
            ("med3", &[a, b, c]) => {
                let median = max(min(a, b), min(max(a, b), c));
                if a.ty.is_float() {
                    (is_ordered(a, b) & c.equals(c)).select(median, min(min(a, b), c))
                } else {
                    median
                }
            }
            _ => return None,
        })
    }
}

/// The face that a direction points at, the coordinates on that face, or twice the direction's longest axis.
fn cube_map<'b>(stem: &str, sources: &[Expr<'b>]) -> Option<Expr<'b>> {
    let &[x, y, z] = sources else { return None };
    let minus = |value: Expr<'b>| value ^ i64::from(i32::MIN);
    let by_sign = |axis: Expr<'b>, negative: Expr<'b>, positive| axis.is_below(0.).select(negative, positive);
    let face = |axis: Expr<'b>, first: f64| by_sign(axis, axis.like(first + 1.), axis.like(first));
    let [along_x, along_y, along_z] = match stem {
        "cubeid" => [face(x, 0.), face(y, 2.), face(z, 4.)],
        "cubesc" => [by_sign(x, z, minus(z)), x, by_sign(z, minus(x), x)],
        "cubetc" => [minus(y), by_sign(y, minus(z), z), minus(y)],
        _ => [x + x, y + y, z + z],
    };
    let [x, y, z] = [x, y, z].map(|axis| axis.and_not(i64::from(i32::MIN)));
    Some((x.is_at_most(z) & y.is_at_most(z)).select(along_z, x.is_at_most(y).select(along_y, along_x)))
}

/// Any function of three bits is the exclusive or of some of their products.
pub(super) fn by_truth_table<'b>(table: u8, sources: &[Expr<'b>]) -> Expr<'b> {
    let is_needed = |product: &u8| (0..8).filter(|row| row & !product == 0 && table >> row & 1 == 1).count() % 2 == 1;
    let product = |chosen: u8| {
        let factors = (0..3).filter(|index| chosen & 4 >> index != 0).map(|index| sources[index]);
        factors.reduce(|a, b| a & b).unwrap_or(sources[0].like(-1))
    };
    (0..8).filter(is_needed).map(product).reduce(|a, b| a ^ b).unwrap_or(sources[0].like(0))
}

fn any_type<'b>(stem: &str, sources: &[Expr<'b>]) -> Option<Expr<'b>> {
    Some(match (stem, sources) {
        ("mov" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov", &[a]) => a,
        ("cndmask", &[a, b, condition]) => condition.select(b, a),
        ("add", &[a, b]) => a + b,
        ("sub", &[a, b]) | ("subrev", &[b, a]) => a - b,
        ("mul" | "mul_lo", &[a, b]) => a * b,
        _ => return None,
    })
}

/// Scalar and vector comparisons share their conditions' names.
pub(super) fn compare<'b>(condition: &str, a: Expr<'b>, b: Expr<'b>) -> Option<Expr<'b>> {
    Some(match condition {
        "lt" => a.is_below(b),
        "le" => a.is_at_most(b),
        "gt" => b.is_below(a),
        "ge" => b.is_at_most(a),
        "eq" => a.equals(b),
        "lg" if a.ty.is_float() => a.is_below(b) | b.is_below(a),
        "lg" | "ne" | "neq" => a.differs_from(b),
        "o" => is_ordered(a, b),
        "u" => !is_ordered(a, b),
        "f" => a.cast(Type::Bool).like(0),
        "t" | "tru" => a.cast(Type::Bool).like(1),
        "class" => a.apply(Alu::IsInClass, &[b]),
        negated => !compare(negated.strip_prefix('n')?, a, b)?,
    })
}

/// `width` ones, starting at `offset`.
pub(super) fn bit_mask<'b>(ty: Type, width: Expr<'b>, offset: Expr<'b>) -> Expr<'b> {
    ((width.cast(ty).like(1) << width) - 1) << offset
}

/// How many bits at the top are zero, or for a signed value equal to its sign. All ones if every bit is.
pub(super) fn leading_bits(value: Expr) -> Expr {
    let top = i64::from(value.ty.words()) * 32 - 1;
    if value.ty.is_signed() { value ^ value >> top } else { value }.apply(Alu::LeadingZeros, &[])
}

pub(super) fn pack_halves<'b>(low: Expr<'b>, high: Expr<'b>) -> Expr<'b> {
    // A half-precision value has nothing in its high bits.
    let low = if low.ty == Type::F16 { low } else { low & 0xffff };
    low.cast(Type::U32) | high << 16
}

fn distance<'b>(a: Expr<'b>, b: Expr<'b>) -> Expr<'b> {
    a.max(b) - a.min(b)
}

fn is_ordered<'b>(a: Expr<'b>, b: Expr<'b>) -> Expr<'b> {
    a.equals(a) & b.equals(b)
}

/// Zero times anything is zero.
fn legacy_product<'b>(a: Expr<'b>, b: Expr<'b>) -> Expr<'b> {
    (a.differs_from(0.) & b.differs_from(0.)).select(a * b, 0.)
}
