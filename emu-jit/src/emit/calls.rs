//! Calls to the interpreter, through the wave's registers there.

use std::mem::offset_of;

use emu_isa::ir::{LANES, Register, Type};

use super::Emitter;
use super::text::{BOOL, Operand, POINTER, Ty, compute};
use super::turns::{context, wave};
use crate::Context;
use crate::graph::{Id, Value};

impl<'a> Emitter<'a> {
    pub(super) fn call(&mut self, site: usize, inputs: &[Id]) {
        let registers = self.of_wave(POINTER, offset_of!(Context, registers));
        for (&register, input) in
            self.function.sites[site].inputs.iter().zip(inputs.iter().map(|&id| self.function.graph.value(id)))
        {
            for part in if register.is_uniform() { 0..1 } else { self.parts() } {
                let value = if register.is_uniform() {
                    self.scalar(input, input.ty)
                } else {
                    self.lanes(input, part, input.ty)
                };
                let place = self.offset_of(register, part);
                if register.is_uniform() || input.width() == 32 {
                    self.text.store(&value, &registers, place);
                    continue;
                }
                for half in 0..2 {
                    let shifted = self.text.binary("lshr", &value, &value.ty.constant(32 * half as u64));
                    let word = self.text.convert("trunc", &shifted, value.ty.of("i32"));
                    self.text.store(&word, &registers, place + 4 * LANES * half);
                }
            }
        }
        let text = &mut self.text;
        text.store(&wave(), &context(), offset_of!(Context, wave));
        let (function, done) =
            (text.load_invariant(POINTER, &context(), offset_of!(Context, call)), text.fresh("called"));
        let is_good = compute!(text, BOOL, "call zeroext i1 {}({}, i32 {site})", function.name, context());
        text.expect(&is_good, &done, "stop.fault");
        text.label(&done);
    }

    pub(super) fn output(&mut self, register: Register, ty: Ty, part: usize) -> Operand {
        let registers = self.of_wave(POINTER, offset_of!(Context, registers));
        self.text.load(ty, &registers, self.offset_of(register, part))
    }

    pub(super) fn require(&mut self, value: Value<'a>, site: usize, is_fatal: bool) {
        let (truth, [holds, fails]) =
            (self.scalar(value.argument(0), Type::Bool), ["holds", "fails"].map(|stem| self.text.fresh(stem)));
        self.text.expect(&truth, &holds, &fails);
        self.aside(&fails, |emitter| {
            emitter.call(site, &value.node().arguments[1..]);
            emitter.text.jump(if is_fatal { "stop.fault" } else { &holds });
        });
        self.text.label(&holds);
    }

    fn offset_of(&self, register: Register, part: usize) -> usize {
        match register {
            Register::Scalar(index) => 4 * usize::from(index),
            Register::Vector(index) => self.kernel.vector_offset + 4 * (LANES * usize::from(index) + part * self.lanes),
            Register::Scc => unreachable!("sites take truth values as masks"),
        }
    }
}
