//! The registers at a block that several ways lead to.
//!
//! A loop's header is translated before the ways back to it are known. So it follows a [`Plan`] that assumes the best,
//! and each way back that does not fit widens the plan for the next pass over the kernel.

use emu_isa::ir::Type;
use itertools::{Itertools, chain};

use super::registers::{EXEC, Registers, Vector};
use super::shape::Shape;
use crate::graph::Value;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Plan {
    is_written: Vec<bool>,
    pairs: Vec<Pair>,
}

/// Two neighbouring words, which may be one double word.
#[derive(Clone, Default, PartialEq)]
struct Pair {
    differs: [bool; 2],
    pairing: Pairing,
    words: [Shape; 2],
    whole: Shape,
    /// For each word, or for both as the first: if it is a mask, the first of the enclosing masks that it may leave.
    leaves: [Option<usize>; 2],
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Pairing {
    #[default]
    Either,
    Together,
    Apart,
}

/// One way into the block.
pub(super) struct Arrival<'g> {
    pub from: usize,
    pub registers: Registers<'g>,
}

pub(super) struct Merge<'g> {
    pub registers: Registers<'g>,
    pub phis: Vec<Value<'g>>,
    plan: Plan,
    words: Vec<Value<'g>>,
    masks: Vec<Value<'g>>,
}

impl<'g> Merge<'g> {
    /// Leaves the graph in `block`. A plan is given for the header of a loop.
    pub fn new(block: usize, arrivals: &mut [Arrival<'g>], plan: Option<&mut Plan>) -> Self {
        let (is_loop, mut fresh) = (plan.is_some(), Plan::default());
        let plan = plan.unwrap_or(&mut fresh);
        let vectors = arrivals[0].registers.vectors.clone();
        arrivals.iter().for_each(|arrival| plan.note_writes(&vectors, &arrival.registers));
        let words = arrivals.iter_mut().map(|arrival| plan.words_of(arrival)).collect_vec();
        words.iter().for_each(|own| plan.note_differences(&words[0], own));
        let is_common = |&(depth, mask): &(usize, &Value)| {
            arrivals.iter().all(|arrival| arrival.registers.masks.get(depth).is_some_and(|own| own.id == mask.id))
        };
        let masks =
            arrivals[0].registers.masks.iter().enumerate().take_while(is_common).map(|(_, &mask)| mask).collect_vec();
        words.iter().for_each(|own| plan.note_pairing(own));
        for (arrival, own) in arrivals.iter().zip(&words) {
            masks[0].graph.block.set(arrival.from);
            plan.widen(own, &masks, is_loop);
        }

        masks[0].graph.block.set(block);
        let mut phis = Vec::new();
        let pairs = plan.pairs.iter().zip(words[0].as_chunks().0);
        let words = pairs.flat_map(|(pair, &first)| pair.build(first, &masks, &mut phis)).collect_vec();
        let (scalars, rest) = words.split_at(words.len() - 2 * vectors.len() - 2);
        let (insides, outsides) = rest[2..].split_at(vectors.len());
        let mut registers = Registers { scalars: scalars.into(), condition: rest[0], vectors, masks: masks.clone() };
        let mask = registers.exec();
        for index in plan.is_written.iter().positions(|&is_written| is_written) {
            registers.vectors[index] = Vector { mask, inside: insides[index], outside: outsides[index] };
        }
        Self { registers, phis, plan: plan.clone(), words, masks }
    }

    /// What the phis get from one of the arrivals that made this.
    pub fn operands(&self, arrival: &mut Arrival<'g>) -> Vec<Value<'g>> {
        let (words, mut parts) = (self.plan.words_of(arrival), Vec::new());
        self.plan.pairs.iter().zip(words.as_chunks().0).for_each(|(pair, &words)| pair.take_apart(words, &mut parts));
        parts
    }

    /// The same for a way back, unless that widens the plan.
    pub fn operands_of_loop(&self, arrival: &mut Arrival<'g>, plan: &mut Plan) -> Option<Vec<Value<'g>>> {
        plan.note_writes(&self.registers.vectors, &arrival.registers);
        let words = plan.words_of(arrival);
        plan.note_differences(&self.words, &words);
        plan.note_pairing(&words);
        plan.widen(&words, &self.masks, true);
        (*plan == self.plan).then(|| self.operands(arrival))
    }
}

impl Plan {
    fn note_writes<'g>(&mut self, before: &[Vector<'g>], after: &Registers<'g>) {
        self.is_written.resize(before.len(), false);
        before.iter().zip(&after.vectors).positions(|(a, b)| a != b).for_each(|index| self.is_written[index] = true);
    }

    /// All registers as one list. Leaves the graph in the block that the arrival is from.
    fn words_of<'g>(&self, Arrival { from, registers }: &mut Arrival<'g>) -> Vec<Value<'g>> {
        registers.condition.graph.block.set(*from);
        let exec = registers.exec();
        let unused = exec.graph.undefined(Type::U32);
        let vectors = || registers.vectors.iter().zip(&self.is_written);
        chain!(
            registers.scalars.iter().copied(),
            [registers.condition, unused],
            vectors().map(|(vector, &is_written)| if is_written { vector.inside_of(exec) } else { unused }),
            vectors().map(|(vector, &is_written)| if is_written { vector.outside_of(exec) } else { unused }),
        )
        .collect()
    }

    fn note_differences<'g>(&mut self, first: &[Value<'g>], words: &[Value<'g>]) {
        self.pairs.resize(words.len() / 2, Pair::default());
        first
            .iter()
            .zip(words)
            .positions(|(a, b)| a != b)
            .for_each(|index| self.pairs[index / 2].differs[index % 2] = true);
    }

    fn note_pairing(&mut self, words: &[Value]) {
        let pairs = self.pairs.iter_mut().zip(words.as_chunks().0).enumerate();
        for (index, (pair, &[low, high])) in pairs.filter(|(_, (pair, _))| pair.differs != [false; 2]) {
            let is_plain = |word: Value| word.is_undefined() || word.as_constant().is_some();
            let is_mask = index == EXEC / 2 || index < EXEC / 2 && low.is_all_ones() && high.is_all_ones();
            pair.pairing = pair.pairing.max(match () {
                () if low.ty == Type::Bool => Pairing::Apart,
                () if is_mask && low.graph.lanes == 32 => Pairing::Apart,
                () if is_mask || low.is_paired_with(high) => Pairing::Together,
                () if is_plain(low) && is_plain(high) || low.is_extended_by(high) => Pairing::Either,
                () => Pairing::Apart,
            });
        }
    }

    fn widen<'g>(&mut self, words: &[Value<'g>], masks: &[Value<'g>], is_loop: bool) {
        for (pair, words @ &[low, high]) in self.pairs.iter_mut().zip(words.as_chunks().0) {
            if pair.pairing == Pairing::Together {
                let whole = low.join(high);
                pair.whole = pair.whole.widened(&Shape::of(whole), Type::U64, is_loop);
                pair.note_leaving(0, whole, masks);
                continue;
            }
            for half in pair.differs.into_iter().positions(|differs| differs) {
                pair.words[half] = pair.words[half].widened(&Shape::of(words[half]), words[half].ty, is_loop);
                pair.note_leaving(half, words[half], masks);
            }
        }
    }
}

