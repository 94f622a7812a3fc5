//! From the graph to one LLVM function, which runs whole blocks. See [`Context`](crate::Context) for how.
//!
//! A vector is split into parts as wide as the host's registers. A wave's turn ends at a barrier: it stores what it
//! will need in its frame, and a later turn enters the function's body at that point.

mod alu;
mod calls;
mod lines;
mod liveness;
mod memory;
mod scattered;
mod store;
mod text;
mod turns;
mod values;

use emu_isa::ir::Type;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::liveness::{Liveness, most_live};
use self::text::{Operand, POINTER, Text, Ty, put};
use crate::graph::{Guarded, Id, Op, Value};
use crate::translate::{Edge, Function, Pause};
use crate::{InstructionSet, Kernel, Stop};

/// What an operation that may be polling counts as, so that a block that waits for another is parked soon.
const POLLING_WORK: usize = 1000;

pub(crate) struct Assembly {
    pub text: String,
    /// Of one wave.
    pub frame_bytes: usize,
    /// The address at which a wave goes on after each kind of pause.
    pub resume_points: Vec<u64>,
}

struct Emitter<'a> {
    kernel: &'a Kernel<'a>,
    function: &'a Function,
    liveness: &'a Liveness,
    text: Text,
    /// The lanes in one part of a vector.
    lanes: usize,
    /// The values that reach their users in other ways than by name, as phis do. Some have a place in the frame.
    variables: FxHashMap<Id, Option<usize>>,
    /// For each site that is worth prefetching for: the place in the frame of the address that it last had.
    last_addresses: FxHashMap<usize, usize>,
    copying_sites: Vec<usize>,
    may_stream: bool,
    /// By node and part. The others are known only for the rest of this block, or of this side path.
    named: FxHashMap<(Id, usize), Operand>,
    nearby: values::Nearby,
    /// Vector operations that have been put off, so that each part can go through all of them at once.
    pending: Vec<Id>,
    /// The blocks at which a turn may begin.
    entries: Vec<usize>,
}

pub(crate) fn emit(kernel: &Kernel, function: &Function) -> Assembly {
    let liveness = &Liveness::of(function);
    let lanes = if kernel.instructions == InstructionSet::Avx512 { 16 } else { 8 };
    let (text, variables, last_addresses, copying_sites, named, nearby, pending, entries) = Default::default();
    let mut emitter = Emitter {
        kernel,
        function,
        liveness,
        text,
        lanes,
        variables,
        last_addresses,
        copying_sites,
        may_stream: false,
        named,
        nearby,
        pending,
        entries,
    };
    emitter.may_stream = emitter.is_independent();
    let frame_bytes = emitter.lay_out_frame();
    emitter.begin(frame_bytes);
    (0..function.blocks.len()).for_each(|block| emitter.block(block));
    emitter.end();
    let resume_points = emitter.entries.iter().map(|&block| function.blocks[block].start).collect();
    Assembly { text: emitter.text.written, frame_bytes, resume_points }
}

