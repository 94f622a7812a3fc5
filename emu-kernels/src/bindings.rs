//! How a launch names its buffers, and the references that its closure receives for them.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::slice;

use crate::borrows::{Claim, Mode};
use crate::{Atomic, Block, Buffer, Element, Thread, Xyz};

/// The buffers of a launch: one binding, or a tuple of up to eight, which may be tuples themselves.
///
/// | Binding | A thread receives | A block receives |
/// |---|---|---|
/// | [`read()`](Buffer::read) | `&[T]`, the whole buffer | the same |
/// | [`each()`](Buffer::each) | `&mut T`, its element | a [`Tile`], the elements of its threads |
/// | [`chunks(len)`](Buffer::chunks) | `&mut [T]`, its chunk | `&mut [T]`, its chunk |
/// | [`atomics()`](Buffer::atomics) | `&[Atomic<T>]`, the whole buffer | the same |
///
/// # Safety
/// Only this crate implements it: `list` must name all memory that the views reach.
pub unsafe trait Bindings: Send + Sync + 'static {
    type ForThread<'a>;
    type ForBlock<'a>;

    #[doc(hidden)]
    fn list(&self, bindings: &mut Vec<Binding>);

    /// # Safety
    /// The listed claims are borrowed for `'a`, their shares fit the grid, and this thread is given no second view.
    #[doc(hidden)]
    unsafe fn for_thread<'a>(&self, thread: Thread) -> Self::ForThread<'a>;

    /// # Safety
    /// As for `for_thread`.
    #[doc(hidden)]
    unsafe fn for_block<'a>(&self, block: &Block) -> Self::ForBlock<'a>;
}

/// A binding without its types.
pub struct Binding {
    pub(crate) claim: Claim,
    pub(crate) share: Share,
}

/// How a buffer is divided.
pub(crate) enum Share {
    Whole,
    /// Into this many elements, one for each thread.
    Elements(usize),
    /// Into this many chunks, one for each call of the closure.
    Chunks(usize),
}

/// Made by [`Buffer::read`].
pub struct Read<T>(Buffer<T>);
/// Made by [`Buffer::each`].
pub struct Each<T>(Buffer<T>);
/// Made by [`Buffer::chunks`].
pub struct Chunks<T>(Buffer<T>, usize);
/// Made by [`Buffer::atomics`].
pub struct Atomics<T>(Buffer<T>);

/// The [`Bindings`] of a buffer.
impl<T: Element> Buffer<T> {
    /// Every thread may read every element.
    pub fn read(&self) -> Read<T> {
        Read(self.clone())
    }

    /// Each thread owns the element at its [`index`](Thread::index). The launch must have one thread per element.
    pub fn each(&self) -> Each<T> {
        Each(self.clone())
    }

    /// Each call of the closure, for a thread or for a block, owns `len` consecutive elements; the last may own fewer.
    /// The launch must have one call per chunk.
    ///
    /// # Panics
    /// If `len` is zero.
    #[track_caller]
    pub fn chunks(&self, len: usize) -> Chunks<T> {
        assert!(len > 0, "a chunk cannot be empty");
        Chunks(self.clone(), len)
    }

    /// Every thread may read and write every element. Loops over these are not vectorised.
    pub fn atomics(&self) -> Atomics<T> {
        Atomics(self.clone())
    }
}

/// Implements a binding whose view is the whole buffer, as a slice of `$seen`.
macro_rules! whole_buffer {
    ($binding:ident, $seen:ty, $mode:expr) => {
        // SAFETY: the view is the claimed buffer.
        unsafe impl<T: Element> Bindings for $binding<T> {
            type ForThread<'a> = &'a [$seen];
            type ForBlock<'a> = &'a [$seen];

            fn list(&self, bindings: &mut Vec<Binding>) {
                bindings.push(Binding { claim: self.0.claim($mode), share: Share::Whole });
            }

            #[inline(always)]
            unsafe fn for_thread<'a>(&self, _: Thread) -> &'a [$seen] {
                // SAFETY: the borrow admits only views of this same type.
                unsafe { slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len()) }
            }

            #[inline(always)]
            unsafe fn for_block<'a>(&self, _: &Block) -> &'a [$seen] {
                // SAFETY: as above.
                unsafe { slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len()) }
            }
        }
    };
}

whole_buffer!(Read, T, Mode::Read);
whole_buffer!(Atomics, Atomic<T>, Mode::Atomic);

// SAFETY: the views are parts of the claimed buffer.
unsafe impl<T: Element> Bindings for Each<T> {
    type ForThread<'a> = &'a mut T;
    type ForBlock<'a> = Tile<'a, T>;

    fn list(&self, bindings: &mut Vec<Binding>) {
        bindings.push(Binding { claim: self.0.claim(Mode::Write), share: Share::Elements(self.0.len()) });
    }

