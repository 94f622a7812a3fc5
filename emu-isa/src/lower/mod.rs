//! The meaning of each instruction, as wave IR.
//!
//! Meanings go by the stem of an instruction's name, so one `add` serves every type, encoding and generation. Start at
//! [`arithmetic`]; [`vector`] wraps it in the modifiers that an encoding can add.

mod arithmetic;
mod control;
mod conversion;
mod cross_lane;
mod hardware;
mod matrix;
mod memory;
mod minifloat;
mod operands;
mod packed;
mod relative;
mod rounding;
mod scalar;
mod scalar_memory;
mod texel;
mod vector;

use crate::instruction::{Form, Instruction, Mnemonic};
use crate::ir::{Block, Builder, Exit, Location};
use crate::{Descriptor, Processor, decode};

/// Bounds the work of lowering a block, and the time for which one runs.
const MAX_INSTRUCTIONS_PER_BLOCK: usize = 256;

/// Memory instructions with one of these words change nothing that a program can see.
const HINTS: [&str; 4] = ["nop", "prefetch", "atc_probe", "dcache_discard"];

/// Why an instruction cannot be lowered.
#[derive(Clone, Copy, Debug, thiserror::Error)]
enum Refusal {
    #[error("is not implemented")]
    Unimplemented,
    #[error("is not implemented for rounding modes other than to nearest")]
    RoundingMode,
    #[error("uses more registers than its kernel declares")]
    RegisterOutOfRange,
}

type Result<T> = std::result::Result<T, Refusal>;

/// The lowering of one instruction.
#[derive(Clone, Copy)]
struct Lowering<'b> {
    processor: Processor,
    ir: &'b Builder,
    kernel: &'b Descriptor,
    mnemonic: Mnemonic,
    /// What follows the instruction, which may change its mode.
    next: Location,
}

/// Lowers the straight-line code at `start`, whose bytes `code` begins with, for one kernel's registers. The
/// block ends where `code` does, if not before.
///
/// It cannot fail: an instruction that we cannot run ends the block with [`Exit::Unsupported`], in case it is reached.
pub fn lower_block(processor: Processor, kernel: &Descriptor, code: &[u8], start: Location) -> Block {
    let ir = Builder::new(kernel.lanes);
    let (mut at, mut rest) = (start, code);
    for _ in 0..MAX_INSTRUCTIONS_PER_BLOCK {
        if rest.is_empty() {
            break;
        }
        let instruction = match decode(processor, kernel.lanes, rest) {
            Ok(instruction) => instruction,
            Err(error) => return ir.finish(Exit::Unsupported(error.to_string()), at),
        };
        let length_before = ir.len();
        ir.address.set(at.address);
        let next = Location { address: at.address + instruction.size as u64, ..at };
        let mut lowering = Lowering { processor, ir: &ir, kernel, mnemonic: instruction.mnemonic, next };
        let (outcome, next) = (lowering.instruction(&instruction), lowering.next);
        match outcome {
            Ok(None) => (at, rest) = (next, &rest[instruction.size..]),
            Ok(Some(exit)) => return ir.finish(exit, next),
            Err(refusal) => {
                ir.truncate(length_before);
                return ir.finish(Exit::Unsupported(format!("the instruction `{instruction}` {refusal}")), at);
            }
        }
    }
    ir.finish(Exit::Continue, at)
}

/// What we cannot run of the code at `offset`, whether or not a wave would reach it, each with its own offset.
pub fn unsupported_in(processor: Processor, kernel: &Descriptor, code: &[u8], offset: u64) -> Vec<(u64, String)> {
    let (mut at, mut found) = (Location { address: offset, mode: kernel.mode, indexed_operands: 0 }, Vec::new());
    while let Some(rest @ [_, ..]) = code.get((at.address - offset) as usize..) {
        let size = decode(processor, kernel.lanes, rest).ok().map(|instruction| instruction.size);
        let block = lower_block(processor, kernel, &rest[..size.unwrap_or(rest.len())], at);
        if let Exit::Unsupported(what) = block.exit {
            found.push((at.address, what));
        }
        at = Location { address: at.address + size.unwrap_or(4) as u64, ..block.next };
    }
    found
}

impl Lowering<'_> {
    fn instruction(&mut self, instruction: &Instruction) -> Result<Option<Exit>> {
        match &instruction.form {
            Form::Scalar(form) => self.control(form),
            Form::Vector(form) => self.vector(form).map(|()| None),
            Form::Dual(halves) => self.dual(halves).map(|()| None),
            Form::Matrix(form) => self.matrix(form).map(|()| None),
            Form::Memory(form) => self.memory(form).map(|()| None),
            Form::Image(form) => self.image(form).map(|()| None),
            // A runtime sets the barrier up for all blocks of the next grid, which is what it counts here anyway.
            Form::Opaque if self.mnemonic.stem == "gws_init" => Ok(None),
            Form::Opaque if self.mnemonic.stem == "gws_barrier" => Ok(Some(Exit::GridBarrier)),
            Form::Opaque if HINTS.iter().any(|word| self.mnemonic.stem.contains(word)) => Ok(None),
            Form::Opaque => Err(Refusal::Unimplemented),
        }
    }
}
