//! Integers that are a scalar for each group of lanes, plus a constant for each lane.
//!
//! Thread indices have this form, and sums, constant multiples and most bit fields keep it. A group is the whole wave,
//! or the half or quarter of it that is one row of a two-dimensional block.

use std::rc::Rc;

use emu_isa::ir::Alu::{self, *};
use emu_isa::ir::Type;
use itertools::Itertools;

use super::fold::evaluate;
use super::{Facts, Graph, Op, Value};

/// A constant for each lane.
pub(crate) type Pattern = Vec<u64>;

/// The fewest lanes that a group has.
pub(crate) const RUN: usize = 16;

/// The numbers of groups that a wave of so many lanes may have, from `least` up.
fn groupings(lanes: usize, least: usize) -> impl Iterator<Item = usize> {
    [1, 2, 4].into_iter().filter(move |groups| (least..=lanes / RUN).contains(groups))
}

/// The part of a [`Lanes`] that is known when compiling.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Steps {
    pub groups: usize,
    /// Zero in the first lane of each group.
    pub pattern: Pattern,
    pub term: Option<Term>,
}

/// A double word may also add a multiple of any word. That keeps an index apart until it is known not to wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    pub is_signed: bool,
    pub scale: u64,
}

#[derive(Clone)]
pub(crate) struct Lanes<'g> {
    pub bases: Vec<Value<'g>>,
    pub pattern: Pattern,
    pub term: Option<(Term, Value<'g>)>,
}

impl Graph {
    pub fn lane_constants(&self, ty: Type, of_lane: impl Fn(usize) -> u64) -> Value<'_> {
        let pattern: Pattern = (0..self.lanes).map(of_lane).collect();
        match ty {
            Type::Bool => self.double_word((0..self.lanes).map(|lane| (pattern[lane] & 1) << lane).sum()).lane_bit(),
            _ => Lanes { bases: vec![self.constant(ty, 0)], pattern, term: None }.into_value(),
        }
    }
}

impl<'g> Value<'g> {
    pub fn as_lanes(self) -> Option<Lanes<'g>> {
        match self.op() {
            Op::Lanes(steps) => Some(Lanes {
                bases: (0..steps.groups).map(|group| self.argument(group)).collect(),
                pattern: steps.pattern.clone(),
                term: steps.term.map(|term| (term, self.argument(steps.groups))),
            }),
            _ => self.is_uniform().then(|| Lanes::level(vec![self.unsigned()])),
        }
    }

    pub(super) fn is_constant_in_each_lane(self) -> bool {
        let is_constant = |&id| matches!(self.graph.node(id).op, Op::Constant(_));
        matches!(self.op(), Op::Constant(_) | Op::Lanes(_) | Op::LaneBit)
            && self.node().arguments.iter().all(is_constant)
    }

    pub fn lane_constants(self) -> Option<Pattern> {
        let constant = |index| self.argument(index).as_constant().unwrap_or(0);
        let of_lane = |lane: usize| match self.op() {
            Op::Lanes(steps) => constant(lane * steps.groups / self.graph.lanes).wrapping_add(steps.pattern[lane]),
            Op::LaneBit => constant(0) >> lane,
            _ => self.facts().bits,
        };
        self.is_constant_in_each_lane()
            .then(|| (0..self.graph.lanes).map(|lane| of_lane(lane) & Facts::unknown(self.ty).bits).collect())
    }
}

impl<'g> Lanes<'g> {
    /// The same in all lanes of each group.
    pub fn level(bases: Vec<Value<'g>>) -> Self {
        Self { pattern: vec![0; bases[0].graph.lanes], bases, term: None }
    }

    pub fn ty(&self) -> Type {
        self.bases[0].ty.unsigned()
    }

    pub fn steps(&self) -> Steps {
        Steps { groups: self.bases.len(), pattern: self.pattern.clone(), term: self.term.map(|(term, _)| term) }
    }

    /// The same value in so many groups, or in as many as it has.
    pub fn regrouped(&self, groups: usize) -> Self {
        let (lanes, groups) = (self.pattern.len(), groups.max(self.bases.len()));
        let bases = (0..lanes).step_by(lanes / groups).map(|first| self.base_of(first) + self.pattern[first] as i64);
        Self { bases: bases.collect(), pattern: regroup(&self.pattern, groups, self.ty()), term: self.term }
    }

