//! Loads, stores and atomics, on every path to memory.

use super::{Lowering, Refusal, Result};
use crate::Generation::{Gfx10, Gfx11};
use crate::Processor;
use crate::instruction::{Action, File, Half, MemoryForm, Movement, Operand, Part, Path, Rest};
use crate::ir::{Access, Atomic, Expr, Op, Space, Type};

impl<'b> Lowering<'b> {
    pub(super) fn memory(&self, form: &MemoryForm) -> Result<()> {
        if matches!(form.path, Path::Scalar | Path::ScalarBuffer) {
            return self.scalar_memory(form);
        }
        let data = form.data.iter().map(|&operand| self.read_bits(operand)).collect::<Result<Vec<_>>>()?;
        let result = match form.action {
            Action::Load(movement) | Action::Store(movement) if movement.bytes == Movement::BLOCK_BYTES => {
                return self.move_block(form);
            }
            Action::Load(movement) => self.load(form, movement)?,
            Action::Store(movement) => return self.store(form, movement, &data),
            Action::LoadToShared(movement) => return self.load_to_shared(form, movement),
            Action::Transpose(movement, bits) => {
                self.transposed(self.load(form, movement)?, if form.path == Path::Shared { 16 } else { 8 }, bits)
            }
            Action::Texel(texel) => return self.typed_buffer(form, texel, &self.address(form)?),
            Action::Atomic { operation, ty } => self.atomic(form, operation, ty, &data)?,
            Action::Count(operation) => {
                let counts = self.atomic(form, operation, Type::U32, &[self.ir.word(1)])?;
                self.ir.emit(Op::FirstLane, &[counts], 1, true)
            }
            Action::Swizzle => self.address(form)?[0].pull(self.swizzle_sources(form.offset.unwrap_or(0) as u32)),
            Action::Pull { reads_inactive: false } => data[0].pull(self.named_lane(form)?),
            Action::Pull { .. } => self.gather(form.data[0], self.named_lane(form)?, true, true)?.0,
            Action::Push => self.ir.emit(Op::Push, &[data[0], self.named_lane(form)?], 1, false),
            Action::Fence | Action::Clock | Action::WallClock => return self.scalar_memory(form),
        };
        form.destination.map_or(Ok(()), |destination| self.write(destination, result))
    }

