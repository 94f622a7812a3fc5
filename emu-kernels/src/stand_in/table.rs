//! The C interface between the runtime and a library of stand-ins. Any change here needs a new [`VERSION`].

use std::ffi::c_void;
use std::marker::PhantomData;

use crate::Grid;
use crate::execute::Form;

pub(super) const VERSION: u32 = 1;
pub(super) const SYMBOL: &str = "HIPEMU_KERNEL_TABLE";

/// What a library exports. The version comes first in every version.
#[repr(C)]
pub struct Table {
    pub(super) version: u32,
    pub(super) entries: Slice<'static, Entry>,
}

/// One closure.
#[repr(C)]
pub struct Entry {
    pub(super) name: Slice<'static, u8>,
    pub(super) form: Form,
    pub(super) parameters: Slice<'static, Layout>,
    /// Runs the pieces that the call has. It never unwinds.
    pub(super) run: extern "C" fn(&Call),
}

/// The size and alignment of a closure's parameter. One of size zero is not among the kernel's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Layout {
    pub(super) size: usize,
    pub(super) align: usize,
}

/// One batch of a launch, and the runtime's services. Each function takes `context` first.
#[repr(C)]
pub struct Call<'a> {
    pub(super) grid: Grid,
    /// Laid out as the fields of a C struct.
    pub(super) arguments: Slice<'a, u8>,
    pub(super) context: Context<'a>,
    pub(super) take: extern "C" fn(Context, count: u64) -> Span,
    pub(super) nap: extern "C" fn(Context, nanoseconds: u64) -> bool,
    /// The allocation that holds or ends at an address. It is empty if the device can reach no such allocation.
    pub(super) locate: extern "C" fn(Context, address: u64) -> Span,
    pub(super) fail: extern "C" fn(Context, is_panic: bool, detail: Slice<u8>),
}

/// The runtime's own record of a call, opaque to the library.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Context<'a>(pub *const c_void, pub PhantomData<&'a ()>);

#[repr(C)]
pub(super) struct Span {
    pub start: u64,
    pub end: u64,
}

/// A `&[T]` with a fixed layout.
#[repr(C)]
pub(super) struct Slice<'a, T> {
    start: *const T,
    len: usize,
    borrow: PhantomData<&'a [T]>,
}

// SAFETY: it is a shared slice.
unsafe impl<T: Sync> Sync for Slice<'_, T> {}

impl<'a, T> Slice<'a, T> {
    pub const fn new(slice: &'a [T]) -> Self {
        Self { start: slice.as_ptr(), len: slice.len(), borrow: PhantomData }
    }

    pub fn get(&self) -> &'a [T] {
        // SAFETY: these are the parts of a slice that lives for `'a`.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

impl Table {
    pub const fn new(entries: &'static [Entry]) -> Self {
        Self { version: VERSION, entries: Slice::new(entries) }
    }
}

impl Entry {
    pub const fn new(name: &'static str, form: Form, parameters: &'static [Layout], run: extern "C" fn(&Call)) -> Self {
        Self { name: Slice::new(name.as_bytes()), form, parameters: Slice::new(parameters), run }
    }
}

impl Layout {
    pub(super) const fn of<T>() -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>() }
    }

    /// Places this after arguments that end at `end`, which it moves on. Returns its offset.
    pub(super) fn place(self, end: &mut usize) -> usize {
        let offset = end.next_multiple_of(self.align);
        *end = offset + self.size;
        offset
    }
}