impl Pair {
    fn note_leaving<'g>(&mut self, index: usize, value: Value<'g>, masks: &[Value<'g>]) {
        let is_mask = value.is_uniform() && value.ty.unsigned() == value.graph.mask_type();
        let left = masks.iter().position(|&mask| !(value.is_undefined() || is_mask && value.is_within(mask)));
        self.leaves[index] = self.leaves[index].into_iter().chain(left).min();
    }

    fn build<'g>(&self, first: [Value<'g>; 2], masks: &[Value<'g>], phis: &mut Vec<Value<'g>>) -> [Value<'g>; 2] {
        let graph = first[0].graph;
        let mut build = |shape: &Shape, ty, index: usize| {
            let value = shape.build(graph, ty, phis);
            if let Some(&mask) = masks.iter().take(self.leaves[index].unwrap_or(usize::MAX)).next_back()
                && phis.last() == Some(&value)
            {
                value.promise_within(mask);
            }
            value
        };
        match self.pairing {
            Pairing::Together => build(&self.whole, Type::U64, 0).split(),
            _ => [0, 1].map(|half| {
                if self.differs[half] { build(&self.words[half], first[half].ty, half) } else { first[half] }
            }),
        }
    }

    fn take_apart<'g>(&self, words: [Value<'g>; 2], parts: &mut Vec<Value<'g>>) {
        match self.pairing {
            Pairing::Together => self.whole.take_apart(words[0].join(words[1]), parts),
            _ => (0..2).for_each(|half| self.words[half].take_apart(words[half], parts)),
        }
    }
}
