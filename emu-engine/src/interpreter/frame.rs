//! Where a running wave's values are.
//!
//! A vector is stored as four chunks of 16 lanes. A uniform value is one word, which a step on lanes broadcasts as it
//! reads: stores are what limits the interpreter, and loads are nearly free.

use std::hint::select_unpredictable;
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

/// A wave's storage, in words: scalar registers, temporaries, and vector registers.
const SCC: usize = Register::SCALAR_COUNT as usize;
const FIRST_TEMPORARY: usize = (SCC + 1).next_multiple_of(CHUNK_LANES);
const FIRST_VECTOR: usize = FIRST_TEMPORARY + LANES * TEMPORARIES;

pub(super) type Words = [u32; CHUNK_LANES];
/// One word for each lane of a wave.
pub(crate) type Row = [Chunk; CHUNKS];

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Chunk(pub Words);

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
        self.storage.resize(FIRST_VECTOR / CHUNK_LANES + CHUNKS * usize::from(vector_registers), Chunk::default());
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
    words: Vec<u32>,
    /// How far into a wave's storage the routine's places reach.
    storage_used: usize,
}

impl Constants {
    pub fn uniform(&mut self, word: u32) -> Place {
        self.add(&[word])
    }

    pub fn vector(&mut self, words: &[u32; LANES]) -> Place {
        self.add(words)
    }

    fn add(&mut self, words: &[u32]) -> Place {
        let place = Place { is_constant: true, ..Place::new(self.words.len(), words.len() == 1) };
        self.words.extend(words);
        place
    }

    pub fn register(&mut self, register: Register) -> Place {
        let (index, size) = match register {
            Register::Scalar(index) => (index.into(), 1),
            Register::Scc => (SCC, 1),
            Register::Vector(index) => (FIRST_VECTOR + LANES * usize::from(index), LANES),
        };
        self.storage_used = self.storage_used.max(index + size);
        Place::new(index, register.is_uniform())
    }
}

/// Where one word of a value is. It is valid in a frame that uses the [`Constants`] that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    /// In words.
    index: u32,
    is_uniform: bool,
    is_constant: bool,
}

impl Place {
    /// Fills the slots that a step has no operand for.
    pub const UNUSED: Self = Self::new(0, true);
    const EXEC: [Self; 2] = [Self::new(SCC - 2, true), Self::new(SCC - 1, true)];

    const fn new(index: usize, is_uniform: bool) -> Self {
        Self { index: index as u32, is_uniform, is_constant: false }
    }

    pub fn temporary(index: usize, is_uniform: bool) -> Self {
        assert!(index < TEMPORARIES, "an instruction needs too many temporaries");
        Self::new(FIRST_TEMPORARY + index * LANES, is_uniform)
    }

    /// Whether it is anything but a constant vector.
    pub fn is_plain(self) -> bool {
        self.is_uniform || !self.is_constant
    }

    /// The same plain place, in a form that tells the compiler what the caller knows about it.
    #[inline(always)]
    pub fn assuming(self, is_uniform: bool) -> Self {
        Self { is_uniform, is_constant: is_uniform && self.is_constant, ..self }
    }

    pub fn is_uniform(self) -> bool {
        self.is_uniform
    }
}

/// Waves that are at the same place in the code. Each step runs on all of them, which spreads its cost, and lets the
/// CPU work on one while another waits for the result of its last step.
pub(crate) struct Squad<'a> {
    launch: &'a Launch,
    block: &'a mut BlockMemory,
    waves: &'a mut [Box<Wave>],
    storage_words: usize,
    constants: &'a [u32],
}

impl<'a> Squad<'a> {
    #[inline]
    pub fn new(launch: &'a Launch, block: &'a mut BlockMemory, waves: &'a mut [Box<Wave>]) -> Self {
        let storage_words = waves.iter().map(|wave| wave.memory.storage.len()).min().unwrap_or(0) * CHUNK_LANES;
        assert!(storage_words >= FIRST_VECTOR + LANES);
        Self { launch, block, waves, storage_words, constants: &[] }
    }

    #[inline(always)]
    pub(super) fn use_constants(&mut self, constants: &'a Constants) {
        assert!(constants.storage_used <= self.storage_words);
        self.constants = &constants.words;
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.waves.len()
    }

    #[inline(always)]
    pub fn frame(&mut self, index: usize) -> Frame<'_> {
        let wave = &mut self.waves[index].memory;
        let (storage, constants) = (wave.storage.as_mut_ptr().cast(), self.constants.as_ptr());
        Frame { storage, constants, launch: self.launch, wave, block: self.block }
    }

    #[inline(always)]
    pub fn wave(&mut self, index: usize) -> &mut Wave {
        &mut self.waves[index]
    }
}

/// One wave of a squad, as a step sees it.
pub(crate) struct Frame<'a> {
    storage: *mut u32,
    constants: *const u32,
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
        let (size, end) = if place.is_uniform { (1, SCC) } else { (LANES, self.wave.storage.len() * CHUNK_LANES) };
        let index = place.index as usize + size * distance as usize;
        (index < end).then(|| Place::new(index, place.is_uniform))
    }

    #[inline(always)]
    fn pointer(&self, place: Place) -> *const u32 {
        select_unpredictable(place.is_constant, self.constants, self.storage).wrapping_add(place.index as usize)
    }

    #[inline(always)]
    pub(super) fn words(&self, place: Place, chunk: usize) -> Words {
        if place.is_uniform {
            return [self.word(place); CHUNK_LANES];
        }
        // SAFETY: a place lies within its constants, or within the storage that `use_constants` has checked.
        unsafe { self.pointer(place).cast::<Words>().add(chunk % CHUNKS).read() }
    }

    #[inline(always)]
    pub(super) fn lane(&self, place: Place, lane: usize) -> u32 {
        // SAFETY: as for `words`.
        unsafe { self.pointer(place).add(if place.is_uniform { 0 } else { lane % LANES }).read() }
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
        debug_assert!(!place.is_constant && !place.is_uniform);
        // SAFETY: as for `words`. Results are never placed among the constants, and the frame owns the storage.
        unsafe { &mut *self.storage.add(place.index as usize).cast::<Words>().add(chunk % CHUNKS) }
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
        unsafe { self.pointer(place).read() }
    }

    #[inline(always)]
    pub(super) fn set_word(&mut self, place: Place, word: u32) {
        debug_assert!(!place.is_constant);
        // SAFETY: as for `words_mut`.
        unsafe { self.storage.add(place.index as usize).write(word) };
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