    #[inline(always)]
    unsafe fn for_thread<'a>(&self, thread: Thread) -> &'a mut T {
        // SAFETY: there are as many elements as threads, and no other thread has this index.
        unsafe { &mut *self.0.as_ptr().add(thread.index) }
    }

    #[inline(always)]
    unsafe fn for_block<'a>(&self, block: &Block) -> Tile<'a, T> {
        let (extent, block_size) = (block.grid.extent(), block.grid.block_size());
        let corner = block.position.zip(block_size, |at, size| at * size);
        let size = extent.zip(corner, |end, start| end - start).zip(block_size, usize::min);
        Tile { corner: self.0.as_ptr().wrapping_add(extent.index_of(corner)), size, extent, borrow: PhantomData }
    }
}

impl<T: Element> Chunks<T> {
    /// # Safety
    /// The chunk exists, and is the caller's alone for `'a`.
    #[inline(always)]
    unsafe fn nth<'a>(&self, index: usize) -> &'a mut [T] {
        let Self(buffer, len) = self;
        let start = index * len;
        // SAFETY: the chunk starts within the buffer, and is cut off at its end.
        unsafe { slice::from_raw_parts_mut(buffer.as_ptr().add(start), (buffer.len() - start).min(*len)) }
    }
}

// SAFETY: the views are parts of the claimed buffer.
unsafe impl<T: Element> Bindings for Chunks<T> {
    type ForThread<'a> = &'a mut [T];
    type ForBlock<'a> = &'a mut [T];

    fn list(&self, bindings: &mut Vec<Binding>) {
        let share = Share::Chunks(self.0.len().div_ceil(self.1));
        bindings.push(Binding { claim: self.0.claim(Mode::Write), share });
    }

    #[inline(always)]
    unsafe fn for_thread<'a>(&self, thread: Thread) -> &'a mut [T] {
        // SAFETY: there are as many chunks as threads, and no other thread has this index.
        unsafe { self.nth(thread.index) }
    }

    #[inline(always)]
    unsafe fn for_block<'a>(&self, block: &Block) -> &'a mut [T] {
        // SAFETY: likewise for blocks.
        unsafe { self.nth(block.index) }
    }
}

/// Implements tuples of these members, and of every shorter tail of them.
macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@implement $first $($rest)*);
        tuples!($($rest)*);
    };
    (@implement $($member:ident)*) => {
        #[allow(non_snake_case, unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: it lists what its members list.
        unsafe impl<$($member: Bindings),*> Bindings for ($($member,)*) {
            type ForThread<'a> = ($($member::ForThread<'a>,)*);
            type ForBlock<'a> = ($($member::ForBlock<'a>,)*);

            fn list(&self, bindings: &mut Vec<Binding>) {
                let ($($member,)*) = self;
                $($member.list(bindings);)*
            }

            #[inline(always)]
            unsafe fn for_thread<'a>(&self, thread: Thread) -> Self::ForThread<'a> {
                let ($($member,)*) = self;
                // SAFETY: the caller's promise covers every member.
                unsafe { ($($member.for_thread(thread),)*) }
            }

            #[inline(always)]
            unsafe fn for_block<'a>(&self, block: &Block) -> Self::ForBlock<'a> {
                let ($($member,)*) = self;
                // SAFETY: as above.
                unsafe { ($($member.for_block(block),)*) }
            }
        }
    };
}

tuples!(@implement);
tuples!(A B C D E F G H);

/// The elements of a row-major array that belong to the threads of one block, indexed by the [`Thread`].
///
/// Indexing with a thread that is not [inside](Thread::is_inside) the grid panics.
pub struct Tile<'a, T> {
    corner: *mut T,
    /// The block's size, less its overhang.
    size: Xyz,
    extent: Xyz,
    borrow: PhantomData<&'a mut T>,
}

impl<T> Tile<'_, T> {
    #[inline]
    #[track_caller]
    fn element(&self, thread: Thread) -> *mut T {
        assert!(self.size.contains(thread.local), "a thread outside the grid's extent has no element");
        self.corner.wrapping_add(self.extent.index_of(thread.local))
    }
}

impl<T> Index<Thread<'_>> for Tile<'_, T> {
    type Output = T;

    #[inline]
    fn index(&self, thread: Thread) -> &T {
        // SAFETY: the element lies in the tile, which overlaps no other block's.
        unsafe { &*self.element(thread) }
    }
}

impl<T> IndexMut<Thread<'_>> for Tile<'_, T> {
    #[inline]
    fn index_mut(&mut self, thread: Thread) -> &mut T {
        // SAFETY: as above, and `self` is borrowed exclusively.
        unsafe { &mut *self.element(thread) }
    }
}
