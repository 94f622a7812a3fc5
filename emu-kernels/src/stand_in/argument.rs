//! The types that a stand-in can take its arguments as.

use std::marker::PhantomData;

use bytemuck::{AnyBitPattern, Pod, Zeroable};

use super::table::{Call, Layout, Span};
use crate::{Atomic, Element};

/// A type that a kernel's argument can be read as. `Kind` is inferred: it only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "a stand-in cannot take `{Self}` as an argument",
    note = "use a number, `bool`, a struct that derives `bytemuck::AnyBitPattern`, or `&[Atomic<T>]` for a pointer"
)]
pub trait Argument<'a, Kind>: Sized {
    const LAYOUT: Layout;

    fn read(bytes: &[u8], call: &'a Call<'a>) -> Result<Self, String>;
}

pub enum Copied {}
pub enum Converted {}

impl<T: AnyBitPattern> Argument<'_, Copied> for T {
    const LAYOUT: Layout = Layout::of::<T>();

    fn read(bytes: &[u8], _: &Call) -> Result<T, String> {
        Ok(bytemuck::pod_read_unaligned(bytes))
    }
}

impl Argument<'_, Converted> for bool {
    const LAYOUT: Layout = Layout::of::<Self>();

    fn read(bytes: &[u8], _: &Call) -> Result<Self, String> {
        Ok(bytes != [0])
    }
}

impl<'a, T: Element> Argument<'a, Converted> for &'a [Atomic<T>] {
    const LAYOUT: Layout = Layout::of::<Pointer<T>>();

    fn read(bytes: &[u8], call: &'a Call<'a>) -> Result<Self, String> {
        DeviceMemory(call).try_view(bytemuck::pod_read_unaligned(bytes))
    }
}

impl<'a> Argument<'a, Converted> for DeviceMemory<'a> {
    const LAYOUT: Layout = Layout::of::<()>();

    fn read(_: &[u8], call: &'a Call<'a>) -> Result<Self, String> {
        Ok(Self(call))
    }
}

/// A C++ `T*` that has not been checked yet. [`DeviceMemory::view`] follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Pointer<T>(u64, PhantomData<T>);

// SAFETY: it is a `u64`.
unsafe impl<T: Element> Zeroable for Pointer<T> {}
// SAFETY: it is a `u64`.
unsafe impl<T: Element> Pod for Pointer<T> {}

impl<T> Pointer<T> {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    /// C++'s `pointer + count`. A negative count reaches what lies before an interior pointer.
    pub fn offset(self, count: i64) -> Self {
        Self(self.0.wrapping_add_signed(count.wrapping_mul(size_of::<T>() as i64)), PhantomData)
    }
}

/// All memory that the device can reach. A stand-in gets it by declaring one more parameter, of this type.
#[derive(Clone, Copy)]
pub struct DeviceMemory<'a>(&'a Call<'a>);

impl<'a> DeviceMemory<'a> {
    /// The elements from `pointer` to the end of its allocation, or none if it is null. This asks the runtime, so do
    /// it once per block where you can.
    ///
    /// # Panics
    /// If the pointer is misaligned, or the device cannot reach it.
    #[track_caller]
    pub fn view<T: Element>(self, pointer: Pointer<T>) -> &'a [Atomic<T>] {
        match self.try_view(pointer) {
            Ok(view) => view,
            Err(problem) => panic!("{problem}"),
        }
    }

    fn try_view<T: Element>(self, pointer: Pointer<T>) -> Result<&'a [Atomic<T>], String> {
        const { assert!(size_of::<T>() > 0, "no C++ type is empty") };
        if pointer.is_null() {
            return Ok(&[]);
        }
        let address = pointer.0;
        let Span { start, end } = (self.0.locate)(self.0.context, address);
        if start == end {
            return Err(format!("{address:#x} points to no memory that the device can reach"));
        }
        let first = address as *const Atomic<T>;
        if !first.is_aligned() {
            return Err(format!("{address:#x} is misaligned for {}", std::any::type_name::<T>()));
        }
        // SAFETY: device memory stays mapped even if the program frees it, any bytes are an element, and every access
        // through the view is atomic.
        Ok(unsafe { std::slice::from_raw_parts(first, (end - address) as usize / size_of::<T>()) })
    }
}
