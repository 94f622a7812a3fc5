//! Stores of whole parts.

use std::mem::offset_of;

use emu_isa::ir::Type;
use itertools::Itertools;

use super::Emitter;
use super::memory::CACHE_LINE;
use super::text::{DOUBLE_WORD, Operand, Ty, WORD, put};
use super::turns::context;
use crate::graph::{Guarded, Op, Value};
use crate::site::Placement;
use crate::{Context, InstructionSet};

/// If one store of a launch writes this much, it would leave the caches before anyone read it.
const STREAMING_BYTES: usize = 48 << 20;

#[derive(Clone, Copy)]
enum Manner<'a> {
    Whole,
    /// Past the caches, which saves reading each line first.
    Streaming,
    Masked(Value<'a>),
}

impl<'a> Emitter<'a> {
    pub(super) fn store(&mut self, value: Value<'a>, guarded: &Guarded) {
        let Guarded { site, placement, is_exclusive } = guarded;
        self.flush();
        let (inputs, data) =
            value.node().arguments[1 + placement.groups..].split_at(self.function.sites[*site].inputs.len());
        let (exec, data) = (self.value(inputs[0]), data.iter().map(|&id| self.value(id)).collect_vec());
        let [checked, stray, missed, full, whole, streaming, masked, stored] =
            ["checked", "stray", "missed", "full", "whole", "streaming", "masked", "stored"]
                .map(|stem| self.text.fresh(stem));
        let (is_good, mask) = (self.scalar(value.argument(0), Type::Bool), self.scalar(exec, Type::U64));
        self.text.expect(&is_good, &checked, &stray);
        // Compilers do not branch around a short store that no lane makes, and its address is then anything.
        self.aside(&stray, |emitter| {
            let is_idle = emitter.text.binary("icmp eq", &mask, &DOUBLE_WORD.constant(0));
            emitter.text.branch(&is_idle, &stored, &missed);
        });
        self.aside(&missed, |emitter| {
            emitter.call(*site, inputs);
            emitter.text.jump(&stored);
        });

        self.text.label(&checked);
        // AVX2 has no masked store of bytes or halves.
        let can_mask = *is_exclusive || placement.bytes >= 4 || self.kernel.instructions == InstructionSet::Avx512;
        let (test, bits, otherwise) = match () {
            () if placement.is_single() => ("icmp ne", 0, &stored),
            () => (
                "icmp eq",
                self.every_lane(),
                if can_mask && exec.as_constant() != Some(self.every_lane()) { &masked } else { &missed },
            ),
        };
        let is_full = self.text.binary(test, &mask, &DOUBLE_WORD.constant(bits));
        self.text.branch(&is_full, &full, otherwise);
        let may_stream = self.may_stream && !is_exclusive && fills_lines(placement);
        self.aside(&full, |emitter| match may_stream.then(|| emitter.should_stream(value, placement)) {
            Some(should) => emitter.text.branch(&should, &streaming, &whole),
            None => emitter.text.jump(&whole),
        });
        let ways = [
            (&whole, Manner::Whole, true),
            (&streaming, Manner::Streaming, may_stream),
            (&masked, Manner::Masked(exec), *otherwise == masked),
        ];
        for (label, manner, _) in ways.into_iter().filter(|&(.., is_used)| is_used) {
            self.aside(label, |emitter| {
                emitter.store_parts(value, guarded, &data, manner);
                emitter.text.jump(&stored);
            });
        }
        self.text.label(&stored);
    }

    /// Streaming stores are not kept in order, so only a kernel whose waves tell each other nothing may have them.
    pub(super) fn is_independent(&self) -> bool {
        let communicates = |op: &Op| match *op {
            Op::Scattered { ref guarded, .. } => {
                self.function.sites[guarded.site].polls || super::lines::may_write_global(op)
            }
            Op::Fetch { is_volatile, .. } => is_volatile,
            _ => matches!(op, Op::Fence | Op::Call { is_pure: false, .. }),
        };
        !self.liveness.nodes.iter().flatten().any(|&id| communicates(self.value(id).op()))
    }

