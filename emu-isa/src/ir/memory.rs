//! How wave IR describes a memory operation.

use super::Type;

/// The high words of the flat addresses that lead to a block's shared memory and to a thread's private memory. No
/// process on x86-64 has memory there.
pub const SHARED_APERTURE: u32 = 0x1_0000;
pub const PRIVATE_APERTURE: u32 = 0x2_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub space: Space,
    /// Added to the address.
    pub displacement: i32,
    pub bytes: u8,
    pub cache: CacheBits,
    /// Whether the instruction has an index into its buffer, which makes the range count records instead of bytes.
    pub is_indexed: bool,
}

/// Decides the arguments that make up an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// (64-bit address)
    Global,
    /// (32-bit offset). Out of range, loads give zero and stores are dropped.
    Shared,
    /// (32-bit offset)
    Private,
    /// (64-bit address): any of the three above, by its aperture.
    Flat,
    /// (descriptor of four words, index, offset, uniform offset). Each word that is out of range loads as zero, and is
    /// not stored.
    Buffer,
}

impl Space {
    pub fn argument_count(self) -> usize {
        if self == Self::Buffer { 4 } else { 1 }
    }
}

/// The program's hints about who must see an access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheBits {
    /// `glc`, later `sc0`.
    pub coherent: bool,
    /// `slc`, later `nt`.
    pub streaming: bool,
    /// `scc`, later `sc1`.
    pub system: bool,
}

impl CacheBits {
    /// Whether the access is meant to see, or be seen by, other waves as they run.
    pub fn is_coherent(self) -> bool {
        self.coherent || self.system
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Swap,
    /// Stores the operand if memory equals the second operand.
    CompareSwap,
    Add,
    Sub,
    /// The operand minus memory.
    ReverseSub,
    /// These three subtract if memory has as much. If not they store zero, nothing, or the sum with the second operand.
    SubToZero,
    SubIfEnough,
    Wrap,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// Counts up to the operand, then wraps to zero.
    Increment,
    /// Counts down to zero, then wraps to the operand.
    Decrement,
    /// Clears the operand's bits, then sets the second operand's.
    MaskOr,
    /// Stores each word of the operand whose top bit is set, without that bit.
    SwapMarkedWords,
    /// Two 16-bit floats in a word.
    AddHalves,
    AddBfloats,
}

impl Atomic {
    pub fn is_on_floats(self, ty: Type) -> bool {
        ty.is_float() || matches!(self, Self::AddHalves | Self::AddBfloats)
    }
}
