//! Floating-point operations of wave IR, in those that the host has. Each gives the same bits as the interpreter's.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use emu_isa::ir::Alu::{self, *};
use emu_isa::ir::Type::{self, *};

use super::Translator;
use crate::InstructionSet;
use crate::graph::{Op, Value};

/// The bit of `v_cmp_class` for a signalling NaN.
const SIGNALLING: u32 = 1;

impl<'g> Translator<'g, '_> {
    /// The first operand has the operation's type. Gives nothing for what the interpreter must do.
    pub(super) fn float(&self, alu: Alu, operands: &[Value<'g>]) -> Option<Value<'g>> {
        let a = operands[0];
        let others: Vec<_> = operands[1..].iter().map(|other| other.cast(a.ty)).collect();
        let daz = |value| if a.ty == F32 { flush(value) } else { value };
        Some(match (alu, a.ty, &others[..]) {
            (Convert(to @ (I32 | U32)), ..) => to_integer(a, to),
            (Convert(to), ..) => a.convert(to),
            (FlushDenormal, ..) => flush(a),
            (_, F16, _) => return None,
            (Add | Sub | Mul | Fma | NegatedFma | Equal | NotEqual | Less | LessOrEqual, ..) => a.apply(alu, &others),
            (Floor | Ceil | Truncate | RoundEven, ..) => a.apply(alu, &[]),
            (Min | Max | MinNumber | MaxNumber, _, &[b]) => extreme(alu, a, b),
            (IsInClass, ..) => is_in_class(a, operands[1].as_constant()? as u32),
            (Sqrt, ..) => daz(a).apply(Sqrt, &[]),
            (Reciprocal, ..) => daz(a.like(1.) / daz(a)),
            (ReciprocalSqrt, ..) => a.like(1.) / daz(a).apply(Sqrt, &[]),
            (Ldexp, ..) => self.ldexp(a, operands[1].signed()),
            (Mantissa, ..) => frexp(a).0,
            (Exponent, ..) => frexp(a).1,
            (Exp2, ..) => flush(self.exp2(a)),
            (Log2, ..) => log2(flush(a)),
            (FmaToOdd, _, &[b, c]) => add_to_odd(a * b, c),
            _ => return None,
        })
    }

    fn scaled_by_host(&self, value: Value<'g>, exponent: impl FnOnce() -> Value<'g>) -> Option<Value<'g>> {
        let has_instruction = self.kernel.instructions == InstructionSet::Avx512 && !value.is_uniform();
        has_instruction.then(|| self.graph.plain(Op::Scale(value.ty), &[value, exponent()], value.ty))
    }

    fn ldexp(&self, mut value: Value<'g>, mut exponent: Value<'g>) -> Value<'g> {
        if let Some(scaled) = self.scaled_by_host(value, || exponent.convert(value.ty)) {
            return scaled;
        }
        let (fraction_bits, bias) = layout(value.ty);
        for _ in 0..2 {
            let downwards = exponent.is_below(1 - bias).select(exponent.like(2 - bias + fraction_bits), 0);
            let part = exponent.like(bias).is_below(exponent).select(exponent.like(bias), downwards);
            (value, exponent) = (value * power_of_two(value.ty, part), exponent - part);
        }
        value * power_of_two(value.ty, exponent.max(1 - bias).min(bias))
    }

    fn exp2(&self, x: Value<'g>) -> Value<'g> {
        const ALIGNER: f64 = (3 << 22) as f64;
        let x = x.is_below(-200.).select(x.like(-200.), x);
        let x = x.like(200.).is_below(x).select(x.like(200.), x);
        let aligned = x + ALIGNER;
        let series = (1..8).scan(1., |term, n| {
            Some(*{
                *term = *term * LN_2 / f64::from(n);
                term
            })
        });
        let power = polynomial(x - (aligned - ALIGNER), [1.].into_iter().chain(series).collect());
        self.scaled_by_host(power, || aligned - ALIGNER).unwrap_or_else(|| {
            let whole = aligned.signed() - x.like(ALIGNER);
            power * power_of_two(F32, whole >> 1) * power_of_two(F32, whole - (whole >> 1))
        })
    }
}

/// The bits of the fraction, and the exponent's bias.
fn layout(ty: Type) -> (i64, i64) {
    match ty {
        F16 => (10, 15),
        F32 => (23, 127),
        _ => (52, 1023),
    }
}

/// The bits of the exponent, which the sign follows.
fn exponent_mask(ty: Type) -> i64 {
    let (fraction_bits, bias) = layout(ty);
    (2 * bias + 1) << fraction_bits
}

fn sign_bit(ty: Type) -> i64 {
    exponent_mask(ty).wrapping_add(1 << layout(ty).0)
}

