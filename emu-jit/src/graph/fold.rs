//! Simplifies integer operations as they are added. Floats are left alone: their results are the host's to give.

use emu_isa::ir::Alu::{self, *};
use emu_isa::ir::Type;

use super::{Facts, Input, Op, Value};

impl<'g> Value<'g> {
    /// Applies `alu` to this and the other arguments.
    pub fn apply(self, alu: Alu, others: &[Self]) -> Self {
        let mut arguments = [&[self], others].concat();
        let commutes = matches!(alu, Add | Mul | And | Or | Xor | Min | Max | Equal | NotEqual);
        let is_integer = !self.ty.is_float() && !matches!(alu, Convert(_));
        if is_integer && commutes && self.as_constant().is_some() {
            arguments.swap(0, 1);
        }
        arguments[0].ty = self.ty;
        let result = match alu {
            CountOnes | LeadingZeros | TrailingZeros => self.ty,
            _ => alu.result_type(self.ty),
        };
        let facts = if is_integer { Facts::of_result(alu, self.ty, &arguments) } else { Facts::unknown(result) };
        let simpler = || {
            let zero = (facts.bits == 0).then(|| self.graph.constant(result, 0));
            zero.or_else(|| constant(alu, &arguments, result))
                .or_else(|| identity(alu, &arguments))
                .or_else(|| super::lanes::apply(alu, &arguments))
        };
        let added = || {
            let (op, is_uniform) = (Op::Alu(alu, alu.canonical_type(self.ty)), arguments.iter().all(Self::is_uniform));
            self.graph.add(op, &arguments, result, is_uniform, facts)
        };
        is_integer.then(simpler).flatten().unwrap_or_else(added).cast(result)
    }

    /// For a truth value: its mask, whether or not the lanes are active.
    pub fn bits(self) -> Self {
        match self.op() {
            Op::LaneBit => self.argument(0),
            _ if self.is_uniform() => self.select(self.graph.all_lanes(), 0),
            _ => self.graph.uniform(Op::Bits, &[self], self.graph.mask_type()),
        }
    }

    /// For a mask: each lane's own bit.
    pub fn lane_bit(self) -> Self {
        match (self.op(), self.made_by(Select)) {
            _ if self.width() as usize > self.graph.lanes => self.low().lane_bit(),
            (&Op::Constant(all), _) if all == 0 || self.is_all_ones() => self.graph.constant(Type::Bool, all),
            // A vector of truths has no form in which to wait for another block.
            (Op::Bits, _) if self.node().block == self.graph.block.get() => self.argument(0),
            (_, Some([yes, no, truth])) if yes.is_all_ones() && no.as_constant() == Some(0) => truth,
            _ => self.graph.add(Op::LaneBit, &[self], Type::Bool, false, Facts::unknown(Type::Bool)),
        }
    }

    /// `lane` is in range.
    pub fn read_lane(mut self, lane: Self) -> Self {
        let chosen = lane.as_constant().map(|lane| lane as usize);
        // Compilers keep scalars in the lanes of a register.
        while let (Some(lane), Some([yes, no, truth])) = (chosen, self.made_by(Select))
            && let Some(truths) = truth.lane_constants()
        {
            self = if truths[lane] == 1 { yes } else { no };
        }
        match (chosen, self.as_lanes()) {
            _ if self.is_uniform() => self,
            (Some(lane), Some(lanes)) => lanes.lane(lane),
            _ => self.graph.add(Op::ReadLane, &[self, lane], self.ty, true, self.facts()),
        }
    }
}

fn constant<'g>(alu: Alu, arguments: &[Value<'g>], result: Type) -> Option<Value<'g>> {
    let (graph, ty) = (arguments[0].graph, arguments[0].ty);
    let of = |constants: &mut dyn Iterator<Item = u64>| {
        evaluate(alu, ty, std::array::from_fn(|_| constants.next().unwrap_or(0)))
    };
    if arguments.iter().all(|value| value.as_constant().is_some()) {
        return Some(graph.constant(result, of(&mut arguments.iter().filter_map(|value| value.as_constant()))));
    }
    if !arguments.iter().all(|value| value.is_constant_in_each_lane()) {
        return None;
    }
    let constants: Vec<_> = arguments.iter().filter_map(|value| value.lane_constants()).collect();
    Some(graph.lane_constants(result, |lane| of(&mut constants.iter().map(|all| all[lane]))))
}

