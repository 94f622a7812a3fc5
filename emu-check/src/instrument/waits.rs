//! Finds a use of a load's result that no wait separates from the load.
//!
//! It follows every way on from the load, as the compiler does when it places the waits, so only assembly is at risk.

use emu_isa::ir::{Exit, Location, Op, Register};
use emu_isa::{Counter, Timing, decode, lower_block};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::Instrumenter;

/// How many instructions are looked at for one load.
const REACH: usize = 2000;
/// No counter holds more.
const MOST_UNDER_WAY: u16 = 63;

#[derive(Default)]
pub(super) struct Waits {
    instructions: FxHashMap<u64, Option<Effects>>,
    early_uses: FxHashMap<u64, Option<u64>>,
}

#[derive(Clone)]
struct Effects {
    timing: Timing,
    reads: SmallVec<[Register; 8]>,
    writes: SmallVec<[Register; 4]>,
    successors: SmallVec<[u64; 2]>,
}

type CodeAt<'a, 'c> = &'a dyn Fn(u64) -> Option<&'c [u8]>;

impl Waits {
    /// If the instruction at `address` is such a load: the address of the use.
    pub fn early_use(&mut self, kernel: &Instrumenter, code_at: CodeAt, address: u64) -> Option<u64> {
        if !self.early_uses.contains_key(&address) {
            let found = self.search(kernel, code_at, address);
            self.early_uses.insert(address, found);
        }
        self.early_uses[&address]
    }

    fn search(&mut self, kernel: &Instrumenter, code_at: CodeAt, address: u64) -> Option<u64> {
        let load = self.effects(kernel, code_at, address)?.clone();
        let counter = load.timing.result.filter(|_| !load.writes.is_empty())?;
        let results = || load.writes.iter().filter(|register| !Register::EXEC.contains(register));
        // Each address has the number of operations that have started since the load.
        let mut pending = Vec::from_iter(load.successors.iter().map(|&next| (next, 0)));
        let mut seen = FxHashSet::default();
        while let Some((at, later)) = pending.pop().filter(|_| seen.len() < REACH) {
            let Some(effects) = self.effects(kernel, code_at, at).filter(|_| seen.insert((at, later))) else {
                continue;
            };
            if results().any(|register| effects.reads.contains(register)) {
                return Some(at);
            }
            let is_done = effects.timing.leaves[counter as usize].is_some_and(|left| left <= later);
            let later = later + u16::from(counter != Counter::Scalar && effects.timing.raises.contains(&counter));
            if !is_done && later < MOST_UNDER_WAY && !results().any(|register| effects.writes.contains(register)) {
                pending.extend(effects.successors.iter().map(|&next| (next, later)));
            }
        }
        None
    }

    fn effects(&mut self, kernel: &Instrumenter, code_at: CodeAt, address: u64) -> Option<&Effects> {
        self.instructions.entry(address).or_insert_with(|| Effects::of(kernel, code_at(address)?, address)).as_ref()
    }
}

impl Effects {
    fn of(Instrumenter { processor, kernel, .. }: &Instrumenter, code: &[u8], address: u64) -> Option<Self> {
        let instruction = decode(*processor, kernel.lanes, code).ok()?;
        let (timing, at) = (instruction.timing(), Location { address, mode: kernel.mode, indexed_operands: 0 });
        let block = lower_block(*processor, kernel, &code[..instruction.size()], at);
        let ops = || block.nodes.iter().map(|node| &node.op);
        let writes: SmallVec<_> =
            ops().filter_map(|op| if let Op::Write(it) = *op { Some(it) } else { None }).collect();
        // Loads into the halves of a register arrive in order. Images read more registers here than they need.
        let is_false = |register: &Register| {
            !timing.raises.is_empty() && writes.contains(register) || ops().any(|op| matches!(op, Op::Texel(_)))
        };
        let reads = ops().filter_map(|op| if let Op::Read(it) = *op { Some(it) } else { None });
        let successors = match block.exit {
            Exit::Branch { target, .. } => smallvec![target, block.next.address],
            Exit::Jump(_) | Exit::End | Exit::Trap(_) | Exit::Unsupported(_) => smallvec![],
            _ => smallvec![block.next.address],
        };
        Some(Self { reads: reads.filter(|register| !is_false(register)).collect(), timing, writes, successors })
    }
}
