//! Turns machine code into [`Instruction`]s. One file per kind of encoding.

mod buffer;
mod flat;
mod image;
mod matrix;
mod memory;
mod opcodes;
mod scalar;
mod sub_dword;
mod vector;

use self::opcodes::Table;
use crate::Generation::{self, *};
use crate::Processor;
use crate::instruction::{File, Form, INVERSE_TWO_PI, Instruction, Mnemonic, Operand, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the code ends in the middle of an instruction")]
    Truncated,
    #[error("unknown instruction {0:#010x}")]
    Unknown(u32),
}

type Result<T> = std::result::Result<T, DecodeError>;

/// Instructions with one of these words cannot be run, and their operands do not follow from their names.
const IRREGULAR: [&str; 7] = ["fork", "rfe", "setvskip", "interp", "subvector", "barrier_init", "barrier_join"];

/// The code of a source that is the word after the instruction.
const LITERAL: u32 = 255;
/// Added to a vector register's number to make its code.
const VECTOR: u32 = 256;

/// Decodes the instruction at the start of `code`, for waves of so many lanes.
pub fn decode(processor: Processor, lanes: u32, code: &[u8]) -> Result<Instruction> {
    let (generation, words) = (processor.generation(), code.as_chunks().0);
    let mut reader = Reader { processor, generation, lanes, words, bits: 0, taken: 0, literal: None };
    reader.take_word()?;
    let (mnemonic, form) = match (generation, reader.field(23, 9)) {
        (_, 0x000..=0x0ff) => reader.short_vector(),
        (_, 0x17d) => reader.sop1(),
        (_, 0x17e) => reader.sopc(),
        (_, 0x17f) => reader.sopp(),
        (_, 0x160..=0x17c) => reader.sopk(),
        (_, 0x100..=0x15f) => reader.sop2(),
        (Gfx9, 0x180..=0x187) | (Gfx10 | Gfx11 | Gfx12, 0x1e8..=0x1ef) => reader.smem(),
        (Gfx9, 0x1a7) | (Gfx10 | Gfx11 | Gfx12, 0x198) => reader.vop3p(),
        (Gfx9, 0x1a0..=0x1a6) | (Gfx10 | Gfx11 | Gfx12, 0x1a8..=0x1af) => reader.vop3(),
        (Gfx11 | Gfx12, 0x190..=0x197) => reader.vopd(),
        (_, 0x1b0..=0x1b7) => reader.ds(),
        (Gfx9 | Gfx10 | Gfx11, 0x1b8..=0x1bf) | (Gfx12, 0x1d8..=0x1df) => reader.flat(),
        (Gfx9 | Gfx10 | Gfx11, 0x1c0..=0x1c7) | (Gfx12, 0x188..=0x18f) => reader.mubuf(),
        (Gfx9 | Gfx10 | Gfx11, 0x1d0..=0x1d7) => reader.mtbuf(),
        (Gfx9 | Gfx10 | Gfx11, 0x1e0..=0x1e7) | (Gfx12, 0x1a0..=0x1a7) => reader.image(&opcodes::MIMG),
        (Gfx12, 0x1c8..=0x1cf) => reader.image(&opcodes::SAMPLE),
        _ => Err(reader.unknown()),
    }?;
    let form = if IRREGULAR.iter().any(|word| mnemonic.stem.contains(word)) { Form::Opaque } else { form };
    Ok(Instruction { processor, mnemonic, form, size: 4 * reader.taken })
}

type Decoded = Result<(Mnemonic, Form)>;

/// The words of one instruction. Fields are numbered as in AMD's manuals, the second word from bit 32.
struct Reader<'a> {
    processor: Processor,
    generation: Generation,
    lanes: u32,
    words: &'a [[u8; 4]],
    bits: u128,
    taken: usize,
    literal: Option<u32>,
}

impl Reader<'_> {
    fn take_word(&mut self) -> Result<u32> {
        let word = u32::from_le_bytes(*self.words.get(self.taken).ok_or(DecodeError::Truncated)?);
        self.bits |= u128::from(word).unbounded_shl(32 * self.taken as u32);
        self.taken += 1;
        Ok(word)
    }

    fn field(&self, first: u32, count: u32) -> u32 {
        (self.bits.unbounded_shr(first) & ((1 << count) - 1)) as u32
    }

    fn signed_field(&self, first: u32, count: u32) -> i32 {
        (self.field(first, count) << (32 - count)) as i32 >> (32 - count)
    }

    fn flag(&self, bit: u32) -> bool {
        self.field(bit, 1) == 1
    }

    /// The choice for this generation.
    fn pick<T: Copy>(&self, choices: [T; 4]) -> T {
        choices[self.generation as usize]
    }

    fn unknown(&self) -> DecodeError {
        DecodeError::Unknown(self.bits as u32)
    }

    fn look_up(&self, table: &Table, opcode: u32) -> Result<Mnemonic> {
        table.get(self.processor, opcode).ok_or_else(|| self.unknown())
    }

    /// All operands share one literal. On gfx9 only an instruction of one word can have it.
    fn literal(&mut self) -> Result<Operand> {
        let word = match self.literal {
            Some(word) => word,
            None if self.taken == 1 || self.generation > Gfx9 => self.take_word()?,
            None => return Err(self.unknown()),
        };
        Ok(Operand::Literal(*self.literal.insert(word)))
    }

    /// Decodes the 9-bit code of a source that takes `count` registers.
    fn source(&mut self, code: u32, count: u8) -> Result<Operand> {
        Ok(match code {
            0..=127 => self.scalar_registers(code, count)?,
            128..=192 => Operand::Integer(code as i32 - 128),
            193..=208 => Operand::Integer(192 - code as i32),
            235 => Operand::Status(Status::SharedBase),
            236 => Operand::Status(Status::SharedLimit),
            237 => Operand::Status(Status::PrivateBase),
            238 => Operand::Status(Status::PrivateLimit),
            240..=248 => Operand::Float([0.5, -0.5, 1., -1., 2., -2., 4., -4., INVERSE_TWO_PI][code as usize - 240]),
            251 => Operand::Status(Status::VccIsZero),
            252 => Operand::Status(Status::ExecIsZero),
            253 => Operand::Status(Status::Scc),
            LITERAL => self.literal()?,
            VECTOR.. => registers(File::Vector, code - VECTOR, count),
            _ => return Err(self.unknown()),
        })
    }

    fn scalar_registers(&self, first: u32, count: u8) -> Result<Operand> {
        match (first, self.generation) {
            (125, Gfx10) | (124, Gfx11 | Gfx12) => Ok(Operand::Null),
            (125, Gfx11 | Gfx12) if count == 1 => Ok(Operand::M0),
            _ if first == 125 || first + u32::from(count) > 128 => Err(self.unknown()),
            _ => Ok(registers(File::Scalar, first, count)),
        }
    }

    fn vector_registers(&self, field: u32, count: u8) -> Operand {
        registers(File::Vector, self.field(field, 8), count)
    }
}

fn registers(file: File, first: u32, count: u8) -> Operand {
    Operand::Registers { file, first: first as u16, count }
}
