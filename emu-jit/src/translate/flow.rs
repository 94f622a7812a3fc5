//! Finds a kernel's blocks and the ways between them. Each call gets its own copy of the function that it calls.

use std::collections::BTreeSet;

use emu_isa::ir::{self, Exit, Location, Op, Register};
use rustc_hash::FxHashMap;

use super::{Pause, Translator};
use crate::graph::Graph;
use crate::{Kernel, Refusal};

/// In operations of wave IR, of which an instruction has about six. Compiling more would take many seconds.
const MAX_LENGTH: usize = 400_000;
/// Where the calling convention keeps the return address.
const LINK: Register = Register::Scalar(30);

pub(super) struct Block {
    pub start: u64,
    pub code: ir::Block,
    /// Straight on, then by a branch.
    pub successors: Vec<usize>,
    /// Of a jump: the address that it is expected to go to.
    pub target: u64,
    pub is_return: bool,
}

/// A location, and the addresses to which the calls that led there will return.
type Place = (Location, Vec<u64>);

/// In reverse postorder, so the entry is first, and only a loop leads to an earlier block.
pub(super) fn discover(kernel: &Kernel) -> Result<Vec<Block>, Refusal> {
    let mut starts = BTreeSet::new();
    loop {
        let known = starts.len();
        let blocks = explore(kernel, &mut starts)?;
        if starts.len() == known {
            return Ok(in_reverse_postorder(blocks));
        }
    }
}

pub(super) fn pause(blocks: &[Block], from: usize, to: usize) -> Option<Pause> {
    match blocks[from].code.exit {
        Exit::Barrier => Some(Pause::Barrier),
        Exit::Sleep => Some(Pause::Sleep),
        _ => (to <= from && leads_past_no_barrier(blocks, to, from)).then_some(Pause::Loop),
    }
}

fn leads_past_no_barrier(blocks: &[Block], start: usize, end: usize) -> bool {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(index) = pending.pop().filter(|_| !reached.contains(&end)) {
        if reached.insert(index) && blocks[index].code.exit != Exit::Barrier {
            pending.extend(&blocks[index].successors);
        }
    }
    reached.contains(&end)
}

/// A block ends before any of `starts`. Where a jump goes is found by translating one path to it.
fn explore(kernel: &Kernel, starts: &mut BTreeSet<u64>) -> Result<Vec<Block>, Refusal> {
    let graph = Graph::new(kernel.lanes());
    let mut translator = Translator::new(kernel, &graph);
    let mut indices = FxHashMap::from_iter([((kernel.entry, Vec::new()), 0)]);
    let mut pending = vec![(0, (kernel.entry, Vec::new()), translator.first_registers())];
    let (mut blocks, mut length) = (Vec::new(), 0);
    while let Some((index, (start, calls), mut registers)) = pending.pop() {
        let room = starts.range(start.address + 1..).next().map_or(u64::MAX, |end| end - start.address);
        let code = kernel.code.lower(start, room).ok_or(Refusal::ComputedJump)?;
        length += code.nodes.len() + 1;
        if length > MAX_LENGTH {
            return Err(Refusal::TooLong);
        }
        let jump = translator.straight_line(&code, &mut registers).and_then(|value| translator.code_address(value));
        let (places, is_return) = successors(&code, calls, jump)?;
        let mut block = Block { start: start.address, code, successors: Vec::new(), target: 0, is_return };
        for place in places {
            block.target = place.0.address;
            starts.insert(block.target);
            let next = indices.len();
            block.successors.push(*indices.entry(place).or_insert_with_key(|place| {
                pending.push((next, place.clone(), registers.clone()));
                next
            }));
        }
        blocks.push((index, block));
    }
    blocks.sort_by_key(|&(index, _)| index);
    Ok(blocks.into_iter().map(|(_, block)| block).collect())
}

/// Also tells whether the block returns from a call.
fn successors(code: &ir::Block, mut calls: Vec<u64>, jump: Option<u64>) -> Result<(Vec<Place>, bool), Refusal> {
    let at = |address| Location { address, ..code.next };
    let locations = match code.exit {
        Exit::End | Exit::Trap(_) | Exit::Unsupported(_) => vec![],
        Exit::Continue | Exit::Barrier | Exit::Sleep => vec![code.next],
        Exit::Branch { target, .. } => vec![code.next, at(target)],
        Exit::SetMode(_) => return Err(Refusal::ComputedMode),
        Exit::GridBarrier => return Err(Refusal::GridBarrier),
        Exit::Jump(value) => {
            let source = code.nodes[value.0].arguments.first().map(|low| &code.nodes[low.0].op);
            let is_call = code
                .nodes
                .iter()
                .any(|node| node.op == Op::CodeAddress(code.next.address) && node.address + 4 == code.next.address);
            match (jump, calls.last().copied()) {
                (_, Some(back)) if !is_call && jump.map_or(source == Some(&Op::Read(LINK)), |to| to == back) => {
                    calls.pop();
                    return Ok((vec![(at(back), calls)], true));
                }
                (None, _) => return Err(Refusal::ComputedJump),
                (Some(_), _) if is_call && calls.contains(&code.next.address) => return Err(Refusal::Recursion),
                (Some(target), _) => {
                    calls.extend(is_call.then_some(code.next.address));
                    vec![at(target)]
                }
            }
        }
    };
    Ok((locations.into_iter().map(|location| (location, calls.clone())).collect(), false))
}

fn in_reverse_postorder(blocks: Vec<Block>) -> Vec<Block> {
    let (mut is_seen, mut path) = (vec![false; blocks.len()], vec![(0, blocks[0].successors.iter().rev())]);
    let (mut positions, mut unplaced) = (vec![0; blocks.len()], blocks.len());
    is_seen[0] = true;
    while let Some((index, successors)) = path.last_mut() {
        if let Some(&next) = successors.find(|&&next| !is_seen[next]) {
            is_seen[next] = true;
            path.push((next, blocks[next].successors.iter().rev()));
        } else {
            unplaced -= 1;
            positions[*index] = unplaced;
            path.pop();
        }
    }
    let mut placed: Vec<_> = positions.iter().zip(blocks).collect();
    placed.sort_by_key(|&(position, _)| position);
    let renumbered =
        |block: Block| Block { successors: block.successors.iter().map(|&next| positions[next]).collect(), ..block };
    placed.into_iter().map(|(_, block)| renumbered(block)).collect()
}
