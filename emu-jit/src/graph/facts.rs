//! What is known of a value whatever the kernel's inputs: its range, its alignment, and which masks lie within which.

use emu_isa::ir::{Alu, Type};

use super::{Op, Value};

/// Holds in every lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    /// Those that may be set.
    pub bits: u64,
    /// Without sign.
    pub most: u64,
}

impl Facts {
    pub fn unknown(ty: Type) -> Self {
        Self::exactly(if ty == Type::Bool { 1 } else { u64::MAX >> (64 - 32 * ty.words()) })
    }

    pub fn exactly(bits: u64) -> Self {
        Self { bits, most: bits }
    }

    pub fn at_most(most: u64) -> Self {
        Self::new(u64::MAX, most)
    }

    fn new(bits: u64, most: u64) -> Self {
        let bits = bits & u64::MAX.checked_shr(most.leading_zeros()).unwrap_or(0);
        Self { bits, most: most.min(bits) }
    }

    pub fn of_all<'a>(values: impl IntoIterator<Item = &'a u64>) -> Self {
        values.into_iter().copied().map(Self::exactly).fold(Self::exactly(0), Self::or_else)
    }

    /// Of a value that is one or the other.
    pub fn or_else(self, other: Self) -> Self {
        Self { bits: self.bits | other.bits, most: self.most.max(other.most) }
    }

    /// Only the alignment, which a loop cannot keep on changing.
    pub fn loosened(self, ty: Type) -> Self {
        Self::aligned(self.zeros(), None, ty)
    }

    pub fn is_negative_possible(self, ty: Type) -> bool {
        self.most > Self::unknown(ty).most >> 1
    }

    pub fn plus(self, other: Self, ty: Type) -> Self {
        let most = self.most.checked_add(other.most);
        match most {
            Some(most) if self.bits & other.bits == 0 => Self::new(self.bits | other.bits, most),
            _ => Self::aligned(self.zeros().min(other.zeros()), most, ty),
        }
    }

    pub fn cut_to(self, ty: Type) -> Self {
        Self::new(self.bits & Self::unknown(ty).bits, self.most)
    }

    fn zeros(self) -> u32 {
        self.bits.trailing_zeros()
    }

    /// `most` counts only if nothing wraps.
    fn aligned(zeros: u32, most: Option<u64>, ty: Type) -> Self {
        Self::new(u64::MAX.checked_shl(zeros).unwrap_or(0), most.unwrap_or(u64::MAX)).cut_to(ty)
    }

    pub(super) fn of_result(alu: Alu, ty: Type, arguments: &[Value]) -> Self {
        let unknown = Self::unknown(alu.result_type(ty));
        let (a, b) = (arguments[0].facts(), arguments.get(1).map_or(unknown, |value| value.facts()));
        let count = arguments.get(1).and_then(|value| value.as_constant());
        let is_plain = |facts: Self| !ty.is_signed() || !facts.is_negative_possible(ty);
        match (alu, count) {
            _ if ty.is_float() => unknown,
            (Alu::Add, _) => a.plus(b, ty),
            (Alu::Sub, _) => a.or_else(b).loosened(ty),
            (Alu::Mul, _) => Self::aligned(a.zeros() + b.zeros(), a.most.checked_mul(b.most), ty),
            (Alu::And, _) => Self::new(a.bits & b.bits, a.most.min(b.most)),
            (Alu::Or | Alu::Xor, _) => Self::new(a.bits | b.bits, a.most.saturating_add(b.most)),
            (Alu::ShiftLeft, Some(count)) => Self::new(a.bits << count, a.most.saturating_mul(1 << count)).cut_to(ty),
            (Alu::ShiftRight, Some(count)) if is_plain(a) => Self::new(a.bits >> count, a.most >> count),
            (Alu::Min, _) if is_plain(a) && is_plain(b) => Self::new(a.bits | b.bits, a.most.min(b.most)),
            (Alu::Select | Alu::Min | Alu::Max, _) => a.or_else(b),
            (Alu::CountOnes | Alu::LeadingZeros | Alu::TrailingZeros, _) => Self::at_most(arguments[0].width().into()),
            _ => unknown,
        }
    }
}

impl<'g> Value<'g> {
    /// For masks: whether every lane of this one is sure to be in `other`.
    pub fn is_within(self, other: Self) -> bool {
        if self == other || self.facts().bits & !other.as_constant().unwrap_or(0) == 0 {
            return true;
        }
        if let Some(&known) = self.graph.subsets.borrow().get(&(self.id, other.id)) {
            return known;
        }
        let is_within = |index| self.argument(index).is_within(other);
        let superset = self.graph.supersets.borrow().get(&self.id).copied();
        let found = match self.op() {
            Op::Alu(Alu::And, _) => is_within(0) || is_within(1),
            Op::Alu(Alu::Or | Alu::Xor | Alu::Select, _) => is_within(0) && is_within(1),
            _ => superset.is_some_and(|superset| self.graph.value(superset).is_within(other)),
        };
        self.graph.subsets.borrow_mut().insert((self.id, other.id), found);
        found
    }

    /// For a phi of masks.
    pub fn promise_within(self, superset: Self) {
        self.graph.supersets.borrow_mut().insert(self.id, superset.id);
    }
}
