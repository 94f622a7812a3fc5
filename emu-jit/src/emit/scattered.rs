//! Accesses that go lane by lane, through a buffer in which the elements are neighbours.
//!
//! A scalar loop is as quick as the host's gathers and scatters, serves every size, and never tears an element.

use emu_isa::ir::{Atomic, Type};
use itertools::Itertools;

use super::Emitter;
use super::text::{DOUBLE_WORD, Operand, POINTER, Text, Ty, WORD, compute, put, vector};
use crate::graph::{Action, Guarded, RUN, Value};

/// How many lanes one turn of a loop over all of them moves.
const UNROLLING: usize = 8;

impl Action {
    /// For an atomic that the host has: its name in `atomicrmw`.
    pub fn opcode(self) -> Option<&'static str> {
        let Self::Update(atomic, ty) = self else { return None };
        Some(match (atomic, ty.is_float(), ty.is_signed()) {
            (Atomic::Swap, false, _) => "xchg",
            (Atomic::Add, true, _) => "fadd",
            (Atomic::Add, ..) => "add",
            (Atomic::Sub, false, _) => "sub",
            (Atomic::And, ..) => "and",
            (Atomic::Or, ..) => "or",
            (Atomic::Xor, ..) => "xor",
            (Atomic::Min, false, false) => "umin",
            (Atomic::Max, false, false) => "umax",
            (Atomic::Min, false, true) => "min",
            (Atomic::Max, false, true) => "max",
            _ => return None,
        })
    }
}

/// One access, as each lane sees it.
struct Transfer {
    action: Action,
    lanes: usize,
    bytes: usize,
    word_stride: usize,
    is_exclusive: bool,
    is_volatile: bool,
    base: Operand,
}

impl<'a> Emitter<'a> {
    pub(super) fn scattered(&mut self, value: Value<'a>, guarded: &Guarded, action: Action, word_stride: u64) {
        self.flush();
        let (site, placement) = (&self.function.sites[guarded.site], &guarded.placement);
        let (inputs, data) = value.node().arguments[3..].split_at(site.inputs.len());
        let (exec, data) = (self.value(inputs[0]), data.iter().map(|&id| self.value(id)).collect_vec());
        self.guard(value, guarded, inputs, |emitter| {
            let (bytes, lanes, base) =
                (usize::from(placement.bytes), emitter.lanes, emitter.pointer(value.argument(1)));
            let (offsets, mask) = (emitter.all_parts(value.argument(2)), emitter.scalar(exec, Type::U64));
            let (run, is_full) =
                (RUN, emitter.text.binary("icmp eq", &mask, &DOUBLE_WORD.constant(emitter.every_lane())));
            let may_be_consecutive = word_stride == 4 && !matches!(action, Action::Update(..));
            let is_consecutive = may_be_consecutive.then(|| emitter.are_consecutive(&offsets, &is_full, run, bytes));
            let pointer = |group: usize| {
                let text = &mut emitter.text;
                let buffer = text.offset(&POINTER.named("%elements"), group * run * bytes);
                let Some(is_consecutive) = &is_consecutive else { return buffer };
                let first = compute!(text, WORD, "extractelement {}, i32 0", offsets[group * run / lanes]);
                let memory = text.element(Ty::integer(8, 0), &base, &first);
                text.select(is_consecutive, &memory, &buffer)
            };
            let pointers = (0..placement.groups).map(pointer).collect_vec();
            for part in emitter.parts().filter(|_| !data.is_empty()) {
                let elements = emitter.interleave(&data, placement, part);
                emitter.text.store(&elements, &pointers[part * lanes / run], part * lanes % run * bytes);
            }

            let text = &mut emitter.text;
            let [apart, moved] = ["apart", "moved"].map(|stem| text.fresh(stem));
            text.branch(&is_consecutive.unwrap_or(Ty::integer(1, 0).constant(0)), &moved, &apart);
            text.label(&apart);
            offsets
                .iter()
                .enumerate()
                .for_each(|(part, offsets)| text.store(offsets, &POINTER.named("%row"), 4 * part * lanes));
            let is_copying = emitter.copying_sites.contains(&guarded.site);
            let base =
                if is_copying { emitter.through_copies(guarded.site, bytes, &base, &offsets, &is_full) } else { base };
            let text = &mut emitter.text;
            let transfer = Transfer {
                action,
                lanes: placement.offsets.len(),
                bytes,
                word_stride: word_stride as usize,
                is_exclusive: guarded.is_exclusive,
                is_volatile: site.polls,
                base,
            };
            transfer.each_lane(text, &mask, &moved);
            text.label(&moved);
            let results = pointers.iter().filter(|_| action != Action::Store);
            results.map(|pointer| text.convert("ptrtoint", pointer, DOUBLE_WORD)).collect()
        });
    }

