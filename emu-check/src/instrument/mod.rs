//! Lowers machine code to wave IR with probes in it, which either tier then runs.

mod unwritten;
mod waits;

use std::sync::Arc;

use emu_core::Check;
use emu_isa::ir::{
    Access, Atomic, Block, Builder, Exchange, Exit, Expr, Location, Node, Op, Probe, Register, Space, Value,
};
use emu_isa::{Descriptor, Processor, decode, lower_block};
use parking_lot::Mutex;

pub(crate) use self::unwritten::DECIDED;
use self::unwritten::Shadows;
use self::waits::Waits;
use crate::{Checker, Code};

/// Fewer than without probes, since each becomes several operations.
const MAX_INSTRUCTIONS_PER_BLOCK: usize = 128;
/// Whether the wave has waited for its stores since its last access.
const HAS_WAITED: Register = Register::Scalar(Register::SCALARS_WITH_SHADOWS - 1);

/// For one kernel.
pub struct Instrumenter {
    processor: Processor,
    kernel: Descriptor,
    code: Arc<Code>,
    waits: Option<Mutex<Waits>>,
    tracks_unwritten: bool,
    probes_accesses: bool,
    counts: bool,
    /// Under a seed, another wave may come between any two accesses.
    yields_after_access: bool,
}

/// The instrumenting of one instruction.
struct Pass<'a, 'b> {
    settings: &'a Instrumenter,
    ir: &'b Builder,
    source: &'a Block,
    values: Vec<Expr<'b>>,
    shadows: Option<Shadows<'b>>,
}

impl Instrumenter {
    pub fn new(checker: &Checker, processor: Processor, kernel: &Descriptor, code: Arc<Code>) -> Self {
        let has = |check| checker.options.has(check);
        Self {
            processor,
            kernel: kernel.clone(),
            code,
            waits: has(Check::Sync).then(Mutex::default),
            tracks_unwritten: has(Check::Uninit),
            probes_accesses: [Check::Uninit, Check::Race, Check::Sync].into_iter().any(has),
            counts: checker.options.coverage.is_some(),
            yields_after_access: checker.options.seed.is_some(),
        }
    }

    /// Whether its blocks use the registers beyond the kernel's own, which must then start as zero.
    pub fn has_shadows(&self) -> bool {
        self.probes_accesses
    }

    /// Like [`lower_block`]. `code_at` gives the module's code from any address on.
    pub fn lower<'c>(&self, code: &[u8], start: Location, code_at: &dyn Fn(u64) -> Option<&'c [u8]>) -> Block {
        let (ir, instructions) = (Builder::new(self.kernel.lanes), self.instructions(code, start));
        let mut exit = Exit::Continue;
        for (index, (address, _, block)) in instructions.iter().enumerate() {
            ir.address.set(*address);
            if self.counts && (index == 0 || writes_exec(&instructions[index - 1].2)) {
                let rest = &instructions[index..];
                let (last, ..) = rest.iter().find(|(.., block)| writes_exec(block)).unwrap_or(&rest[rest.len() - 1]);
                ir.effect(Op::Probe(Probe::Stretch(*last + 1)), &[]);
            }
            let early_use = |waits: &Mutex<Waits>| waits.lock().early_use(self, code_at, *address);
            self.waits.as_ref().and_then(early_use).inspect(|&user| ir.effect(Op::Probe(Probe::Unawaited(user)), &[]));
            if instructions[index].1 && self.probes_accesses {
                ir.write(HAS_WAITED, ir.word(1));
            }
            let shadows = self.tracks_unwritten.then(|| Shadows::new(&ir, self.kernel.vector_registers));
            exit = Pass { settings: self, ir: &ir, source: block, values: Vec::new(), shadows }.run();
        }
        ir.finish(exit, instructions.last().map_or(start, |(.., block)| block.next))
    }

    /// Those of one block, each with its address and whether it waits for stores.
    fn instructions(&self, mut code: &[u8], mut at: Location) -> Vec<(u64, bool, Block)> {
        let mut instructions = Vec::new();
        while !code.is_empty() && instructions.len() < MAX_INSTRUCTIONS_PER_BLOCK {
            let decoded = decode(self.processor, self.kernel.lanes, code).ok();
            let size = decoded.as_ref().map_or(code.len(), |instruction| instruction.size());
            let block = lower_block(self.processor, &self.kernel, &code[..size], at);
            let is_access = |node: &Node| matches!(node.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..));
            let goes_on = block.exit == Exit::Continue
                && block.next.address == at.address + size as u64
                && !(self.yields_after_access && block.nodes.iter().any(is_access));
            let (address, waits_for_stores) = (at.address, decoded.is_some_and(|it| it.timing().waits_for_stores));
            (at, code) = (block.next, if goes_on { &code[size..] } else { &[] });
            instructions.push((address, waits_for_stores, block));
        }
        instructions
    }
}

