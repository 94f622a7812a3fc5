//! A decoded instruction, in terms that do not depend on how a generation encodes it.

mod access;
mod image;
mod mnemonic;
mod print;
mod signature;

use arrayvec::ArrayVec;

pub(crate) use self::access::{Action, Half, Movement, Texel};
pub(crate) use self::image::ImageForm;
pub(crate) use self::mnemonic::{Class, Format, Mnemonic};
pub(crate) use self::signature::Signature;
use crate::Processor;
use crate::ir::CacheBits;

/// The scalar registers that have names, by their number as operands.
pub(crate) mod special {
    pub const VCC: u16 = 106;
    pub const M0: u16 = 124;
    pub const EXEC: u16 = 126;
}

/// Prints as `llvm-objdump` prints it.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub(crate) processor: Processor,
    pub(crate) mnemonic: Mnemonic,
    pub(crate) form: Form,
    pub(crate) size: usize,
}

impl Instruction {
    pub fn name(&self) -> &'static str {
        self.mnemonic.name
    }

    /// Whether its operands are left undecoded, because it cannot be run.
    pub fn is_known_by_name_only(&self) -> bool {
        matches!(self.form, Form::Opaque)
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Scalar(ScalarForm),
    Vector(VectorForm),
    Memory(MemoryForm),
    Image(ImageForm),
    /// An instruction that is known by name only.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum File {
    Scalar,
    Vector,
    Accumulator,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operand {
    Registers {
        file: File,
        first: u16,
        count: u8,
    },
    Integer(i32),
    Float(f64),
    /// The word that follows the instruction.
    Literal(u32),
    Status(Status),
}

/// The nearest double to 1/2π that the hardware's constant stands for.
pub(crate) const INVERSE_TWO_PI: f64 = f64::from_bits(0x3fc4_5f30_6dc9_c882);

/// A read-only operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    SharedBase,
    SharedLimit,
    PrivateBase,
    PrivateLimit,
    VccIsZero,
    ExecIsZero,
    Scc,
}

impl Operand {
    pub const VCC: Self = Self::scalar(special::VCC, 2);
    pub const EXEC: Self = Self::scalar(special::EXEC, 2);
    pub const M0: Self = Self::scalar(special::M0, 1);

    pub const fn scalar(first: u16, count: u8) -> Self {
        Self::Registers { file: File::Scalar, first, count }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ScalarForm {
    pub destination: Option<Operand>,
    pub sources: ArrayVec<(Operand, Format), 2>,
    /// A constant, a branch distance or a set of fields, in the instruction itself.
    pub immediate: Option<u16>,
}

#[derive(Clone, Debug)]
pub(crate) struct VectorForm {
    pub signature: Signature,
    pub destination: Option<Operand>,
    pub sources: ArrayVec<Operand, 3>,
    pub carry_out: Option<Operand>,
    pub carry_in: Option<Operand>,
    pub modifiers: Modifiers,
    pub variant: Variant,
}

pub(crate) fn bit(mask: u8, index: usize) -> bool {
    mask >> index & 1 == 1
}

/// Masks have one bit for each source.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Modifiers {
    pub negate: u8,
    pub absolute: u8,
    /// Reads the high half; bit 3 writes it.
    pub high_half: u8,
    pub clamp: bool,
    /// 0 to 3: times 1, 2, 4 or a half.
    pub output_scale: u8,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Variant {
    /// The 32-bit encoding.
    Short,
    /// The 64-bit encoding of an instruction that also has a short one.
    Long,
    /// The only encoding that the instruction has.
    Sole,
    /// Two operations at once. [`Modifiers`] describe the low one, and these masks the high one.
    Packed {
        high_half: u8,
        negate: u8,
    },
    Sdwa(Sdwa),
    Dpp(Dpp),
}

/// Sub-dword addressing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sdwa {
    pub sources: [Part; 2],
    /// One bit for each source.
    pub sign_extend: u8,
    pub destination: Part,
    pub rest: Rest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub offset: u32,
    pub bits: u32,
}

impl Part {
    pub const WHOLE: Self = Self { offset: 0, bits: 32 };

    pub fn half(is_high: bool) -> Self {
        Self { offset: if is_high { 16 } else { 0 }, bits: 16 }
    }
}

/// What becomes of the bits of a register outside the part that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rest {
    Zero,
    SignExtend,
    Preserve,
}

/// The first source comes from another lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dpp {
    pub pattern: LanePattern,
    /// Which rows of 16 lanes, and which banks of 4 in each row, are written.
    pub rows: u8,
    pub banks: u8,
    /// A lane with no source reads zero, where otherwise it would not be written.
    pub reads_zero: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum LanePattern {
    /// Two bits for each lane of a group of four.
    Quad(u8),
    RowShiftLeft(u8),
    RowShiftRight(u8),
    RowRotateRight(u8),
    WaveShiftLeft,
    WaveRotateLeft,
    WaveShiftRight,
    WaveRotateRight,
    RowMirror,
    HalfRowMirror,
    /// The last lane of each row goes to the next row.
    Broadcast15,
    /// Lane 31 goes to the upper half of the wave.
    Broadcast31,
    RowBroadcast(u8),
}

#[derive(Clone, Debug)]
pub(crate) struct MemoryForm {
    pub path: Path,
    pub action: Action,
    pub destination: Option<Operand>,
    /// In vector registers.
    pub address: Option<Operand>,
    pub data: ArrayVec<Operand, 2>,
    /// In scalar registers: an address, or a buffer's descriptor.
    pub base: Option<Operand>,
    pub scalar_offset: Option<Operand>,
    /// Absent only where a scalar access has no constant offset.
    pub offset: Option<i32>,
    pub cache: CacheBits,
}

/// How an instruction reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Path {
    Scalar,
    Shared,
    Flat,
    Global,
    Scratch,
    Buffer { has_index: bool, has_offset: bool },
}
