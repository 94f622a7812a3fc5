//! Elements that any thread may read and write.

use std::cell::UnsafeCell;
use std::fmt;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use bytemuck::{cast, cast_slice, cast_slice_mut};

use crate::Element;

/// An element of a buffer that threads share.
///
/// Loads acquire and stores release, so a flag needs no `__threadfence()`. A struct or an array is read and written
/// piece by piece: a reader that races with a writer may see parts of two values.
#[repr(transparent)]
pub struct Atomic<T>(UnsafeCell<T>);

// SAFETY: every access is atomic, and any mixture of the bytes of two elements is an element.
unsafe impl<T: Element> Sync for Atomic<T> {}

/// Evaluates `$body` with `$words` as the atomic integers that make up `$cell`. The choice is made while compiling.
macro_rules! with_words {
    ($cell:expr, |$words:ident| $body:expr) => {
        with_words!($cell, $words, $body, 1 => AtomicU8, 2 => AtomicU16, 4 => AtomicU32, _ => AtomicU64)
    };
    ($cell:expr, $words:ident, $body:expr, $($alignment:pat => $word:ty),*) => {
        match align_of::<T>() {
            $($alignment => {
                let count = size_of::<T>() / size_of::<$word>();
                // SAFETY: the element has no padding, it is aligned for these words, and they are the only way in.
                let $words = unsafe { std::slice::from_raw_parts($cell.0.get().cast::<$word>(), count) };
                $body
            })*
        }
    };
}

impl<T: Element> Atomic<T> {
    #[inline]
    pub fn get(&self) -> T {
        let mut value = [T::zeroed()];
        with_words!(self, |words| for (part, word) in cast_slice_mut(&mut value).iter_mut().zip(words) {
            *part = word.load(Acquire);
        });
        value[0]
    }

    #[inline]
    pub fn set(&self, value: T) {
        with_words!(self, |words| for (&part, word) in cast_slice(&[value]).iter().zip(words) {
            word.store(part, Release);
        });
    }
}

/// Each of these is one indivisible step, and returns the value from before it.
impl<T: Number> Atomic<T> {
    #[inline]
    pub fn swap(&self, value: T) -> T {
        with_words!(self, |words| cast(words[0].swap(cast(value), AcqRel)))
    }

    /// Stores `new` if the element has the bits of `current`, and fails otherwise.
    #[inline]
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        with_words!(self, |words| {
            words[0].compare_exchange(cast(current), cast(new), AcqRel, Acquire).map(cast).map_err(cast)
        })
    }

    /// Replaces the element with `change` of it, calling that again if another thread comes between.
    #[inline]
    pub fn update(&self, change: impl Fn(T) -> T) -> T {
        let mut seen = self.get();
        while let Err(newer) = self.compare_exchange(seen, change(seen)) {
            seen = newer;
        }
        seen
    }

    /// Integers wrap around.
    #[inline]
    pub fn fetch_add(&self, value: T) -> T {
        T::fetch_add(self, value)
    }

    #[inline]
    pub fn fetch_sub(&self, value: T) -> T {
        T::fetch_add(self, value.negated())
    }

    /// Of a NaN and a number, the number wins.
    #[inline]
    pub fn fetch_min(&self, value: T) -> T {
        self.update(|old| old.lesser(value))
    }

    /// Of a NaN and a number, the number wins.
    #[inline]
    pub fn fetch_max(&self, value: T) -> T {
        self.update(|old| old.greater(value))
    }
}

impl<T: Integer> Atomic<T> {
    #[inline]
    pub fn fetch_and(&self, bits: T) -> T {
        with_words!(self, |words| cast(words[0].fetch_and(cast(bits), AcqRel)))
    }

    #[inline]
    pub fn fetch_or(&self, bits: T) -> T {
        with_words!(self, |words| cast(words[0].fetch_or(cast(bits), AcqRel)))
    }

    #[inline]
    pub fn fetch_xor(&self, bits: T) -> T {
        with_words!(self, |words| cast(words[0].fetch_xor(cast(bits), AcqRel)))
    }

    #[inline]
    fn fetch_wrapping_add(&self, value: T) -> T {
        with_words!(self, |words| cast(words[0].fetch_add(cast(value), AcqRel)))
    }
}

impl<T: Element + fmt::Debug> fmt::Debug for Atomic<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// An integer of up to 64 bits, `f32` or `f64`.
pub trait Number: Element + sealed::Arithmetic {}

/// An integer of up to 64 bits.
pub trait Integer: Number {}

mod sealed {
    pub trait Arithmetic: Sized {
        fn fetch_add(cell: &super::Atomic<Self>, value: Self) -> Self;
        fn negated(self) -> Self;
        fn lesser(self, other: Self) -> Self;
        fn greater(self, other: Self) -> Self;
    }
}

macro_rules! numbers {
    ($($number:ty),*: $fetch_add:expr, $negated:expr) => {
        $(impl Number for $number {}

        impl sealed::Arithmetic for $number {
            #[inline]
            fn fetch_add(cell: &Atomic<Self>, value: Self) -> Self {
                $fetch_add(cell, value)
            }

            #[inline]
            fn negated(self) -> Self {
                $negated(self)
            }

            #[inline]
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline]
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }
        })*
    };
}

macro_rules! integers {
    ($($integer:ty),*) => {
        numbers!($($integer),*: Atomic::fetch_wrapping_add, Self::wrapping_neg);
        $(impl Integer for $integer {})*
    };
}

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
numbers!(f32, f64: |cell: &Atomic<Self>, value: Self| cell.update(|sum| sum + value), std::ops::Neg::neg);
