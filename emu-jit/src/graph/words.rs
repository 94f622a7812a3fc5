//! Registers hold words, and the host is best at double words. This finds the whole again when its halves meet.

use emu_isa::ir::{Alu, Type};

use super::{Facts, Input, Lanes, Op, Value};

impl<'g> Value<'g> {
    pub fn low(self) -> Self {
        match *self.op() {
            Op::Undefined => self.graph.undefined(Type::U32),
            Op::Constant(bits) => self.graph.word(bits as u32),
            Op::Join | Op::Extend { .. } => self.argument(0),
            // This is how the device rotates.
            Op::Alu(Alu::ShiftRight, _)
                if let (Op::Join, Some(count @ ..32)) = (self.argument(0).op(), self.argument(1).as_constant()) =>
            {
                self.argument(0).argument(0) >> count as i64 | self.argument(0).argument(1) << (32 - count as i64)
            }
            Op::Lanes(_) if let Some(lanes) = self.as_lanes() => lanes.low(),
            _ => self.graph.add(Op::Low, &[self], Type::U32, self.is_uniform(), self.facts().cut_to(Type::U32)),
        }
    }

    /// The high word, noting that `low` is the other.
    pub fn high_beside(self, low: Self) -> Self {
        let Facts { bits, most } = self.facts();
        let high = match *self.op() {
            Op::Undefined => return self.graph.undefined(Type::U32),
            Op::Constant(bits) => return self.graph.word((bits >> 32) as u32),
            Op::Join => return self.argument(1),
            _ if most >> 32 == 0 => return self.graph.word(0),
            _ => self.graph.add(
                Op::High,
                &[self],
                Type::U32,
                self.is_uniform(),
                Facts { bits: bits >> 32, most: most >> 32 },
            ),
        };
        self.note_words(low, high);
        high
    }

    pub fn split(self) -> [Self; 2] {
        let low = self.low();
        [low, self.high_beside(low)]
    }

    /// This must be available wherever `high` is.
    pub fn note_words(self, low: Self, high: Self) {
        self.graph.wholes.borrow_mut().insert((low.id, high.id), self.id);
    }

    /// Whether this word and `high` are the halves of a value that exists already, at least in the active lanes.
    pub fn is_paired_with(self, high: Self) -> bool {
        self.known_whole(high).is_some() || self.selects_like(high).is_some_and(|[a, _, b, ..]| a.is_paired_with(b))
    }

    /// Whether `high` only extends this word.
    pub fn is_extended_by(self, high: Self) -> bool {
        let is_sign = *high.op() == Op::Alu(Alu::ShiftRight, Type::I32) && high.argument(1).as_constant() == Some(31);
        high.as_constant() == Some(0) || is_sign && high.argument(0) == self
    }

    pub fn join(self, high: Self) -> Self {
        let graph = self.graph;
        if let Some(whole) = self.known_whole(high) {
            return whole;
        }
        match (self.op(), high.op()) {
            (Op::Undefined, Op::Undefined) => graph.undefined(Type::U64),
            (&Op::Constant(low), &Op::Constant(high)) => graph.double_word(low | high << 32),
            _ if self.is_extended_by(high) => {
                if high.as_constant().is_some() { self.unsigned() } else { self.signed() }.extend().unsigned()
            }
            _ if self.is_paired_with(high)
                && let Some([a, old_low, b, old_high, truth]) = self.selects_like(high) =>
            {
                truth.select(a.join(b), old_low.join(old_high))
            }
            _ if self.is_uniform() && high.is_uniform() => {
                let (a, b) = (self.facts(), high.facts());
                let facts = Facts { bits: a.bits | b.bits << 32, most: a.most | b.most << 32 };
                graph.add(Op::Join, &[self, high], Type::U64, true, facts)
            }
            _ if high.is_uniform() => self.unsigned().extend() + graph.word(0).join(high),
            _ => Lanes::by_group(&[self, high], |words| words[0].join(words[1]))
                .unwrap_or_else(|| graph.plain(Op::Join, &[self, high], Type::U64)),
        }
    }

    /// A word as a double word, according to its type.
    pub fn extend(self) -> Self {
        let to = if self.ty.is_signed() { Type::I64 } else { Type::U64 };
        let is_signed = self.ty.is_signed() && self.facts().is_negative_possible(self.ty);
        let facts = if is_signed { self.facts().loosened(to) } else { self.facts() };
        match self.as_constant() {
            Some(bits) => self.graph.constant(to, if is_signed { bits as i32 as u64 } else { bits }),
            None if self.is_uniform() => self.graph.add(Op::Extend { is_signed }, &[self], to, true, facts),
            None => Lanes::extending(self, is_signed).cast(to),
        }
    }

    /// For a mask, which may be one already.
    pub fn as_double_word(self) -> Self {
        if self.width() == 64 { self } else { self.unsigned().extend() }
    }

    fn known_whole(self, high: Self) -> Option<Self> {
        let graph = self.graph;
        match (self.op(), high.op()) {
            (&Op::Input(Input::LaunchData(low)), &Op::Input(Input::LaunchData(high))) if high == low + 4 => {
                Some(graph.input(Input::LaunchData(low), Type::U64, Facts::unknown(Type::U64)))
            }
            _ => graph.wholes.borrow().get(&(self.id, high.id)).map(|&id| graph.value(id)),
        }
    }

    /// If both words are selected by one truth: this one's choices, the other's, and the truth.
    fn selects_like(self, other: Self) -> Option<[Self; 5]> {
        let ([a, b, truth], [c, d, same]) = (self.made_by(Alu::Select)?, other.made_by(Alu::Select)?);
        (truth == same).then_some([a, b, c, d, truth])
    }
}
