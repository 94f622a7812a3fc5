//! The device divides in a dozen instructions that together round correctly. The host does the same in one.

use emu_isa::ir::{self, Alu};
use rustc_hash::FxHashMap;

use super::operations::joined;
use crate::graph::{Id, Value};

/// Remembers the steps that the graph has no operation for. Once their division is found, nothing needs them.
#[derive(Default)]
pub(super) struct Steps<'g> {
    known: FxHashMap<Id, (Alu, Vec<Value<'g>>)>,
    /// The operand that each scaled flag came with.
    flags: FxHashMap<Id, Id>,
}

impl<'g> Steps<'g> {
    pub fn note(&mut self, op: &ir::Op, arguments: &[&[Value<'g>]], result: &[Value<'g>], flag: Option<Value<'g>>) {
        if let &ir::Op::Alu(alu @ (Alu::DivScale | Alu::Reciprocal | Alu::DivFmas), _) = op {
            self.known.insert(joined(result).id, (alu, arguments.iter().map(|words| joined(words)).collect()));
            self.flags.extend(flag.map(|flag| (flag.id, joined(result).id)));
        }
    }

    /// The result of a `DivFixup` that ends a whole division.
    pub fn quotient(&self, alu: Alu, operands: &[Value<'g>]) -> Option<Value<'g>> {
        let (Alu::DivFixup, &[last, denominator, numerator]) = (alu, operands) else { return None };
        let &[error, reciprocal, estimate, flag] = self.made_by(last, Alu::DivFmas)? else { return None };
        let [a, b, scaled_numerator] = error.made_by_float(Alu::NegatedFma)?;
        let scaled_denominator = other_factor([a, b], estimate)?;
        let scales = |scaled, value| self.made_by(scaled, Alu::DivScale) == Some(&[value, denominator, numerator]);
        let is_scaled = scales(scaled_denominator, denominator) && scales(scaled_numerator, numerator);
        let is_flagged = self.flags.get(&flag.id) == Some(&scaled_numerator.id);

        // Each step of Newton's adds a residual, times the reciprocal, to what it refines.
        let unrefined = |value: Value<'g>, target: Value<'g>, factor: Option<Value<'g>>| {
            let [a, b, before] = value.made_by_float(Alu::Fma)?;
            let [c, d, own_target] = other_factor([a, b], factor.unwrap_or(before))?.made_by_float(Alu::NegatedFma)?;
            (own_target == target && other_factor([c, d], before)? == scaled_denominator).then_some(before)
        };
        let one = last.like(1.);
        let once = unrefined(reciprocal, one, None)?;
        let (first_reciprocal, first_estimate) = match last.ty {
            ir::Type::F32 => (once, unrefined(estimate, scaled_numerator, Some(reciprocal))?),
            _ => (unrefined(once, one, None)?, estimate),
        };
        let is_started = self.made_by(first_reciprocal, Alu::Reciprocal) == Some(&[scaled_denominator])
            && other_factor(first_estimate.made_by_float(Alu::Mul)?, reciprocal)? == scaled_numerator;
        (is_scaled && is_flagged && is_started).then(|| numerator.cast(last.ty) / denominator)
    }

    fn made_by(&self, value: Value, alu: Alu) -> Option<&[Value<'g>]> {
        self.known.get(&value.id).filter(|(own, _)| *own == alu).map(|(_, operands)| &operands[..])
    }
}

fn other_factor<'g>([a, b]: [Value<'g>; 2], known: Value<'g>) -> Option<Value<'g>> {
    if a == known { Some(b) } else { (b == known).then_some(a) }
}
