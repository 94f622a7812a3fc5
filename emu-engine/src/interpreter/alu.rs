//! Each operation of [`Alu`], as a function of one lane.

use emu_isa::ir::Alu::{self, *};
use emu_isa::ir::Type::{self, *};

use super::Step;
use super::lanewise::{Lane, lanewise};
use super::placement::Site;
use super::simd::Simd;
use crate::math::{self, Real};

pub(super) fn step<S: Simd>(simd: S, site: &Site, operation: Alu, ty: Type) -> Step {
    let step = match (operation, ty) {
        (Convert(to), _) => conversion(simd, site, ty, to),
        (_, F16 | F32) => single(simd, site, operation, ty).or_else(|| real::<S, f32>(simd, site, operation)),
        (_, F64) => double(simd, site, operation).or_else(|| real::<S, f64>(simd, site, operation)),
        (_, U32 | I32) => word(simd, site, operation, ty),
        (_, U64 | I64) => double_word(simd, site, operation, ty),
        (_, Bool) => None,
    };
    step.unwrap_or_else(|| panic!("no instruction lowers to {operation:?} on {ty:?}"))
}

/// A `match` whose arms are functions of one lane.
macro_rules! table {
    ($simd:ident, $site:ident, match $key:tt { $($pattern:pat $(if $guard:expr)? => $function:expr,)* }) => {
        match $key {
            $($pattern $(if $guard)? => Some(lanewise($simd, $site, #[inline(always)] $function)),)*
            _ => None,
        }
    };
}

fn word<S: Simd>(simd: S, site: &Site, operation: Alu, ty: Type) -> Option<Step> {
    table! { simd, site, match (operation, ty) {
        (Add, _) => |a: u32, b: u32| a.wrapping_add(b),
        (Sub, _) => |a: u32, b: u32| a.wrapping_sub(b),
        (Mul, _) => |a: u32, b: u32| a.wrapping_mul(b),
        (Add3, _) => |a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c),
        (MulAdd, _) => |a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c),
        (ShiftAdd, _) => |a: u32, count: u32, c: u32| a.wrapping_shl(count).wrapping_add(c),
        (MulHigh, U32) => |a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32,
        (MulHigh, I32) => |a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32,
        (DotOfBytes(are_signed), _) => move |a: u32, b: u32| {
            let masks = are_signed.map(|is_signed| if is_signed { -1 } else { 0xff });
            let product = |up: u32| ((a << up) as i32 >> 24 & masks[0]) * ((b << up) as i32 >> 24 & masks[1]);
            product(0) + product(8) + product(16) + product(24)
        },
        (WideMulAdd, U32) => |a: u32, b: u32, c: u64| {
            let sum = (u64::from(a) * u64::from(b)).wrapping_add(c);
            (sum, sum < c)
        },
        (WideMulAdd, I32) => |a: i32, b: i32, c: i64| {
            let product = i64::from(a) * i64::from(b);
            let sum = product.wrapping_add(c);
            (sum, ((sum as u64) < c as u64) ^ (product ^ c < 0))
        },
        // Every address is made of these two, which can skip half of the work.
        (AddWithCarry, _) if site.arguments.len() == 2 => |a: u32, b: u32| (a.wrapping_add(b), a.wrapping_add(b) < a),
        (AddWithCarry, _) if site.flag.is_empty() => |a: u32, b: u32, carry: bool| a.wrapping_add(b).wrapping_add(carry.into()),
        (AddWithCarry, _) => |a: u32, b: u32, carry: bool| {
            (a.wrapping_add(b).wrapping_add(carry.into()), (!a < b) | (carry & (!a == b)))
        },
        (SubWithBorrow, _) => |a: u32, b: u32, borrow: bool| {
            (a.wrapping_sub(b).wrapping_sub(borrow.into()), (a < b) | (borrow & (a == b)))
        },
        (AddWithOverflow, _) => |a: i32, b: i32| a.overflowing_add(b),
        (Min, U32) => |a: u32, b: u32| a.min(b),
        (Min, I32) => |a: i32, b: i32| a.min(b),
        (Max, U32) => |a: u32, b: u32| a.max(b),
        (Max, I32) => |a: i32, b: i32| a.max(b),
        (Equal, _) => |a: u32, b: u32| a == b,
        (NotEqual, _) => |a: u32, b: u32| a != b,
        (Less, U32) => |a: u32, b: u32| a < b,
        (Less, I32) => |a: i32, b: i32| a < b,
        (LessOrEqual, U32) => |a: u32, b: u32| a <= b,
        (LessOrEqual, I32) => |a: i32, b: i32| a <= b,
        (Select, _) => |a: u32, b: u32, truth: bool| if truth { a } else { b },
        (And, _) => |a: u32, b: u32| a & b,
        (AndNot, _) => |a: u32, b: u32| a & !b,
        (Or, _) => |a: u32, b: u32| a | b,
        (OrNot, _) => |a: u32, b: u32| a | !b,
        (Xor, _) => |a: u32, b: u32| a ^ b,
        (ShiftLeft, _) => |a: u32, count: u32| a.wrapping_shl(count),
        (ShiftRight, U32) => |a: u32, count: u32| a.wrapping_shr(count),
        (ShiftRight, I32) => |a: i32, count: u32| a.wrapping_shr(count),
        (BitField, U32) => |a: u32, offset: u32, width: u32| a.wrapping_shr(offset) & !u32::MAX.wrapping_shl(width),
        (BitField, I32) => |a: i32, offset: u32, width: u32| math::signed_bit_field(a, offset, width),
        (PermuteBytes, _) => |high: u32, low: u32, selectors: u32| math::permute_bytes(high, low, selectors),
        (ReverseBits, _) => |a: u32| a.reverse_bits(),
        (CountOnes, _) => |a: u32| a.count_ones(),
        (LeadingZeros, _) => |a: u32| if a == 0 { u32::MAX } else { a.leading_zeros() },
        (TrailingZeros, _) => |a: u32| if a == 0 { u32::MAX } else { a.trailing_zeros() },
    }}
}

fn double_word<S: Simd>(simd: S, site: &Site, operation: Alu, ty: Type) -> Option<Step> {
    type Halves = [u32; 2];
    table! { simd, site, match (operation, ty) {
        (Add, _) => |a: Halves, b: Halves| math::add_halves(a, b),
        (ShiftAdd, _) => |a: Halves, count: u32, c: Halves| math::add_halves(math::shift_halves_left(a, count), c),
        (Sub, _) => |a: u64, b: u64| a.wrapping_sub(b),
        (Mul, _) => |a: u64, b: u64| a.wrapping_mul(b),
        (Min, I64) => |a: i64, b: i64| a.min(b),
        (Max, I64) => |a: i64, b: i64| a.max(b),
        (Equal, _) => |a: Halves, b: Halves| (a[0] ^ b[0]) | (a[1] ^ b[1]) == 0,
        (NotEqual, _) => |a: Halves, b: Halves| (a[0] ^ b[0]) | (a[1] ^ b[1]) != 0,
        (Less, U64) => |a: u64, b: u64| a < b,
        (Less, I64) => |a: i64, b: i64| a < b,
        (LessOrEqual, U64) => |a: u64, b: u64| a <= b,
        (LessOrEqual, I64) => |a: i64, b: i64| a <= b,
        (Select, _) => |a: Halves, b: Halves, truth: bool| if truth { a } else { b },
        (And, _) => |a: Halves, b: Halves| [a[0] & b[0], a[1] & b[1]],
        (AndNot, _) => |a: Halves, b: Halves| [a[0] & !b[0], a[1] & !b[1]],
        (Or, _) => |a: Halves, b: Halves| [a[0] | b[0], a[1] | b[1]],
        (OrNot, _) => |a: Halves, b: Halves| [a[0] | !b[0], a[1] | !b[1]],
        (Xor, _) => |a: Halves, b: Halves| [a[0] ^ b[0], a[1] ^ b[1]],
        (ShiftLeft, _) => |a: Halves, count: u32| math::shift_halves_left(a, count),
        (ShiftRight, U64) => |a: u64, count: u32| a.wrapping_shr(count),
        (ShiftRight, I64) => |a: i64, count: u32| a.wrapping_shr(count),
        (ReverseBits, _) => |a: u64| a.reverse_bits(),
        (CountOnes, _) => |a: u64| a.count_ones(),
        (LeadingZeros, _) => |a: u64| if a == 0 { u32::MAX } else { a.leading_zeros() },
        (TrailingZeros, _) => |a: u64| if a == 0 { u32::MAX } else { a.trailing_zeros() },
    }}
}

fn real<S: Simd, T: Real + Lane>(simd: S, site: &Site, operation: Alu) -> Option<Step> {
    table! { simd, site, match operation {
        Add => |a: T, b: T| a + b,
        Sub => |a: T, b: T| a - b,
        Mul => |a: T, b: T| a * b,
        Fma => |a: T, b: T, c: T| a.mul_add(b, c),
        NegatedFma => |a: T, b: T, c: T| (-a).mul_add(b, c),
        Min => |a: T, b: T| math::minimum(a, b),
        Max => |a: T, b: T| math::maximum(a, b),
        MinNumber => |a: T, b: T| math::least_number(a, b),
        MaxNumber => |a: T, b: T| math::greatest_number(a, b),
        Equal => |a: T, b: T| a == b,
        NotEqual => |a: T, b: T| a != b,
        Less => |a: T, b: T| a < b,
        LessOrEqual => |a: T, b: T| a <= b,
        Floor => |a: T| a.floor(),
        Ceil => |a: T| a.ceil(),
        Truncate => |a: T| a.trunc(),
        RoundEven => |a: T| a.round_even(),
        Ldexp => |a: T, exponent: i32| math::ldexp(a, exponent),
        Mantissa => |a: T| math::frexp(a).0,
        Exponent => |a: T| math::frexp(a).1,
        IsInClass => |a: T, classes: u32| math::class_of(a) & classes != 0,
        FlushDenormal => |a: T| math::flush(a),
        DivScale => |value: T, denominator: T, numerator: T| math::div_scale(value, denominator, numerator),
        DivFmas => |a: T, b: T, c: T, is_scaled: bool| math::div_fmas(a, b, c, is_scaled),
        DivFixup => |quotient: T, denominator: T, numerator: T| math::div_fixup(quotient, denominator, numerator),
    }}
}

/// What only half or single precision has.
fn single<S: Simd>(simd: S, site: &Site, operation: Alu, ty: Type) -> Option<Step> {
    table! { simd, site, match (operation, ty) {
        (IsInClass, F16) => |half: u32, classes: u32| math::class_of_half(half) & classes != 0,
        (FlushDenormal, F16) => |half: u32| if half & 0x7c00 == 0 { half & 0x8000 } else { half },
        (FmaToOdd, _) => |a: f32, b: f32, c: f32| math::add_to_odd(a * b, c),
        (DirectedFma(direction), _) => move |a: f32, b: f32, c: f32| math::directed_single_fma([a, b, c], direction),
        (Reciprocal, _) => |a: f32| math::flush(math::flush(a).recip()),
        (ReciprocalSqrt, _) => |a: f32| math::flush(a).sqrt().recip(),
        (Sqrt, _) => |a: f32| math::flush(a).sqrt(),
        (Exp2, _) => |a: f32| math::flush(math::exp2(a)),
        (Log2, _) => |a: f32| math::log2(math::flush(a)),
        (Sin, _) => |turns: f32| math::sin_turns(turns),
        (Cos, _) => |turns: f32| math::cos_turns(turns),
    }}
}

/// What only double precision has, or has with denormals.
fn double<S: Simd>(simd: S, site: &Site, operation: Alu) -> Option<Step> {
    table! { simd, site, match operation {
        DirectedFma(direction) => move |a: f64, b: f64, c: f64| math::directed_double_fma([a, b, c], direction),
        Reciprocal => |a: f64| a.recip(),
        ReciprocalSqrt => |a: f64| a.sqrt().recip(),
        Sqrt => |a: f64| a.sqrt(),
        TrigPreop => |angle: f64, segment: u32| math::trig_preop(angle, segment),
    }}
}

fn conversion<S: Simd>(simd: S, site: &Site, from: Type, to: Type) -> Option<Step> {
    table! { simd, site, match (from, to) {
        (F16, F32) => |half: u32| math::half_to_single(half),
        (F32, F16) => |a: f32| math::single_to_half(a),
        (F32, F64) => |a: f32| f64::from(a),
        (F64, F32) => |a: f64| a as f32,
        (U32, F32) => |a: u32| a as f32,
        (I32, F32) => |a: i32| a as f32,
        (U32, F64) => |a: u32| f64::from(a),
        (I32, F64) => |a: i32| f64::from(a),
        (F32, U32) => |a: f32| math::to_unsigned(a),
        (F32, I32) => |a: f32| math::to_signed(a),
        (F64, U32) => |a: f64| math::to_unsigned(a),
        (F64, I32) => |a: f64| math::to_signed(a),
    }}
}
