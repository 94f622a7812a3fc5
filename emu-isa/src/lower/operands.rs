//! Reading and writing operands, and moving between an operand's format and the type that we compute in.

use super::minifloat::Minifloat;
use super::{Lowering, Refusal, Result};
use crate::instruction::{Class, File, Format, Operand, Part, Rest, Status, special};
use crate::ir::{Alu, Expr, Op, PRIVATE_APERTURE, Register, SHARED_APERTURE, Type};

/// The position of the destination among the operands that M0 can index.
const DESTINATION: usize = 3;

/// A wave of 32 keeps what is written to the high word of EXEC here, where no operand leads.
const SPARE_REGISTER: u16 = 125;

/// Bits of the MODE register.
pub(super) const IEEE_MODE: u32 = 1 << 9;
const CLAMP_NAN_TO_ZERO: u32 = 1 << 8;
pub(super) const CLAMP_OVERFLOW: u32 = 1 << 23;

impl Format {
    /// Formats narrower than a word are computed in a whole one.
    pub(crate) fn working_type(self) -> Type {
        match (self.class, self.bits > 32) {
            (Class::Unsigned | Class::EitherSign | Class::Mask, false) => Type::U32,
            (Class::Signed, false) => Type::I32,
            (Class::Float, false) | (Class::Bfloat, _) => Type::F32,
            (Class::Unsigned | Class::EitherSign | Class::Mask, true) => Type::U64,
            (Class::Signed, true) => Type::I64,
            (Class::Float, true) => Type::F64,
        }
    }

    pub(super) fn float_type(self) -> Type {
        if self == Self::F16 { Type::F16 } else { self.working_type() }
    }
}

