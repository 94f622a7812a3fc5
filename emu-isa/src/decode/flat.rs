//! The encoding of flat, global and scratch instructions.

use super::memory::fill_data;
use super::{Decoded, Reader, opcodes};
use crate::Generation::{Gfx9, Gfx11, Gfx12};
use crate::instruction::{Action, Operand, Path};

/// In place of a scalar register: there is no scalar address.
const OFF: u32 = 0x7f;

impl Reader<'_> {
    pub(super) fn flat(&mut self) -> Decoded {
        let (table, path) = match self.field(self.pick([14, 14, 16, 24]), 2) {
            0 => (&opcodes::FLAT, Path::Flat),
            1 => (&opcodes::SCRATCH, Path::Scratch),
            2 => (&opcodes::GLOBAL, Path::Global),
            _ => return Err(self.unknown()),
        };
        let is_new = self.generation == Gfx12;
        (0..1 + u8::from(is_new)).try_for_each(|_| self.take_word().map(drop))?;
        self.memory(table, if is_new { self.field(14, 8) } else { self.field(18, 7) }, path, |reader, _, form| {
            let [base, address, data, destination] = if is_new { [0, 64, 55, 32] } else { [48, 32, 40, 56] };
            form.policy = match reader.generation {
                Gfx12 => reader.scoped_policy(),
                _ => reader.flags(reader.pick([[16, 17, 25], [16, 17, 12], [14, 15, 13], [0; 3]])),
            };
            if form.action == Action::Fence {
                return Ok(true);
            }
            let base = Some(reader.field(base, 7)).filter(|&code| path != Path::Flat && code != OFF);
            let registers = base.map(|code| reader.scalar_registers(code, if path == Path::Scratch { 1 } else { 2 }));
            form.base = registers.transpose()?.filter(|&base| base != Operand::Null);
            let can_enable_address = reader.processor.is_gfx94x() || reader.generation >= Gfx11;
            let address_words = match path {
                _ if form.adds_lane => 0,
                Path::Scratch if can_enable_address => reader.flag(reader.pick([13, 0, 55, 49])).into(),
                Path::Scratch if reader.generation == Gfx9 => base.is_none().into(),
                Path::Scratch => (base.is_some() && form.base.is_none()).into(),
                _ => 1 + u8::from(form.base.is_none()),
            };
            form.address = (address_words > 0).then(|| reader.vector_registers(address, address_words));
            let (first, bits) = reader.pick([(0, 13), (0, 12), (0, 13), (72, 24)]);
            let is_unsigned = path == Path::Flat && !is_new;
            form.offset =
                Some(if is_unsigned { reader.field(0, bits - 1) as i32 } else { reader.signed_field(first, bits) });
            let goes_to_shared =
                reader.generation < Gfx11 && reader.flag(13) && !(path == Path::Scratch && can_enable_address);
            let is_modelled = !goes_to_shared || reader.send_to_shared_memory(form);
            fill_data(form, |is_written, count| {
                Ok(reader.data_registers(55, if is_written { destination } else { data }, count))
            })?;
            Ok(is_modelled)
        })
    }
}
