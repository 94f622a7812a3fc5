//! What compiled code and its caller share.

pub const MAX_WAVES: usize = 32;

/// So many bytes of zeros lie before and after shared memory, so that reading a little past it needs no call.
pub const SHARED_MARGIN: usize = 4096;

/// In [`Context::resume`], for a wave that has ended. Zero is the start of the kernel.
pub const ENDED: u32 = 1;

/// Compiled code gives each wave of a block a turn, until it ends or reaches a barrier. That is a round. After a round
/// in which every wave ended it starts the next block.
#[repr(C, align(64))]
pub struct Context {
    /// Where each wave goes on.
    pub resume: [u32; MAX_WAVES],
    /// The next to have its turn.
    pub wave: u32,
    /// Whether to return after that one turn.
    pub is_single_turn: u32,
    pub block: [u32; 3],
    pub grid: [u32; 3],
    /// How many more blocks may be started.
    pub blocks_left: u64,
    /// Falls by about one for each operation. Below zero the code returns at its next chance.
    pub budget: i64,
    pub launch_data: u64,
    pub module: u64,
    pub shared: u64,
    pub shared_bytes: u64,
    /// For each wave: the interpreter's registers, through which a [`Site`](crate::Site) is given its operands.
    pub registers: [u64; MAX_WAVES],
    pub private: [u64; MAX_WAVES],
    pub private_bytes: [u64; MAX_WAVES],
    /// One [`Window`] for each site.
    pub windows: u64,
    /// Where waves keep their values between turns.
    pub frames: u64,
    /// Runs a site for the current wave. Returns false after a fault.
    pub call: extern "C" fn(context: *mut Context, site: u32) -> bool,
}

impl Context {
    pub fn new(call: extern "C" fn(*mut Self, u32) -> bool) -> Self {
        let (resume, block, grid, registers, private, private_bytes) = Default::default();
        let (wave, is_single_turn, blocks_left, budget) = Default::default();
        let (launch_data, module, shared, shared_bytes, windows, frames) = Default::default();
        Self {
            resume,
            wave,
            is_single_turn,
            block,
            grid,
            blocks_left,
            budget,
            launch_data,
            module,
            shared,
            shared_bytes,
            registers,
            private,
            private_bytes,
            windows,
            frames,
            call,
        }
    }
}

/// A range of global memory that one access is allowed.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Window {
    pub start: u64,
    /// How many places there are at which the access could start. At most [`MAX_PLACES`](Self::MAX_PLACES).
    pub places: u64,
    /// Where the host has `start`.
    pub host: u64,
}

impl Window {
    pub const MAX_PLACES: u64 = 1 << 30;
}

/// Why compiled code returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Stop {
    /// The last block has ended.
    Finished,
    /// The budget ran out between rounds, or the single turn is over.
    TurnOver,
    /// The budget ran out in a loop of the current wave.
    Interrupted,
    /// The current wave asked to sleep.
    Asleep,
    Fault,
}
