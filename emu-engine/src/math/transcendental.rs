//! The device's approximations. Ours are within its one unit in the last place, and need not have the same bits.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};

use super::{Real, frexp, ldexp};

/// The first 1201 bits of the fraction of 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

/// The terms of the series of e^(kx): k^n / n!.
const fn exponential_series<const N: usize>(k: f64) -> [f64; N] {
    let (mut terms, mut n) = ([1.; N], 1);
    while n < N {
        terms[n] = terms[n - 1] * k / n as f64;
        n += 1;
    }
    terms
}

#[inline(always)]
pub(crate) fn exp2(x: f32) -> f32 {
    const SERIES: [f64; 8] = exponential_series(LN_2);
    // Adding this rounds to an integer, and leaves that in the low bits of the sum.
    const ALIGNER: f32 = (3 << 22) as f32;
    let x = x.clamp(-200., 200.);
    let aligned = x + ALIGNER;
    let (whole, fraction) = (aligned.to_bits().wrapping_sub(ALIGNER.to_bits()) as i32, x - (aligned - ALIGNER));
    let mut power = 0_f32;
    for n in (0..SERIES.len()).rev() {
        power = power.mul_add(fraction, SERIES[n] as f32);
    }
    let scaled = power * f32::power_of_two(whole >> 1) * f32::power_of_two(whole.wrapping_sub(whole >> 1));
    if x.is_nan() { x.quieted() } else { scaled }
}

#[inline(always)]
pub(crate) fn log2(x: f32) -> f32 {
    let (mantissa, exponent) = frexp(x);
    let is_small = mantissa < FRAC_1_SQRT_2 as f32;
    let near_one = f64::from(if is_small { 2. * mantissa } else { mantissa });
    // ln m = 2 artanh s
    let s = (near_one - 1.) / (near_one + 1.);
    let mut series = 0_f64;
    for odd in [11., 9., 7., 5., 3., 1.] {
        series = series.mul_add(s * s, 2. * LOG2_E / odd);
    }
    let ordinary = series.mul_add(s, (exponent - i32::from(is_small)).into()) as f32;
    let special = if x == 0. { f32::NEG_INFINITY } else { x.sqrt() };
    if (x > 0.) & (x < f32::INFINITY) { ordinary } else { special }
}

#[inline(always)]
pub(crate) fn sin_turns(turns: f32) -> f32 {
    let angle = f64::from(turns - turns.round_even());
    let folded = if angle.abs() > 0.25 { 0.5_f64.copysign(angle) - angle } else { angle };
    if turns == 0. { turns } else { sine_within_quarter_turn(folded) }
}

#[inline(always)]
pub(crate) fn cos_turns(turns: f32) -> f32 {
    sine_within_quarter_turn(0.25 - f64::from(turns - turns.round_even()).abs())
}

#[inline(always)]
fn sine_within_quarter_turn(turns: f64) -> f32 {
    const SERIES: [f64; 16] = exponential_series(TAU);
    let mut sum = 0_f64;
    for n in [15, 13, 11, 9, 7, 5, 3, 1] {
        sum = sum.mul_add(-turns * turns, SERIES[n]);
    }
    (sum * turns) as f32
}

/// One 53-bit segment of 2/π, skipping the bits that give only whole turns when they multiply `angle`.
pub(crate) fn trig_preop(angle: f64, segment: u32) -> f64 {
    let exponent = angle.exponent_field();
    let skipped = 53 * (segment as i32 & 31) + (exponent - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let window = word(skipped / 64) << 64 | word(skipped / 64 + 1);
    let bits = (window << (skipped % 64) >> (128 - 53)) as u64;
    ldexp(bits as f64, -53 - skipped + if exponent >= 1968 { 128 } else { 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The largest error, in units in the last place, over a million floats spread through `range`.
    fn worst_error(range: std::ops::Range<f32>, ours: fn(f32) -> f32, exact: fn(f64) -> f64) -> f64 {
        let (start, end) = (range.start.to_bits(), range.end.to_bits());
        let inputs = (start..end).step_by((end - start) as usize / 1_000_000).map(f32::from_bits);
        let error = |x: f32| {
            let exact = exact(x.into());
            let nearest = (exact as f32).abs();
            (f64::from(ours(x)) - exact).abs() / f64::from(nearest.next_up() - nearest)
        };
        inputs.map(error).max_by(f64::total_cmp).unwrap()
    }

    #[test]
    fn approximations_are_within_one_ulp_of_the_hosts_double_precision() {
        assert!(worst_error(1e-9..127.9, exp2, f64::exp2) < 1.);
        assert!(worst_error(-1e-9..-126., exp2, f64::exp2) < 1.);
        assert!(worst_error(1e-38..3e38, log2, f64::log2) < 1.);
        assert!(worst_error(1e-9..0.499, sin_turns, |turns| (turns * TAU).sin()) < 1.);
        assert!(worst_error(0.251..0.749, cos_turns, |turns| (turns * TAU).cos()) < 1.);
    }
}
