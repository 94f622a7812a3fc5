//! A decoded instruction, in terms that do not depend on how a generation encodes it.

mod access;
mod image;
mod matrix;
mod mnemonic;
mod packing;
mod print;
mod signature;
mod timing;
mod vector;

use arrayvec::ArrayVec;

pub(crate) use self::access::{Action, Half, MemoryForm, Movement, Path, Policy, Texel};
pub(crate) use self::image::{Detail, ImageForm};
pub(crate) use self::matrix::{Controls, MatrixForm, MatrixShape, Scale};
pub(crate) use self::mnemonic::{Class, Format, Mnemonic};
pub(crate) use self::packing::Packing;
pub(crate) use self::signature::Signature;
pub use self::timing::{Counter, Timing};
pub(crate) use self::vector::{Dpp, LanePattern, Modifiers, Part, Rest, Sdwa, Variant, VectorForm};
use crate::Processor;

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

    /// Whether its operands are left undecoded, because it cannot be run or needs none of them.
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
    /// Two instructions that read their sources before either writes.
    Dual(Box<[(Mnemonic, VectorForm); 2]>),
    Matrix(Box<MatrixForm>),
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
    /// Reads as zero, and ignores what is written.
    Null,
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
    pub const M0: Self = Self::scalar(special::M0, 1);

    pub const fn scalar(first: u16, count: u8) -> Self {
        Self::Registers { file: File::Scalar, first, count }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ScalarForm {
    pub destination: Option<Operand>,
    pub sources: ArrayVec<(Operand, Format), 3>,
    /// A constant, a branch distance or a set of fields, in the instruction itself.
    pub immediate: Option<u16>,
}

pub(crate) fn bit(mask: u8, index: usize) -> bool {
    mask >> index & 1 == 1
}
