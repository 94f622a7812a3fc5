//! Where a running wave's values are.
//!
//! Everything is stored in chunks of 16 lanes. A vector takes four. A uniform value takes one, repeated in each lane,
//! and all four chunks of a wave read that same one. So a step need not know which of its operands are uniform.
//! Uniform steps read a second copy, of one word, which the CPU forwards from a store much sooner.

use std::ptr::null_mut;

use bytemuck::{Pod, Zeroable};
use emu_isa::ir::{LANES, Register};

use super::simd::{LaneMask, Simd};
use super::windows::Windows;
use crate::launch::{Launch, Seat};

pub(super) const CHUNK_LANES: usize = 16;
pub(super) const CHUNKS: usize = LANES / CHUNK_LANES;
/// Values do not outlive their instruction, and none needs nearly as many at once.
pub(super) const TEMPORARIES: usize = 48;
/// The size of the register file on the device, which no operand can exceed.
const VECTOR_REGISTERS: usize = 512;

const SCC: usize = Register::SCALAR_COUNT as usize;
/// The chunk at which the one-word copies of the scalar registers start.
const SCALAR_WORDS: usize = SCC + 1;
const FIRST_VECTOR: usize = SCALAR_WORDS + SCALAR_WORDS.div_ceil(CHUNK_LANES);

pub(super) type Words = [u32; CHUNK_LANES];
/// One word for each lane of a wave.
pub(crate) type Row = [Chunk; CHUNKS];

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Chunk(pub Words);

impl Chunk {
    #[inline(always)]
    pub fn splat(word: u32) -> Self {
        Self([word; CHUNK_LANES])
    }
}

/// What a wave keeps between its turns.
#[derive(Default)]
pub(crate) struct WaveMemory {
    registers: Vec<Chunk>,
    /// Each lane's words are one row apart, as on the device, so that the same variable of all lanes is one row.
    private: Vec<Row>,
}

impl WaveMemory {
    #[inline]
    pub fn resize(&mut self, vector_registers: u16, private_bytes: u32) {
        assert!(usize::from(vector_registers) <= VECTOR_REGISTERS);
        self.registers.resize(FIRST_VECTOR + CHUNKS * usize::from(vector_registers), Chunk::default());
        self.private.resize(private_bytes as usize / 4, Row::default());
    }
}

/// Holds values within one routine.
struct Temporaries([Row; TEMPORARIES + 1]);

impl Default for Temporaries {
    fn default() -> Self {
        Self([Row::default(); TEMPORARIES + 1])
    }
}

/// One routine's constants.
#[derive(Default)]
pub(super) struct Constants {
    chunks: Vec<Chunk>,
    /// The chunks of the register file that the routine's places reach.
    registers_used: usize,
}

impl Constants {
    pub fn uniform(&mut self, word: u32) -> Place {
        let known = self.chunks.iter().position(|chunk| chunk.0 == Chunk::splat(word).0);
        let index = known.unwrap_or_else(|| (self.chunks.len(), self.chunks.push(Chunk::splat(word))).0);
        Place::new(Bank::Constants, index, true)
    }

    pub fn vector(&mut self, words: &[u32; LANES]) -> Place {
        self.chunks.extend(words.as_chunks().0.iter().map(|&words| Chunk(words)));
        Place::new(Bank::Constants, self.chunks.len() - CHUNKS, false)
    }

    pub fn register(&mut self, register: Register) -> Place {
        let (index, size) = match register {
            Register::Scalar(index) => (index.into(), 1),
            Register::Scc => (SCC, 1),
            Register::Vector(index) => (FIRST_VECTOR + CHUNKS * usize::from(index), CHUNKS),
        };
        self.registers_used = self.registers_used.max(index + size);
        Place::new(Bank::Registers, index, register.is_uniform())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Bank {
    Registers,
    Temporaries,
    Constants,
}

/// Where one word of a value is. It is valid while the frame uses the [`Constants`] that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    /// In bytes, like the next two.
    offset: u32,
    word_offset: u32,
    stride: u8,
    bank: Bank,
}

impl Place {
    /// Fills the slots that a step has no operand for, and takes the results that nobody wants.
    pub const UNUSED: Self = Self::new(Bank::Temporaries, TEMPORARIES * CHUNKS, true);
    const EXEC: [Self; 2] = [Self::new(Bank::Registers, SCC - 2, true), Self::new(Bank::Registers, SCC - 1, true)];

    const fn new(bank: Bank, chunk: usize, is_uniform: bool) -> Self {
        let size = size_of::<Chunk>();
        let word_offset = match bank {
            Bank::Registers if is_uniform => SCALAR_WORDS * size + chunk * size_of::<u32>(),
            Bank::Temporaries => (chunk + 1) * size,
            _ => chunk * size,
        };
        Self {
            offset: (chunk * size) as u32,
            word_offset: word_offset as u32,
            stride: if is_uniform { 0 } else { size as u8 },
            bank,
        }
    }

    pub fn temporary(index: usize, is_uniform: bool) -> Self {
        assert!(index < TEMPORARIES, "an instruction needs too many temporaries");
        Self::new(Bank::Temporaries, index * CHUNKS, is_uniform)
    }

    pub fn is_uniform(self) -> bool {
        self.stride == 0
    }
}

/// What the waves of a block share.
#[derive(Default)]
pub(crate) struct BlockMemory {
    pub shared: Vec<Chunk>,
    pub windows: Windows,
    temporaries: Temporaries,
}

/// A wave during its turn.
pub(crate) struct Frame<'a> {
    /// The fourth makes every index valid, which saves a check.
    banks: [*mut Chunk; 4],
    register_chunks: usize,
    pub(super) launch: &'a Launch,
    pub(super) seat: &'a Seat,
    pub(super) windows: &'a mut Windows,
    pub(super) shared: &'a mut [u8],
    pub(super) private: &'a mut [Row],
}

