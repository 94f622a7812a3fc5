//! Where a running wave's values are.
//!
//! Everything is stored in chunks of 16 lanes. A vector takes four. A uniform value takes one, repeated in each lane,
//! and all four chunks of a wave read that same one. So a step need not know which of its operands are uniform.
//! Uniform steps read a second copy, of one word, which the CPU forwards from a store much sooner.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use emu_core::Access;
use emu_isa::ir::{LANES, Register};

use super::simd::{LaneMask, Simd};
use super::windows::Windows;
use crate::launch::{Launch, Seat};
use crate::workgroup::Wave;

pub(super) const CHUNK_LANES: usize = 16;
pub(super) const CHUNKS: usize = LANES / CHUNK_LANES;
/// Values do not outlive their instruction, and none needs nearly as many at once.
pub(super) const TEMPORARIES: usize = 24;

/// A wave's storage, in chunks: scalar registers, their one-word copies, temporaries, and vector registers.
const SCC: usize = Register::SCALAR_COUNT as usize;
const SCALAR_WORDS: usize = SCC + 1;
const FIRST_TEMPORARY: usize = SCALAR_WORDS + SCALAR_WORDS.div_ceil(CHUNK_LANES);
const FIRST_VECTOR: usize = FIRST_TEMPORARY + CHUNKS * TEMPORARIES;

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
    pub seat: Seat,
    storage: Vec<Chunk>,
    /// Each lane's words are one row apart, as on the device, so that the same variable of all lanes is one row.
    private: Vec<Row>,
}

impl WaveMemory {
    #[inline]
    pub fn resize(&mut self, vector_registers: u16, private_bytes: u32) {
        self.storage.resize(FIRST_VECTOR + CHUNKS * usize::from(vector_registers), Chunk::default());
        self.private.resize(private_bytes as usize / 4, Row::default());
    }
}

/// What the waves of a block share.
#[derive(Default)]
pub(crate) struct BlockMemory {
    pub index: [u32; 3],
    pub shared: Vec<Chunk>,
    pub windows: Windows,
}

/// One routine's constants.
#[derive(Default)]
pub(super) struct Constants {
    chunks: Vec<Chunk>,
    /// How far into a wave's storage the routine's places reach.
    storage_used: usize,
}

impl Constants {
    pub fn uniform(&mut self, word: u32) -> Place {
        let known = self.chunks.iter().position(|chunk| chunk.0 == Chunk::splat(word).0);
        let index = known.unwrap_or_else(|| (self.chunks.len(), self.chunks.push(Chunk::splat(word))).0);
        Place::constant(index, true)
    }

    pub fn vector(&mut self, words: &[u32; LANES]) -> Place {
        self.chunks.extend(words.as_chunks().0.iter().map(|&words| Chunk(words)));
        Place::constant(self.chunks.len() - CHUNKS, false)
    }

    pub fn register(&mut self, register: Register) -> Place {
        let (index, size) = match register {
            Register::Scalar(index) => (index.into(), 1),
            Register::Scc => (SCC, 1),
            Register::Vector(index) => (FIRST_VECTOR + CHUNKS * usize::from(index), CHUNKS),
        };
        self.storage_used = self.storage_used.max(index + size);
        Place::new(index, register.is_uniform())
    }
}

/// Where one word of a value is. It is valid in a frame that uses the [`Constants`] that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    /// In bytes, like the next two.
    offset: u32,
    word_offset: u32,
    stride: u8,
    is_constant: bool,
}

impl Place {
    /// Fills the slots that a step has no operand for.
    pub const UNUSED: Self = Self::new(0, true);
    const EXEC: [Self; 2] = [Self::new(SCC - 2, true), Self::new(SCC - 1, true)];

    const fn new(chunk: usize, is_uniform: bool) -> Self {
        let size = size_of::<Chunk>();
        let word_offset =
            if chunk <= SCC { SCALAR_WORDS * size + chunk * size_of::<u32>() } else { (chunk + 1) * size };
        let stride = if is_uniform { 0 } else { size as u8 };
        Self { offset: (chunk * size) as u32, word_offset: word_offset as u32, stride, is_constant: false }
    }

    fn constant(chunk: usize, is_uniform: bool) -> Self {
        let place = Self::new(chunk, is_uniform);
        Self { word_offset: place.offset, is_constant: true, ..place }
    }

    pub fn temporary(index: usize, is_uniform: bool) -> Self {
        assert!(index < TEMPORARIES, "an instruction needs too many temporaries");
        Self::new(FIRST_TEMPORARY + index * CHUNKS, is_uniform)
    }

    pub fn is_uniform(self) -> bool {
        self.stride == 0
    }
}

/// Waves that are at the same place in the code. Each step runs on all of them, which spreads its cost, and lets the
/// CPU work on one while another waits for the result of its last step.
pub(crate) struct Squad<'a> {
    launch: &'a Launch,
    block: &'a mut BlockMemory,
    waves: &'a mut [Box<Wave>],
    storage_chunks: usize,
    constants: &'a [Chunk],
}

impl<'a> Squad<'a> {
    #[inline]
    pub fn new(launch: &'a Launch, block: &'a mut BlockMemory, waves: &'a mut [Box<Wave>]) -> Self {
        let storage_chunks = waves.iter().map(|wave| wave.memory.storage.len()).min().unwrap_or(0);
        assert!(storage_chunks >= FIRST_VECTOR + CHUNKS);
        Self { launch, block, waves, storage_chunks, constants: &[] }
    }

