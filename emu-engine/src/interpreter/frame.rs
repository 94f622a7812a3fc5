//! What steps work on: the memory of waves, and the unchecked access to it that [`Place`]s make safe.

use std::hash::{BuildHasher, Hash};
use std::hint::select_unpredictable;
use std::ops::Range;

use emu_check::{At, Watch};
use emu_core::Access;
use emu_isa::ir::{LANES, Register};
use emu_jit::SHARED_MARGIN;
use rustc_hash::FxBuildHasher;

use super::chunk::{CHUNK_LANES, CHUNKS, Chunk, LaneMask, Row, Words};
use super::place::{Constants, FIRST_VECTOR, Place};
use super::simd::Simd;
use super::windows::Windows;
use crate::launch::{Launch, Seat};
use crate::workgroup::Wave;

/// What a wave keeps between its turns.
#[derive(Default)]
pub(crate) struct WaveMemory {
    pub seat: Seat,
    storage: Vec<Chunk>,
    /// Each lane's words are one row apart, as on the device, so that the same variable of all lanes is one row.
    pub private: Vec<Row>,
}

impl WaveMemory {
    #[inline]
    pub fn resize(&mut self, vector_registers: u16, private_bytes: u32) {
        self.storage.resize(FIRST_VECTOR / CHUNK_LANES + CHUNKS * usize::from(vector_registers), Chunk::default());
        self.private.resize(private_bytes as usize / 4, Row::default());
    }

    /// Gives a wave that has so many vector registers those of instrumented code too, as zeros.
    pub fn add_shadows(&mut self, vector_registers: u16) {
        self.storage.resize(self.storage.len() + CHUNKS * usize::from(vector_registers), Chunk::default());
        let scalars = Register::FIRST_SCALAR_SHADOW..Register::SCALARS_WITH_SHADOWS;
        self.words(Register::Scalar(scalars.start))[..scalars.len()].fill(0);
    }

    /// Its registers and its private memory.
    pub fn state(&self) -> [&[u32]; 3] {
        let words: &[u32] = bytemuck::cast_slice(&self.storage);
        [&words[..=Place::of(Register::Scc).index()], &words[FIRST_VECTOR..], bytemuck::cast_slice(&self.private)]
    }

    /// The storage from a register on: its lanes, or the scalar registers that follow it.
    #[inline]
    pub fn words(&mut self, register: Register) -> &mut [u32] {
        &mut bytemuck::cast_slice_mut(&mut self.storage)[Place::of(register).index()..]
    }

    pub fn exec(&mut self) -> u64 {
        bytemuck::cast(Register::EXEC.map(|half| self.words(half)[0]))
    }
}

/// What the waves of a block share.
#[derive(Default)]
pub(crate) struct BlockMemory {
    pub index: [u32; 3],
    /// With a margin of zeros at each end.
    shared: Vec<Chunk>,
    pub windows: Windows,
    pub watch: Option<Box<Watch>>,
}

impl BlockMemory {
    pub fn resize(&mut self, shared_bytes: u32) {
        let (margin, end) =
            (SHARED_MARGIN / size_of::<Chunk>(), (SHARED_MARGIN + shared_bytes as usize) / size_of::<Chunk>());
        if self.shared.len() != end + margin {
            self.shared.truncate(end);
            self.shared.resize(end + margin, Chunk::default());
        }
    }

    /// A range of global memory that holds `address` and allows the access.
    #[inline(always)]
    pub fn window(&mut self, launch: &Launch, address: u64, access: Access) -> Option<Range<u64>> {
        self.windows.around(address, access, || {
            let window = launch.window(address, access)?;
            match self.watch.as_mut().filter(|_| launch.checks_memory) {
                Some(watch) => watch.narrow(window, address),
                None => Some(window),
            }
        })
    }

    /// For a block that is parked, with each wave that has not ended.
    pub fn show_states(&mut self, block: u64, waves: impl Iterator<Item = (u32, impl Hash)>) {
        if let Some(watch) = self.watch.as_mut().filter(|watch| watch.wants_states()) {
            let shared = FxBuildHasher.hash_one(bytemuck::cast_slice::<_, u8>(&self.shared));
            watch.park(
                block,
                &Vec::from_iter(waves.map(|(wave, state)| (wave, FxBuildHasher.hash_one((shared, state))))),
            );
        }
    }

    #[inline(always)]
    pub fn shared(&mut self) -> &mut [u8] {
        let all: &mut [u8] = bytemuck::cast_slice_mut(&mut self.shared);
        let end = all.len() - SHARED_MARGIN;
        &mut all[SHARED_MARGIN..end]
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
        assert!(storage_words >= FIRST_VECTOR + Place::THREAD_INDICES.len() * LANES);
        Self { launch, block, waves, storage_words, constants: &[] }
    }

    #[inline(always)]
    pub(super) fn use_constants(&mut self, constants: &'a Constants) {
        self.constants = constants.for_storage(self.storage_words);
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
        self.block.shared()
    }

    /// For the instruction at `address`. Gives nothing if no checker watches.
    #[inline(always)]
    pub(super) fn with_watch<T>(
        &mut self,
        address: u64,
        tell: impl FnOnce(&mut Watch, At, &mut Self) -> T,
    ) -> Option<T> {
        let (mut watch, Seat { block, wave }) = (self.block.watch.take()?, self.seat());
        let answer = tell(&mut watch, At { block, wave, address }, self);
        self.block.watch = Some(watch);
        Some(answer)
    }

    #[inline(always)]
    pub(super) fn window(&mut self, address: u64, access: Access) -> Option<Range<u64>> {
        self.block.window(self.launch, address, access)
    }

    /// The register `distance` beyond the one at `place`, if its file reaches that far.
    pub(super) fn register_beyond(&self, place: Place, distance: u32) -> Option<Place> {
        place.beyond(distance, self.wave.storage.len() * CHUNK_LANES)
    }

    #[inline(always)]
    fn pointer(&self, place: Place) -> *const u32 {
        select_unpredictable(place.is_constant(), self.constants, self.storage).wrapping_add(place.index())
    }

    #[inline(always)]
    pub(super) fn words(&self, place: Place, chunk: usize) -> Words {
        if place.is_uniform() {
            return [self.word(place); CHUNK_LANES];
        }
        // SAFETY: a place lies within its constants, or within the storage that `use_constants` has checked.
        unsafe { self.pointer(place).cast::<Words>().add(chunk % CHUNKS).read() }
    }

    #[inline(always)]
    pub(super) fn lane(&self, place: Place, lane: usize) -> u32 {
        // SAFETY: as for `words`.
        unsafe { self.pointer(place).add(if place.is_uniform() { 0 } else { lane % LANES }).read() }
    }

    #[inline(always)]
    pub(super) fn set_lane(&mut self, place: Place, lane: usize, word: u32) {
        self.words_mut(place, lane / CHUNK_LANES)[lane % CHUNK_LANES] = word;
    }

    #[inline(always)]
    pub(super) fn words_mut(&mut self, place: Place, chunk: usize) -> &mut Words {
        debug_assert!(!place.is_constant() && !place.is_uniform());
        // SAFETY: as for `words`. Results are never placed among the constants, and the frame owns the storage.
        unsafe { &mut *self.storage.add(place.index()).cast::<Words>().add(chunk % CHUNKS) }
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
        debug_assert!(!place.is_constant());
        // SAFETY: as for `words_mut`.
        unsafe { self.storage.add(place.index()).write(word) };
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
