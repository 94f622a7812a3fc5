//! What the compiler is told about a kernel. Its code is specialised on all of this, and on nothing else.

use emu_isa::ir::{Block, Location};
use emu_isa::{Descriptor, Processor};

pub struct Kernel<'a> {
    pub processor: Processor,
    pub descriptor: &'a Descriptor,
    /// The address at which the module is loaded. Compiled code serves any other as well.
    pub base: u64,
    pub entry: Location,
    pub code: &'a dyn MachineCode,
    /// For each wave of a block: its threads' indices with ten bits for each axis, and its active lanes.
    pub waves: Vec<(Vec<u32>, u64)>,
    pub threads: [u32; 3],
    /// The scalar registers that have a first value.
    pub scalars: &'a [(u16, Word)],
    /// The launch's data, which holds the arguments.
    pub launch_data: &'a [Word],
    /// None if launches differ in it.
    pub shared_bytes: Option<u32>,
    /// Whether a read may go a little past it unnoticed.
    pub has_shared_margin: bool,
    /// Whether the code has the registers that instrumented code has.
    pub has_shadows: bool,
    /// None if the stack may grow.
    pub private_bytes: Option<u32>,
    /// The second and fourth words of the descriptor of the buffer that is the stack.
    pub stack_buffer: [u32; 2],
    pub instructions: InstructionSet,
    /// Where the first vector register lies among the [`registers`](crate::Context::registers), in bytes.
    pub vector_offset: usize,
}

pub trait MachineCode {
    /// The block at `start`, of at most `room` bytes, if an instruction could start there.
    fn lower(&self, start: Location, room: u64) -> Option<Block>;
}

/// Where a word that a kernel starts with comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Constant(u32),
    /// The word at this offset in the launch's data.
    Given(u64),
    /// The low or the high word of the address of this offset in the launch's data.
    Address(u64, usize),
    BlockIndex(usize),
    GridSize(usize),
    /// Sixteen bits for each.
    BlockIndexYz,
    /// The number of waves in the block. The first wave also gets the top bit.
    BlockInfo,
    WaveIndex,
}

impl Word {
    pub const WAVE_INDEX_SHIFT: u32 = 25;
}

impl Kernel<'_> {
    /// Of each wave.
    pub(crate) fn lanes(&self) -> usize {
        self.descriptor.lanes as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    Avx512,
    Avx2,
}

/// Why a kernel stays with the interpreter.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("it jumps to a computed address")]
    ComputedJump,
    #[error("it computes its floating-point mode")]
    ComputedMode,
    #[error("it waits for its whole grid")]
    GridBarrier,
    #[error("it is recursive")]
    Recursion,
    #[error("it is too long with its calls inlined")]
    TooLong,
    #[error("{0}")]
    Host(String),
}
