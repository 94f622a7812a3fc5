//! What the values that meet in a phi have in common. Only the rest needs phis.

use emu_isa::ir::Type;

use crate::graph::{Facts, Graph, Lanes, Op, Steps, Value};

#[derive(Clone, Default, PartialEq)]
pub(super) enum Shape {
    #[default]
    Undefined,
    /// A uniform value is the simplest of these. `facts` are those of the bases.
    Lanes {
        steps: Box<Steps>,
        facts: Facts,
        index: Box<Shape>,
    },
    Vector,
}

impl Shape {
    pub fn of(value: Value) -> Self {
        match value.as_lanes() {
            _ if value.is_undefined() => Self::Undefined,
            Some(lanes) => {
                let index = Box::new(lanes.term.map_or(Self::Undefined, |(_, index)| Self::of(index)));
                Self::Lanes { steps: Box::new(lanes.steps()), facts: lanes.base_facts(), index }
            }
            None => Self::Vector,
        }
    }

    /// The narrowest shape that holds both. In a loop ranges are dropped, or they would grow with every pass.
    pub fn widened(&self, other: &Self, ty: Type, is_loop: bool) -> Self {
        match (self, other) {
            (_, Self::Undefined) => self.clone(),
            (Self::Undefined, _) => other.widened(other, ty, is_loop),
            (
                Self::Lanes { steps: a, facts: of_a, index: in_a },
                Self::Lanes { steps: b, facts: of_b, index: in_b },
            ) if let Some(steps) = a.shared_with(b, ty) => {
                let firsts = |old: &Steps| Facts::of_all(old.pattern.iter().step_by(old.pattern.len() / steps.groups));
                let facts = of_a.plus(firsts(a), ty).or_else(of_b.plus(firsts(b), ty));
                let index = Box::new(in_a.widened(in_b, Type::U32, is_loop));
                Self::Lanes { steps: Box::new(steps), facts: if is_loop { facts.loosened(ty) } else { facts }, index }
            }
            _ => Self::Vector,
        }
    }

    /// A value of this shape, made of new phis that are added to `phis`.
    pub fn build<'g>(&self, graph: &'g Graph, ty: Type, phis: &mut Vec<Value<'g>>) -> Value<'g> {
        let mut phi = |is_uniform, facts| *phis.push_mut(graph.add(Op::Phi, &[], ty, is_uniform, facts));
        match self {
            Self::Undefined => graph.undefined(ty),
            Self::Vector => phi(false, Facts::unknown(ty)),
            Self::Lanes { steps, facts, index } => {
                let bases = (0..steps.groups).map(|_| phi(true, *facts)).collect();
                let term = steps.term.map(|term| (term, index.build(graph, Type::U32, phis)));
                Lanes { bases, pattern: steps.pattern.clone(), term }.into_value()
            }
        }
    }

    /// Adds what `value` gives to each of those phis.
    pub fn take_apart<'g>(&self, value: Value<'g>, parts: &mut Vec<Value<'g>>) {
        match self {
            Self::Undefined => {}
            Self::Vector => parts.push(value),
            Self::Lanes { steps, index, .. } => {
                let lanes = value.as_lanes().expect("the shape holds the value").regrouped(steps.groups);
                parts.extend(lanes.bases);
                index.take_apart(lanes.term.map_or(value.graph.undefined(Type::U32), |(_, index)| index), parts);
            }
        }
    }
}
