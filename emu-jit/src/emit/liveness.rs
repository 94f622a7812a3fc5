//! Which nodes are needed, and which values a wave must keep while other waves have their turns.

use std::collections::BTreeSet;

use crate::graph::{Graph, Id, Op};
use crate::translate::{Block, Edge, Function, Pause};

type Set = BTreeSet<Id>;

pub(super) struct Liveness {
    /// For each block, in order. Floating nodes and phis are not among them.
    pub nodes: Vec<Vec<Id>>,
    is_needed: Vec<bool>,
    /// What each block needs when it starts, its phis included.
    pub live: Vec<Set>,
    /// Those of them that the wave's frame holds already, whichever way led there.
    saved: Vec<Option<Set>>,
}

impl Liveness {
    pub fn of(function: &Function) -> Self {
        let Function { graph, blocks, .. } = function;
        let is_needed = find_needed(function);
        let mut nodes = vec![Vec::new(); blocks.len()];
        for id in (0..graph.len()).map(Id).filter(|id| is_needed[id.0]) {
            if !graph.node(id).op.floats() && graph.node(id).op != Op::Phi {
                nodes[graph.node(id).block].push(id);
            }
        }
        let mut liveness =
            Self { nodes, is_needed, live: vec![Set::new(); blocks.len()], saved: vec![None; blocks.len()] };
        while liveness.spread_live(function) {}
        liveness.saved[0] = Some(Set::new());
        while liveness.spread_saved(blocks) {}
        liveness
    }

    /// The needed phis of an edge's target, each with its operand.
    pub fn moves(&self, blocks: &[Block], edge: &Edge) -> Vec<(Id, Id)> {
        let all = blocks[edge.target].phis.iter().copied().zip(edge.operands.iter().copied());
        all.filter(|(phi, _)| self.is_needed[phi.0]).collect()
    }

    /// What the frame still holds when a wave has taken this edge.
    pub fn saved_along(&self, blocks: &[Block], from: usize, edge: &Edge) -> Set {
        let is_unchanged = |id: &&Id| !blocks[edge.target].phis.contains(id);
        self.saved[from]
            .iter()
            .flat_map(|saved| saved.intersection(&self.live[edge.target]))
            .filter(is_unchanged)
            .copied()
            .collect()
    }

    fn spread_live(&mut self, Function { graph, blocks, .. }: &Function) -> bool {
        let mut has_grown = false;
        for (index, block) in blocks.iter().enumerate().rev() {
            let mut live = Set::new();
            for edge in &block.edges {
                live.extend(self.live[edge.target].iter().filter(|id| !blocks[edge.target].phis.contains(id)));
                self.moves(blocks, edge).into_iter().for_each(|(_, operand)| add_use(graph, operand, &mut live));
            }
            let arguments = self.nodes[index].iter().flat_map(|&id| &graph.node(id).arguments);
            arguments.chain(&block.condition).for_each(|&argument| add_use(graph, argument, &mut live));
            live.retain(|&id| graph.node(id).block != index || graph.node(id).op == Op::Phi);
            has_grown |= live != self.live[index];
            self.live[index] = live;
        }
        has_grown
    }

    fn spread_saved(&mut self, blocks: &[Block]) -> bool {
        let mut has_shrunk = false;
        for (from, edge) in
            blocks.iter().enumerate().flat_map(|(from, block)| block.edges.iter().map(move |edge| (from, edge)))
        {
            let mut saved = match edge.pause {
                Some(Pause::Barrier | Pause::Sleep) => self.live[edge.target].clone(),
                _ => self.saved_along(blocks, from, edge),
            };
            saved.retain(|id| self.saved[edge.target].as_ref().is_none_or(|before| before.contains(id)));
            has_shrunk |= self.saved[edge.target].as_ref() != Some(&saved);
            self.saved[edge.target] = Some(saved);
        }
        has_shrunk
    }
}

fn find_needed(Function { graph, blocks, .. }: &Function) -> Vec<bool> {
    let mut operands = vec![Vec::new(); graph.len()];
    for edge in blocks.iter().flat_map(|block| &block.edges) {
        blocks[edge.target].phis.iter().zip(&edge.operands).for_each(|(phi, &operand)| operands[phi.0].push(operand));
    }
    let effects = (0..graph.len()).map(Id).filter(|&id| graph.node(id).op.has_effect());
    let mut pending: Vec<_> = effects.chain(blocks.iter().filter_map(|block| block.condition)).collect();
    let mut is_needed = vec![false; graph.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_needed[id.0], true) {
            pending.extend(graph.node(id).arguments.iter().chain(&operands[id.0]));
        }
    }
    is_needed
}

/// A floating node uses its arguments wherever it is used.
fn add_use(graph: &Graph, id: Id, live: &mut Set) {
    match graph.node(id) {
        node if node.op.floats() => node.arguments.iter().for_each(|&argument| add_use(graph, argument, live)),
        _ => _ = live.insert(id),
    }
}

/// How many of these nodes' values are at most waiting for another of them. At least one.
pub(super) fn most_live(graph: &Graph, nodes: &[Id]) -> usize {
    let mut live = Set::new();
    let count_before = |id: &Id| {
        live.remove(id);
        live.extend(graph.node(*id).arguments.iter().filter(|argument| nodes.binary_search(argument).is_ok()));
        live.len()
    };
    nodes.iter().rev().map(count_before).fold(1, usize::max)
}