    /// On gfx10 and gfx11 each half of a wave keeps to itself.
    fn named_lane(&self, form: &MemoryForm) -> Result<Expr<'b>> {
        let reach = if matches!(self.processor.generation(), Gfx10 | Gfx11) { 32 } else { self.ir.lanes };
        let lane = (self.address(form)?[0] + i64::from(form.offset.unwrap_or(0))).bit_field(2, reach.ilog2());
        Ok(if reach < self.ir.lanes { lane | self.ir.lane_constants(|lane| lane & 32) } else { lane })
    }

    fn load(&self, form: &MemoryForm, movement: Movement) -> Result<Expr<'b>> {
        let address = self.address(form)?;
        let load = |access| self.ir.emit(Op::Load(access), &address, movement.words(), false);
        let mut value = self.ir.join(&self.elements(form, movement.bytes).map(load).collect::<Vec<_>>());
        if movement.is_signed && movement.bytes < 4 {
            value = value.cast(Type::I32).bit_field(0, 8 * u32::from(movement.bytes));
        }
        match movement.half.zip(form.destination) {
            Some((half, register)) => self.loaded_half(value, half, register),
            None => Ok(value),
        }
    }

    pub(super) fn loaded_half(&self, value: Expr<'b>, half: Half, register: Operand) -> Result<Expr<'b>> {
        let rest = if self.kernel.has_ecc { Rest::Zero } else { Rest::Preserve };
        self.place(value, Part::half(half == Half::High), rest, || self.read_bits(register))
    }

    /// The lanes' elements go side by side from M0. The instruction's offset applies to both ends.
    fn load_to_shared(&self, form: &MemoryForm, movement: Movement) -> Result<()> {
        let value = self.load(form, movement)?;
        let (bytes, reach) =
            (4 * movement.words(), if self.processor == Processor::Gfx950 { 0x3_ffff } else { 0xffff });
        let stride = u32::from(bytes).next_power_of_two();
        let address = (self.read_bits(Operand::M0)? & reach) + self.ir.lane_constants(|lane| stride * lane);
        let access =
            Access { space: Space::Shared, is_indexed: false, ..self.access(form, bytes, form.offset.unwrap_or(0)) };
        self.ir.effect(Op::Store(access), &[address, value]);
        Ok(())
    }

    fn move_block(&self, form: &MemoryForm) -> Result<()> {
        let Some(Operand::Registers { first, .. }) = form.destination.or(form.data.first().copied()) else {
            return Ok(());
        };
        let (address, chosen) = (self.address(form)?, self.read_bits(Operand::M0)?);
        (0..32.min(self.kernel.vector_registers.saturating_sub(first))).try_for_each(|index| {
            let register = Operand::Registers { file: File::Vector, first: first + index, count: 1 };
            let access = self.access(form, 4, form.offset.unwrap_or(0) + 4 * i32::from(index));
            let lanes = chosen.bit_field(index.into(), 1).differs_from(0).select(self.ir.exec(), 0);
            self.ir.with_exec(lanes, || match form.destination {
                Some(_) => self.write(register, self.ir.emit(Op::Load(access), &address, 1, false)),
                None => self.read_bits(register).map(|value| self.ir.effect(Op::Store(access), &[address[0], value])),
            })
        })
    }

    pub(super) fn store(&self, form: &MemoryForm, movement: Movement, data: &[Expr<'b>]) -> Result<()> {
        let address = self.address(form)?;
        for (access, &value) in self.elements(form, movement.bytes).zip(data) {
            let value = if movement.half == Some(Half::High) { value >> 16 } else { value };
            self.ir.effect(Op::Store(access), &[&address[..], &[value]].concat());
        }
        Ok(())
    }

    pub(super) fn atomic(&self, form: &MemoryForm, operation: Atomic, ty: Type, data: &[Expr<'b>]) -> Result<Expr<'b>> {
        let words = ty.words();
        let part = |value: Expr<'b>, index: u8| {
            self.ir.join(&(0..words).map(|word| value.word(index * words + word)).collect::<Vec<_>>())
        };
        let address = self.address(form)?;
        let update = |(index, access): (usize, Access)| {
            let operands = match (operation, data) {
                (Atomic::CompareSwap, &[expected, new]) if self.processor.generation() < Gfx11 => [new, expected],
                (Atomic::CompareSwap, &[both]) => [part(both, 0), part(both, 1)],
                _ => [data[index], data[data.len() - 1]],
            };
            self.ir.emit(Op::Atomic(access, operation, ty), &[&address[..], &operands].concat(), words, false)
        };
        Ok(self.ir.join(&self.elements(form, 4 * words).enumerate().map(update).collect::<Vec<_>>()))
    }

    /// The arguments that make up the address, as its [`Space`] wants them.
    pub(super) fn address(&self, form: &MemoryForm) -> Result<Vec<Expr<'b>>> {
        let read = |operand: Option<Operand>| operand.map(|operand| self.read_bits(operand)).transpose();
        let base = form
            .base
            .map(|base| if base == Operand::Null { Err(Refusal::Unimplemented) } else { self.read_bits(base) });
        let (base, vector, scalar_offset) = (base.transpose()?, read(form.address)?, read(form.scalar_offset)?);
        let zero = self.ir.word(0);
        if let Path::Buffer { has_index, has_offset } = form.path {
            let index = vector.filter(|_| has_index).map(|vector| vector.word(0));
            let offset = vector.filter(|_| has_offset).map(|vector| vector.word(has_index.into()));
            return Ok([base, index, offset, scalar_offset].map(|part| part.unwrap_or(zero)).into());
        }
        if form.path == Path::ScalarBuffer {
            return Ok([base, None, None, scalar_offset].map(|part| part.unwrap_or(zero)).into());
        }
        let is_from_m0 = form.path == Path::Shared && vector.is_none();
        let base = if is_from_m0 { Some(self.read_bits(Operand::M0)? & 0xffff) } else { base };
        let own = form.adds_lane.then(|| self.ir.lane_constants(|lane| 4 * lane));
        let parts = [base, vector, scalar_offset, own].into_iter().flatten();
        let sum = parts.reduce(|sum, part| sum + part.convert(sum.ty)).unwrap_or(zero);
        let is_wide = matches!(form.path, Path::Scalar | Path::Global | Path::Flat);
        Ok(vec![if is_wide { sum.convert(Type::U64) } else { sum }])
    }

    pub(super) fn access(&self, form: &MemoryForm, bytes: u8, displacement: i32) -> Access {
        let space = match form.path {
            Path::Scalar | Path::Global => Space::Global,
            Path::Shared => Space::Shared,
            Path::Scratch => Space::Private,
            Path::Flat => Space::Flat,
            Path::Buffer { .. } | Path::ScalarBuffer => Space::Buffer,
        };
        let cache = form.policy.cache_bits(self.processor.generation(), matches!(form.action, Action::Atomic { .. }));
        Access {
            space,
            displacement,
            bytes,
            cache,
            is_indexed: matches!(form.path, Path::Buffer { has_index: true, .. }),
        }
    }

    /// One access, or the two of a pair.
    fn elements(&self, form: &MemoryForm, bytes: u8) -> impl Iterator<Item = Access> {
        let offset = form.offset.unwrap_or(0);
        let displacements = match form.pair_stride {
            Some(stride) => [offset & 0xff, offset >> 8].map(|at| Some(at * i32::from(stride) * i32::from(bytes))),
            None => [Some(offset), None],
        };
        displacements.into_iter().flatten().map(move |displacement| self.access(form, bytes, displacement))
    }
}
