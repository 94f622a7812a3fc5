//! Scalar instructions that steer the wave: branches, barriers, and the registers that hold its mode.

use super::{Lowering, Refusal, Result};
use crate::instruction::{Format, Operand, ScalarForm};
use crate::ir::{Exit, Expr, Op, PRIVATE_APERTURE, Query, Register, SHARED_APERTURE};

/// The numbers of hardware registers.
const MODE: u16 = 1;
const HARDWARE_ID: u16 = 4;
const APERTURES: u16 = 15;
const DIE_ID: u16 = 20;

/// The trap that calls a debugger, and does nothing without one.
const DEBUG_TRAP: u8 = 3;
/// The message that wakes the host. Ours looks for itself whenever a wave sleeps.
const INTERRUPT: u16 = 1;

impl<'b> Lowering<'b> {
    /// Lowers any scalar instruction. Returns how it ends the block, if it does.
    pub(super) fn control(&mut self, form: &ScalarForm) -> Result<Option<Exit>> {
        let immediate = form.immediate.unwrap_or(0);
        let target = self.next.address.wrapping_add_signed(4 * i64::from(immediate as i16));
        let source = form.sources.first().map(|&(operand, format)| self.read(operand, format)).transpose()?;
        let return_address = self.ir.emit(Op::CodeAddress(self.next.address), &[], 2, true);
        match (self.mnemonic.stem, form.destination, source) {
            ("endpgm", ..) => return Ok(Some(Exit::End)),
            ("barrier", ..) => return Ok(Some(Exit::Barrier)),
            ("sleep", ..) => return Ok(Some(Exit::Sleep)),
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
            ("waitcnt", ..) => self.ir.effect(Op::Wait(immediate), &[]),
            ("sendmsg", ..) if immediate == INTERRUPT => {}
            (
                "nop" | "trap" | "setprio" | "wakeup" | "icache_inv" | "incperflevel" | "decperflevel" | "ttracedata",
                ..,
            ) => {}
            _ => self.scalar(form)?,
        }
        Ok(None)
    }

    fn branch(&self, condition: &str, target: u64) -> Result<Exit> {
        let tested = match condition {
            "scc0" | "scc1" => self.ir.read(Register::Scc),
            "vccz" | "vccnz" => self.read(Operand::VCC, Format::MASK)?,
            "execz" | "execnz" => self.ir.exec(),
            // No debugger is ever attached.
            _ if condition.starts_with("cdbg") => return Ok(Exit::Continue),
            _ => return Err(Refusal::Unimplemented),
        };
        Ok(Exit::Branch { value: tested.value, if_zero: matches!(condition, "scc0" | "vccz" | "execz"), target })
    }

    fn hardware_field(&self, fields: u16) -> Result<Expr<'b>> {
        let (register, offset, bits) = split_hardware_field(fields);
        let whole = match register {
            MODE => self.ir.word(self.next.mode),
            HARDWARE_ID => self.ir.emit(Op::Query(Query::HardwareId), &[], 1, true),
            DIE_ID => self.ir.emit(Op::Query(Query::Die), &[], 1, true),
            APERTURES => self.ir.word(SHARED_APERTURE | PRIVATE_APERTURE >> 16),
            _ => return Err(Refusal::Unimplemented),
        };
        Ok(whole.bit_field(offset, bits))
    }

    fn set_hardware_field(&mut self, fields: u16, value: Expr<'b>) -> Result<Option<Exit>> {
        let (MODE, offset, bits) = split_hardware_field(fields) else { return Err(Refusal::Unimplemented) };
        let mask = u32::MAX >> (32 - bits) << offset;
        let kept = self.next.mode & !mask;
        let Some(constant) = value.as_constant() else {
            return Ok(Some(Exit::SetMode((value << i64::from(offset) & i64::from(mask) | i64::from(kept)).value)));
        };
        self.next.mode = kept | constant << offset & mask;
        Ok(None)
    }

    /// M0 holds the index in its low byte, and from bit 12 which operands it applies to.
    fn set_indexing(&mut self, index: Option<Expr<'b>>, operands: Option<u16>) -> Result<()> {
        let mut m0 = self.read_bits(Operand::M0)?;
        if let Some(index) = index {
            m0 = m0.and_not(0xff) | index & 0xff;
        }
        if let Some(operands) = operands {
            m0 = m0.and_not(0xf000) | i64::from(operands & 15) << 12;
            self.next.indexed_operands = operands as u8 & 15;
        }
        self.write(Operand::M0, m0)
    }
}

/// The register, the field's first bit, and how many of its bits lie within the register.
fn split_hardware_field(fields: u16) -> (u16, u32, u32) {
    let offset = u32::from(fields >> 6 & 31);
    (fields & 63, offset, (u32::from(fields >> 11) + 1).min(32 - offset))
}
