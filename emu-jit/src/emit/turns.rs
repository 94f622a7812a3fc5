//! The frame of the function: the loops over blocks, rounds and waves around the kernel's own code.

use std::mem::offset_of;

use emu_isa::ir::LANES;
use itertools::Itertools;

use super::text::{BOOL, DOUBLE_WORD, Operand, POINTER, Ty, WORD, compute, put, vector};
use super::{Emitter, variable};
use crate::{Context, ENDED, Stop};

pub(super) fn context() -> Operand {
    POINTER.named("%context")
}

pub(super) fn wave() -> Operand {
    WORD.named("%wave")
}

impl Emitter<'_> {
    pub(super) fn begin(&mut self, frame_bytes: usize) {
        let threads =
            vector("i32", self.kernel.waves.iter().flat_map(|(indices, _)| indices.iter().copied().map(u64::from)));
        put!(self.text, "@threads = private constant {threads}, align 64");
        put!(self.text, "define i32 @run(ptr %context) #0 {{");
        put!(
            self.text,
            "  %budget = alloca i64\n  %is_alive = alloca i1\n  %next_wave = alloca i32\n  %row = alloca [{LANES} x i32], align 64"
        );
        put!(self.text, "  %elements = alloca [{LANES} x i128], align 64");
        self.choose_copying_sites();
        for value in self.variables.keys().sorted().map(|&id| self.value(id)).collect_vec() {
            for part in self.parts_of(value) {
                let ty = self.type_of(value, value.ty);
                put!(self.text, "  {} = alloca {ty}", variable(value.id, part).name);
            }
        }
        let (text, waves) = (&mut self.text, self.kernel.waves.len());
        for (ty, field, slot) in
            [(DOUBLE_WORD, offset_of!(Context, budget), "%budget"), (WORD, offset_of!(Context, wave), "%next_wave")]
        {
            let first = text.load(ty, &context(), field);
            text.store(&first, &POINTER.named(slot), 0);
        }
        let (single, frames) = (
            text.load(WORD, &context(), offset_of!(Context, is_single_turn)),
            text.load(POINTER, &context(), offset_of!(Context, frames)),
        );
        put!(text, "  %is_single_turn = icmp ne {single}, 0\n  %waves = select i1 %is_single_turn, i32 0, i32 {waves}");
        put!(text, "  store i1 false, ptr %is_alive\n  br label %turn");

        text.label("turn");
        self.forget_copies();
        let text = &mut self.text;
        put!(
            text,
            "  %wave = load i32, ptr %next_wave\n  %frame = getelementptr [{frame_bytes} x i8], {frames}, i32 %wave"
        );
        put!(text, "  %resume = getelementptr i32, ptr %context, i32 %wave");
        const _: () = assert!(offset_of!(Context, resume) == 0);
        let entry = text.load(WORD, &POINTER.named("%resume"), 0);
        let cases = self
            .entries
            .iter()
            .zip(ENDED + 1..)
            .map(|(block, number)| format!("i32 {number}, label %entry.{block}"))
            .join(" ");
        put!(text, "  switch {entry}, label %impossible [i32 0, label %block.0 i32 {ENDED}, label %turn_over {cases}]");
        put!(text, "impossible:\n  unreachable");
        for block in self.entries.clone() {
            self.text.label(&format!("entry.{block}"));
            self.liveness.live[block].iter().for_each(|&id| self.transfer(id, false));
            self.text.jump(&format!("block.{block}"));
        }
    }

    /// The wave's next turn begins at `block`. Unless the function stops, the next wave has its turn.
    pub(super) fn end_turn(&mut self, block: usize, stop: Option<Stop>) {
        let position = self.entries.binary_search(&block).expect("every pause has an entry");
        put!(self.text, "  store i32 {}, ptr %resume", ENDED as usize + 1 + position);
        match stop {
            Some(stop) => self.stop(stop, &wave()),
            None => put!(self.text, "  store i1 true, ptr %is_alive\n  br label %turn_over"),
        }
    }

    /// Gives whether any budget is left.
    pub(super) fn spend(&mut self, work: usize) -> Operand {
        let (text, slot) = (&mut self.text, POINTER.named("%budget"));
        let budget = text.load(DOUBLE_WORD, &slot, 0);
        let rest = text.binary("sub", &budget, &DOUBLE_WORD.constant(work as u64));
        text.store(&rest, &slot, 0);
        text.binary("icmp sge", &rest, &DOUBLE_WORD.constant(0))
    }

    fn stop(&mut self, stop: Stop, wave: &Operand) {
        let budget = self.text.load(DOUBLE_WORD, &POINTER.named("%budget"), 0);
        self.text.store(&budget, &context(), offset_of!(Context, budget));
        self.text.store(wave, &context(), offset_of!(Context, wave));
        if self.may_stream {
            put!(self.text, "  call void @llvm.x86.sse.sfence()");
        }
        put!(self.text, "  ret i32 {}", stop as u32);
    }

    pub(super) fn end(&mut self) {
        let text = &mut self.text;
        put!(text, "ended:\n  store i32 {ENDED}, ptr %resume\n  br label %turn_over");
        text.label("turn_over");
        let next = text.binary("add", &wave(), &WORD.constant(1));
        put!(text, "  store {next}, ptr %next_wave");
        let has_more = text.binary("icmp ult", &next, &WORD.named("%waves"));
        text.branch(&has_more, "turn", "waves_over");
        text.label("waves_over");
        text.branch(&BOOL.named("%is_single_turn"), "stop.between_turns", "round_over");
        text.label("round_over");
        let is_alive = text.load(BOOL, &POINTER.named("%is_alive"), 0);
        text.branch(&is_alive, "round", "block_over");
        self.next_block();

        self.text.label("round");
        put!(self.text, "  store i1 false, ptr %is_alive\n  store i32 0, ptr %next_wave");
        let work = self.work_of(0..self.function.blocks.len()) * self.kernel.waves.len() / (self.entries.len() + 1);
        let has_budget = self.spend(work + 1);
        self.text.expect(&has_budget, "turn", "stop.between_turns");
        for (label, stop) in [("between_turns", Stop::TurnOver), ("finished", Stop::Finished), ("fault", Stop::Fault)] {
            self.text.label(&format!("stop.{label}"));
            self.stop(stop, &WORD.constant(0));
        }
        put!(self.text, "}}\nattributes #0 = {{ nounwind {} }}", crate::llvm::attributes(self.kernel.instructions));
    }

    fn next_block(&mut self) {
        let text = &mut self.text;
        text.label("block_over");
        let left = text.load(DOUBLE_WORD, &context(), offset_of!(Context, blocks_left));
        let has_more = text.binary("icmp ne", &left, &DOUBLE_WORD.constant(0));
        text.expect(&has_more, "next_block", "stop.finished");
        text.label("next_block");
        let left = text.binary("sub", &left, &DOUBLE_WORD.constant(1));
        text.store(&left, &context(), offset_of!(Context, blocks_left));
        text.store(
            &Ty::integer(32, self.kernel.waves.len().next_power_of_two()).constant(0),
            &context(),
            offset_of!(Context, resume),
        );
        for axis in 0..3 {
            let (place, carry) = (offset_of!(Context, block) + 4 * axis, text.fresh("carry"));
            let (index, size) =
                (text.load(WORD, &context(), place), text.load(WORD, &context(), offset_of!(Context, grid) + 4 * axis));
            let next = compute!(text, WORD, "add {index}, 1");
            text.store(&next, &context(), place);
            let fits = text.binary("icmp ult", &next, &size);
            text.branch(&fits, "round", &carry);
            text.label(&carry);
            text.store(&WORD.constant(0), &context(), place);
        }
        text.jump("round");
    }
}
