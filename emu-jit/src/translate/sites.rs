//! Leaves an operation to the interpreter, as a block of wave IR that finds its operands in registers.

use emu_isa::ir::{self, Exit, Location, Register, Shape, Type};

use super::Translator;
use super::operations::{Words, joined};
use crate::graph::{Facts, Op, Value};
use crate::site::{CheckedAccess, Site};

/// A site being written, and the values that compiled code must pass to it.
pub(super) struct Draft<'g> {
    nodes: Vec<ir::Node>,
    address: u64,
    pub inputs: Vec<(Register, Value<'g>)>,
    scalars: u16,
    vectors: u16,
}

impl<'g> Draft<'g> {
    pub fn new(address: u64, exec: Value<'g>) -> Self {
        Self {
            nodes: Vec::new(),
            address,
            inputs: vec![(Register::EXEC[0], exec.as_double_word())],
            scalars: 0,
            vectors: 0,
        }
    }

    pub fn push(&mut self, op: ir::Op, arguments: &[ir::Value], shape: Shape) -> ir::Value {
        self.nodes.push(ir::Node { op, arguments: arguments.iter().copied().collect(), shape, address: self.address });
        ir::Value(self.nodes.len() - 1)
    }

    pub fn take_registers(&mut self, count: u8, is_uniform: bool) -> Vec<Register> {
        let (next, register): (_, fn(u16) -> Register) =
            if is_uniform { (&mut self.scalars, Register::Scalar) } else { (&mut self.vectors, Register::Vector) };
        let first = std::mem::replace(next, *next + u16::from(count));
        assert!(is_uniform || *next <= Site::VECTOR_REGISTERS, "an operation has too many operands");
        (first..*next).map(register).collect()
    }

    pub fn read(&mut self, registers: &[Register]) -> ir::Value {
        let shape = |words| words_shape(words, registers[0].is_uniform());
        let first = self.push(ir::Op::Read(registers[0]), &[], shape(1));
        (2..).zip(&registers[1..]).fold(first, |lower, (words, &register)| {
            let word = self.push(ir::Op::Read(register), &[], shape(1));
            self.push(ir::Op::Join, &[lower, word], shape(words))
        })
    }

    pub fn pass(&mut self, shape: Shape, words: &[Value<'g>]) -> ir::Value {
        if shape.is_bool {
            let mask = self.pass(words_shape(2, true), &words[0].bits().as_double_word().split());
            return self.push(ir::Op::LaneBit, &[mask], Shape { is_uniform: false, ..shape });
        }
        let registers = self.take_registers(shape.words, shape.is_uniform);
        for (registers, words) in registers.chunks(2).zip(words.chunks(2)) {
            match *words {
                // It is split only if the call is made.
                [low, high] if low.is_paired_with(high) => self.inputs.push((registers[0], low.join(high))),
                _ => self.inputs.extend(registers.iter().copied().zip(words.iter().copied())),
            }
        }
        self.read(&registers)
    }

    /// A truth value that varies by lane is kept as its mask.
    pub fn keep(&mut self, mut value: ir::Value) -> Vec<Register> {
        if self.nodes[value.0].shape.is_bool && !self.nodes[value.0].shape.is_uniform {
            value = self.push(ir::Op::Ballot, &[value], words_shape(2, true));
        }
        let Shape { words, is_uniform, .. } = self.nodes[value.0].shape;
        let registers = self.take_registers(words, is_uniform);
        for (index, &register) in (0..).zip(&registers) {
            let word = self.push(ir::Op::Word(index), &[value], words_shape(1, is_uniform));
            self.push(ir::Op::Write(register), &[word], words_shape(0, true));
        }
        registers
    }

    pub fn values(&self) -> Vec<Value<'g>> {
        self.inputs.iter().map(|&(_, value)| value).collect()
    }

    pub fn finish(self, access: Option<CheckedAccess>) -> Site {
        let next = Location { address: self.address, mode: 0, indexed_operands: 0 };
        let polls = self.nodes.iter().any(|node| node.op.may_poll());
        let inputs = self.inputs.into_iter().map(|(register, _)| register).collect();
        Site { block: ir::Block { nodes: self.nodes, exit: Exit::Continue, next }, polls, inputs, access }
    }
}

pub(super) fn words_shape(words: u8, is_uniform: bool) -> Shape {
    Shape { words, is_bool: false, is_uniform }
}

impl<'g> Translator<'g, '_> {
    /// Gives the node's words, and then its flag if it has one.
    pub(super) fn interpret<'a>(
        &mut self,
        node: &ir::Node,
        arguments: impl Iterator<Item = (Shape, &'a [Value<'g>])>,
        has_flag: bool,
        exec: Value<'g>,
    ) -> Words<'g>
    where
        'g: 'a,
    {
        let (graph, is_pure) = (self.graph, matches!(node.op, ir::Op::Alu(..) | ir::Op::Push | ir::Op::Matrix(_)));
        let mut draft = Draft::new(self.address, exec);
        let arguments: Vec<_> = arguments.map(|(shape, words)| draft.pass(shape, words)).collect();
        let result = draft.push(node.op.clone(), &arguments, node.shape);
        let flag_shape = Shape { words: 1, is_bool: true, ..node.shape };
        let flag = has_flag.then(|| (draft.push(ir::Op::Flag, &[result], flag_shape), flag_shape));
        let kept: Vec<_> =
            [(result, node.shape)].into_iter().chain(flag).map(|(value, shape)| (draft.keep(value), shape)).collect();
        let call = graph.uniform(Op::Call { site: self.sites.len(), is_pure }, &draft.values(), Type::Bool);
        self.sites.push(draft.finish(None));

        let output = |&register: &Register| {
            graph.add(Op::Output(register), &[call], Type::U32, register.is_uniform(), Facts::unknown(Type::U32))
        };
        let value =
            |(registers, shape): (Vec<Register>, Shape)| match registers.iter().map(output).collect::<Vec<_>>()[..] {
                [low, high] if shape.is_bool => vec![low.join(high).lane_bit()],
                [word] if shape.is_bool => vec![word.differs_from(0)],
                ref words => words.into(),
            };
        kept.into_iter().flat_map(value).collect()
    }

    /// For a probe that does nothing unless its mask has a lane.
    pub(super) fn probe_if_any(&mut self, node: &ir::Node, mask: &[Value<'g>], exec: Value<'g>) {
        let is_empty = joined(mask).equals(0);
        if is_empty.as_constant() != Some(1) {
            let mut draft = Draft::new(self.address, exec);
            let mask = draft.pass(words_shape(mask.len() as u8, true), mask);
            draft.push(node.op.clone(), &[mask], node.shape);
            let require = Op::Require { site: self.sites.len(), is_fatal: false };
            self.graph.uniform(require, &[vec![is_empty], draft.values()].concat(), Type::Bool);
            self.sites.push(draft.finish(None));
        }
    }

    /// Unless `truth` holds, the wave runs `failure`, which ends in a fault.
    pub(super) fn require(&mut self, truth: Value<'g>, failure: ir::Block, exec: Value<'g>) {
        self.graph.uniform(
            Op::Require { site: self.sites.len(), is_fatal: true },
            &[truth, exec.as_double_word()],
            Type::Bool,
        );
        self.sites.push(Site { block: failure, ..Draft::new(self.address, exec).finish(None) });
    }
}
