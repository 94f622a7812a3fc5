//! What each register holds at one point of the kernel.
//!
//! A write leaves inactive lanes alone, and mixing them in would hide what is known of the new value. So the two are
//! kept apart until a lane that missed the write reads the register. For most writes none ever does.

use emu_isa::ir::{Register, Type};

use crate::graph::{Graph, Value};

pub(super) const EXEC: usize = Register::SCALAR_COUNT as usize - 2;

#[derive(Clone)]
pub(super) struct Registers<'g> {
    pub scalars: Vec<Value<'g>>,
    pub condition: Value<'g>,
    pub vectors: Vec<Vector<'g>>,
    /// Values that EXEC has had, each within the one before.
    pub masks: Vec<Value<'g>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Vector<'g> {
    pub mask: Value<'g>,
    /// What the lanes in the mask hold, and what the others do.
    pub inside: Value<'g>,
    pub outside: Value<'g>,
}

impl<'g> Vector<'g> {
    pub fn whole(self) -> Value<'g> {
        self.mask.lane_bit().select(self.inside, self.outside)
    }

    /// Right in the lanes of `mask`.
    pub fn inside_of(self, mask: Value<'g>) -> Value<'g> {
        if mask.is_within(self.mask) { self.inside } else { self.whole() }
    }

    /// Right in all other lanes.
    pub fn outside_of(self, mask: Value<'g>) -> Value<'g> {
        match () {
            () if mask.is_all_ones() => mask.graph.undefined(Type::U32),
            () if self.mask.is_within(mask) => self.outside,
            () => self.whole(),
        }
    }

    pub fn write(&mut self, mask: Value<'g>, inside: Value<'g>) {
        *self = Self { mask, inside, outside: self.outside_of(mask) };
    }
}

impl<'g> Registers<'g> {
    pub fn undefined(graph: &'g Graph, vector_count: usize) -> Self {
        let word = graph.undefined(Type::U32);
        Self {
            scalars: vec![word; Register::SCALAR_COUNT.into()],
            condition: graph.undefined(Type::Bool),
            vectors: vec![Vector { mask: graph.all_lanes(), inside: word, outside: word }; vector_count],
            masks: vec![graph.all_lanes()],
        }
    }

    /// Adds the registers of instrumented code, which start as zero.
    pub fn add_shadows(&mut self) {
        let (mask, zero) = (self.masks[0], self.masks[0].graph.word(0));
        self.scalars.resize(Register::SCALARS_WITH_SHADOWS.into(), zero);
        self.vectors
            .resize(2 * self.vectors.len(), Vector { mask, inside: zero, outside: mask.graph.undefined(Type::U32) });
    }

    pub fn exec(&mut self) -> Value<'g> {
        let [low, high] = [EXEC, EXEC + 1].map(|index| self.scalars[index]);
        let exec = if low.graph.lanes == 64 { low.join(high) } else { low };
        while self.masks.pop_if(|mask| !exec.is_within(*mask)).is_some() {}
        if self.masks.last() != Some(&exec) {
            self.masks.push(exec);
        }
        exec
    }

    /// Of a vector register, only the active lanes are right.
    pub fn read(&mut self, register: Register) -> Value<'g> {
        match register {
            Register::Scalar(index) => self.scalars[usize::from(index)],
            Register::Scc => self.condition,
            Register::Vector(index) => self.vectors[usize::from(index)].inside_of(self.exec()),
        }
    }

    pub fn write(&mut self, register: Register, value: Value<'g>) {
        match register {
            Register::Scalar(index) => self.scalars[usize::from(index)] = value.unsigned(),
            Register::Scc => self.condition = value,
            Register::Vector(index) => {
                let exec = self.exec();
                self.vectors[usize::from(index)].write(exec, value.unsigned());
            }
        }
    }

    /// The registers that lie up to `distance` beyond `first`, each with whether it is the one.
    pub fn candidates(&self, first: Register, distance: Value<'g>) -> Vec<(Register, Value<'g>)> {
        let (register, first, count): (fn(u16) -> Register, _, _) = match first {
            Register::Vector(index) => (Register::Vector, index, self.vectors.len() as u16),
            Register::Scalar(index) => (Register::Scalar, index, Register::SCALAR_COUNT),
            Register::Scc => unreachable!("the condition code is in no file"),
        };
        let reachable = (first..count).zip(0..=distance.facts().most as i64);
        reachable.map(|(index, beyond)| (register(index), distance.equals(beyond))).collect()
    }
}