    fn base_of(&self, lane: usize) -> Value<'g> {
        self.bases[lane * self.bases.len() / self.pattern.len()]
    }

    pub fn into_value(self) -> Value<'g> {
        let mut lanes = self.regrouped(1);
        lanes.term = lanes.term.filter(|(term, _)| term.scale != 0);
        while lanes.bases.len() > 1 && lanes.bases.chunks(2).all(|pair| pair[0] == pair[1]) {
            lanes.bases = lanes.bases.into_iter().step_by(2).collect();
        }
        if lanes.bases.len() == 1 && lanes.is_level() {
            return lanes.bases[0];
        }
        let arguments = lanes.bases.iter().copied().chain(lanes.term.map(|(_, index)| index)).collect_vec();
        arguments[0].graph.add(Op::Lanes(Rc::new(lanes.steps())), &arguments, self.ty(), false, lanes.facts())
    }

    pub(super) fn lane(&self, lane: usize) -> Value<'g> {
        let plain = self.base_of(lane) + self.pattern[lane] as i64;
        self.term.map_or(plain, |(term, index)| plain + term.of(index.read_lane(index.graph.word(lane as u32))))
    }

    pub(super) fn low(&self) -> Value<'g> {
        let plain = Self {
            bases: self.bases.iter().map(|base| base.low()).collect(),
            pattern: self.pattern.clone(),
            term: None,
        }
        .into_value();
        self.term.map_or(plain, |(term, index)| plain + index * term.scale as i64)
    }

    pub(super) fn extending(index: Value<'g>, is_signed: bool) -> Value<'g> {
        let ty = if is_signed { Type::I32 } else { Type::U32 };
        let cannot_wrap = |lanes: &Self| {
            let (bases, steps) = (lanes.base_facts(), Facts::of_all(&lanes.pattern));
            let most = Facts::unknown(ty).most >> u32::from(is_signed);
            steps.most <= most && bases.bits & steps.bits == 0 || bases.most + steps.most <= most
        };
        let exact = index.as_lanes().and_then(|lanes| lanes.groupings().find(cannot_wrap));
        let lanes = match exact {
            Some(lanes) => Self { bases: lanes.bases.iter().map(|base| base.cast(ty).extend()).collect(), ..lanes },
            None => {
                let term = Some((Term { is_signed, scale: 1 }, index.unsigned()));
                Self { term, ..Self::level(vec![index.graph.double_word(0)]) }
            }
        };
        lanes.into_value()
    }

    /// Computes a value once for each group, if all arguments are uniform within groups.
    pub(super) fn by_group(arguments: &[Value<'g>], compute: impl Fn(&[Value<'g>]) -> Value<'g>) -> Option<Value<'g>> {
        let groups =
            arguments.iter().map(|value| value.level_groups()).try_fold(1, |most, own| Some(own?.max(most)))?;
        let levels = arguments.iter().filter_map(|value| Some(value.as_lanes()?.regrouped(groups))).collect_vec();
        let of_group = |group| {
            compute(
                &levels
                    .iter()
                    .zip(arguments)
                    .map(|(lanes, value)| lanes.bases[group as usize].cast(value.ty))
                    .collect_vec(),
            )
        };
        Some(Self::level((0..groups as u32).map(of_group).collect()).into_value())
    }

    pub fn groupings(&self) -> impl Iterator<Item = Self> + '_ {
        groupings(self.pattern.len(), self.bases.len()).map(|groups| self.regrouped(groups))
    }

    pub fn is_level(&self) -> bool {
        self.term.is_none() && self.pattern.iter().all(|&step| step == 0)
    }

    pub fn base_facts(&self) -> Facts {
        self.bases.iter().map(|base| base.facts()).fold(Facts::exactly(0), Facts::or_else)
    }

    /// Whether adding the pattern carries nothing, so that bit operations may treat the two parts apart.
    fn is_disjoint(&self) -> bool {
        self.term.is_none() && self.base_facts().bits & Facts::of_all(&self.pattern).bits == 0
    }

    fn facts(&self) -> Facts {
        match self.term {
            Some(_) => Facts::unknown(self.ty()),
            None => self.base_facts().plus(Facts::of_all(&self.pattern), self.ty()),
        }
    }

    fn sum(&self, alu: Alu, other: &Self) -> Option<Value<'g>> {
        let groups = self.bases.len().max(other.bases.len());
        let term = match (self.term, other.term) {
            (Some(_), Some(_)) => return None,
            (_, Some((term, index))) if alu == Sub => Some((Term { scale: term.scale.wrapping_neg(), ..term }, index)),
            (own, other) => own.or(other),
        };
        let (a, b) = (self.regrouped(groups), other.regrouped(groups));
        let bases = a.bases.iter().zip(b.bases).map(|(a, b)| a.apply(alu, &[b])).collect();
        let pattern =
            a.pattern.iter().zip(b.pattern).map(|(&own, other)| evaluate(alu, a.ty(), [own, other, 0])).collect();
        Some(Self { bases, pattern, term }.into_value())
    }

    /// For an operation that distributes over the parts. The bases and the pattern each have their own constant.
    fn distribute(&self, alu: Alu, ty: Type, for_bases: u64, for_pattern: u64) -> Value<'g> {
        let of_constant = |constant| evaluate(alu, ty.unsigned(), [constant, for_pattern, 0]);
        let bases = self.bases.iter().map(|base| base.cast(ty).apply(alu, &[base.like(for_bases as i64)])).collect();
        let term = self.term.map(|(term, index)| (Term { scale: of_constant(term.scale), ..term }, index));
        Self { bases, pattern: self.pattern.iter().copied().map(of_constant).collect(), term }.into_value()
    }

    /// The base, if the lanes count up from it without wrapping.
    fn as_counting(&self) -> Option<Value<'g>> {
        let counts = self.bases.len() == 1 && self.pattern.iter().copied().eq(0..self.pattern.len() as u64);
        (counts && self.is_disjoint()).then(|| self.bases[0])
    }
}

