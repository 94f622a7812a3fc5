//! The encodings of memory instructions.

use arrayvec::ArrayVec;

use super::{Decoded, Reader, Result, Table, opcodes, registers};
use crate::instruction::{Action, File, Form, MemoryForm, Mnemonic, Movement, Operand, Path};
use crate::ir::{Atomic, CacheBits, TexelAction};

/// In place of a scalar register: there is no scalar address.
const OFF: u32 = 0x7f;

impl Reader<'_> {
    pub(super) fn smem(&mut self) -> Decoded {
        self.memory(&opcodes::SMEM, self.field(18, 8), Path::Scalar, |reader, _, form| {
            let count = match form.action {
                Action::Load(movement) => movement.words(),
                Action::Clock | Action::WallClock => 2,
                Action::Fence => return Ok(true),
                _ => return Ok(false),
            };
            form.destination = Some(reader.scalar_registers(reader.field(6, 7), count)?);
            if let Action::Load(_) = form.action {
                let (is_immediate, has_both) = (reader.flag(17), reader.flag(14));
                let register = if has_both { Some(57) } else { (!is_immediate).then_some(32) };
                form.base = Some(reader.scalar_registers(2 * reader.field(0, 6), 2)?);
                form.offset = is_immediate.then(|| reader.signed_field(32, 21));
                form.scalar_offset = register.map(|at| reader.scalar_registers(reader.field(at, 7), 1)).transpose()?;
                form.cache.coherent = reader.flag(16);
            }
            Ok(true)
        })
    }

    pub(super) fn ds(&mut self) -> Decoded {
        self.memory(&opcodes::DS, self.field(17, 8), Path::Shared, |reader, mnemonic, form| {
            let (results, operands, count) = match form.action {
                Action::Load(movement) => (1 + u8::from(movement.pair_stride.is_some()), 0, movement.words()),
                Action::Store(movement) => (0, 1 + usize::from(movement.pair_stride.is_some()), movement.words()),
                Action::Atomic { operation, ty } => {
                    let operands = 1 + usize::from(matches!(operation, Atomic::CompareSwap | Atomic::MaskOr));
                    (mnemonic.name.contains("_rtn").into(), operands, ty.words())
                }
                Action::Swizzle => (1, 0, 1),
                _ => (1, 1, 1),
            };
            let data = |first, count| reader.data_registers(25, first, count);
            form.destination = (results > 0).then(|| data(56, results * count));
            form.address = Some(registers(File::Vector, reader.field(32, 8), 1));
            form.data = [40, 48][..operands].iter().map(|&first| data(first, count)).collect();
            form.offset = Some(reader.field(0, 16) as i32);
            let is_global_data_share = reader.flag(16);
            Ok(!is_global_data_share)
        })
    }

    pub(super) fn flat(&mut self) -> Decoded {
        let (table, path) = match self.field(14, 2) {
            0 => (&opcodes::FLAT, Path::Flat),
            1 => (&opcodes::SCRATCH, Path::Scratch),
            2 => (&opcodes::GLOBAL, Path::Global),
            _ => return Err(self.unknown()),
        };
        self.memory(table, self.field(18, 7), path, |reader, _, form| {
            let has_base = path != Path::Flat && reader.field(48, 7) != OFF;
            let can_enable_address = path == Path::Scratch && reader.processor.has_architected_scratch();
            let (base_words, address_words) = match path {
                Path::Scratch if can_enable_address => (1, reader.flag(13).into()),
                Path::Scratch => (1, (!has_base).into()),
                _ => (2, if has_base { 1 } else { 2 }),
            };
            form.base = has_base.then(|| reader.scalar_registers(reader.field(48, 7), base_words)).transpose()?;
            form.address = (address_words > 0).then(|| registers(File::Vector, reader.field(32, 8), address_words));
            form.offset =
                Some(if path == Path::Flat { reader.field(0, 12) as i32 } else { reader.signed_field(0, 13) });
            form.cache = CacheBits { coherent: reader.flag(16), streaming: reader.flag(17), system: reader.flag(25) };
            let is_modelled = !reader.flag(13) || can_enable_address || send_to_shared_memory(form);
            reader.read_data_and_destination(form, 56);
            Ok(is_modelled)
        })
    }

    pub(super) fn mubuf(&mut self) -> Decoded {
        self.memory(&opcodes::MUBUF, self.field(18, 7), self.buffer_path(), |reader, _, form| {
            form.cache = CacheBits { coherent: reader.flag(14), streaming: reader.flag(17), system: reader.flag(15) };
            let is_modelled = !reader.flag(16) || send_to_shared_memory(form);
            if form.action != Action::Fence {
                reader.read_buffer_operands(form)?;
            }
            Ok(is_modelled)
        })
    }

    pub(super) fn mtbuf(&mut self) -> Decoded {
        self.memory(&opcodes::MTBUF, self.field(15, 4), self.buffer_path(), |reader, _, form| {
            form.cache = CacheBits { coherent: reader.flag(14), streaming: reader.flag(54), system: reader.flag(53) };
            if let Action::Texel(texel) = &mut form.action {
                texel.format = Some((reader.field(19, 4) as u8, reader.field(23, 3) as u8));
            }
            reader.read_buffer_operands(form).and(Ok(true))
        })
    }

    fn buffer_path(&self) -> Path {
        Path::Buffer { has_offset: self.flag(12), has_index: self.flag(13) }
    }

    fn read_buffer_operands(&mut self, form: &mut MemoryForm) -> Result<()> {
        let address_words = self.field(12, 2).count_ones() as u8;
        form.address = (address_words > 0).then(|| registers(File::Vector, self.field(32, 8), address_words));
        form.base = Some(self.scalar_registers(4 * self.field(48, 5), 4)?);
        form.scalar_offset = Some(self.source(self.field(56, 8), 1)?);
        form.offset = Some(self.field(0, 12) as i32);
        self.read_data_and_destination(form, 40);
        Ok(())
    }

    /// `fill` reads the operands, and returns whether the instruction is a kind that we model.
    fn memory(
        &mut self,
        table: &Table,
        opcode: u32,
        path: Path,
        fill: impl FnOnce(&mut Self, &Mnemonic, &mut MemoryForm) -> Result<bool>,
    ) -> Decoded {
        self.take_word()?;
        let mnemonic = self.look_up(table, opcode)?;
        let Some(action) = Action::of(&mnemonic) else { return Ok((mnemonic, Form::Opaque)) };
        let mut form = MemoryForm {
            path,
            action,
            destination: None,
            address: None,
            data: ArrayVec::new(),
            base: None,
            scalar_offset: None,
            offset: None,
            cache: CacheBits::default(),
        };
        Ok((mnemonic, if fill(self, &mnemonic, &mut form)? { Form::Memory(form) } else { Form::Opaque }))
    }

    /// For the flat and buffer encodings. An atomic returns the old value if it is marked coherent.
    fn read_data_and_destination(&self, form: &mut MemoryForm, destination_field: u32) {
        let at = |first, count| self.data_registers(55, first, count);
        match form.action {
            Action::Load(movement) => form.destination = Some(at(destination_field, movement.words())),
            Action::Store(movement) => form.data.push(at(40, movement.words())),
            Action::Texel(texel) if texel.action == TexelAction::Store => form.data.push(at(40, texel.words())),
            Action::Texel(texel) => form.destination = Some(at(destination_field, texel.words())),
            Action::Atomic { operation, ty } => {
                form.data.push(at(40, ty.words() << u8::from(operation == Atomic::CompareSwap)));
                form.destination = form.cache.coherent.then(|| at(destination_field, ty.words()));
            }
            _ => {}
        }
    }

    pub(super) fn data_registers(&self, accumulator_bit: u32, field: u32, count: u8) -> Operand {
        let file = if self.flag(accumulator_bit) { File::Accumulator } else { File::Vector };
        registers(file, self.field(field, 8), count)
    }
}

/// Obeys the `lds` bit, and returns whether the instruction is one that can have it.
fn send_to_shared_memory(form: &mut MemoryForm) -> bool {
    let Action::Load(movement @ Movement { bytes: ..=4, half: None, .. }) = form.action else { return false };
    form.action = Action::LoadToShared(movement);
    true
}
