//! Scalar instructions that steer the wave: branches, barriers, and messages.

use super::{Lowering, Refusal, Result};
use crate::Generation::Gfx11;
use crate::instruction::{Operand, ScalarForm};
use crate::ir::{Exit, Op, Query, Register};

/// The trap that calls a debugger, and does nothing without one.
const DEBUG_TRAP: u8 = 3;
/// The message that wakes the host. Ours looks for itself whenever a wave sleeps.
const INTERRUPT: u16 = 1;
/// From gfx11 on: the wave needs its vector registers no longer; and it asks for the wall clock.
const RELEASE_REGISTERS: u16 = 3;
const GET_REAL_TIME: u16 = 131;
/// The number of the one barrier that a block has.
const BLOCK_BARRIER: i32 = -1;

/// The starts of the stems that only affect timing, or tools. Waits do, since every operation here completes at once.
const HINTS: [&str; 13] = [
    "nop",
    "trap",
    "setprio",
    "wakeup",
    "icache_inv",
    "incperflevel",
    "decperflevel",
    "ttracedata",
    "wait",
    "clause",
    "delay_alu",
    "inst_prefetch",
    "set_inst_prefetch",
];

impl Lowering<'_> {
    /// Lowers any scalar instruction. Returns how it ends the block, if it does.
    pub(super) fn control(&mut self, form: &ScalarForm) -> Result<Option<Exit>> {
        let immediate = form.immediate.unwrap_or(0);
        let target = self.next.address.wrapping_add_signed(4 * i64::from(immediate as i16));
        let source = form.sources.first().map(|&(operand, format)| self.read(operand, format)).transpose()?;
        let return_address = self.ir.emit(Op::CodeAddress(self.next.address), &[], 2, true);
        match (self.mnemonic.stem, form.destination, source) {
            ("endpgm", ..) => return Ok(Some(Exit::End)),
            ("barrier", ..) => return Ok(Some(Exit::Barrier)),
            // A wave that has signalled will wait, so it does both at once.
            ("barrier_wait", ..) if i32::from(immediate as i16) == BLOCK_BARRIER => return Ok(Some(Exit::Barrier)),
            ("barrier_signal", ..) if form.sources[0].0 == Operand::Integer(BLOCK_BARRIER) => {}
            ("barrier_signal_isfirst", ..) if form.sources[0].0 == Operand::Integer(BLOCK_BARRIER) => {
                self.ir.write(Register::Scc, self.query(Query::Wave).equals(0));
            }
            ("sleep" | "sleep_var", ..) => return Ok(Some(Exit::Sleep)),
            ("trap", ..) if immediate as u8 != DEBUG_TRAP => return Ok(Some(Exit::Trap(immediate as u8))),
            ("branch" | "call", link, _) => {
                link.map(|link| self.write(link, return_address)).transpose()?;
                self.next.address = target;
                return Ok(Some(Exit::Continue));
            }
            ("setpc" | "swappc", link, Some(address)) => {
                link.map(|link| self.write(link, return_address)).transpose()?;
                return Ok(Some(Exit::Jump(address.value)));
            }
            (stem, ..) if let Some(condition) = stem.strip_prefix("cbranch_") => {
                return self.branch(condition, target).map(Some);
            }
            ("getpc", Some(destination), _) => self.write(destination, return_address)?,
            ("getreg", Some(destination), _) => self.write(destination, self.hardware_field(immediate)?)?,
            ("setreg" | "setreg_imm32", _, Some(value)) => return self.set_hardware_field(immediate, value),
            ("set_gpr_idx_on" | "set_gpr_idx_idx" | "set_gpr_idx_mode", _, index) => {
                self.set_indexing(index, form.immediate)?;
            }
            ("set_gpr_idx_off", ..) => self.next.indexed_operands = 0,
            ("round_mode", ..) => self.next.mode = self.next.mode & !0xf | u32::from(immediate & 15),
            ("denorm_mode", ..) => self.next.mode = self.next.mode & !0xf0 | u32::from(immediate & 15) << 4,
            ("sendmsg", ..) if immediate == INTERRUPT => {}
            ("sendmsg", ..) if immediate == RELEASE_REGISTERS && self.processor.generation() >= Gfx11 => {}
            ("sendmsg_rtn", Some(destination), _) if immediate == GET_REAL_TIME => {
                self.write(destination, self.query(Query::WallClock))?;
            }
            (stem, ..) if stem == "version" || HINTS.iter().any(|start| stem.starts_with(start)) => {}
            _ => self.scalar(form)?,
        }
        Ok(None)
    }

    fn branch(&self, condition: &str, target: u64) -> Result<Exit> {
        let tested = match condition {
            "scc0" | "scc1" => self.ir.read(Register::Scc),
            "vccz" | "vccnz" => self.vcc()?,
            "execz" | "execnz" => self.ir.exec(),
            // No debugger is ever attached.
            _ if condition.starts_with("cdbg") => return Ok(Exit::Continue),
            _ => return Err(Refusal::Unimplemented),
        };
        Ok(Exit::Branch { value: tested.value, if_zero: matches!(condition, "scc0" | "vccz" | "execz"), target })
    }
}