impl<'b> Lowering<'b> {
    /// The operand's bits: whole registers, or a constant as `format` reads it.
    pub(super) fn read(&self, operand: Operand, format: Format) -> Result<Expr<'b>> {
        let constant = |bits| self.ir.constant(format.working_type().unsigned(), bits);
        let truth = |holds: Expr<'b>| holds.select(constant(1), 0);
        let aperture = |high: u32, low: u32| constant(u64::from(high) << 32 | u64::from(low));
        Ok(match operand {
            Operand::Registers { .. } => {
                self.ir.join(&self.registers(operand)?.map(|register| self.ir.read(register)).collect::<Vec<_>>())
            }
            _ if format.bits > 64 => return Err(Refusal::Unimplemented),
            Operand::Null => constant(0),
            Operand::Integer(value) => constant(i64::from(value) as u64),
            Operand::Float(value) if format.bits == 64 => constant(value.to_bits()),
            Operand::Float(value) if format == Format::F16 => constant(half::f16::from_f64(value).to_bits().into()),
            Operand::Float(value) if format == Format::BF16 => constant(((value as f32).to_bits() >> 16).into()),
            Operand::Float(value) => constant((value as f32).to_bits().into()),
            Operand::Literal(word) if format == Format::F64 => constant(u64::from(word) << 32),
            Operand::Literal(word) if format.class == Class::Signed => constant(i64::from(word as i32) as u64),
            Operand::Literal(word) => constant(word.into()),
            Operand::Status(Status::SharedBase) => aperture(SHARED_APERTURE, 0),
            Operand::Status(Status::SharedLimit) => aperture(SHARED_APERTURE, u32::MAX),
            Operand::Status(Status::PrivateBase) => aperture(PRIVATE_APERTURE, 0),
            Operand::Status(Status::PrivateLimit) => aperture(PRIVATE_APERTURE, u32::MAX),
            Operand::Status(Status::VccIsZero) => truth(self.vcc()?.equals(0)),
            Operand::Status(Status::ExecIsZero) => truth(self.ir.exec().equals(0)),
            Operand::Status(Status::Scc) => truth(self.ir.read(Register::Scc)),
        })
    }

    pub(super) fn vcc(&self) -> Result<Expr<'b>> {
        self.read_bits(Operand::scalar(special::VCC, Format::mask(self.ir.lanes).words()))
    }

    /// The bits of an operand that is one word, or any number of registers.
    pub(super) fn read_bits(&self, operand: Operand) -> Result<Expr<'b>> {
        self.read(operand, Format::U32)
    }

    pub(super) fn write(&self, destination: Operand, value: Expr<'b>) -> Result<()> {
        if destination == Operand::Null {
            return Ok(());
        }
        for (index, register) in (0..).zip(self.registers(destination)?) {
            if register.is_uniform() && !value.is_uniform() {
                return Err(Refusal::Unimplemented);
            }
            self.ir.write(register, value.word(index));
        }
        Ok(())
    }

    /// Like [`read`](Self::read), for the source at `position` of a vector instruction, which M0 may index.
    pub(super) fn read_source(&self, operand: Operand, format: Format, position: usize) -> Result<Expr<'b>> {
        match self.index_of(operand, position)? {
            Some(distance) => self.read_indexed(operand, distance),
            None => self.read(operand, format),
        }
    }

    pub(super) fn read_destination(&self, destination: Operand) -> Result<Expr<'b>> {
        self.read_source(destination, Format::U32, DESTINATION)
    }

    pub(super) fn write_destination(&self, destination: Operand, value: Expr<'b>) -> Result<()> {
        match self.index_of(destination, DESTINATION)? {
            Some(distance) => self.write_indexed(destination, distance, value),
            None => self.write(destination, value),
        }
    }

    pub(super) fn read_indexed(&self, operand: Operand, distance: Expr<'b>) -> Result<Expr<'b>> {
        let read = |register: Register| self.ir.emit(Op::ReadIndexed(register), &[distance], 1, register.is_uniform());
        Ok(self.ir.join(&self.registers(operand)?.map(read).collect::<Vec<_>>()))
    }

    pub(super) fn write_indexed(&self, destination: Operand, distance: Expr<'b>, value: Expr<'b>) -> Result<()> {
        for (index, register) in (0..).zip(self.registers(destination)?) {
            self.ir.effect(Op::WriteIndexed(register), &[distance, value.word(index)]);
        }
        Ok(())
    }

    fn index_of(&self, operand: Operand, position: usize) -> Result<Option<Expr<'b>>> {
        let is_vector = matches!(operand, Operand::Registers { file: File::Vector, .. });
        let is_indexed = is_vector && self.next.indexed_operands >> position & 1 == 1;
        is_indexed.then(|| Ok(self.read_bits(Operand::M0)? & 0xff)).transpose()
    }

    pub(super) fn registers(&self, operand: Operand) -> Result<impl Iterator<Item = Register> + use<>> {
        let Operand::Registers { file, first, count } = operand else { return Err(Refusal::Unimplemented) };
        let (register, first, limit): (fn(u16) -> Register, _, _) = match file {
            File::Scalar if self.ir.lanes == 32 => {
                let register =
                    |index| Register::Scalar(if index == special::EXEC + 1 { SPARE_REGISTER } else { index });
                (register, first, Register::SCALAR_COUNT)
            }
            File::Scalar => (Register::Scalar, first, Register::SCALAR_COUNT),
            File::Vector => (Register::Vector, first, self.kernel.vector_registers),
            File::Accumulator => {
                (Register::Vector, self.kernel.first_accumulator + first, self.kernel.vector_registers)
            }
        };
        let end = first + u16::from(count);
        if end <= limit { Ok((first..end).map(register)) } else { Err(Refusal::RegisterOutOfRange) }
    }

    /// The number that `bits` hold in `format`, as its working type. Bits above the format's own are ignored.
    pub(super) fn widen(&self, bits: Expr<'b>, format: Format) -> Expr<'b> {
        let ty = format.working_type();
        match format.class {
            _ if format.is_minifloat() => Minifloat::of(format, self.processor).widen(bits),
            Class::Float if self.flushes_inputs(format) => flush(bits.cast(format.float_type())).convert(ty),
            Class::Float => bits.cast(format.float_type()).convert(ty),
            _ if format.bits < 32 => bits.cast(ty).bit_field(0, format.bits),
            _ => bits.cast(ty),
        }
    }

    /// Rounds a float of the working type to `format`. The high half of a 16-bit result is zero.
    pub(super) fn round(&self, value: Expr<'b>, format: Format) -> Expr<'b> {
        if format.is_minifloat() || format == Format::F16 && self.next.mode & CLAMP_OVERFLOW != 0 {
            return self.narrow_to(Minifloat::of(format, self.processor), value, None);
        }
        let rounded = value.convert(format.float_type());
        if self.flushes_outputs(format) { flush(rounded) } else { rounded }
    }

    /// The output modifiers of a float. The hardware scales only where that cannot break IEEE rules.
    pub(super) fn scale_and_clamp(&self, mut value: Expr<'b>, format: Format, scale: u8, clamp: bool) -> Expr<'b> {
        if scale != 0 && self.next.mode & IEEE_MODE == 0 && self.flushes_outputs(format) {
            value = value * [1., 2., 4., 0.5][usize::from(scale)];
        }
        if clamp {
            let positive = value.like(0.).is_below(value).select(value, 0.).min(1.);
            let keeps_nan = self.next.mode & CLAMP_NAN_TO_ZERO == 0;
            value = if keeps_nan { value.equals(value).select(positive, value) } else { positive };
        }
        value
    }

    /// Puts the low bits of `value` into one part of a register, whose old bits `old` reads if they are needed.
    pub(super) fn place(
        &self,
        value: Expr<'b>,
        part: Part,
        rest: Rest,
        old: impl FnOnce() -> Result<Expr<'b>>,
    ) -> Result<Expr<'b>> {
        if part == Part::WHOLE {
            return Ok(value);
        }
        let extended = value.cast(if rest == Rest::SignExtend { Type::I32 } else { Type::U32 });
        let is_topmost = part.offset + part.bits == 32;
        let placed = if is_topmost { extended } else { extended.bit_field(0, part.bits) } << i64::from(part.offset);
        let mask = ((1_i64 << part.bits) - 1) << part.offset;
        Ok(if rest == Rest::Preserve { placed | old()?.and_not(mask) } else { placed })
    }

    fn flushes_inputs(&self, format: Format) -> bool {
        self.mode_field(4, format) & 1 == 0
    }

    fn flushes_outputs(&self, format: Format) -> bool {
        self.mode_field(4, format) & 2 == 0
    }

    /// MODE has two bits for single precision at `offset`, then two that half and double precision share.
    pub(super) fn mode_field(&self, offset: u32, format: Format) -> u32 {
        self.next.mode >> (offset + if format.bits == 32 { 0 } else { 2 }) & 3
    }
}

pub(super) fn flush(value: Expr) -> Expr {
    value.apply(Alu::FlushDenormal, &[])
}

/// Applies `|x|` and `-x` to the bits of a float.
pub(super) fn change_sign<'b>(bits: Expr<'b>, format: Format, absolute: bool, negate: bool) -> Expr<'b> {
    let sign = 1_i64.wrapping_shl(format.bits - 1);
    match (absolute, negate) {
        (false, false) => bits,
        (false, true) => bits ^ sign,
        (true, false) => bits.and_not(sign),
        (true, true) => bits | sign,
    }
}

/// Limits an integer to the range of `format`, which must fit in its type.
pub(super) fn saturate(value: Expr, format: Format) -> Expr {
    let (least, most) = match format.class {
        Class::Signed => (-1_i64 << (format.bits - 1), (1_i64 << (format.bits - 1)) - 1),
        _ => (0, (1_i64 << format.bits) - 1),
    };
    if value.ty.is_signed() { value.max(least).min(most) } else { value.min(most) }
}