fn magnitude(value: Value) -> Value {
    (value.unsigned() & !sign_bit(value.ty)).cast(value.ty)
}

fn power_of_two(ty: Type, exponent: Value) -> Value {
    let (fraction_bits, bias) = layout(ty);
    let field = (exponent + bias).unsigned();
    (if ty == F64 { field.extend() } else { field } << fraction_bits).cast(ty)
}

fn exponent_field(value: Value) -> Value {
    let field = magnitude(value).unsigned() >> layout(value.ty).0;
    if value.ty == F64 { field.low() } else { field }.signed()
}

fn flush(value: Value) -> Value {
    let bits = value.unsigned();
    (bits & exponent_mask(value.ty)).equals(0).select(bits & sign_bit(value.ty), bits).cast(value.ty)
}

fn is_in_class(value: Value, classes: u32) -> Value {
    value.apply(IsInClass, &[value.graph.word(classes & 0x3ff)])
}

fn extreme<'g>(alu: Alu, a: Value<'g>, b: Value<'g>) -> Value<'g> {
    let (beats, tied) = match alu {
        Min | MinNumber => (a.is_below(b), a.unsigned() | b),
        _ => (b.is_below(a), a.unsigned() & b),
    };
    let number = a.equals(b).select(tied.cast(a.ty), (beats | b.differs_from(b)).select(a, b));
    [b, a].into_iter().fold(number, |result, operand| match operand.op() {
        _ if matches!(alu, MinNumber | MaxNumber) => result,
        // Arithmetic makes only quiet NaNs.
        Op::Alu(Add | Sub | Mul | Fma | NegatedFma, own) if *own == a.ty => result,
        _ => {
            is_in_class(operand, SIGNALLING).select((operand.unsigned() | 1 << (layout(a.ty).0 - 1)).cast(a.ty), result)
        }
    })
}

fn to_integer(value: Value, to: Type) -> Value {
    let (zero, word) = (value.like(0.), |bits| value.graph.word(bits));
    let (fits, below, above) = match to {
        I32 => (magnitude(value).is_below(2_f64.powi(31)), word(1 << 31), word(u32::MAX >> 1)),
        _ => (zero.is_below(value) & value.is_below(2_f64.powi(32)), word(0), word(u32::MAX)),
    };
    fits.select(value.convert(to), zero.is_below(value).select(above, value.is_below(zero).select(below, 0)))
}

fn frexp(value: Value) -> (Value, Value) {
    let (fraction_bits, bias) = layout(value.ty);
    let is_denormal = exponent_field(value).equals(0);
    let normal = value * is_denormal.select(value.like(2_f64.powi(64)), 1.);
    let field = exponent_field(normal);
    let is_ordinary = field.differs_from(0) & field.differs_from(2 * bias + 1);
    let mantissa = normal.unsigned() & !exponent_mask(value.ty) | (bias - 1) << fraction_bits;
    let exponent = field - is_denormal.select(field.like(bias + 63), bias - 1);
    (is_ordinary.select(mantissa.cast(value.ty), normal), is_ordinary.select(exponent, 0))
}

/// The constant term comes first.
fn polynomial(x: Value, coefficients: Vec<f64>) -> Value {
    let terms = coefficients.into_iter().rev().map(|coefficient| x.like(coefficient));
    terms.reduce(|sum, term| sum.mul_add(x, term)).expect("there are coefficients")
}

fn log2(x: Value) -> Value {
    let (mantissa, exponent) = frexp(x);
    let is_small = mantissa.is_below(FRAC_1_SQRT_2);
    let near_one = is_small.select(mantissa + mantissa, mantissa).convert(F64);
    let s = (near_one - 1.) / (near_one + 1.);
    let series = polynomial(s * s, [1., 3., 5., 7., 9., 11.].map(|odd| 2. * LOG2_E / odd).into());
    let ordinary = series.mul_add(s, is_small.select(exponent - 1, exponent).convert(F64)).convert(F32);
    // What the square root gives for these, without the wait for it.
    let special = x.is_below(0.).select(x.like(-f64::NAN), x.equals(0.).select(x.like(f64::NEG_INFINITY), x + x));
    (x.like(0.).is_below(x) & x.is_below(f64::INFINITY)).select(ordinary, special)
}

fn add_to_odd<'g>(a: Value<'g>, b: Value<'g>) -> Value<'g> {
    let sum = a + b;
    let b_as_added = sum - a;
    let error = (a - (sum - b_as_added)) + (b - b_as_added);
    let bits = sum.unsigned();
    let must_move = sum.like(0.).is_below(magnitude(error)) & (bits & 1).equals(0);
    let step = (error.is_below(0.) ^ sum.is_below(0.)).select(bits.like(-1), 1);
    must_move.select(bits + step, bits).cast(F32)
}
