//! The operands and modifiers of vector arithmetic.

use arrayvec::ArrayVec;

use super::{Operand, Signature};

#[derive(Clone, Debug)]
pub(crate) struct VectorForm {
    pub signature: Signature,
    pub destination: Option<Operand>,
    pub sources: ArrayVec<Operand, 3>,
    pub carry_out: Option<Operand>,
    pub carry_in: Option<Operand>,
    pub modifiers: Modifiers,
    pub variant: Variant,
    pub dpp: Option<Dpp>,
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
    /// The 64-bit encoding of one that has no other.
    Sole,
    /// Two operations at once. [`Modifiers`] describe the low one, and these masks the high one.
    Packed {
        high_half: u8,
        negate: u8,
    },
    Sdwa(Sdwa),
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

    pub fn byte(index: u8) -> Self {
        Self { offset: 8 * u32::from(index), bits: 8 }
    }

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
    /// An inactive lane counts as a source.
    pub reads_inactive: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum LanePattern {
    /// Two bits for each lane of a group of four.
    Quad(u8),
    /// Three bits for each lane of a group of eight.
    Eight(u32),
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
    RowXor(u8),
}

impl VectorForm {
    /// For `bitop3`, in the place of other modifiers. The sources' bits number its rows, the first the highest.
    pub fn truth_table(&self) -> u8 {
        self.modifiers.output_scale << 6 | self.modifiers.absolute << 3 | self.modifiers.negate
    }
}
