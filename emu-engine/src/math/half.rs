//! Half precision, held in the low bits of a word. The `half` crate's conversions branch, so they do not vectorise.

use super::Real;
use super::real::class_bit;

const SIGN: u32 = 0x8000;
const INFINITY: u32 = 0x7c00;
const QUIET: u32 = 0x200;
const LEAST_NORMAL: u32 = 0x400;
/// How many more bits of fraction single precision has.
const EXTRA_BITS: u32 = 13;
/// The difference between the two exponent biases, in the place of a single's exponent.
const REBIAS: u32 = (127 - 15) << 23;

#[inline(always)]
pub(crate) fn half_to_single(half: u32) -> f32 {
    let magnitude = half & (SIGN - 1);
    let denormal = (magnitude as i32 as f32 * f32::power_of_two(-24)).to_bits();
    let finite = if magnitude < LEAST_NORMAL { denormal } else { (magnitude << EXTRA_BITS) + REBIAS };
    let special = f32::INFINITY.to_bits() | if magnitude > INFINITY { (magnitude | QUIET) << EXTRA_BITS } else { 0 };
    f32::from_bits((half & SIGN) << 16 | if magnitude < INFINITY { finite } else { special })
}

/// Rounds to nearest, ties to even.
#[inline(always)]
pub(crate) fn single_to_half(value: f32) -> u32 {
    let (magnitude, bits) = (value.abs(), value.abs().to_bits());
    // The last place of a half and of the sum are the same, so the addition does the rounding.
    let denormal = (magnitude + 0.5).to_bits().wrapping_sub(0.5_f32.to_bits());
    let rounding = (1 << (EXTRA_BITS - 1)) - 1 + (bits >> EXTRA_BITS & 1);
    let normal = (bits.wrapping_sub(REBIAS).wrapping_add(rounding) >> EXTRA_BITS).min(INFINITY);
    let number = if magnitude < f32::power_of_two(-14) { denormal } else { normal };
    let nan = INFINITY | QUIET | bits >> EXTRA_BITS & (LEAST_NORMAL - 1);
    value.to_bits() >> 16 & SIGN | if value.is_nan() { nan } else { number }
}

#[inline(always)]
pub(crate) fn class_of_half(half: u32) -> u32 {
    let magnitude = half & (SIGN - 1);
    let steps = [magnitude > 0, magnitude >= LEAST_NORMAL, magnitude == INFINITY];
    class_bit(half & SIGN != 0, steps, magnitude > INFINITY, half & QUIET == 0)
}

/// An inexact sum goes to the neighbour whose last bit is set, so a later, coarser rounding sees that it was inexact.
#[inline(always)]
pub(crate) fn add_to_odd(a: f32, b: f32) -> f32 {
    let sum = a + b;
    let b_as_added = sum - a;
    let error = (a - (sum - b_as_added)) + (b - b_as_added);
    let must_move = (error.abs() > 0.) & (sum.to_bits() & 1 == 0);
    if must_move { sum.step((error < 0.) == (sum < 0.)) } else { sum }
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;

    #[test]
    fn every_half_widens_as_in_the_half_crate() {
        for bits in 0..=u16::MAX {
            assert_eq!(half_to_single(bits.into()).to_bits(), f16::from_bits(bits).to_f32().to_bits(), "{bits:#x}");
        }
    }

    #[test]
    fn singles_at_and_around_every_tie_round_as_in_the_half_crate() {
        for high in 0..1 << 20 {
            for bits in [high << 12, (high << 12) + 1, (high << 12) + 0xfff] {
                let value = f32::from_bits(bits);
                assert_eq!(single_to_half(value), u32::from(f16::from_f32(value).to_bits()), "{bits:#x}");
            }
        }
    }
}