impl<'a> Emitter<'a> {
    fn value(&self, id: Id) -> Value<'a> {
        self.function.graph.value(id)
    }

    fn parts_of(&self, value: Value) -> std::ops::Range<usize> {
        if value.is_uniform() { 0..1 } else { self.parts() }
    }

    fn parts(&self) -> std::ops::Range<usize> {
        0..self.kernel.lanes() / self.lanes
    }

    /// The mask of every lane, as a double word.
    fn every_lane(&self) -> u64 {
        u64::MAX >> (64 - self.kernel.lanes())
    }

    /// Of one part.
    fn type_of(&self, value: Value, ty: Type) -> Ty {
        let length = if value.is_uniform() { 0 } else { self.lanes };
        let plain = Ty::integer(value.cast(ty).width(), length);
        match ty {
            Type::F32 => plain.of("float"),
            Type::F64 => plain.of("double"),
            _ => plain,
        }
    }

    fn part_bytes(&self, value: Value) -> usize {
        if value.is_uniform() { 8 } else { self.lanes * value.width() as usize / 8 }
    }

    fn lay_out_frame(&mut self) -> usize {
        let blocks = &self.function.blocks;
        let edges = blocks.iter().flat_map(|block| &block.edges);
        self.entries =
            edges.clone().filter(|edge| edge.pause.is_some()).map(|edge| edge.target).sorted().dedup().collect();
        self.variables.extend(edges.flat_map(|edge| self.liveness.moves(blocks, edge)).map(|(phi, _)| (phi, None)));
        let kept = self.entries.iter().flat_map(|&block| &self.liveness.live[block]).map(|&id| self.value(id));
        let mut size = 0;
        for value in kept.sorted_by_key(|value| (value.is_uniform(), value.id)).dedup().collect_vec() {
            self.variables.insert(value.id, Some(size));
            size += self.part_bytes(value) * self.parts_of(value).len();
        }
        for &id in self.liveness.nodes.iter().flatten() {
            if let Op::Locate(Guarded { site, placement, is_exclusive: false })
            | Op::Store(Guarded { site, placement, is_exclusive: false }) = self.value(id).op()
                && placement.offsets.iter().unique().count() >= 16
            {
                self.last_addresses.insert(*site, size);
                size += 8;
            }
        }
        size.next_multiple_of(64)
    }

    fn block(&mut self, index: usize) {
        let block = &self.function.blocks[index];
        self.nearby.forget_since(0);
        self.text.label(&format!("block.{index}"));
        self.liveness.nodes[index].iter().for_each(|&id| self.node(self.value(id)));
        self.flush();
        let labels = block.edges.iter().map(|_| self.text.fresh("edge")).collect_vec();
        match block.condition.map(|truth| self.scalar(self.value(truth), Type::Bool)) {
            Some(truth) => self.text.branch(&truth, &labels[1], &labels[0]),
            None => self.text.jump(labels.first().map_or("ended", String::as_str)),
        }
        for (edge, label) in block.edges.iter().zip(labels) {
            self.aside(&label, |emitter| emitter.edge(index, edge));
        }
    }

    fn node(&mut self, value: Value<'a>) {
        let has_vector_argument = value.node().arguments.iter().any(|&id| !self.value(id).is_uniform());
        if lines::may_write_global(value.op()) {
            self.forget_copies();
        }
        match value.op() {
            Op::Locate(guarded) => self.locate(value, guarded),
            Op::Store(guarded) => self.store(value, guarded),
            &Op::Scattered { ref guarded, action, word_stride } => self.scattered(value, guarded, action, word_stride),
            &Op::Call { site, .. } => {
                self.flush();
                self.call(site, &value.node().arguments);
            }
            &Op::Require { site, is_fatal } => self.require(value, site, is_fatal),
            Op::Fence => {
                self.flush();
                put!(self.text, "  fence seq_cst");
            }
            // The next call would overwrite it.
            Op::Output(_) => self.parts_of(value).for_each(|part| self.define(value, part)),
            op => {
                if matches!(op, Op::Shuffle(_) | Op::Permute) || value.is_uniform() && has_vector_argument {
                    self.flush();
                }
                if value.is_uniform() { self.define(value, 0) } else { self.pending.push(value.id) }
            }
        }
    }

    /// Parts that go together hide each other's latency, but their values must be near to fitting in registers.
    fn flush(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        let registers = 2 * self.lanes;
        let together = (3 * registers / most_live(&self.function.graph, &pending)).clamp(1, 4);
        for parts in &self.parts().chunks(1 << together.ilog2()) {
            for (&id, part) in pending.iter().cartesian_product(parts.collect_vec()) {
                self.define(self.value(id), part);
            }
        }
    }

    /// Writes a side path, which must end in a jump.
    fn aside(&mut self, label: &str, write: impl FnOnce(&mut Self)) {
        let mark = self.nearby.mark();
        self.text.label(label);
        write(self);
        self.nearby.forget_since(mark);
    }

    fn edge(&mut self, from: usize, edge: &Edge) {
        let (blocks, target) = (&self.function.blocks, format!("block.{}", edge.target));
        let moves =
            self.liveness.moves(blocks, edge).into_iter().map(|(phi, operand)| (self.value(phi), self.value(operand)));
        let moves =
            moves.flat_map(|(phi, operand)| self.parts_of(phi).map(move |part| (phi, part, operand))).collect_vec();
        let operands = moves.iter().map(|&(phi, part, operand)| self.like(phi, operand, part, phi.ty)).collect_vec();
        for ((phi, part, _), operand) in moves.into_iter().zip(operands) {
            self.text.store(&operand, &variable(phi.id, part), 0);
        }
        let Some(pause) = edge.pause else { return self.text.jump(&target) };
        if pause == Pause::Loop {
            let (has_budget, interrupted) =
                (self.spend(self.work_of(edge.target..from + 1)), self.text.fresh("interrupted"));
            self.text.expect(&has_budget, &target, &interrupted);
            self.text.label(&interrupted);
        }
        let unsaved = &self.liveness.live[edge.target] - &self.liveness.saved_along(blocks, from, edge);
        unsaved.into_iter().for_each(|id| self.transfer(id, true));
        let stop = match pause {
            Pause::Barrier => None,
            Pause::Sleep => Some(Stop::Asleep),
            Pause::Loop => Some(Stop::Interrupted),
        };
        self.end_turn(edge.target, stop);
    }

    /// Copies a variable to its place in the frame, or back.
    fn transfer(&mut self, id: Id, is_saving: bool) {
        let (value, frame) = (self.value(id), POINTER.named("%frame"));
        let start = self.variables[&id].expect("what is live at an entry has a place");
        for part in self.parts_of(value) {
            let ends = [(&variable(id, part), 0), (&frame, start + part * self.part_bytes(value))];
            let [(from, from_offset), (to, to_offset)] = if is_saving { ends } else { [ends[1], ends[0]] };
            let moved = self.text.load(self.type_of(value, value.ty), from, from_offset);
            self.text.store(&moved, to, to_offset);
        }
    }

    fn work_of(&self, blocks: std::ops::Range<usize>) -> usize {
        let polls = |id: Id| match *self.value(id).op() {
            Op::Fetch { is_volatile, .. } => is_volatile,
            Op::Call { site, .. } | Op::Scattered { guarded: Guarded { site, .. }, .. } => {
                self.function.sites[site].polls
            }
            _ => false,
        };
        let nodes = self.liveness.nodes[blocks].iter().flatten();
        1 + nodes.map(|&id| if polls(id) { POLLING_WORK } else { 1 }).sum::<usize>()
    }
}

/// LLVM turns these slots back into SSA form.
fn variable(id: Id, part: usize) -> Operand {
    POINTER.named(format_args!("%variable.{}.{part}", id.0))
}
