//! The LLVM values of nodes, and of those that only move words about.

use std::mem::offset_of;

use emu_isa::ir::Type;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::text::{DOUBLE_WORD, Operand, POINTER, Ty, WORD, compute, vector};
use super::turns::{context, wave};
use super::{Emitter, variable};
use crate::graph::{Id, Input, Op, Pattern, Steps, Value};
use crate::{Context, InstructionSet, Window};

/// In place of a part: a uniform value in every lane.
const BROADCAST: usize = usize::MAX;

/// Values that were computed or loaded lately.
#[derive(Default)]
pub(super) struct Nearby {
    values: FxHashMap<(Id, usize), Operand>,
    order: Vec<(Id, usize)>,
}

impl Nearby {
    pub fn mark(&self) -> usize {
        self.order.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.order.drain(mark..).for_each(|key| _ = self.values.remove(&key));
    }

    fn insert(&mut self, key: (Id, usize), value: Operand) {
        self.order.push(key);
        self.values.insert(key, value);
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn define(&mut self, value: Value<'a>, part: usize) {
        if !self.named.contains_key(&(value.id, part)) && !self.nearby.values.contains_key(&(value.id, part)) {
            let result = self.compute(value, part);
            self.name(value, part, result);
        }
    }

    pub(super) fn name(&mut self, value: Value<'a>, part: usize, result: Operand) {
        if self.variables.contains_key(&value.id) {
            let plain = self.text.convert("bitcast", &result, self.type_of(value, value.ty));
            self.text.store(&plain, &variable(value.id, part), 0);
            self.nearby.insert((value.id, part), result);
        } else {
            self.named.insert((value.id, part), result);
        }
    }

    pub(super) fn scalar(&mut self, value: Value<'a>, ty: Type) -> Operand {
        self.like(value, value, 0, ty)
    }

    /// One part of a value, even of a uniform one.
    pub(super) fn lanes(&mut self, value: Value<'a>, part: usize, ty: Type) -> Operand {
        let found = self.find(value, if value.is_uniform() { BROADCAST } else { part });
        self.text.convert("bitcast", &found, Ty { length: self.lanes, ..self.type_of(value, ty) })
    }

    /// As an argument of `user`: a scalar only if that is one.
    pub(super) fn like(&mut self, user: Value, value: Value<'a>, part: usize, ty: Type) -> Operand {
        if !user.is_uniform() {
            return self.lanes(value, part, ty);
        }
        let found = self.find(value, 0);
        self.text.convert("bitcast", &found, self.type_of(value, ty))
    }

    fn find(&mut self, value: Value<'a>, part: usize) -> Operand {
        let key = (value.id, part);
        if let Some(found) = self.named.get(&key).or_else(|| self.nearby.values.get(&key)) {
            return found.clone();
        }
        let ty = self.type_of(value, value.ty);
        let found = match value.op() {
            Op::Undefined | Op::Constant(_) => {
                let length = if part == BROADCAST { self.lanes } else { 0 };
                return Ty { length, ..ty }.constant(value.as_constant().unwrap_or(0));
            }
            _ if part == BROADCAST => {
                let scalar = self.find(value, 0);
                self.text.broadcast(&scalar, self.lanes)
            }
            op if op.floats() => self.compute(value, part),
            _ => self.text.load(ty, &variable(value.id, part), 0),
        };
        self.nearby.insert(key, found.clone());
        found
    }

    fn compute(&mut self, value: Value<'a>, part: usize) -> Operand {
        let ty = self.type_of(value, value.ty);
        let mut argument = |index| self.like(value, value.argument(index), part, value.argument(index).ty);
        match *value.op() {
            Op::Input(input) => self.input(input, ty, part),
            Op::Lanes(ref steps) => self.spell_out(value, steps, part),
            Op::Low => {
                let whole = argument(0);
                self.text.convert("trunc", &whole, ty)
            }
            Op::High => {
                let whole = argument(0);
                let shifted = self.text.binary("lshr", &whole, &whole.ty.constant(32));
                self.text.convert("trunc", &shifted, ty)
            }
            Op::Join => {
                let [low, high] = [argument(0), argument(1)].map(|word| self.text.convert("zext", &word, ty));
                let high = self.text.binary("shl", &high, &ty.constant(32));
                self.text.binary("or", &low, &high)
            }
            Op::Extend { is_signed } => {
                let word = argument(0);
                self.text.convert(if is_signed { "sext" } else { "zext" }, &word, ty)
            }
            Op::LaneBit => self.lane_bits(value.argument(0), part),
            Op::Bits => self.bits(value.argument(0)),
            Op::ReadLane => self.read_lane(value.argument(0), value.argument(1)),
            Op::Shuffle(ref sources) => self.shuffle(value.argument(0), sources, part),
            Op::Permute => self.permute(value.argument(0), value.argument(1), part),
            Op::OfWave(field) => self.of_wave(ty, field),
            Op::Window(site, field) => {
                let windows = self.text.load_invariant(POINTER, &context(), offset_of!(Context, windows));
                self.text.load(ty, &windows, site * size_of::<Window>() + field)
            }
            Op::Fetch { ref placement, offset, bytes, is_volatile } => {
                self.fetch(value, placement, offset, bytes, is_volatile, part)
            }
            Op::Output(register) => self.output(register, ty, part),
            _ => self.alu(value, part),
        }
    }

    pub(super) fn of_wave(&mut self, ty: Ty, field: usize) -> Operand {
        let own = self.text.element(DOUBLE_WORD, &context(), &wave());
        self.text.load(ty, &own, field)
    }

    fn input(&mut self, input: Input, ty: Ty, part: usize) -> Operand {
        let text = &mut self.text;
        match input {
            Input::Context(field) => text.load_invariant(ty, &context(), field),
            Input::LaunchData(offset) => {
                let data = text.load_invariant(POINTER, &context(), offset_of!(Context, launch_data));
                text.load_invariant(ty, &data, offset as usize)
            }
            Input::BlockIndex(axis) => text.load(ty, &context(), offset_of!(Context, block) + 4 * axis),
            Input::GridSize(axis) => text.load_invariant(ty, &context(), offset_of!(Context, grid) + 4 * axis),
            Input::Wave => wave(),
            Input::ThreadIndex(lane) => {
                let row = text.element(Ty::integer(32, self.kernel.lanes()), &POINTER.named("@threads"), &wave());
                text.load_invariant(ty, &row, 4 * lane.unwrap_or(part * self.lanes))
            }
        }
    }

    fn spell_out(&mut self, value: Value<'a>, steps: &Steps, part: usize) -> Operand {
        let first = part * self.lanes;
        let base = self.lanes(value.argument(first * steps.groups / self.kernel.lanes()), part, value.ty);
        let sum = self.text.binary(
            "add",
            &base,
            &vector(base.ty.element, steps.pattern[first..][..self.lanes].iter().copied()),
        );
        let Some(term) = steps.term else { return sum };
        let index = self.lanes(value.argument(steps.groups), part, Type::U32);
        let index = self.text.convert(if term.is_signed { "sext" } else { "zext" }, &index, sum.ty);
        let scaled = self.text.binary("mul", &index, &sum.ty.constant(term.scale));
        self.text.binary("add", &sum, &scaled)
    }

    pub(super) fn all_parts(&mut self, value: Value<'a>) -> Vec<Operand> {
        self.parts().map(|part| self.lanes(value, part, value.ty)).collect()
    }

    pub(super) fn lane_bits(&mut self, mask: Value<'a>, part: usize) -> Operand {
        let whole = self.scalar(mask, mask.ty);
        let own = self.text.binary("lshr", &whole, &whole.ty.constant((part * self.lanes) as u64));
        let own = self.text.convert("trunc", &own, Ty::integer(self.lanes as u32, 0));
        if self.kernel.instructions == InstructionSet::Avx2 || mask.as_constant().is_some() {
            return self.text.convert("bitcast", &own, Ty::integer(1, self.lanes));
        }
        // LLVM 19 moves logic back and forth across this cast for ever, if it can see what is on either side.
        let own = self.text.hide(&own, 'r');
        let bits = self.text.convert("bitcast", &own, Ty::integer(1, self.lanes));
        self.text.hide(&bits, 'k')
    }

    fn bits(&mut self, truth: Value<'a>) -> Operand {
        let parts = self.all_parts(truth);
        let whole = self.text.concatenate(&parts);
        self.text.convert("bitcast", &whole, Ty::integer(self.kernel.lanes() as u32, 0))
    }

    fn read_lane(&mut self, vector: Value<'a>, lane: Value<'a>) -> Operand {
        if let Some(lane) = lane.as_constant().map(|lane| lane as usize) {
            let part = self.lanes(vector, lane / self.lanes, Type::U32);
            return compute!(self.text, WORD, "extractelement {part}, i32 {}", lane % self.lanes);
        }
        let (row, lane) = (POINTER.named("%row"), self.scalar(lane, Type::U32));
        for (index, part) in self.all_parts(vector).iter().enumerate() {
            self.text.store(part, &row, 4 * index * self.lanes);
        }
        let place = self.text.element(WORD, &row, &lane);
        self.text.load(WORD, &place, 0)
    }

    fn permute(&mut self, vector: Value<'a>, sources: Value<'a>, part: usize) -> Operand {
        let (parts, sources) = (self.all_parts(vector), self.lanes(sources, part, Type::U32));
        let (text, ty) = (&mut self.text, sources.ty);
        let name = match self.kernel.instructions {
            InstructionSet::Avx512 => "avx512.permvar.si.512",
            InstructionSet::Avx2 => "avx2.permd",
        };
        let wanted = text.binary("lshr", &sources, &ty.constant(self.lanes.ilog2().into()));
        (0..).zip(&parts).fold(ty.constant(0), |rest, (index, from)| {
            let picked = compute!(text, ty, "call {ty} @llvm.x86.{name}({from}, {sources})");
            let is_wanted = text.binary("icmp eq", &wanted, &ty.constant(index));
            text.select(&is_wanted, &picked, &rest)
        })
    }

    fn shuffle(&mut self, vector: Value<'a>, sources: &Pattern, part: usize) -> Operand {
        let (lanes, count, sources) = (self.lanes, sources.len() as u64, &sources[part * self.lanes..][..self.lanes]);
        let used = sources.iter().filter(|&&source| source < count).map(|&source| source as usize / lanes).unique();
        used.fold(Ty::integer(32, lanes).constant(0), |rest, from| {
            let pick = |(lane, &source): (usize, &u64)| {
                if source as usize / lanes == from { source as usize % lanes } else { lanes + lane }
            };
            let from = self.lanes(vector, from, Type::U32);
            self.text.shuffle(&from, &rest, sources.iter().enumerate().map(pick))
        })
    }
}