impl Value<'_> {
    /// The fewest groups within which it is uniform.
    fn level_groups(self) -> Option<usize> {
        let Op::Lanes(steps) = self.op() else { return self.is_uniform().then_some(1) };
        let is_level =
            |&groups: &usize| steps.pattern.chunks(self.graph.lanes / groups).all(|group| group.iter().all_equal());
        groupings(self.graph.lanes, steps.groups).filter(|_| steps.term.is_none()).find(is_level)
    }
}

impl Term {
    pub fn of(self, index: Value) -> Value {
        if self.is_signed { index.signed() } else { index.unsigned() }.extend().unsigned() * self.scale as i64
    }
}

impl Steps {
    /// The grouping in which both have the same steps.
    pub fn shared_with(&self, other: &Self, ty: Type) -> Option<Self> {
        let groupings = groupings(self.pattern.len(), self.groups.max(other.groups));
        let regrouped = |steps: &Self, groups| Self { groups, pattern: regroup(&steps.pattern, groups, ty), ..*steps };
        groupings.map(|groups| regrouped(self, groups)).find(|own| *own == regrouped(other, own.groups))
    }

    /// The steps that all of these rows have in common.
    pub fn of_rows(rows: &[Pattern]) -> Option<Self> {
        groupings(rows[0].len(), 1).find_map(|groups| {
            let pattern = rows.iter().map(|row| regroup(row, groups, Type::U32)).all_equal_value().ok()?;
            Some(Self { groups, pattern, term: None })
        })
    }
}

fn regroup(pattern: &[u64], groups: usize, ty: Type) -> Pattern {
    let from_first =
        |group: &[u64]| group.iter().map(|step| step.wrapping_sub(group[0]) & Facts::unknown(ty).bits).collect_vec();
    pattern.chunks(pattern.len() / groups).flat_map(from_first).collect()
}

/// The result of an integer operation on vectors, if it needs none.
pub(super) fn apply<'g>(alu: Alu, arguments: &[Value<'g>]) -> Option<Value<'g>> {
    let ty = arguments[0].ty;
    if ty == Type::Bool || arguments.iter().all(Value::is_uniform) {
        return None;
    }
    let (a, other) = (arguments[0].as_lanes()?, arguments.get(1).copied());
    let steps = Facts::of_all(&a.pattern);
    match (alu, other.and_then(Value::as_constant)) {
        (Add | Sub, _) => a.sum(alu, &other?.as_lanes()?),
        (Mul | ShiftLeft, Some(constant)) => Some(a.distribute(alu, ty, constant, constant)),
        (ShiftRight, Some(count)) if a.is_disjoint() && !steps.is_negative_possible(ty) && count != 31 => {
            Some(a.distribute(alu, ty, count, count))
        }
        (And | Or | Xor, Some(mask)) if a.is_disjoint() => {
            Some(a.distribute(alu, ty, mask & !steps.bits, mask & steps.bits))
        }
        (Less | LessOrEqual | Equal | NotEqual, _) => compare(alu, arguments[0], other?.cast(ty)),
        _ => Lanes::by_group(arguments, |scalars| scalars[0].apply(alu, &scalars[1..])),
    }
}

/// Comparing the thread's index with a scalar picks a run of lanes, whose mask takes no vector to find.
fn compare<'g>(alu: Alu, a: Value<'g>, b: Value<'g>) -> Option<Value<'g>> {
    let (counting, limit) = if a.is_uniform() { (b, a) } else { (a, b) };
    let base = counting.as_lanes()?.as_counting().filter(|_| a.width() == 32 && limit.is_uniform())?;
    let distance = (limit.extend() - base.cast(a.ty).extend()).signed();
    let below = |end: Value<'g>| {
        let part = (end.like(1) << (end.max(0) & 63)) - 1;
        end.is_below(64).select(part, -1).unsigned()
    };
    let mask = match (alu, a.is_uniform()) {
        (Less, false) => below(distance),
        (LessOrEqual, false) => below(distance + 1),
        (Less, true) => !below(distance + 1),
        (LessOrEqual, true) => !below(distance),
        _ => {
            let equal = distance.unsigned().is_below(64).select(distance.like(1) << (distance & 63), 0);
            if alu == Equal { equal } else { !equal }.unsigned()
        }
    };
    Some(mask.lane_bit())
}
