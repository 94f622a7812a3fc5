//! Integer operations of wave IR, in the few that the graph has.

use emu_isa::ir::Alu::{self, *};
use emu_isa::ir::Type;

use super::operations::Results;
use crate::graph::{Op, Value};

/// The first operand has the operation's type. Gives nothing for what the interpreter must do.
pub(super) fn apply<'g>(alu: Alu, operands: &[Value<'g>]) -> Option<Results<'g>> {
    let a = operands[0];
    let count = |count: Value<'g>| {
        let count = count.unsigned() & i64::from(a.width() - 1);
        if a.width() == 64 { count.extend() } else { count }
    };
    let result = match (alu, &operands[1..]) {
        (AddWithCarry, &[b]) => return Some(first_word(Add, a, b)),
        (AddWithCarry, &[b, carry]) => return Some(later_word(Add, a, b, carry)),
        (SubWithBorrow, &[b, borrow]) => return Some(later_word(Sub, a, b, borrow)),
        (AddWithOverflow, &[b]) => return Some((a + b, Some((((a + b) ^ a) & ((a + b) ^ b)).signed().is_below(0)))),
        (WideMulAdd, &[b, c]) => {
            let product = a.extend() * b.cast(a.ty).extend();
            let (sum, signs_differ) = (product + c, a.ty.is_signed().then(|| (product ^ c).is_below(0)));
            let carry = sum.unsigned().is_below(c);
            return Some((sum, Some(signs_differ.map_or(carry, |differ| carry ^ differ))));
        }
        (AndNot, &[b]) => a & !b,
        (OrNot, &[b]) => a | !b,
        (Add3, &[b, c]) => a + b + c,
        (MulAdd, &[b, c]) => a * b + c,
        (ShiftAdd, &[by, c]) => (a << count(by)) + c,
        (ShiftLeft | ShiftRight, &[by]) => a.apply(alu, &[count(by)]),
        (MulHigh, &[b]) => ((a.extend() * b.cast(a.ty).extend()).unsigned() >> 32).low(),
        (DotOfBytes(signs), &[b]) if !(a.is_uniform() && b.is_uniform()) => {
            a.graph.plain(Op::DotOfBytes(signs), &[a, b], a.ty)
        }
        (BitField, &[offset, width]) => bit_field(a >> count(offset), count(width)),
        (PermuteBytes, &[low, selectors]) => permute_bytes([low, a], selectors.as_constant()?),
        (CountOnes, []) => narrowed(a.apply(alu, &[])),
        (LeadingZeros | TrailingZeros, []) => a.differs_from(0).select(narrowed(a.apply(alu, &[])), -1),
        (Select, &[b, truth]) => truth.select(a, b),
        (
            Add | Sub | Mul | Min | Max | Equal | NotEqual | Less | LessOrEqual | And | Or | Xor | ReverseBits,
            others,
        ) => a.apply(alu, others),
        _ => return None,
    };
    Some((result, None))
}

fn narrowed(count: Value) -> Value {
    if count.width() == 64 { count.low() } else { count }
}

fn first_word<'g>(alu: Alu, a: Value<'g>, b: Value<'g>) -> Results<'g> {
    let result = a.apply(alu, &[b]);
    (result, Some(a.graph.plain(if alu == Add { Op::Carry } else { Op::Borrow }, &[a, b, result], Type::Bool)))
}

/// A carry that comes straight from the word below makes the two one operation on double words.
fn later_word<'g>(alu: Alu, a: Value<'g>, b: Value<'g>, carry: Value<'g>) -> Results<'g> {
    let (without_carry, overflows) = match alu {
        _ if carry.as_constant() == Some(0) => return first_word(alu, a, b),
        Add => (a + b, (!a).is_below(b) | carry & (!a).equals(b)),
        _ => (a - b, a.is_below(b) | carry & a.equals(b)),
    };
    if !matches!((alu, carry.op()), (Add, Op::Carry) | (Sub, Op::Borrow)) {
        return (without_carry.apply(alu, &[carry.select(a.like(1), 0)]), Some(overflows));
    }
    let [x, y, low] = [0, 1, 2].map(|index| carry.argument(index));
    let fit = |low: Value<'g>, high| 2 * u8::from(low.is_paired_with(high)) + u8::from(low.is_extended_by(high));
    let (x, y) = if alu == Add && fit(x, b) + fit(y, a) > fit(x, a) + fit(y, b) { (y, x) } else { (x, y) };
    (x.join(a).apply(alu, &[y.join(b)]).high_beside(low), Some(overflows))
}

/// The low `width` bits, extended according to the type.
fn bit_field<'g>(value: Value<'g>, width: Value<'g>) -> Value<'g> {
    let is_positive = width.as_constant().is_some_and(|width| width == 0 || value.facts().bits >> (width - 1) & 1 == 0);
    if !value.ty.is_signed() || is_positive {
        return value & ((width.like(1) << width) - 1);
    }
    let unused = (width.like(0) - width) & 31;
    width.differs_from(0).select(value << unused >> unused, 0)
}

/// `words` are low first.
fn permute_bytes<'g>(words: [Value<'g>; 2], selectors: u64) -> Value<'g> {
    let byte = |selector: u64| match selector {
        0..8 => words[selector as usize / 4].unsigned() >> (selector as i64 % 4 * 8),
        8..12 => words[selector as usize / 2 % 2].signed() << (16 - selector as i64 % 2 * 16) >> 31,
        _ => words[0].like(if selector == 12 { 0 } else { -1 }),
    };
    [0, 8, 16, 24]
        .into_iter()
        .fold(words[0].like(0), |all, position| all | (byte(selectors >> position & 0xff) & 0xff) << position)
}