impl<'a> Frame<'a> {
    #[inline]
    pub fn new(launch: &'a Launch, seat: &'a Seat, wave: &'a mut WaveMemory, block: &'a mut BlockMemory) -> Self {
        let register_chunks = wave.registers.len();
        assert!(register_chunks >= FIRST_VECTOR + CHUNKS);
        let banks = [wave.registers.as_mut_ptr(), block.temporaries.0.as_mut_ptr().cast(), null_mut(), null_mut()];
        let shared = bytemuck::cast_slice_mut(&mut block.shared);
        Self { banks, register_chunks, launch, seat, windows: &mut block.windows, shared, private: &mut wave.private }
    }

    #[inline(always)]
    pub(super) fn use_constants(&mut self, constants: &'a Constants) {
        assert!(constants.registers_used <= self.register_chunks);
        self.banks[Bank::Constants as usize] = constants.chunks.as_ptr().cast_mut();
    }

    /// The register `distance` beyond the one at `place`, if its file reaches that far.
    pub(super) fn register_beyond(&self, place: Place, distance: u32) -> Option<Place> {
        let (size, end) = if place.is_uniform() { (1, SCC) } else { (CHUNKS, self.register_chunks) };
        let index = place.offset as usize / size_of::<Chunk>() + size * distance as usize;
        (index < end).then(|| Place::new(Bank::Registers, index, place.is_uniform()))
    }

    #[inline(always)]
    fn pointer(&self, place: Place, chunk: usize) -> *mut Chunk {
        let offset = place.offset as usize + chunk % CHUNKS * usize::from(place.stride);
        self.banks[place.bank as usize % 4].wrapping_byte_add(offset)
    }

    #[inline(always)]
    fn word_pointer(&self, place: Place) -> *mut u32 {
        self.banks[place.bank as usize % 4].wrapping_byte_add(place.word_offset as usize).cast()
    }

    #[inline(always)]
    pub(super) fn words(&self, place: Place, chunk: usize) -> Words {
        // SAFETY: each way to make a place keeps it within its bank, and `use_constants` checks the register file.
        unsafe { (*self.pointer(place, chunk)).0 }
    }

    #[inline(always)]
    pub(super) fn lane(&self, place: Place, lane: usize) -> u32 {
        // SAFETY: as for `words`.
        unsafe { (*self.pointer(place, lane / CHUNK_LANES)).0[lane % CHUNK_LANES] }
    }

    #[inline(always)]
    pub(super) fn set_lane(&mut self, place: Place, lane: usize, word: u32) {
        self.words_mut(place, lane / CHUNK_LANES)[lane % CHUNK_LANES] = word;
    }

    #[inline(always)]
    pub(super) fn set_scalar_register(&mut self, index: usize, word: u32) {
        self.set_word(Place::new(Bank::Registers, index % SCC, true), word);
    }

    /// Fills the first vector register, and activates the lanes in `exec`.
    #[inline(always)]
    pub(super) fn start_lanes(&mut self, thread_indices: &Row, exec: u64) {
        self.set_double_word(Place::EXEC, exec);
        for (chunk, words) in thread_indices.iter().enumerate() {
            *self.words_mut(Place::new(Bank::Registers, FIRST_VECTOR, false), chunk) = words.0;
        }
    }

    #[inline(always)]
    pub(super) fn words_mut(&mut self, place: Place, chunk: usize) -> &mut Words {
        debug_assert!(place.bank != Bank::Constants);
        // SAFETY: as for `words`. Results are never placed among the constants, and the frame owns the other banks.
        unsafe { &mut (*self.pointer(place, chunk)).0 }
    }

    #[inline(always)]
    pub(super) fn set_lanes(&mut self, simd: impl Simd, place: Place, chunk: usize, mask: LaneMask, new: Words) {
        let words = self.words_mut(place, chunk);
        *words = simd.blend(mask, new, *words);
    }

    /// A uniform value.
    #[inline(always)]
    pub(super) fn word(&self, place: Place) -> u32 {
        // SAFETY: as for `words`.
        unsafe { self.word_pointer(place).read() }
    }

    #[inline(always)]
    pub(super) fn set_word(&mut self, place: Place, word: u32) {
        *self.words_mut(place, 0) = [word; CHUNK_LANES];
        // SAFETY: as for `words_mut`.
        unsafe { self.word_pointer(place).write(word) };
    }

    #[inline(always)]
    pub(super) fn double_word(&self, [low, high]: [Place; 2]) -> u64 {
        u64::from(self.word(low)) | u64::from(self.word(high)) << 32
    }

    #[inline(always)]
    pub(super) fn set_double_word(&mut self, [low, high]: [Place; 2], value: u64) {
        self.set_word(low, value as u32);
        self.set_word(high, (value >> 32) as u32);
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.double_word(Place::EXEC)
    }
}

/// The part of a wave's mask that covers one chunk.
#[inline(always)]
pub(super) fn chunk_mask(mask: u64, chunk: usize) -> LaneMask {
    (mask >> (chunk * CHUNK_LANES)) as LaneMask
}

/// The set bits of a mask, lowest first.
#[inline(always)]
pub(super) fn lanes_of(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut rest = mask.into();
    std::iter::from_fn(move || {
        let lane = (rest != 0).then(|| rest.trailing_zeros() as usize);
        rest &= rest.wrapping_sub(1);
        lane
    })
}
