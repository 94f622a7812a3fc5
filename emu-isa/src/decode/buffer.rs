//! The encodings of raw and typed buffer instructions.

use super::memory::{ABSENT, fill_data};
use super::{Decoded, Reader, Result, opcodes};
use crate::Generation::{Gfx9, Gfx10, Gfx11, Gfx12};
use crate::instruction::{Action, MemoryForm, Path};

impl Reader<'_> {
    /// On gfx12 this has the typed instructions too.
    pub(super) fn mubuf(&mut self) -> Decoded {
        (0..self.pick([1, 1, 1, 2])).try_for_each(|_| self.take_word().map(drop))?;
        let opcode = self.field(self.pick([18, 18, 18, 14]), self.pick([7, 8, 8, 8]));
        self.memory(&opcodes::MUBUF, opcode, self.buffer_path(), |reader, mnemonic, form| {
            form.policy = match reader.generation {
                Gfx12 => reader.scoped_policy(),
                _ => reader.flags(reader.pick([[14, 17, 15], [14, 54, 15], [14, 12, 13], [0; 3]])),
            };
            if let (Action::Texel(texel), true) = (&mut form.action, mnemonic.name.starts_with("tbuffer")) {
                texel.format = Some(reader.field(55, 7) as u8);
            }
            let is_modelled = reader.generation >= Gfx11 || !reader.flag(16) || reader.send_to_shared_memory(form);
            Ok(form.action == Action::Fence || reader.read_buffer_operands(form)? && is_modelled)
        })
    }

    pub(super) fn mtbuf(&mut self) -> Decoded {
        self.take_word()?;
        let opcode =
            if self.generation == Gfx10 { self.field(16, 3) | self.field(53, 1) << 3 } else { self.field(15, 4) };
        self.memory(&opcodes::MTBUF, opcode, self.buffer_path(), |reader, _, form| {
            form.policy = reader.flags(reader.pick([[14, 54, 53], [14, 54, 15], [14, 12, 13], [0; 3]]));
            if let Action::Texel(texel) = &mut form.action {
                texel.format = Some(reader.field(19, 7) as u8);
            }
            reader.read_buffer_operands(form)
        })
    }

    fn buffer_path(&self) -> Path {
        let first = self.pick([12, 12, 54, 62]);
        Path::Buffer { has_offset: self.flag(first), has_index: self.flag(first + 1) }
    }

    /// Returns false for an access that also reports whether its texture is resident.
    fn read_buffer_operands(&mut self, form: &mut MemoryForm) -> Result<bool> {
        let is_new = self.generation == Gfx12;
        let address_words = self.field(self.pick([12, 12, 54, 62]), 2).count_ones() as u8;
        form.address = (address_words > 0).then(|| self.vector_registers(if is_new { 64 } else { 32 }, address_words));
        form.base = Some(self.scalar_registers(if is_new { self.field(41, 9) } else { 4 * self.field(48, 5) }, 4)?);
        form.scalar_offset = Some(self.source(if is_new { self.field(0, 7) } else { self.field(56, 8) }, 1)?);
        form.offset = Some(if is_new { self.signed_field(72, 24) } else { self.field(0, 12) as i32 });
        fill_data(form, |_, count| Ok(self.data_registers(55, if is_new { 32 } else { 40 }, count)))?;
        let has_no_such_bit = self.generation == Gfx9 && self.processor.has_unified_registers();
        Ok(!self.flag(if has_no_such_bit { ABSENT } else { self.pick([55, 55, 53, 22]) }))
    }
}