fn writes_exec(block: &Block) -> bool {
    block.nodes.iter().any(|node| node.op == Op::Write(Register::EXEC[0]))
}

impl<'b> Pass<'_, 'b> {
    fn run(mut self) -> Exit {
        (0..self.source.nodes.len()).for_each(|index| self.node(index));
        let mut exit = self.source.exit.clone();
        if let Some(value) = exit.argument_mut() {
            self.shadows.as_ref().inspect(|shadows| shadows.steers(*value));
            *value = self.values[value.0].value;
        }
        let probe = match exit {
            Exit::Barrier if self.settings.probes_accesses => Probe::Barrier,
            Exit::GridBarrier if self.settings.probes_accesses => Probe::GridBarrier,
            Exit::Jump(_) if self.settings.code.is_own_source(self.ir.address.get()) => Probe::Call,
            _ => return exit,
        };
        self.ir.effect(Op::Probe(probe), &[]);
        exit
    }

    fn node(&mut self, index: usize) {
        let node = &self.source.nodes[index];
        let arguments = Vec::from_iter(node.arguments.iter().map(|value| self.values[value.0]));
        let (Op::Load(access) | Op::UniformLoad(access) | Op::Store(access) | Op::Atomic(access, ..)) = node.op else {
            // A flag must come straight after its operation, so its shadow goes after it and all others before.
            let early = self.shadows.as_ref().filter(|_| node.op != Op::Flag).map(|it| it.of(node, &arguments));
            self.values.push(self.ir.copy(node, &arguments));
            let flag = |shadows: &Shadows<'b>| shadows.of_flag(&self.source.nodes[index - 1], arguments[0]);
            let shadow = early.or_else(|| self.shadows.as_ref().map(flag));
            return self.shadows.iter_mut().zip(shadow).for_each(|(shadows, shadow)| shadows.push(shadow));
        };
        let is_used = self.source.nodes.iter().any(|user| user.arguments.contains(&Value(index)));
        let (value, unwritten) = self.access(node, access, &arguments, is_used);
        self.values.push(value);
        self.shadows.iter_mut().for_each(|shadows| shadows.push_loaded(unwritten, node.shape.words));
    }

    /// A writer tells of a write before it and a reader of a read after it, so no reader sees what is not yet told.
    fn access(
        &self,
        node: &Node,
        access: Access,
        arguments: &[Expr<'b>],
        is_used: bool,
    ) -> (Expr<'b>, Option<Expr<'b>>) {
        let (ir, count) = (self.ir, access.space.argument_count());
        let is_watched = self.shadows.is_some() || self.settings.probes_accesses && access.space != Space::Private;
        let probe = |probe, extra: &[Expr<'b>], words| {
            is_watched.then(|| {
                let all = [&arguments[..count], &[ir.read(HAS_WAITED)], extra].concat();
                let result = ir.emit(Op::Probe(probe), &all, words, matches!(node.op, Op::UniformLoad(_)));
                ir.write(HAS_WAITED, ir.word(0));
                result
            })
        };
        self.shadows.as_ref().inspect(|shadows| shadows.addresses(&node.arguments[..count]));
        match node.op {
            Op::Store(_) => {
                let unwritten = self.shadows.as_ref().map_or(ir.word(0), |it| it.joined(node.arguments[count]));
                probe(Probe::Write(access), &[unwritten, arguments[count]], 0);
                (ir.copy(node, arguments), None)
            }
            Op::Atomic(_, operation, _) => {
                let exchange = match operation {
                    Atomic::Swap => Exchange::Always,
                    Atomic::CompareSwap => Exchange::IfEqual,
                    _ => Exchange::Never,
                };
                probe(Probe::Update(access, exchange), &[], 0);
                let old = ir.copy(node, arguments);
                is_used.then(|| probe(Probe::Acquire(access), &[], 0));
                (old, None)
            }
            _ => {
                let loaded = ir.copy(node, arguments);
                (loaded, probe(Probe::Read(access), &[], self.shadows.as_ref().map_or(0, |_| node.shape.words)))
            }
        }
    }
}
