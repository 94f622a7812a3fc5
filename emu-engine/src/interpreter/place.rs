//! Where values are kept: in a wave's storage, or among a routine's constants.
//!
//! A vector takes a word for each lane. A uniform value is one word, which a step on lanes broadcasts as it reads:
//! stores are what limits the interpreter, and loads are nearly free.

use emu_isa::ir::{LANES, Register};

use super::chunk::CHUNK_LANES;

/// Values do not outlive their instruction. A matrix product has the most at once.
const TEMPORARIES: usize = 128;

/// A wave's storage, in words: scalar registers, temporaries, and vector registers.
const SCC: usize = Register::SCALAR_COUNT as usize;
const FIRST_TEMPORARY: usize = (Register::SCALARS_WITH_SHADOWS as usize).next_multiple_of(CHUNK_LANES);
pub(super) const FIRST_VECTOR: usize = FIRST_TEMPORARY + LANES * TEMPORARIES;
pub(crate) const VECTOR_OFFSET: usize = 4 * FIRST_VECTOR;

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

    /// The constants, if the routine's other places fit in a storage of so many words.
    #[inline(always)]
    pub fn for_storage(&self, storage_words: usize) -> &[u32] {
        assert!(self.storage_used <= storage_words);
        &self.words
    }

    fn add(&mut self, words: &[u32]) -> Place {
        let place = Place { is_constant: true, ..Place::new(self.words.len(), words.len() == 1) };
        self.words.extend(words);
        place
    }

    pub fn register(&mut self, register: Register) -> Place {
        let place = Place::of(register);
        self.storage_used = self.storage_used.max(place.index() + if place.is_uniform { 1 } else { LANES });
        place
    }
}

/// Where one word of a value is. It is valid in a frame that uses the [`Constants`] that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    index: u32,
    is_uniform: bool,
    is_constant: bool,
}

impl Place {
    /// Fills the slots that a step has no operand for.
    pub const UNUSED: Self = Self::new(0, true);
    pub const EXEC: [Self; 2] = [Self::new(SCC - 2, true), Self::new(SCC - 1, true)];
    pub const THREAD_INDICES: [Self; 3] = [
        Self::new(FIRST_VECTOR, false),
        Self::new(FIRST_VECTOR + LANES, false),
        Self::new(FIRST_VECTOR + 2 * LANES, false),
    ];

    const fn new(index: usize, is_uniform: bool) -> Self {
        Self { index: index as u32, is_uniform, is_constant: false }
    }

    #[inline]
    pub fn of(register: Register) -> Self {
        match register {
            Register::Scalar(index) => Self::new(index.into(), true),
            Register::Scc => Self::new(SCC, true),
            Register::Vector(index) => Self::new(FIRST_VECTOR + LANES * usize::from(index), false),
        }
    }

    pub fn temporary(index: usize, is_uniform: bool) -> Self {
        assert!(index < TEMPORARIES, "an instruction needs too many temporaries");
        Self::new(FIRST_TEMPORARY + index * LANES, is_uniform)
    }

    #[inline(always)]
    pub fn scalar_register(index: u16) -> Self {
        Self::new(usize::from(index) % SCC, true)
    }

    /// The register `distance` beyond this one, if its file reaches that far in a storage of so many words.
    pub fn beyond(self, distance: u32, storage_words: usize) -> Option<Self> {
        let (size, end) = if self.is_uniform { (1, SCC) } else { (LANES, storage_words) };
        let index = self.index() + size * distance as usize;
        (index < end).then(|| Self::new(index, self.is_uniform))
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

    /// In words, among the constants or in a wave's storage.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.index as usize
    }

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.is_uniform
    }

    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.is_constant
    }
}
