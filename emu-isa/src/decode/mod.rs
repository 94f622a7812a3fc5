//! Turns the machine code of gfx90a and gfx942 into [`Instruction`]s. One file per kind of encoding.

mod image;
mod memory;
mod opcodes;
mod scalar;
mod vector;

use self::opcodes::Table;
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
const IRREGULAR: [&str; 9] = ["mfma", "fp8", "bf8", "qsad", "pkaccum", "fork", "rfe", "setvskip", "discard"];

/// Decodes the instruction at the start of `code`.
pub fn decode(processor: Processor, code: &[u8]) -> Result<Instruction> {
    let mut reader = Reader { processor, words: code.as_chunks().0, bits: 0, taken: 0, literal: None };
    reader.take_word()?;
    let (mnemonic, form) = match reader.field(23, 9) {
        0x000..=0x0ff => reader.short_vector(),
        0x17d => reader.sop1(),
        0x17e => reader.sopc(),
        0x17f => reader.sopp(),
        0x160..=0x17c => reader.sopk(),
        0x100..=0x15f => reader.sop2(),
        0x180..=0x187 => reader.smem(),
        0x1a7 => reader.vop3p(),
        0x1a0..=0x1a6 => reader.vop3(),
        0x1b0..=0x1b7 => reader.ds(),
        0x1b8..=0x1bf => reader.flat(),
        0x1c0..=0x1c7 => reader.mubuf(),
        0x1d0..=0x1d7 => reader.mtbuf(),
        0x1e0..=0x1e7 => reader.mimg(),
        _ => Err(reader.unknown()),
    }?;
    let form = if IRREGULAR.iter().any(|word| mnemonic.name.contains(word)) { Form::Opaque } else { form };
    Ok(Instruction { processor, mnemonic, form, size: 4 * reader.taken })
}

type Decoded = Result<(Mnemonic, Form)>;

/// The words of one instruction. Fields are numbered as in AMD's manuals, the second word from bit 32.
struct Reader<'a> {
    processor: Processor,
    words: &'a [[u8; 4]],
    bits: u64,
    taken: usize,
    literal: Option<u32>,
}

impl Reader<'_> {
    fn take_word(&mut self) -> Result<u32> {
        let word = u32::from_le_bytes(*self.words.get(self.taken).ok_or(DecodeError::Truncated)?);
        self.bits |= u64::from(word) << (32 * self.taken);
        self.taken += 1;
        Ok(word)
    }

    fn field(&self, first: u32, count: u32) -> u32 {
        (self.bits >> first & ((1 << count) - 1)) as u32
    }

    fn signed_field(&self, first: u32, count: u32) -> i32 {
        (self.field(first, count) << (32 - count)) as i32 >> (32 - count)
    }

    fn flag(&self, bit: u32) -> bool {
        self.field(bit, 1) == 1
    }

    fn unknown(&self) -> DecodeError {
        DecodeError::Unknown(self.bits as u32)
    }

    fn look_up(&self, table: &Table, opcode: u32) -> Result<Mnemonic> {
        table.get(self.processor, opcode).ok_or_else(|| self.unknown())
    }

    /// Only an instruction of one word can have a literal, which all of its operands share.
    fn literal(&mut self) -> Result<Operand> {
        let word = match self.literal {
            Some(word) => word,
            None if self.taken == 1 => self.take_word()?,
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
            255 => self.literal()?,
            256.. => registers(File::Vector, code - 256, count),
            _ => return Err(self.unknown()),
        })
    }

    fn scalar_registers(&self, first: u32, count: u8) -> Result<Operand> {
        let is_valid = first + u32::from(count) <= 128 && first != 125;
        is_valid.then(|| registers(File::Scalar, first, count)).ok_or_else(|| self.unknown())
    }
}

fn registers(file: File, first: u32, count: u8) -> Operand {
    Operand::Registers { file, first: first as u16, count }
}
