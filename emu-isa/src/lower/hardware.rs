//! The registers that hold a wave's mode, and that tell where and when it runs.

use super::{Lowering, Refusal, Result};
use crate::Generation::*;
use crate::instruction::Operand;
use crate::ir::{Exit, Expr, Op, PRIVATE_APERTURE, Query, SHARED_APERTURE};

/// Their numbers. Some mean different things in different generations.
const MODE: u16 = 1;
const HARDWARE_ID: u16 = 4;
const PRIVILEGED_STATE: u16 = 4;
const APERTURES: u16 = 15;
const DIE_ID: u16 = 20;
const SCRATCH_LOW: u16 = 20;
const SCRATCH_HIGH: u16 = 21;
const HARDWARE_ID1: u16 = 23;
const SCHEDULING: u16 = 26;
const CYCLES: u16 = 29;
const CYCLES_HIGH: u16 = 30;

impl<'b> Lowering<'b> {
    pub(super) fn query(&self, query: Query) -> Expr<'b> {
        self.ir.emit(Op::Query(query), &[], if matches!(query, Query::Clock | Query::WallClock) { 2 } else { 1 }, true)
    }

    pub(super) fn hardware_field(&self, fields: u16) -> Result<Expr<'b>> {
        let (register, offset, bits) = split_hardware_field(fields);
        let (wave, unit) = (self.query(Query::Wave), self.query(Query::Unit));
        let whole = match (register, self.processor.generation()) {
            (MODE, _) => self.ir.word(self.next.mode),
            // The wave's slot, its SIMD, its compute unit, and on later generations its array, then its engine.
            (HARDWARE_ID, Gfx9) => wave >> 2 | (wave & 3) << 4 | (unit & 15) << 8 | unit >> 4 << 13,
            (HARDWARE_ID1, Gfx10 | Gfx11 | Gfx12) => {
                wave >> 2 | (wave & 3) << 8 | (unit & 7) << 10 | (unit >> 3 & 1) << 16 | unit >> 4 << 18
            }
            (DIE_ID, Gfx9) => self.query(Query::Die),
            (APERTURES, Gfx9 | Gfx10 | Gfx11) => self.ir.word(SHARED_APERTURE | PRIVATE_APERTURE >> 16),
            (CYCLES, Gfx10 | Gfx11) => self.query(Query::Clock).word(0) & 0xf_ffff,
            (CYCLES | CYCLES_HIGH, Gfx12) => self.query(Query::Clock).word((register - CYCLES) as u8),
            (PRIVILEGED_STATE | SCHEDULING, Gfx12) => self.ir.word(0),
            _ => return Err(Refusal::Unimplemented),
        };
        Ok(whole.bit_field(offset, bits))
    }

    pub(super) fn set_hardware_field(&mut self, fields: u16, value: Expr<'b>) -> Result<Option<Exit>> {
        let (register, offset, bits) = split_hardware_field(fields);
        match (register, self.processor.generation()) {
            (MODE, _) => {}
            // Each wave has its private memory to itself, wherever it is told that that lies.
            (SCRATCH_LOW | SCRATCH_HIGH, Gfx10) | (SCHEDULING, Gfx12) => return Ok(None),
            _ => return Err(Refusal::Unimplemented),
        }
        let mask = u32::MAX >> (32 - bits) << offset;
        let kept = self.next.mode & !mask;
        let Some(constant) = value.as_constant() else {
            return Ok(Some(Exit::SetMode((value << i64::from(offset) & i64::from(mask) | i64::from(kept)).value)));
        };
        self.next.mode = kept | constant << offset & mask;
        Ok(None)
    }

    /// M0 holds the index in its low byte, and from bit 12 which operands it applies to.
    pub(super) fn set_indexing(&mut self, index: Option<Expr<'b>>, operands: Option<u16>) -> Result<()> {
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
