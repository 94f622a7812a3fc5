//! The conversions of `_Float16` that host code calls when its compiler's own library lacks them.

use half::f16;

use crate::prelude::*;

#[hip_api]
fn __gnu_h2f_ieee(bits: u16) -> f32 {
    f16::from_bits(bits).to_f32()
}

#[hip_api]
fn __gnu_f2h_ieee(value: f32) -> u16 {
    f16::from_f32(value).to_bits()
}
