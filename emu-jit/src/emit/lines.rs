//! For a loop in which each lane walks along a row of its own.
//!
//! Rows that are a large power of two apart all fall in one set of the host's cache, which holds only a dozen lines. So
//! each lane's line is copied aside once, and later turns of the loop read the copy.

use std::ops::Range;

use emu_isa::ir::LANES;
use itertools::Itertools;

use super::Emitter;
use super::memory::CACHE_LINE as LINE;
use super::text::{DOUBLE_WORD, Operand, POINTER, Text, Ty, WORD, compute, put, vector};
use crate::graph::{Action, Guarded, Op};

/// Lanes that are a multiple of this apart have too few sets between them.
const CROWDING: u64 = 1024;
/// The copies are on the stack.
const MAX_SITES: usize = 4;

impl Emitter<'_> {
    /// The scattered loads in loops that write nothing, where a copy stays good.
    pub(super) fn choose_copying_sites(&mut self) {
        let blocks = self.function.blocks.iter().enumerate();
        let loops = blocks.flat_map(|(latch, block)| block.edges.iter().map(move |edge| edge.target..latch + 1));
        let operations =
            |blocks: Range<usize>| self.liveness.nodes[blocks].iter().flatten().map(|&id| self.value(id).op());
        let quiet = loops.filter(|blocks| !blocks.is_empty() && !operations(blocks.clone()).any(may_write_global));
        let site = |op: &Op| match *op {
            Op::Scattered { guarded: Guarded { site, is_exclusive: false, .. }, .. } => Some(site),
            _ => None,
        };
        let sites = quiet.flat_map(operations).filter_map(site).filter(|&site| !self.function.sites[site].polls);
        self.copying_sites = sites.unique().take(MAX_SITES).collect();
        for site in &self.copying_sites {
            put!(self.text, "  %lines.{site} = alloca [{} x i8], align {LINE}", LANES as u64 * LINE);
            put!(self.text, "  %copied.{site} = alloca <2 x i64>");
        }
    }

    pub(super) fn forget_copies(&mut self) {
        for site in &self.copying_sites {
            put!(self.text, "  store <2 x i64> zeroinitializer, ptr %copied.{site}");
        }
    }

    /// If the lanes are crowded, points them at the copies: changes their offsets in `%row`, and gives the new base.
    pub(super) fn through_copies(
        &mut self,
        site: usize,
        bytes: usize,
        base: &Operand,
        offsets: &[Operand],
        is_full: &Operand,
    ) -> Operand {
        let (text, lanes) = (&mut self.text, self.lanes);
        let [plain, suspect, crowded, copied, chosen] =
            ["plain", "suspect", "crowded", "copied", "chosen"].map(|stem| text.fresh(stem));
        let [first, second] = [0, 1].map(|lane| compute!(text, WORD, "extractelement {}, i32 {lane}", offsets[0]));
        let step = text.binary("sub", &second, &first);
        let remainder = text.binary("and", &step, &WORD.constant(CROWDING - 1));
        let tests = [
            text.binary("icmp eq", &remainder, &WORD.constant(0)),
            text.binary("icmp sgt", &step, &WORD.constant(0)),
            is_full.clone(),
        ];
        let may_be_crowded = text.reduce("and", tests);
        text.branch(&may_be_crowded, &suspect, &plain);

        text.label(&suspect);
        let [firsts, steps] = [&first, &step].map(|scalar| text.broadcast(scalar, lanes));
        let numbers =
            |part: usize, scale: u64| vector("i32", (part * lanes..(part + 1) * lanes).map(|lane| lane as u64 * scale));
        let expected = (0..offsets.len()).map(|part| {
            let distances = text.binary("mul", &steps, &numbers(part, 1));
            text.binary("add", &firsts, &distances)
        });
        let expected = expected.collect_vec();
        let address = text.element(Ty::integer(8, 0), base, &first);
        let address = text.convert("ptrtoint", &address, DOUBLE_WORD);
        let within = text.binary("and", &address, &DOUBLE_WORD.constant(LINE - 1));
        let tests = [
            text.are_equal(offsets, &expected),
            text.binary("icmp ule", &within, &DOUBLE_WORD.constant(LINE - bytes as u64)),
        ];
        let is_crowded = text.reduce("and", tests);
        text.branch(&is_crowded, &crowded, &plain);

        text.label(&crowded);
        let (line, step) = (text.binary("sub", &address, &within), text.convert("zext", &step, DOUBLE_WORD));
        copy_lines(text, site, &line, &step, lanes * offsets.len(), &copied);
        text.label(&copied);
        (0..offsets.len()).for_each(|part| text.store(&numbers(part, LINE), &POINTER.named("%row"), 4 * part * lanes));
        let copies = text.element(Ty::integer(8, 0), &POINTER.named(format_args!("%lines.{site}")), &within);
        put!(text, "  br label %{chosen}\n{plain}:\n  br label %{chosen}\n{chosen}:");
        compute!(text, POINTER, "phi ptr [{}, %{plain}], [{}, %{copied}]", base.name, copies.name)
    }
}

pub(super) fn may_write_global(op: &Op) -> bool {
    match op {
        Op::Store(guarded) | Op::Scattered { guarded, action: Action::Store | Action::Update(..), .. } => {
            !guarded.is_exclusive
        }
        _ => matches!(op, Op::Call { is_pure: false, .. } | Op::Fence),
    }
}

/// Unless they are there already. Memory is allowed in whole lines, so the lanes' own checks cover this.
fn copy_lines(text: &mut Text, site: usize, line: &Operand, step: &Operand, lanes: usize, done: &str) {
    let ([stale, each], kept) =
        (["stale", "each"].map(|stem| text.fresh(stem)), POINTER.named(format_args!("%copied.{site}")));
    let tests = [(line, 0), (step, 8)].map(|(wanted, offset)| {
        let old = text.load(DOUBLE_WORD, &kept, offset);
        text.store(wanted, &kept, offset);
        text.binary("icmp eq", &old, wanted)
    });
    let is_there = text.reduce("and", tests);
    text.branch(&is_there, done, &stale);
    let lane = DOUBLE_WORD.named(format_args!("%{each}.lane"));
    put!(text, "{stale}:\n  br label %{each}\n{each}:\n  {0} = phi i64 [0, %{stale}], [{0}.next, %{each}]", lane.name);
    let (ty, distance) = (Ty::integer(8, LINE as usize), text.binary("mul", &lane, step));
    let source = text.binary("add", line, &distance);
    let source = text.convert("inttoptr", &source, POINTER);
    let (bytes, copy) =
        (text.load(ty, &source, 0), text.element(ty, &POINTER.named(format_args!("%lines.{site}")), &lane));
    text.store(&bytes, &copy, 0);
    text.repeat(&lane, 1, lanes, &each, done);
}
