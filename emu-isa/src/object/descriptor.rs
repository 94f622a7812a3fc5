//! The 64 bytes that tell the hardware how to start a kernel's waves.

use std::ops::Range;

use super::Processor;

/// A value that a wave finds in its first scalar registers, if its kernel asks for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UserRegister {
    ScratchBuffer,
    DispatchPacket,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    ScratchSize,
}

/// In the order of both their registers and their enabling bits.
const USER_REGISTERS: [UserRegister; 7] = [
    UserRegister::ScratchBuffer,
    UserRegister::DispatchPacket,
    UserRegister::Queue,
    UserRegister::Arguments,
    UserRegister::DispatchId,
    UserRegister::FlatScratch,
    UserRegister::ScratchSize,
];

/// A kernel whose arguments are preloaded begins with this many bytes for firmware that cannot preload.
const PRELOAD_PROLOGUE: u64 = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Descriptor {
    /// Of the descriptor itself, in the memory image.
    pub offset: u64,
    /// The offset of the first instruction.
    pub entry: u64,
    pub shared_bytes: u32,
    pub private_bytes: u32,
    /// Whether it may need more than `private_bytes`, because it recurses or calls through pointers.
    pub has_dynamic_stack: bool,
    /// Of a wave: 32 or 64.
    pub lanes: u32,
    /// Whether its code allows for error correction in registers, with which a load always writes whole ones.
    pub has_ecc: bool,
    /// Vector registers, and the accumulators that follow them.
    pub vector_registers: u16,
    pub first_accumulator: u16,
    /// The initial value of the MODE register.
    pub mode: u32,
    pub user_registers: Vec<UserRegister>,
    /// The words of the arguments that follow the user registers.
    pub preloaded_words: Range<usize>,
    /// Where the block indices start.
    pub first_system_register: u16,
    pub wants_block_index: [bool; 3],
    pub wants_block_info: bool,
    /// How many of a thread's x, y and z it wants.
    pub thread_index_dimensions: usize,
    /// Whether those share the first vector register, ten bits each, instead of taking one each.
    pub has_packed_thread_index: bool,
}

impl Descriptor {
    /// The most that the hardware can give each thread.
    pub const MAX_PRIVATE_BYTES: u32 = 128 << 10;

    pub(super) fn parse(processor: Processor, has_ecc: bool, bytes: &[u8; 64], offset: u64) -> Self {
        let word = |at: usize| u32::from_le_bytes(bytes.as_chunks().0[at / 4]);
        let field = |at: usize, first: u32, bits: u32| word(at) >> first & ((1 << bits) - 1);
        let flag = |at, bit| field(at, bit, 1) == 1;
        let (rsrc3, rsrc1, rsrc2, properties) = (44, 48, 52, 56);

        let (preload_length, preload_start) = (field(properties, 16, 7) as usize, field(properties, 23, 9) as usize);
        let entry = offset.wrapping_add(u64::from_le_bytes(bytes.as_chunks().0[2]));
        let enabled = (0..).zip(USER_REGISTERS).filter(|&(bit, _)| flag(properties, bit));
        let lanes = if flag(properties, 10) { processor.wave_sizes()[0] } else { 64 };
        let granule = if processor.has_unified_registers() || lanes == 32 { 8 } else { 4 };
        let declared = (field(rsrc1, 0, 6) as u16 + 1) * granule;
        let (vector_registers, first_accumulator) = match processor {
            Processor::Gfx908 => (2 * declared, declared),
            _ if processor.has_unified_registers() => (declared, (field(rsrc3, 0, 6) as u16 + 1) * 4),
            _ => (declared, declared),
        };
        // From gfx12 on a NaN always clamps to zero, and there is no IEEE mode.
        let (clamps_nan, is_ieee) =
            if processor < Processor::Gfx1200 { (field(rsrc1, 21, 1), field(rsrc1, 23, 1)) } else { (1, 0) };
        Self {
            offset,
            entry: entry.wrapping_add(if preload_length > 0 { PRELOAD_PROLOGUE } else { 0 }),
            shared_bytes: word(0),
            private_bytes: word(4),
            has_dynamic_stack: flag(properties, 11),
            lanes,
            has_ecc,
            vector_registers,
            first_accumulator,
            // Rounding and denormals come first, and the clamping of f16 overflow last.
            mode: field(rsrc1, 12, 8) | clamps_nan << 8 | is_ieee << 9 | field(rsrc1, 26, 1) << 23,
            user_registers: enabled.map(|(_, register)| register).collect(),
            preloaded_words: preload_start..preload_start + preload_length,
            first_system_register: field(rsrc2, 1, 5) as u16,
            wants_block_index: [7, 8, 9].map(|bit| flag(rsrc2, bit)),
            wants_block_info: flag(rsrc2, 10),
            thread_index_dimensions: field(rsrc2, 11, 2).min(2) as usize + 1,
            has_packed_thread_index: processor.has_unified_registers() || processor >= Processor::Gfx1100,
        }
    }
}
