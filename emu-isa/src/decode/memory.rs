//! What the encodings of memory instructions share, and those of scalar and shared memory.

use arrayvec::ArrayVec;

use super::{Decoded, Reader, Result, Table, opcodes, registers};
use crate::Generation::{Gfx9, Gfx12};
use crate::Processor;
use crate::instruction::{Action, File, Form, MemoryForm, Mnemonic, Movement, Operand, Path, Policy};
use crate::ir::{Atomic, TexelAction};

impl Reader<'_> {
    pub(super) fn smem(&mut self) -> Decoded {
        let opcode = if self.generation == Gfx12 { self.field(13, 6) } else { self.field(18, 8) };
        self.take_word()?;
        self.memory(&opcodes::SMEM, opcode, Path::Scalar, |reader, mnemonic, form| {
            let data = |count| reader.scalar_registers(reader.field(6, 7), count);
            form.policy = match reader.generation {
                Gfx9 => Policy::Flags([reader.flag(16), false, false]),
                Gfx12 => Policy::Scoped { hint: reader.field(23, 2) as u8, scope: reader.field(21, 2) as u8 },
                _ => reader.flags(reader.pick([[0; 3], [16, ABSENT, 14], [14, ABSENT, 13], [0; 3]])),
            };
            match form.action {
                Action::Fence => return Ok(true),
                Action::Clock | Action::WallClock => {
                    return data(2).map(|to| form.destination = Some(to)).and(Ok(true));
                }
                _ => fill_data(form, |_, count| data(count))?,
            }
            form.path = if mnemonic.stem.starts_with("buffer") { Path::ScalarBuffer } else { Path::Scalar };
            let base_words = if form.path == Path::Scalar { 2 } else { 4 };
            form.base = Some(reader.scalar_registers(2 * reader.field(0, 6), base_words)?);
            (form.scalar_offset, form.offset) = reader.scalar_offsets()?;
            Ok(!mnemonic.stem.starts_with("scratch"))
        })
    }

    fn scalar_offsets(&self) -> Result<(Option<Operand>, Option<i32>)> {
        let offset = self.signed_field(32, self.pick([21, 21, 21, 24]));
        let register = |at| self.scalar_registers(self.field(at, 7), 1);
        Ok(match self.generation {
            Gfx9 => {
                let (is_immediate, has_both) = (self.flag(17), self.flag(14));
                let at = if has_both { Some(57) } else { (!is_immediate).then_some(32) };
                (at.map(register).transpose()?, is_immediate.then_some(offset))
            }
            _ if offset == 0 && self.generation < Gfx12 => (Some(register(57)?), None),
            _ => (Some(register(57)?).filter(|&register| register != Operand::Null), Some(offset)),
        })
    }

    pub(super) fn ds(&mut self) -> Decoded {
        let first = self.pick([17, 18, 18, 18]);
        self.take_word()?;
        self.memory(&opcodes::DS, self.field(first, 8), Path::Shared, |reader, mnemonic, form| {
            let elements = 1 + u8::from(form.pair_stride.is_some());
            let (results, operands, count) = match form.action {
                Action::Load(movement) | Action::Transpose(movement, _) => (elements, 0, movement.words()),
                Action::Store(movement) => (0, elements, movement.words()),
                Action::Atomic { operation, ty } => {
                    let has_two = matches!(operation, Atomic::CompareSwap | Atomic::MaskOr | Atomic::Wrap);
                    (elements * u8::from(mnemonic.stem.contains("rtn")), elements + u8::from(has_two), ty.words())
                }
                Action::Swizzle | Action::Count(_) => (1, 0, 1),
                _ => (1, 1, 1),
            };
            let data = |first, count| reader.data_registers(25, first, count);
            let has_address = !form.adds_lane && !matches!(form.action, Action::Count(_));
            form.destination = (results > 0).then(|| data(56, results * count));
            form.address = has_address.then(|| reader.vector_registers(32, 1));
            form.data = [40, 48][..operands.into()].iter().map(|&first| data(first, count)).collect();
            form.offset = Some(reader.field(0, 16) as i32);
            let is_global_data_share = reader.flag(first - 1);
            Ok(!is_global_data_share)
        })
    }

    /// `fill` reads the operands, and returns whether the instruction is a kind that we model.
    pub(super) fn memory(
        &mut self,
        table: &Table,
        opcode: u32,
        path: Path,
        fill: impl FnOnce(&mut Self, &Mnemonic, &mut MemoryForm) -> Result<bool>,
    ) -> Decoded {
        let mnemonic = self.look_up(table, opcode)?;
        let Some(action) = Action::of(&mnemonic, self.lanes) else { return Ok((mnemonic, Form::Opaque)) };
        let verb = mnemonic.stem.split('_').next().unwrap_or_default();
        let mut form = MemoryForm {
            path,
            action,
            destination: None,
            address: None,
            data: ArrayVec::new(),
            base: None,
            scalar_offset: None,
            offset: None,
            pair_stride: [("2st64", 64), ("2", 1)].iter().find(|(end, _)| verb.ends_with(end)).map(|pair| pair.1),
            adds_lane: mnemonic.name.contains("addtid"),
            policy: Policy::Flags([false; 3]),
        };
        form.pair_stride.take_if(|_| path != Path::Shared || verb == "condxchg32");
        Ok((mnemonic, if fill(self, &mnemonic, &mut form)? { Form::Memory(form) } else { Form::Opaque }))
    }

    /// The bits `glc`, `slc` and a third, wherever they are.
    pub(super) fn flags(&self, [glc, slc, third]: [u32; 3]) -> Policy {
        let has_third = self.processor >= Processor::Gfx90a;
        Policy::Flags([self.flag(glc), self.flag(slc), has_third && self.flag(third)])
    }

    /// For the vector encodings of gfx12.
    pub(super) fn scoped_policy(&self) -> Policy {
        Policy::Scoped { hint: self.field(52, 3) as u8, scope: self.field(50, 2) as u8 }
    }

    pub(super) fn data_registers(&self, accumulator_bit: u32, field: u32, count: u8) -> Operand {
        let is_accumulator = self.processor.has_unified_registers() && self.flag(accumulator_bit);
        registers(if is_accumulator { File::Accumulator } else { File::Vector }, self.field(field, 8), count)
    }

    /// Obeys the `lds` bit, and returns whether the instruction is one that can have it.
    pub(super) fn send_to_shared_memory(&self, form: &mut MemoryForm) -> bool {
        let Action::Load(movement @ Movement { bytes, half: None, .. }) = form.action else { return false };
        form.action = Action::LoadToShared(movement);
        bytes <= 4 || bytes > 8 && self.processor == Processor::Gfx950
    }
}

/// The position of a flag that an encoding lacks. It is always clear.
pub(super) const ABSENT: u32 = 128;

/// `registers` is told whether it names a destination, and how many words that has.
pub(super) fn fill_data(form: &mut MemoryForm, registers: impl Fn(bool, u8) -> Result<Operand>) -> Result<()> {
    let (read, written) = match form.action {
        Action::Load(movement) | Action::Transpose(movement, _) => (0, movement.words()),
        Action::Store(movement) => (movement.words(), 0),
        Action::Texel(texel) if texel.action == TexelAction::Store => (texel.words(), 0),
        Action::Texel(texel) => (0, texel.words()),
        Action::Atomic { operation, ty } => {
            (ty.words() << u8::from(operation == Atomic::CompareSwap), ty.words() * u8::from(form.policy.returns_old()))
        }
        _ => (0, 0),
    };
    form.data.extend((read > 0).then(|| registers(false, read)).transpose()?);
    form.destination = (written > 0).then(|| registers(true, written)).transpose()?;
    Ok(())
}