    fn should_stream(&mut self, value: Value<'a>, placement: &Placement) -> Operand {
        let pointers = (1..=placement.groups).map(|index| self.scalar(value.argument(index), Type::U64)).collect_vec();
        let text = &mut self.text;
        let sizes = [0, 4, 8].map(|axis| text.load_invariant(WORD, &context(), offset_of!(Context, grid) + axis));
        let (blocks, any) = (text.reduce("mul", sizes), text.reduce("or", pointers));
        let enough = STREAMING_BYTES / (self.kernel.waves.len() * self.kernel.lanes() * usize::from(placement.bytes));
        let within = text.binary("and", &any, &DOUBLE_WORD.constant(CACHE_LINE - 1));
        let tests = [
            text.binary("icmp uge", &blocks, &WORD.constant(enough as u64)),
            text.binary("icmp eq", &within, &DOUBLE_WORD.constant(0)),
        ];
        text.reduce("and", tests)
    }

    fn store_parts(&mut self, value: Value<'a>, guarded: &Guarded, data: &[Value<'a>], manner: Manner<'a>) {
        let placement = &guarded.placement;
        if !matches!(manner, Manner::Streaming) {
            self.prefetch(value, guarded);
        }
        for part in if placement.is_single() { 0..1 } else { self.parts() } {
            let first = part * self.lanes;
            let pointer = self.pointer(value.argument(1 + placement.group_of(first)));
            for (row, data) in (0..).zip(data.chunks(if placement.word_stride == 4 { data.len() } else { 1 })) {
                let place =
                    self.text.offset(&pointer, (placement.offsets[first] + row * placement.word_stride) as usize);
                let elements = self.interleave(data, placement, part);
                match manner {
                    Manner::Whole => self.text.store(&elements, &place, 0),
                    Manner::Streaming => put!(
                        self.text,
                        "  store {elements}, {place}, align {}, !nontemporal !{{i32 1}}",
                        4 * self.lanes
                    ),
                    Manner::Masked(exec) => self.store_masked(&elements, &place, exec, part, guarded.is_exclusive),
                }
            }
        }
    }

    /// The elements of one part as they lie in memory, or that of one lane if all have the same address.
    pub(super) fn interleave(&mut self, data: &[Value<'a>], placement: &Placement, part: usize) -> Operand {
        let (count, lanes) = (data.len(), if placement.is_single() { 1 } else { self.lanes });
        let rows = data.iter().map(|&row| self.lanes(row, part, row.ty)).collect_vec();
        let rows = self.text.concatenate(&rows);
        let elements =
            self.text.shuffle(&rows, &rows, (0..count * lanes).map(|at| at % count * self.lanes + at / count));
        match placement.bytes {
            bytes @ ..4 => self.text.convert("trunc", &elements, Ty::integer(8 * u32::from(bytes), lanes)),
            _ => elements,
        }
    }

    fn store_masked(&mut self, elements: &Operand, place: &Operand, exec: Value<'a>, part: usize, is_exclusive: bool) {
        let (ty, lanes, mask) = (elements.ty, self.lanes, self.lane_bits(exec, part));
        let mask = self.text.shuffle(&mask, &mask, (0..ty.length).map(|at| at * lanes / ty.length));
        if is_exclusive {
            let old = self.text.load(ty, place, 0);
            let mixed = self.text.select(&mask, elements, &old);
            return self.text.store(&mixed, place, 0);
        }
        put!(self.text, "  call void @llvm.masked.store.{}.p0({elements}, {place}, i32 1, {mask})", ty.suffix());
    }
}

/// Whether each sixteen lanes are whole lines, if their group's pointer is the start of one.
fn fills_lines(placement: &Placement) -> bool {
    let starts_line = placement.offsets.iter().step_by(16).all(|offset| offset.is_multiple_of(CACHE_LINE));
    matches!(placement.bytes, 4 | 8 | 16) && starts_line && !placement.is_single()
}
