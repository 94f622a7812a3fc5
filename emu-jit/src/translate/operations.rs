//! The operations of wave IR, one by one.

use std::rc::Rc;

use emu_isa::ir::{self, Alu, Probe, Query, Type};

use super::Translator;
use super::registers::Registers;
use crate::graph::{Action, Facts, Op, Value};

/// A value of wave IR: its words, or one truth value.
pub(super) type Words<'g> = Vec<Value<'g>>;

/// A result, and its flag if the operation has one of its own.
pub(super) type Results<'g> = (Value<'g>, Option<Value<'g>>);

/// One or two words as a value.
pub(super) fn joined<'g>(words: &[Value<'g>]) -> Value<'g> {
    if let &[low, high] = words { low.join(high) } else { words[0] }
}

pub(super) fn words_of(value: Value) -> Words {
    if value.width() == 64 { value.split().into() } else { vec![value.unsigned()] }
}

impl<'g> Translator<'g, '_> {
    /// Gives the argument of the block's exit.
    pub(super) fn straight_line(&mut self, code: &ir::Block, registers: &mut Registers<'g>) -> Option<Value<'g>> {
        let (mut values, mut flag): (Vec<Words>, _) = (Vec::with_capacity(code.nodes.len()), None);
        for (index, node) in code.nodes.iter().enumerate() {
            self.address = node.address;
            let arguments: Vec<&[Value]> = node.arguments.iter().map(|argument| &values[argument.0][..]).collect();
            let known = match node.op {
                ir::Op::Flag => Some(vec![flag.unwrap_or_else(|| joined(arguments[0]).differs_from(0))]),
                ir::Op::Alu(alu, ty) => self.arithmetic(alu, ty, &arguments).map(|(result, own)| {
                    flag = own;
                    words_of(result)
                }),
                _ => self.operation(node, &arguments, registers),
            };
            let value = known.unwrap_or_else(|| {
                let has_flag = code.nodes.get(index + 1).is_some_and(|next| next.op == ir::Op::Flag);
                let shapes = node.arguments.iter().map(|argument| code.nodes[argument.0].shape);
                let mut words = self.interpret(node, shapes.zip(arguments.iter().copied()), has_flag, registers.exec());
                flag = has_flag.then(|| words.pop()).flatten();
                words
            });
            self.division_steps.note(&node.op, &arguments, &value, flag);
            values.push(value);
        }
        code.exit.argument().map(|value| joined(&values[value.0]))
    }

    fn arithmetic(&mut self, alu: Alu, ty: Type, arguments: &[&[Value<'g>]]) -> Option<Results<'g>> {
        let mut operands: Vec<_> = arguments.iter().map(|words| joined(words)).collect();
        operands[0].ty = ty;
        if ty.is_float() || matches!(alu, Alu::Convert(_)) {
            let result = self.division_steps.quotient(alu, &operands).or_else(|| self.float(alu, &operands))?;
            return Some((result, None));
        }
        super::integer::apply(alu, &operands)
    }

    /// Gives nothing for what the interpreter must do.
    fn operation(
        &mut self,
        node: &ir::Node,
        arguments: &[&[Value<'g>]],
        registers: &mut Registers<'g>,
    ) -> Option<Words<'g>> {
        let (graph, argument) = (self.graph, |index: usize| joined(arguments[index]));
        let lane = || argument(0) & (graph.lanes as i64 - 1);
        Some(match node.op {
            ir::Op::Constant(bits) => {
                vec![graph.constant(if node.shape.is_bool { Type::Bool } else { Type::U32 }, bits.into())]
            }
            ir::Op::CodeAddress(address) => words_of(self.address_in_module(address)),
            ir::Op::LaneConstants(ref words) => vec![graph.lane_constants(Type::U32, |lane| words[lane].into())],
            ir::Op::Join => arguments.concat(),
            ir::Op::Word(index) => vec![arguments[0][usize::from(index)]],
            ir::Op::Read(register) => vec![registers.read(register)],
            ir::Op::ReadIndexed(first) => {
                let (candidates, own) = (registers.candidates(first, argument(0)), registers.read(first));
                vec![
                    candidates
                        .into_iter()
                        .fold(own, |other, (register, is_it)| is_it.select(registers.read(register), other)),
                ]
            }
            ir::Op::ReadLane(index) => vec![read_lane(registers, index, lane())],
            ir::Op::Ballot => words_of(argument(0).bits() & registers.exec()),
            ir::Op::LaneBit => vec![active_bit(argument(0), registers.exec())],
            ir::Op::Pull => vec![pull(registers.exec().lane_bit().select(argument(0), 0), argument(1))],
            ir::Op::Query(Query::Wave) => vec![self.wave()],
            ir::Op::Load(access) => self.load(access, arguments, registers.exec())?,
            ir::Op::UniformLoad(access) => self.uniform_load(access, argument(0)),
            ir::Op::Store(access) => self.store(access, arguments, registers.exec())?,
            ir::Op::Atomic(access, atomic, ty) => {
                self.atomic(access, Action::Update(atomic, ty), arguments, registers.exec())?
            }
            _ => {
                match node.op {
                    ir::Op::Write(register) => registers.write(register, argument(0)),
                    ir::Op::WriteIndexed(first) => {
                        for (register, is_it) in registers.candidates(first, argument(0)) {
                            let value = is_it.select(argument(1), registers.read(register));
                            registers.write(register, value);
                        }
                    }
                    ir::Op::WriteLane(index) => {
                        let vector = &mut registers.vectors[usize::from(index)];
                        let is_it = (graph.double_word(1) << lane().extend()).lane_bit();
                        vector.write(graph.all_lanes(), is_it.select(argument(1), vector.whole()));
                    }
                    ir::Op::Probe(Probe::Decision(_)) => self.probe_if_any(node, arguments[0], registers.exec()),
                    ir::Op::Fence => _ = graph.uniform(Op::Fence, &[], Type::Bool),
                    _ => return None,
                }
                Vec::new()
            }
        })
    }
}

fn read_lane<'g>(registers: &Registers<'g>, index: u16, lane: Value<'g>) -> Value<'g> {
    let vector = registers.vectors[usize::from(index)];
    // This keeps a uniform value out of vectors.
    match vector.inside.is_uniform() && !vector.outside.is_undefined() {
        true => (vector.mask.as_double_word() >> lane.extend() & 1)
            .equals(1)
            .select(vector.inside, vector.outside.read_lane(lane)),
        false => vector.whole().read_lane(lane),
    }
}

/// Each active lane's bit of a mask. Comparisons clear the others, which this need not do.
fn active_bit<'g>(mask: Value<'g>, exec: Value<'g>) -> Value<'g> {
    match mask.made_by(Alu::And) {
        _ if exec.is_within(mask) => mask.graph.constant(Type::Bool, 1),
        Some([a, b]) if exec.is_within(b) => active_bit(a, exec),
        Some([a, b]) if exec.is_within(a) => active_bit(b, exec),
        _ => mask.lane_bit(),
    }
}

fn pull<'g>(value: Value<'g>, lane: Value<'g>) -> Value<'g> {
    if lane.is_uniform() {
        let lanes = lane.graph.lanes as i64;
        return lane.is_below(lanes).select(value.read_lane(lane & (lanes - 1)), 0);
    }
    match lane.lane_constants() {
        Some(sources) => value.graph.add(Op::Shuffle(Rc::new(sources)), &[value], Type::U32, false, value.facts()),
        None => value.graph.add(Op::Permute, &[value, lane], Type::U32, false, Facts::unknown(Type::U32)),
    }
}
