//! The arithmetic that Rust has no operator for, as the device defines it.
//!
//! It uses only operations that IEEE 754 specifies exactly, so results have the same bits on every host. Functions
//! choose between values where they might branch, which lets the compiler vectorise the loops that call them.

mod bits;
mod directed;
mod division;
mod half;
mod real;
mod transcendental;

pub(crate) use self::bits::*;
pub(crate) use self::directed::*;
pub(crate) use self::division::*;
pub(crate) use self::half::*;
pub(crate) use self::real::*;
pub(crate) use self::transcendental::*;