/// Bits of the result beyond its width are ignored.
pub(super) fn evaluate(alu: Alu, ty: Type, [a, b, c]: [u64; 3]) -> u64 {
    let unused = Facts::unknown(ty).bits.leading_zeros();
    let number = |bits: u64| if ty.is_signed() { i128::from((bits << unused) as i64 >> unused) } else { bits.into() };
    match alu {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        ShiftLeft => a << b,
        ShiftRight => (number(a) >> b) as u64,
        Min => number(a).min(number(b)) as u64,
        Max => number(a).max(number(b)) as u64,
        Equal => (a == b).into(),
        NotEqual => (a != b).into(),
        Less => (number(a) < number(b)).into(),
        LessOrEqual => (number(a) <= number(b)).into(),
        Select => [b, a][c as usize],
        ReverseBits => a.reverse_bits() >> unused,
        CountOnes => a.count_ones().into(),
        LeadingZeros => (a.leading_zeros() - unused).into(),
        TrailingZeros => a.trailing_zeros().min(64 - unused).into(),
        _ => unreachable!("{alu:?} is spelt out in simpler operations"),
    }
}

fn identity<'g>(alu: Alu, arguments: &[Value<'g>]) -> Option<Value<'g>> {
    let (a, &b) = (arguments[0], arguments.get(1)?);
    let truth = |holds: bool| a.graph.constant(Type::Bool, holds.into());
    let inner = || a.made_by(alu).and_then(|[value, constant]| Some((value.cast(a.ty), constant.as_constant()?)));
    let is_mask = a.ty == a.graph.mask_type() && a.is_uniform() && b.is_uniform();
    Some(match (alu, b.as_constant()) {
        (Select, _) => return select(a, b, arguments[2]),
        (Add | Sub | Or | Xor | ShiftLeft | ShiftRight, Some(0)) | (Mul, Some(1)) => a,
        (Sub, Some(constant)) => a + constant.wrapping_neg() as i64,
        (Add | And | Xor, Some(_)) if let Some((value, constant)) = inner() => {
            value.apply(alu, &[a.like(constant as i64).apply(alu, &[b])])
        }
        (And, Some(mask)) if a.facts().bits & !mask == 0 => a,
        (Or, _) if b.is_all_ones() => b,
        (And | Or | Min | Max, _) if a == b => a,
        (Sub | Xor, _) if a == b => a.like(0),
        (Or, _) if is_mask && let Some(union) = union(a, b).or_else(|| union(b, a)) => union,
        (And, _) if is_mask && a.is_within(b) => a,
        (And, _) if is_mask && b.is_within(a) => b,
        // Compilers turn such additions into `or`, and additions are what addresses are made of.
        (Or | Xor, _)
            if a.ty != Type::Bool && !(is_mask && a.width() == 64) && a.facts().bits & b.facts().bits == 0 =>
        {
            a + b
        }
        (Less, Some(limit))
            if a.facts().most < limit && !(a.ty.is_signed() && b.facts().is_negative_possible(a.ty)) =>
        {
            truth(true)
        }
        (LessOrEqual, Some(limit)) if a.facts().most <= limit && !a.ty.is_signed() => truth(true),
        (Less, _) if !a.ty.is_signed() && is_block_in_grid(a, b) => truth(true),
        _ => return None,
    })
}

fn is_block_in_grid(index: Value, size: Value) -> bool {
    matches!((index.op(), size.op()), (Op::Input(Input::BlockIndex(a)), Op::Input(Input::GridSize(b))) if a == b)
}

fn select<'g>(yes: Value<'g>, no: Value<'g>, truth: Value<'g>) -> Option<Value<'g>> {
    Some(match (truth.as_constant(), no.made_by(Select)) {
        (Some(0), _) => no,
        (Some(_), _) => yes,
        _ if yes == no || no.is_undefined() => yes,
        (_, Some([_, older, same])) if same == truth => truth.select(yes, older),
        _ => return None,
    })
}

/// The ways in which compilers restore EXEC after a branch.
fn union<'g>(rest: Value<'g>, part: Value<'g>) -> Option<Value<'g>> {
    let beside = |pair: Option<[Value<'g>; 2]>, is_known: &dyn Fn(Value<'g>) -> bool| {
        pair.and_then(|[a, b]| if is_known(b) { Some(a) } else { is_known(a).then_some(b) })
    };
    let is_complement = |mask: Value<'g>| beside(mask.made_by(Xor), &Value::is_all_ones) == Some(part);
    if part.is_within(rest) {
        return Some(rest);
    }
    let whole = beside(rest.made_by(Xor), &|mask| mask == part).or_else(|| beside(rest.made_by(And), &is_complement));
    whole.map(|whole| whole | part)
}