    #[inline(always)]
    pub(super) fn use_constants(&mut self, constants: &'a Constants) {
        assert!(constants.storage_used <= self.storage_chunks);
        self.constants = &constants.chunks;
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.waves.len()
    }

    #[inline(always)]
    pub fn frame(&mut self, index: usize) -> Frame<'_> {
        let wave = &mut self.waves[index].memory;
        let (storage, constants) = (wave.storage.as_mut_ptr(), self.constants.as_ptr().cast_mut());
        Frame { storage, constants, launch: self.launch, wave, block: self.block }
    }

    #[inline(always)]
    pub fn wave(&mut self, index: usize) -> &mut Wave {
        &mut self.waves[index]
    }
}

/// One wave of a squad, as a step sees it.
pub(crate) struct Frame<'a> {
    storage: *mut Chunk,
    constants: *mut Chunk,
    pub(super) launch: &'a Launch,
    wave: &'a mut WaveMemory,
    block: &'a mut BlockMemory,
}

impl Frame<'_> {
    /// A copy to pass to a function that is not inlined, so that this one can stay in registers.
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Frame<'_> {
        Frame { wave: self.wave, block: self.block, ..*self }
    }

    #[inline(always)]
    pub fn seat(&self) -> Seat {
        self.wave.seat
    }

    #[inline(always)]
    pub(super) fn block_index(&self, axis: usize) -> u32 {
        self.block.index[axis]
    }

    #[inline(always)]
    pub(super) fn private(&mut self) -> &mut [Row] {
        &mut self.wave.private
    }

    /// Makes sure that each lane has `bytes` of private memory. Returns false if it may not have as much.
    #[inline(always)]
    pub(super) fn extend_private(&mut self, bytes: usize) -> bool {
        let is_allowed = bytes <= self.launch.max_private_bytes as usize;
        if is_allowed && bytes > 4 * self.wave.private.len() {
            self.wave.private.resize(bytes.div_ceil(4), Row::default());
        }
        is_allowed
    }

    #[inline(always)]
    pub(super) fn shared(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.block.shared)
    }

    /// A range of global memory that holds `address` and allows the access.
    #[inline(always)]
    pub(super) fn window(&mut self, address: u64, access: Access) -> Option<Range<u64>> {
        self.block.windows.around(self.launch, address, access)
    }

    /// The register `distance` beyond the one at `place`, if its file reaches that far.
    pub(super) fn register_beyond(&self, place: Place, distance: u32) -> Option<Place> {
        let (size, end) = if place.is_uniform() { (1, SCC) } else { (CHUNKS, self.wave.storage.len()) };
        let index = place.offset as usize / size_of::<Chunk>() + size * distance as usize;
        (index < end).then(|| Place::new(index, place.is_uniform()))
    }

    #[inline(always)]
    fn base(&self, place: Place) -> *mut Chunk {
        std::hint::select_unpredictable(place.is_constant, self.constants, self.storage)
    }

    #[inline(always)]
    fn offset(place: Place, chunk: usize) -> usize {
        place.offset as usize + chunk % CHUNKS * usize::from(place.stride)
    }

    #[inline(always)]
    pub(super) fn words(&self, place: Place, chunk: usize) -> Words {
        // SAFETY: a place lies within its constants, or within the storage that `use_constants` has checked.
        unsafe { (*self.base(place).byte_add(Self::offset(place, chunk))).0 }
    }

    #[inline(always)]
    pub(super) fn lane(&self, place: Place, lane: usize) -> u32 {
        // SAFETY: as for `words`.
        unsafe { (*self.base(place).byte_add(Self::offset(place, lane / CHUNK_LANES))).0[lane % CHUNK_LANES] }
    }

    #[inline(always)]
    pub(super) fn set_lane(&mut self, place: Place, lane: usize, word: u32) {
        self.words_mut(place, lane / CHUNK_LANES)[lane % CHUNK_LANES] = word;
    }

    #[inline(always)]
    pub(super) fn set_scalar_register(&mut self, index: usize, word: u32) {
        self.set_word(Place::new(index % SCC, true), word);
    }

    /// Fills the first vector register, and activates the lanes in `exec`.
    #[inline(always)]
    pub(super) fn start_lanes(&mut self, thread_indices: &Row, exec: u64) {
        self.set_double_word(Place::EXEC, exec);
        for (chunk, words) in thread_indices.iter().enumerate() {
            *self.words_mut(Place::new(FIRST_VECTOR, false), chunk) = words.0;
        }
    }

    #[inline(always)]
    pub(super) fn words_mut(&mut self, place: Place, chunk: usize) -> &mut Words {
        debug_assert!(!place.is_constant);
        // SAFETY: as for `words`. Results are never placed among the constants, and the frame owns the storage.
        unsafe { &mut (*self.storage.byte_add(Self::offset(place, chunk))).0 }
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
        unsafe { self.base(place).byte_add(place.word_offset as usize).cast::<u32>().read() }
    }

    #[inline(always)]
    pub(super) fn set_word(&mut self, place: Place, word: u32) {
        *self.words_mut(place, 0) = [word; CHUNK_LANES];
        // SAFETY: as for `words_mut`.
        unsafe { self.storage.byte_add(place.word_offset as usize).cast::<u32>().write(word) };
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
