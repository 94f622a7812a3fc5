//! From a kernel's machine code to its [`Graph`], by following its registers through each block of wave IR.

mod division;
mod float;
mod flow;
mod integer;
mod memory;
mod merge;
mod operations;
mod registers;
mod shape;
mod sites;
mod start;

use emu_isa::ir::{self, Exit};
use rustc_hash::FxHashMap;

use self::division::Steps;
use self::merge::{Arrival, Merge, Plan};
use self::registers::Registers;
use crate::graph::{Graph, Id, Value};
use crate::{Kernel, Refusal, Site};

pub(crate) struct Function {
    pub graph: Graph,
    /// Waves start at the first. Only a loop leads to an earlier one.
    pub blocks: Vec<Block>,
    pub sites: Vec<Site>,
}

#[derive(Default)]
pub(crate) struct Block {
    /// The address of its machine code.
    pub start: u64,
    pub phis: Vec<Id>,
    /// Chooses the second edge.
    pub condition: Option<Id>,
    /// Without any, the wave ends.
    pub edges: Vec<Edge>,
}

pub(crate) struct Edge {
    pub target: usize,
    /// One for each phi of the target.
    pub operands: Vec<Id>,
    pub pause: Option<Pause>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    Barrier,
    Sleep,
    /// Only if the budget has run out.
    Loop,
}

struct Translator<'g, 'k> {
    kernel: &'k Kernel<'k>,
    graph: &'g Graph,
    sites: Vec<Site>,
    division_steps: Steps<'g>,
    /// Of the machine instruction being translated.
    address: u64,
}

pub(crate) fn translate(kernel: &Kernel) -> Result<Function, Refusal> {
    let flow = flow::discover(kernel)?;
    let back_edges =
        flow.iter().enumerate().flat_map(|(from, block)| block.successors.iter().filter(move |&&to| to <= from));
    let mut plans = back_edges.map(|&header| (header, Plan::default())).collect();
    loop {
        let graph = Graph::new(kernel.lanes());
        let mut translator = Translator::new(kernel, &graph);
        if let Some(blocks) = translator.pass(&flow, &mut plans)? {
            let sites = translator.sites;
            return Ok(Function { graph, blocks, sites });
        }
    }
}

impl<'g, 'k> Translator<'g, 'k> {
    fn new(kernel: &'k Kernel<'k>, graph: &'g Graph) -> Self {
        Self { kernel, graph, sites: Vec::new(), division_steps: Steps::default(), address: 0 }
    }

    /// Gives nothing if a loop did not fit its plan. A block for the first registers goes before those of `flow`.
    fn pass(
        &mut self,
        flow: &[flow::Block],
        plans: &mut FxHashMap<usize, Plan>,
    ) -> Result<Option<Vec<Block>>, Refusal> {
        let ids = |values: Vec<Value>| values.iter().map(|value| value.id).collect();
        let mut blocks =
            vec![Block { edges: vec![Edge { target: 1, operands: Vec::new(), pause: None }], ..Block::default() }];
        let mut arrivals: Vec<Vec<_>> = flow.iter().map(|_| Vec::new()).collect();
        arrivals[0].push(Arrival { from: 0, registers: self.first_registers() });
        let (mut headers, mut fits) = (FxHashMap::default(), true);
        for (index, source) in flow.iter().enumerate() {
            let (own, mut block, mut arrived) =
                (index + 1, Block { start: source.start, ..Block::default() }, std::mem::take(&mut arrivals[index]));
            let mut registers = if arrived.len() == 1 && !plans.contains_key(&index) {
                arrived.remove(0).registers
            } else {
                let merge = Merge::new(own, &mut arrived, plans.get_mut(&index));
                for arrival in &mut arrived {
                    let operands: Vec<_> = ids(merge.operands(arrival));
                    let edges = blocks[arrival.from].edges.iter_mut().filter(|edge| edge.target == own);
                    edges.for_each(|edge| edge.operands.clone_from(&operands));
                }
                block.phis = ids(merge.phis.clone());
                headers.entry(index).or_insert(merge).registers.clone()
            };
            self.graph.block.set(own);
            block.condition = self.block(source, &mut registers)?.map(|truth| truth.id);
            for &next in &source.successors {
                let mut arrival = Arrival { from: own, registers: registers.clone() };
                let mut edge = Edge { target: next + 1, operands: Vec::new(), pause: flow::pause(flow, index, next) };
                if let Some((merge, plan)) = headers.get(&next).zip(plans.get_mut(&next)) {
                    let operands = merge.operands_of_loop(&mut arrival, plan);
                    fits &= operands.is_some();
                    edge.operands = ids(operands.unwrap_or_default());
                } else {
                    arrivals[next].push(arrival);
                }
                block.edges.push(edge);
            }
            blocks.push(block);
        }
        Ok(fits.then_some(blocks))
    }

    /// Gives the condition of a branch.
    fn block(&mut self, source: &flow::Block, registers: &mut Registers<'g>) -> Result<Option<Value<'g>>, Refusal> {
        let (code, argument) = (&source.code, self.straight_line(&source.code, registers));
        match (&code.exit, argument) {
            (&Exit::Branch { if_zero, .. }, Some(value)) => {
                return Ok(Some(if if_zero { value.equals(0) } else { value.differs_from(0) }));
            }
            (Exit::Jump(_), Some(address)) if self.code_address(address) == Some(source.target) => {}
            (Exit::Jump(_), Some(address)) if source.is_return => {
                let exit = Exit::Unsupported("a function that does not return to its caller needs --jit off".into());
                let is_expected = address.equals(self.address_in_module(source.target));
                self.require(is_expected, ir::Block { nodes: Vec::new(), exit, next: code.next }, registers.exec());
            }
            (Exit::Jump(_), _) => return Err(Refusal::ComputedJump),
            (Exit::Trap(_) | Exit::Unsupported(_), _) => {
                let never = self.graph.constant(ir::Type::Bool, 0);
                self.require(
                    never,
                    ir::Block { nodes: Vec::new(), exit: code.exit.clone(), next: code.next },
                    registers.exec(),
                );
            }
            _ => {}
        }
        Ok(None)
    }
}
