//! Operations on the parts of a float, in single and double precision alike.

use num_traits::Float;

pub(crate) trait Real: Float + Send + Sync + 'static {
    const FRACTION_BITS: i32;
    const BIAS: i32;
    /// What a step of a division is scaled by, as a power of two.
    const DIVISION_SCALE: i32;

    /// For the exponent of a normal number.
    fn power_of_two(exponent: i32) -> Self;
    fn exponent_field(self) -> i32;
    fn with_exponent_field(self, field: i32) -> Self;
    /// Sets the bit that makes a NaN quiet.
    fn quieted(self) -> Self;
    fn is_signalling(self) -> bool;
    fn bitwise_or(self, other: Self) -> Self;
    /// The neighbour further from zero, or nearer to it.
    fn step(self, is_outwards: bool) -> Self;
    fn round_even(self) -> Self;
    /// Zero unless the magnitude is below 2^31.
    fn truncate_if_small(self) -> i32;
}

macro_rules! real {
    ($float:ty, $bits:ty, $division_scale:literal) => {
        impl Real for $float {
            const FRACTION_BITS: i32 = Self::MANTISSA_DIGITS as i32 - 1;
            const BIAS: i32 = Self::MAX_EXP - 1;
            const DIVISION_SCALE: i32 = $division_scale;

            #[inline(always)]
            fn power_of_two(exponent: i32) -> Self {
                Self::from_bits((exponent.wrapping_add(Self::BIAS) as $bits) << Self::FRACTION_BITS)
            }

            #[inline(always)]
            fn exponent_field(self) -> i32 {
                (self.abs().to_bits() >> Self::FRACTION_BITS) as i32
            }

            #[inline(always)]
            fn with_exponent_field(self, field: i32) -> Self {
                Self::from_bits(self.to_bits() & !Self::INFINITY.to_bits() | (field as $bits) << Self::FRACTION_BITS)
            }

            #[inline(always)]
            fn quieted(self) -> Self {
                Self::from_bits(self.to_bits() | 1 << (Self::FRACTION_BITS - 1))
            }

            #[inline(always)]
            fn is_signalling(self) -> bool {
                self.is_nan() & (self.to_bits() != self.quieted().to_bits())
            }

            #[inline(always)]
            fn bitwise_or(self, other: Self) -> Self {
                Self::from_bits(self.to_bits() | other.to_bits())
            }

            #[inline(always)]
            fn step(self, is_outwards: bool) -> Self {
                Self::from_bits(self.to_bits().wrapping_add_signed(if is_outwards { 1 } else { -1 }))
            }

            #[inline(always)]
            fn round_even(self) -> Self {
                self.round_ties_even()
            }

            #[inline(always)]
            fn truncate_if_small(self) -> i32 {
                // SAFETY: the value is a number within range.
                unsafe { if self.abs() < Self::power_of_two(31) { self } else { 0. }.to_int_unchecked() }
            }
        }
    };
}
real!(f32, u32, 64);
real!(f64, u64, 128);

#[inline(always)]
pub(crate) fn flush<T: Real>(value: T) -> T {
    if value.abs() < T::min_positive_value() { T::zero().copysign(value) } else { value }
}

#[inline(always)]
pub(crate) fn least_number<T: Real>(a: T, b: T) -> T {
    let lesser = if (a < b) | b.is_nan() { a } else { b };
    if a == b { a.bitwise_or(b) } else { lesser }
}

#[inline(always)]
pub(crate) fn greatest_number<T: Real>(a: T, b: T) -> T {
    let greater = if (a > b) | b.is_nan() { a } else { b };
    if a == b { -(-a).bitwise_or(-b) } else { greater }
}

#[inline(always)]
pub(crate) fn minimum<T: Real>(a: T, b: T) -> T {
    unless_signalling(a, b, least_number(a, b))
}

#[inline(always)]
pub(crate) fn maximum<T: Real>(a: T, b: T) -> T {
    unless_signalling(a, b, greatest_number(a, b))
}

#[inline(always)]
fn unless_signalling<T: Real>(a: T, b: T, result: T) -> T {
    let result = if b.is_signalling() { b.quieted() } else { result };
    if a.is_signalling() { a.quieted() } else { result }
}

/// Only the last of its three multiplications can round.
#[inline(always)]
pub(crate) fn ldexp<T: Real>(mut value: T, mut exponent: i32) -> T {
    let (least, most) = (1 - T::BIAS, T::BIAS);
    for _ in 0..2 {
        let downwards = if exponent < least { least + T::FRACTION_BITS + 1 } else { 0 };
        let part = if exponent > most { most } else { downwards };
        (value, exponent) = (value * T::power_of_two(part), exponent.wrapping_sub(part));
    }
    value * T::power_of_two(exponent.clamp(least, most))
}

/// A mantissa from a half to one, and its exponent. Zero, infinity and NaN stay as they are, with exponent zero.
#[inline(always)]
pub(crate) fn frexp<T: Real>(value: T) -> (T, i32) {
    let lift = if value.exponent_field() == 0 { 64 } else { 0 };
    let normal = value * T::power_of_two(lift);
    let field = normal.exponent_field();
    let is_ordinary = (field != 0) & (field != 2 * T::BIAS + 1);
    let exponent = if is_ordinary { field - (T::BIAS - 1) - lift } else { 0 };
    (normal.with_exponent_field(if is_ordinary { T::BIAS - 1 } else { field }), exponent)
}

/// The bit that `v_cmp_class` has for this value.
#[inline(always)]
pub(crate) fn class_of<T: Real>(value: T) -> u32 {
    let magnitude = value.abs();
    let steps = [magnitude > T::zero(), magnitude >= T::min_positive_value(), magnitude == T::infinity()];
    class_bit(value.is_sign_negative(), steps, value.is_nan(), value.is_signalling())
}

/// `steps` say whether the value is beyond zero, beyond the denormals, and infinite.
#[inline(always)]
pub(super) fn class_bit(is_negative: bool, steps: [bool; 3], is_nan: bool, is_signalling: bool) -> u32 {
    let rank = u32::from(steps[0]) + u32::from(steps[1]) + u32::from(steps[2]);
    let number = if is_negative { 5 - rank } else { 6 + rank };
    1 << if is_nan { u32::from(!is_signalling) } else { number }
}

/// Like `as i32`, which does not vectorise.
#[inline(always)]
pub(crate) fn to_signed<T: Real>(value: T) -> i32 {
    let limit = T::power_of_two(31);
    let saturated = if value < T::zero() { i32::MIN } else { i32::MAX };
    if value.abs() >= limit { saturated } else { value.truncate_if_small() }
}

/// Like `as u32`.
#[inline(always)]
pub(crate) fn to_unsigned<T: Real>(value: T) -> u32 {
    let half = T::power_of_two(31);
    let (low, high) = (to_signed(value).max(0) as u32, to_signed(value - half) as u32 | 1 << 31);
    if value >= half { high } else { low }
}
