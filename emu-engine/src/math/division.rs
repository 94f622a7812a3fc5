//! The instructions around the Newton steps of a correctly rounded division.
//!
//! `div_scale` moves operands away from the ends of the range, `div_fmas` undoes that in the last step's one rounding,
//! and `div_fixup` supplies the results that need no arithmetic.

use super::Real;

/// `value` is one of the other two. Also tells whether the scaling changes the quotient.
#[inline(always)]
pub(crate) fn div_scale<T: Real>(value: T, denominator: T, numerator: T) -> (T, bool) {
    let (up, down) = (T::DIVISION_SCALE, -T::DIVISION_SCALE);
    let only = |operand: T, scale: i32| if value == operand { scale } else { 0 };
    let has_denormal_reciprocal = denominator.abs() > T::power_of_two(T::BIAS - 1);
    let is_quotient_denormal = numerator.abs() * T::power_of_two(T::BIAS - 1) < denominator.abs();
    let is_quotient_huge = numerator.exponent_field() - denominator.exponent_field() >= (T::BIAS + 1) / 4 * 3;
    // Each case overrides those before it.
    let mut scale = if numerator.exponent_field() <= T::FRACTION_BITS + 1 { up } else { 0 };
    scale = if is_quotient_denormal { only(numerator, up) } else { scale };
    scale = if has_denormal_reciprocal { down } else { scale };
    scale = if has_denormal_reciprocal & is_quotient_denormal { only(denominator, down) } else { scale };
    scale = if denominator.exponent_field() == 0 { up } else { scale };
    scale = if is_quotient_huge { only(denominator, up) } else { scale };
    let is_ordinary = (denominator != T::zero()) & (numerator != T::zero());
    let scaled = if is_ordinary { value * T::power_of_two(scale) } else { T::nan() };
    (scaled, is_ordinary & (is_quotient_huge | is_quotient_denormal))
}

/// `c` is the quotient so far, and `a * b` its correction.
#[inline(always)]
pub(crate) fn div_fmas<T: Real>(a: T, b: T, c: T, is_scaled: bool) -> T {
    let undo = if c.exponent_field() >= T::BIAS { T::DIVISION_SCALE } else { -T::DIVISION_SCALE };
    let undo = if is_scaled { undo } else { 0 };
    let sum = a.mul_add(b, c);
    let result = sum * T::power_of_two(undo);
    // A denormal result has been rounded twice, which matters only if the first rounding made a tie.
    let half_a_denormal = T::power_of_two(T::DIVISION_SCALE - T::BIAS - T::FRACTION_BITS);
    let is_tie = (undo < 0) & ((result * T::power_of_two(-undo) - sum).abs() == half_a_denormal);
    let lost = a.mul_add(b, c - sum);
    let untied = sum.step((lost < T::zero()) == (sum < T::zero())) * T::power_of_two(undo);
    if is_tie & (lost != T::zero()) { untied } else { result }
}

#[inline(always)]
pub(crate) fn div_fixup<T: Real>(quotient: T, denominator: T, numerator: T) -> T {
    let is_zero = denominator.is_infinite() | (numerator == T::zero());
    let is_infinite = (denominator == T::zero()) | numerator.is_infinite();
    let underflows = numerator.exponent_field() - denominator.exponent_field() < -(T::BIAS + T::FRACTION_BITS);
    // Each case overrides those before it.
    let mut result = if quotient.is_finite() { quotient.abs() } else { T::infinity() };
    result = if is_zero | underflows { T::zero() } else { result };
    result = if is_infinite { T::infinity() } else { result };
    result = if denominator.is_sign_negative() == numerator.is_sign_negative() { result } else { -result };
    result = if is_zero & is_infinite { T::neg_infinity().quieted() } else { result };
    result = if denominator.is_nan() { denominator.quieted() } else { result };
    if numerator.is_nan() { numerator.quieted() } else { result }
}