    /// Whether every lane is active, and follows the one before it in its run.
    fn are_consecutive(&mut self, offsets: &[Operand], is_full: &Operand, run: usize, bytes: usize) -> Operand {
        let (text, lanes) = (&mut self.text, self.lanes);
        let expected = (0..lanes * offsets.len()).step_by(lanes).map(|first| {
            let leading = &offsets[first / run * run / lanes];
            let start = text.shuffle(leading, leading, std::iter::repeat_n(0, lanes));
            text.binary("add", &start, &vector("i32", (first..first + lanes).map(|lane| (lane % run * bytes) as u64)))
        });
        let expected = expected.collect_vec();
        let follows = text.are_equal(offsets, &expected);
        text.binary("and", &follows, is_full)
    }
}

impl Transfer {
    fn each_lane(&self, text: &mut Text, mask: &Operand, done: &str) {
        let [all, every, some, next, active] = ["all", "every", "some", "next", "active"].map(|stem| text.fresh(stem));
        let (lane, rest) =
            (DOUBLE_WORD.named(format_args!("%{every}.lane")), DOUBLE_WORD.named(format_args!("%{next}.rest")));
        // An inactive lane may as well load from the offset zero.
        let count = text.intrinsic("ctpop", DOUBLE_WORD, std::slice::from_ref(mask));
        let is_crowded = text.binary(
            "icmp uge",
            &count,
            &DOUBLE_WORD.constant(if self.action == Action::Load { 3 * self.lanes / 8 } else { self.lanes } as u64),
        );
        text.branch(&is_crowded, &all, &some);

        put!(
            text,
            "{all}:\n  br label %{every}\n{every}:\n  {0} = phi i64 [0, %{all}], [{0}.next, %{every}]",
            lane.name
        );
        for step in 0..UNROLLING {
            let own = text.binary("or disjoint", &lane, &DOUBLE_WORD.constant(step as u64));
            self.one_lane(text, &own);
        }
        text.repeat(&lane, UNROLLING, self.lanes, &every, done);

        put!(
            text,
            "{some}:\n  br label %{next}\n{next}:\n  {0} = phi i64 [{1}, %{some}], [{0}.next, %{active}]",
            rest.name,
            mask.name
        );
        let is_over = text.binary("icmp eq", &rest, &DOUBLE_WORD.constant(0));
        text.branch(&is_over, done, &active);
        text.label(&active);
        let own = text.intrinsic("cttz", DOUBLE_WORD, &[rest.clone(), Ty::integer(1, 0).constant(1)]);
        self.one_lane(text, &own);
        let below = text.binary("sub", &rest, &DOUBLE_WORD.constant(1));
        put!(text, "  {0}.next = and {below}, {0}\n  br label %{next}", rest.name);
    }

    fn one_lane(&self, text: &mut Text, lane: &Operand) {
        let offset = text.element(WORD, &POINTER.named("%row"), lane);
        let offset = text.load(WORD, &offset, 0);
        let offset = text.convert("zext", &offset, DOUBLE_WORD);
        let memory = text.element(Ty::integer(8, 0), &self.base, &offset);
        let buffer = compute!(text, POINTER, "getelementptr [{} x i8], ptr %elements, {lane}", self.bytes);
        let size = if self.word_stride == 4 { self.bytes } else { self.bytes.min(4) };
        let ty = match self.action {
            Action::Update(_, Type::F32) => Ty::scalar("float"),
            Action::Update(_, Type::F64) => Ty::scalar("double"),
            _ if size > 8 => Ty::integer(32, size / 4),
            _ => Ty::integer(8 * size as u32, 0),
        };
        for word in 0..self.bytes / size {
            let memory = text.offset(&memory, word * self.word_stride);
            let own = (self.action != Action::Load).then(|| text.load(ty, &buffer, 4 * word));
            let old = match (self.action.opcode(), own) {
                (Some(opcode), Some(own)) if self.is_exclusive => update(text, opcode, &memory, &own),
                (Some(opcode), Some(own)) => compute!(text, ty, "atomicrmw {opcode} {memory}, {own} seq_cst"),
                (_, Some(own)) => {
                    text.store(&own, &memory, 0);
                    continue;
                }
                (_, None) => compute!(
                    text,
                    ty,
                    "load {} {ty}, {memory}, align 1",
                    if self.is_volatile { "volatile" } else { "" }
                ),
            };
            text.store(&old, &buffer, 4 * word);
        }
    }
}

/// One thread runs all of a block's waves, so an atomic in their own memory is a plain operation.
fn update(text: &mut Text, opcode: &str, memory: &Operand, operand: &Operand) -> Operand {
    let old = text.load(operand.ty, memory, 0);
    let new = match opcode {
        "xchg" => operand.clone(),
        "min" | "max" => text.intrinsic(&format!("s{opcode}"), old.ty, &[old.clone(), operand.clone()]),
        "umin" | "umax" => text.intrinsic(opcode, old.ty, &[old.clone(), operand.clone()]),
        _ => text.binary(opcode, &old, operand),
    };
    text.store(&new, memory, 0);
    old
}
