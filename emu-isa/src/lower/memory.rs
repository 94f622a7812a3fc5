//! Loads, stores and atomics, on every path to memory.

use super::{Lowering, Result};
use crate::instruction::{Action, Half, MemoryForm, Movement, Operand, Part, Path, Rest};
use crate::ir::{Access, Atomic, Expr, Op, Query, Space, Type};

impl<'b> Lowering<'b> {
    pub(super) fn memory(&self, form: &MemoryForm) -> Result<()> {
        let data = form.data.iter().map(|&operand| self.read_bits(operand)).collect::<Result<Vec<_>>>()?;
        let offset = form.offset.unwrap_or(0);
        let lane_named_by = |address: &[Expr<'b>]| (address[0] + i64::from(offset)).bit_field(2, 6);
        let result = match form.action {
            Action::Load(movement) => self.load(form, movement)?,
            Action::Store(movement) => return self.store(form, movement, &data),
            Action::LoadToShared(movement) => return self.load_to_shared(form, movement),
            Action::Texel(texel) => return self.typed_buffer(form, texel, &self.address(form)?),
            Action::Atomic { operation, ty } => self.atomic(form, operation, ty, &data)?,
            Action::Fence => {
                self.ir.effect(Op::Fence, &[]);
                return Ok(());
            }
            Action::Clock => self.ir.emit(Op::Query(Query::Clock), &[], 2, true),
            Action::WallClock => self.ir.emit(Op::Query(Query::WallClock), &[], 2, true),
            Action::Swizzle => self.address(form)?[0].pull(self.swizzle_sources(offset as u32)?),
            Action::Pull => data[0].pull(lane_named_by(&self.address(form)?)),
            Action::Push => self.ir.emit(Op::Push, &[data[0], lane_named_by(&self.address(form)?)], 1, false),
        };
        form.destination.map_or(Ok(()), |destination| self.write(destination, result))
    }

    fn load(&self, form: &MemoryForm, movement: Movement) -> Result<Expr<'b>> {
        let address = self.address(form)?;
        let load = |access| match form.path {
            Path::Scalar => self.ir.emit(Op::UniformLoad(access), &address, movement.words(), true),
            _ => self.ir.emit(Op::Load(access), &address, movement.words(), false),
        };
        let mut value = self.ir.join(&elements(form, movement).map(load).collect::<Vec<_>>());
        if movement.is_signed && movement.bytes < 4 {
            value = value.cast(Type::I32).bit_field(0, 8 * u32::from(movement.bytes));
        }
        match movement.half.zip(form.destination) {
            // With ECC on, as it is on every device that we model, the hardware writes whole registers.
            Some((half, register)) => {
                self.place(value, Part::half(half == Half::High), Rest::Zero, || self.read_bits(register))
            }
            None => Ok(value),
        }
    }

    /// The lanes' words go side by side from M0. The instruction's offset applies to both ends.
    fn load_to_shared(&self, form: &MemoryForm, movement: Movement) -> Result<()> {
        let value = self.load(form, movement)?;
        let address = (self.read_bits(Operand::M0)? & 0xffff) + self.ir.lane_constants(|lane| 4 * lane);
        let access = Access { space: Space::Shared, is_indexed: false, ..access(form, 4, form.offset.unwrap_or(0)) };
        self.ir.effect(Op::Store(access), &[address, value]);
        Ok(())
    }

    fn store(&self, form: &MemoryForm, movement: Movement, data: &[Expr<'b>]) -> Result<()> {
        let address = self.address(form)?;
        for (access, &value) in elements(form, movement).zip(data) {
            let value = if movement.half == Some(Half::High) { value >> 16 } else { value };
            self.ir.effect(Op::Store(access), &[&address[..], &[value]].concat());
        }
        Ok(())
    }

    fn atomic(&self, form: &MemoryForm, operation: Atomic, ty: Type, data: &[Expr<'b>]) -> Result<Expr<'b>> {
        let words = ty.words();
        let part = |value: Expr<'b>, index: u8| {
            self.ir.join(&(0..words).map(|word| value.word(index * words + word)).collect::<Vec<_>>())
        };
        let operands = match (operation, data) {
            (Atomic::CompareSwap, &[expected, new]) => [new, expected],
            (Atomic::CompareSwap, &[both]) => [part(both, 0), part(both, 1)],
            _ => [data[0], data[data.len() - 1]],
        };
        let op = Op::Atomic(access(form, 4 * words, form.offset.unwrap_or(0)), operation, ty);
        Ok(self.ir.emit(op, &[&self.address(form)?[..], &operands].concat(), words, false))
    }

    /// The arguments that make up the address, as its [`Space`] wants them.
    fn address(&self, form: &MemoryForm) -> Result<Vec<Expr<'b>>> {
        let read = |operand: Option<Operand>| operand.map(|operand| self.read_bits(operand)).transpose();
        let (base, vector, scalar_offset) = (read(form.base)?, read(form.address)?, read(form.scalar_offset)?);
        let zero = self.ir.word(0);
        if let Path::Buffer { has_index, has_offset } = form.path {
            let index = vector.filter(|_| has_index).map(|vector| vector.word(0));
            let offset = vector.filter(|_| has_offset).map(|vector| vector.word(has_index.into()));
            return Ok([base, index, offset, scalar_offset].map(|part| part.unwrap_or(zero)).into());
        }
        let parts = [base, vector, scalar_offset].into_iter().flatten();
        Ok(vec![parts.reduce(|sum, part| sum + part.convert(sum.ty)).unwrap_or(zero)])
    }
}

fn access(form: &MemoryForm, bytes: u8, displacement: i32) -> Access {
    let space = match form.path {
        Path::Scalar | Path::Global => Space::Global,
        Path::Shared => Space::Shared,
        Path::Scratch => Space::Private,
        Path::Flat => Space::Flat,
        Path::Buffer { .. } => Space::Buffer,
    };
    let is_indexed = matches!(form.path, Path::Buffer { has_index: true, .. });
    Access { space, displacement, bytes, cache: form.cache, is_indexed }
}

/// One access, or the two of a pair.
fn elements(form: &MemoryForm, movement: Movement) -> impl Iterator<Item = Access> {
    let offset = form.offset.unwrap_or(0);
    let displacements = match movement.pair_stride {
        Some(stride) => [offset & 0xff, offset >> 8].map(|at| Some(at * i32::from(stride) * i32::from(movement.bytes))),
        None => [Some(offset), None],
    };
    displacements.into_iter().flatten().map(move |displacement| access(form, movement.bytes, displacement))
}
