//! What one lane moves between memory and its registers.

use bytemuck::Pod;

use crate::interpreter::Frame;
use crate::interpreter::place::Place;

/// The registers of the largest element.
pub(super) type Data = [Place; 4];

/// In registers it is zero-extended to whole words.
pub(super) trait Element: Pod {
    const WORDS: usize = size_of::<Self>().div_ceil(4);

    fn word(self, index: usize) -> u32;
    fn from_words(word: impl Fn(usize) -> u32) -> Self;

    /// Written out, since the compiler does not always unroll the loop, and then it cannot vectorise either.
    #[inline(always)]
    fn for_each_word(mut visit: impl FnMut(usize)) {
        visit(0);
        if Self::WORDS > 1 {
            visit(1);
        }
        if Self::WORDS > 2 {
            visit(2);
        }
        if Self::WORDS > 3 {
            visit(3);
        }
    }

    /// # Safety
    /// The element must be readable.
    #[inline(always)]
    unsafe fn read_word(element: *const Self, index: usize) -> u32 {
        // SAFETY: the word is part of the element.
        unsafe {
            if size_of::<Self>() < 4 {
                element.read_unaligned().word(0)
            } else {
                element.cast::<u32>().add(index).read_unaligned()
            }
        }
    }

    #[inline(always)]
    fn of_lane(frame: &Frame, data: &Data, lane: usize) -> Self {
        Self::from_words(|index| frame.lane(data[index], lane))
    }

    #[inline(always)]
    fn put_in_lane(self, frame: &mut Frame, data: &Data, lane: usize) {
        (0..Self::WORDS).for_each(|index| frame.set_lane(data[index], lane, self.word(index)));
    }

    /// For elements of one or two words.
    #[inline(always)]
    fn to_bits(self) -> u64 {
        (0..Self::WORDS).map(|index| u64::from(self.word(index)) << (32 * index)).sum()
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self::from_words(|index| (bits >> (32 * index)) as u32)
    }
}

macro_rules! narrow_elements {
    ($($ty:ty),*) => {
        $(impl Element for $ty {
            #[inline(always)]
            fn word(self, _: usize) -> u32 {
                self.into()
            }

            #[inline(always)]
            fn from_words(word: impl Fn(usize) -> u32) -> Self {
                word(0) as Self
            }
        })*
    };
}
narrow_elements!(u8, u16);

impl<const N: usize> Element for [u32; N] {
    #[inline(always)]
    fn word(self, index: usize) -> u32 {
        self[index]
    }

    /// Unlike `array::from_fn`, this is sure to be compiled for the caller's instruction set.
    #[inline(always)]
    fn from_words(word: impl Fn(usize) -> u32) -> Self {
        let mut words = [0; N];
        for (index, slot) in words.iter_mut().enumerate() {
            *slot = word(index);
        }
        words
    }
}
