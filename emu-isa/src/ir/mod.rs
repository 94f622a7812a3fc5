//! Wave IR: the few typed operations that every machine instruction lowers to, and that engines implement.
//!
//! A [`Block`] is straight-line code in SSA form. Registers are read and written by explicit operations, and no
//! value outlives its instruction. A value is either uniform or has one element for each lane. Operations on lanes
//! obey EXEC as it is when they run: they touch memory and registers, and their values are defined, only in active lanes.

mod alu;
mod builder;
mod matrix;
mod memory;
mod probe;
mod prune;
mod texel;

use arrayvec::ArrayVec;

pub use self::alu::{Alu, Direction, Type};
pub use self::builder::{Builder, Expr, IntoExpr};
pub use self::matrix::{MatrixProduct, Run, Tile};
pub use self::memory::{Access, Atomic, CacheBits, PRIVATE_APERTURE, SHARED_APERTURE, Space};
pub use self::probe::{Decision, Exchange, Probe};
pub use self::texel::{BufferFormat, Resource, TexelAccess, TexelAction};

/// Of the larger wave. In a wave of 32 the other lanes are never active, and a mask is one word.
pub const LANES: usize = 64;
const MAX_ARGUMENTS: usize = 8;

/// Where a wave is. The same code lowers differently under different modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub address: u64,
    /// The MODE register.
    pub mode: u32,
    /// Which operands have M0 added to their register numbers: bits 0 to 2 for sources, 3 for the destination.
    pub indexed_operands: u8,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub nodes: Vec<Node>,
    pub exit: Exit,
    /// What follows the block's last instruction.
    pub next: Location,
}

/// The index of the node that made a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(pub usize);

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub arguments: ArrayVec<Value, MAX_ARGUMENTS>,
    pub shape: Shape,
    /// Of the machine instruction that this came from.
    pub address: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Of 32 bits each. A truth value counts as one; a node without a value has none.
    pub words: u8,
    pub is_bool: bool,
    pub is_uniform: bool,
}

/// One word, or for [`Scc`](Self::Scc) one truth value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    /// Numbered as operands are, so VCC, M0 and EXEC are among them.
    Scalar(u16),
    Scc,
    /// Accumulators follow the ordinary vector registers.
    Vector(u16),
}

impl Register {
    pub const SCALAR_COUNT: u16 = 128;
    /// Instrumented code has scalar registers beyond the real ones, and twice as many vector registers.
    pub const FIRST_SCALAR_SHADOW: u16 = Self::SCALAR_COUNT + 2;
    pub const SCALARS_WITH_SHADOWS: u16 = Self::FIRST_SCALAR_SHADOW + Self::SCALAR_COUNT + 2;
    pub const EXEC: [Self; 2] = [Self::Scalar(126), Self::Scalar(127)];

    pub fn is_uniform(self) -> bool {
        !matches!(self, Self::Vector(_))
    }
}

/// The names in brackets are the arguments.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Constant(u32),
    /// A constant of two words that moves with the module.
    CodeAddress(u64),
    /// A different constant in each lane.
    LaneConstants(Box<[u32; LANES]>),
    /// The words of all arguments, low first.
    Join,
    /// (value): one of its words.
    Word(u8),
    Alu(Alu, Type),
    /// (the [`Alu`] node just before): the truth value that it gives besides its result. That is whether the result is
    /// not zero, unless the operation says otherwise.
    Flag,

    Read(Register),
    /// (value)
    Write(Register),
    /// (distance): the register that far beyond this one. Past the end of the file it is this one.
    ReadIndexed(Register),
    /// (distance, value). Past the end of the file nothing is written.
    WriteIndexed(Register),
    /// (lane): one lane of a vector register, active or not.
    ReadLane(u16),
    /// (lane, value)
    WriteLane(u16),

    /// (truth): the mask of the active lanes in which it holds.
    Ballot,
    /// (mask): each lane's own bit.
    LaneBit,
    /// (value, lane): the value in that lane, or zero if the lane is inactive or does not exist.
    Pull,
    /// (value, lane): what the highest active lane that named this one sent, or zero.
    Push,
    /// (value): the value in the first active lane.
    FirstLane,
    /// (A, B, C), in every lane.
    Matrix(Box<MatrixProduct>),

    /// (address...): zero-extended to whole words.
    Load(Access),
    /// (address): loads once for the whole wave, even if no lane is active.
    UniformLoad(Access),
    /// (address..., value)
    Store(Access),
    /// (address..., operand, second operand): the old value. Lanes take their turns in rising order.
    Atomic(Access, Atomic, Type),
    /// (three that its [`Resource`] names, and for a store four channels): four channels, unless it stores.
    Texel(TexelAccess),
    /// Orders the memory operations before it with those after it, for every observer.
    Fence,
    Query(Query),
    Probe(Probe),
}

impl Op {
    /// Whether a loop around it may be waiting for another wave.
    pub fn may_poll(&self) -> bool {
        match self {
            Self::Load(access) | Self::UniformLoad(access) | Self::Atomic(access, ..) => access.cache.is_coherent(),
            Self::Query(query) => matches!(query, Query::Clock | Query::WallClock),
            _ => false,
        }
    }
}

/// What a wave can ask of the machine that runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// 64 bits, at the device's clock rate.
    Clock,
    /// 64 bits, at its wall clock rate.
    WallClock,
    /// The wave's number in its block.
    Wave,
    /// The compute unit that it runs on, counted within its die.
    Unit,
    Die,
}

/// Unless it says otherwise, a wave goes on at the block's `next`.
#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    Continue,
    /// To `target`, depending on whether a uniform value of one or two words is zero or false.
    Branch {
        value: Value,
        if_zero: bool,
        target: u64,
    },
    /// To a computed address.
    Jump(Value),
    /// With a computed MODE register.
    SetMode(Value),
    /// Once every unfinished wave of the block has reached a barrier.
    Barrier,
    /// Once a wave of every block of the grid has reached one.
    GridBarrier,
    /// After letting others run.
    Sleep,
    End,
    /// The wave stops the whole launch, with this code.
    Trap(u8),
    /// What lies at `next` cannot be run, and why.
    Unsupported(String),
}

impl Exit {
    pub fn argument(&self) -> Option<Value> {
        match *self {
            Self::Branch { value, .. } | Self::Jump(value) | Self::SetMode(value) => Some(value),
            _ => None,
        }
    }

    pub fn argument_mut(&mut self) -> Option<&mut Value> {
        match self {
            Self::Branch { value, .. } | Self::Jump(value) | Self::SetMode(value) => Some(value),
            _ => None,
        }
    }
}
