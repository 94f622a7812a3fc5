//! Rounding other than to nearest. It is rare, so it is done in software instead of by changing the CPU's mode.

use emu_isa::ir::Direction;
use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, Round};

pub(crate) fn directed_single_fma(operands: [f32; 3], direction: Direction) -> f32 {
    f32::from_bits(fma::<Single>(operands.map(|operand| operand.to_bits().into()), direction) as u32)
}

pub(crate) fn directed_double_fma(operands: [f64; 3], direction: Direction) -> f64 {
    f64::from_bits(fma::<Double>(operands.map(|operand| operand.to_bits().into()), direction) as u64)
}

fn fma<T: Float>(bits: [u128; 3], direction: Direction) -> u128 {
    let round = match direction {
        Direction::Up => Round::TowardPositive,
        Direction::Down => Round::TowardNegative,
        Direction::TowardsZero => Round::TowardZero,
    };
    let [a, b, c] = bits.map(T::from_bits);
    a.mul_add_r(b, c, round).value.to_bits()
}
