//! The scalar unit's accesses to memory, which happen once for a wave, whatever lanes are active.

use super::{Lowering, Refusal, Result};
use crate::instruction::{Action, Format, MemoryForm, Movement, Path, Policy};
use crate::ir::{Expr, Op, Query, Type};

impl<'b> Lowering<'b> {
    pub(super) fn scalar_memory(&self, form: &MemoryForm) -> Result<()> {
        let data = form.data.iter().map(|&operand| self.read_bits(operand)).collect::<Result<Vec<_>>>()?;
        let result = match form.action {
            // One thread runs all of a block's waves.
            Action::Fence if self.is_only_for_block(form) => return Ok(()),
            Action::Fence => {
                self.ir.effect(Op::Fence, &[]);
                return Ok(());
            }
            Action::Clock => self.query(Query::Clock),
            Action::WallClock => self.query(Query::WallClock),
            Action::Load(movement) if form.path == Path::Scalar && movement.bytes >= 4 => {
                let access = self.access(form, movement.bytes, form.offset.unwrap_or(0));
                self.ir.emit(Op::UniformLoad(access), &self.address(form)?, movement.words(), true)
            }
            Action::Load(movement) => self.load_by_words(form, movement)?,
            Action::Store(movement) => return self.ir.with_exec(self.ir.mask(1), || self.store(form, movement, &data)),
            Action::Atomic { operation, ty } => self.ir.with_exec(self.ir.mask(1), || {
                let old = self.atomic(form, operation, ty, &data)?;
                Ok(old.map_words(|word| self.ir.emit(Op::FirstLane, &[word], 1, true)))
            })?,
            _ => return Err(Refusal::Unimplemented),
        };
        form.destination.map_or(Ok(()), |destination| self.write(destination, result))
    }

    fn is_only_for_block(&self, fence: &MemoryForm) -> bool {
        match fence.policy {
            _ if fence.path == Path::Scalar => false,
            Policy::Scoped { scope, .. } => scope < 2,
            Policy::Flags([.., is_wider]) if self.processor.is_gfx94x() => !is_wider,
            Policy::Flags(_) => self.mnemonic.stem.starts_with("gl0"),
        }
    }

    /// For part of a word, or for a buffer, in which each word that is out of range loads as zero.
    fn load_by_words(&self, form: &MemoryForm, movement: Movement) -> Result<Expr<'b>> {
        let base = self.read_bits(form.base.ok_or(Refusal::Unimplemented)?)?;
        let constant = self.ir.constant(Type::I64, i64::from(form.offset.unwrap_or(0)) as u64);
        let variable = form.scalar_offset.map(|operand| self.read_bits(operand)).transpose()?;
        let offset = variable.map_or(constant, |variable| constant + variable.convert(Type::U64)).cast(Type::U64);
        // Without a buffer, the base too has a say in which part of the word is meant.
        let offset = if form.path == Path::Scalar { base + offset } else { offset };
        let load = |address| {
            self.ir.emit(
                Op::UniformLoad(self.access(&MemoryForm { path: Path::Scalar, ..form.clone() }, 4, 0)),
                &[address],
                1,
                true,
            )
        };
        let word = |index: u8| {
            let offset = (offset & !3) + 4 * i64::from(index);
            if form.path == Path::Scalar {
                return load(offset);
            }
            let (stride, records) = (base.word(1).bit_field(16, 14).max(1), base.word(2));
            let is_in_range = offset.is_below(stride.convert(Type::U64) * records.convert(Type::U64));
            let start = self.ir.join(&[base.word(0), base.word(1) & 0xffff]);
            // The instruction itself is sure to be readable.
            let harmless = self.ir.emit(Op::CodeAddress(self.ir.address.get()), &[], 2, true);
            is_in_range.select(load(is_in_range.select(start + offset, harmless)), 0)
        };
        let words = self.ir.join(&(0..movement.words()).map(word).collect::<Vec<_>>());
        let format = Format { bits: 8 * u32::from(movement.bytes), ..self.mnemonic.last_format };
        let place = offset.word(0) & i64::from(4 - movement.bytes.min(4));
        Ok(if movement.bytes < 4 { self.widen(words >> (place << 3), format) } else { words })
    }
}
