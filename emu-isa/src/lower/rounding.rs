//! Arithmetic in the rounding modes other than to nearest.

use super::{Lowering, Refusal, Result};
use crate::instruction::Format;
use crate::ir::{Alu, Direction, Expr, Type};

/// The starts of the stems that depend on the mode and have no directed form here. Others are exact, or approximations
/// that ignore the mode.
const ONLY_TO_NEAREST: [&str; 9] =
    ["mad", "mac", "mul_legacy", "fma_legacy", "fmac_legacy", "ldexp", "fract", "div_fmas", "dot"];

impl<'b> Lowering<'b> {
    /// How results of `format` are rounded, unless it is to nearest.
    pub(super) fn rounding_direction(&self, format: Format) -> Option<Direction> {
        let directions = [None, Some(Direction::Up), Some(Direction::Down), Some(Direction::TowardsZero)];
        directions[self.mode_field(0, format) as usize].filter(|_| format.is_float())
    }

    /// The result of an instruction that the rounding mode changes, as a number that `format` holds exactly.
    pub(super) fn directed(&self, stem: &str, sources: &[Expr<'b>], format: Format) -> Result<Option<Expr<'b>>> {
        let Some(direction) = self.rounding_direction(format) else { return Ok(None) };
        let fma = |a: Expr<'b>, b, c| a.apply(Alu::DirectedFma(direction), &[b, c]);
        let result = match (stem, sources) {
            ("add", &[a, b]) => fma(a, a.like(1.), b),
            ("sub", &[a, b]) | ("subrev", &[b, a]) => fma(b, b.like(-1.), a),
            // This is the zero that leaves the sign of another alone.
            ("mul", &[a, b]) => fma(a, b, a.like(if direction == Direction::Down { 0. } else { -0. })),
            ("fma" | "fmac" | "fmamk" | "fmaak", &[a, b, c]) => fma(a, b, c),
            ("fma_legacy", &[a, b, c]) if format == Format::F16 => fma(a, b, c),
            ("cvt", &[a]) if self.mnemonic.tail.is_empty() && format.bits < 64 => {
                narrow(a.convert(Type::F64), Type::F32, direction)
            }
            _ if ONLY_TO_NEAREST.iter().any(|start| stem.starts_with(start)) => return Err(Refusal::RoundingMode),
            _ => return Ok(None),
        };
        // Rounding twice in one direction is the same as rounding once.
        Ok(Some(if format == Format::F16 { narrow(result, Type::F16, direction).convert(Type::F32) } else { result }))
    }
}

/// Converts a float to the next smaller type: to the nearest number, or else to its neighbour.
pub(super) fn narrow(value: Expr, to: Type, direction: Direction) -> Expr {
    let magnitude = |float| Expr::and_not(float, i64::MIN >> (64 - 32 * value.ty.words()));
    let nearest = value.convert(to);
    let rounded = nearest.convert(value.ty);
    let overshoots = magnitude(value).is_below(magnitude(rounded));
    let bits = nearest.cast(Type::U32);
    let neighbour = || overshoots.select(bits - 1, bits + 1);
    let corrected = match direction {
        Direction::Up => rounded.is_below(value).select(neighbour(), bits),
        Direction::Down => value.is_below(rounded).select(neighbour(), bits),
        Direction::TowardsZero => overshoots.select(bits - 1, bits),
    };
    corrected.cast(to)
}
