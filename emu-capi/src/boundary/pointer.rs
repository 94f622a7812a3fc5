//! The pointers that C passes, each typed by what the caller promises about it.
//!
//! Null is refused or skipped. Any other value is trusted, as by every C library, so these types are only ever made
//! from a caller's arguments, or from memory of our own that outlives them.

use std::borrow::Cow;
use std::ffi::{CStr, OsStr, c_char};
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bytemuck::Zeroable;

use super::error::{Result, require};
use super::log::Output;

/// A pointer that is only passed on or looked up.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Zeroable)]
#[repr(transparent)]
pub struct Address(pub u64);

impl Address {
    pub const NULL: Self = Self(0);

    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    pub fn check(self) -> Result<()> {
        require(!self.is_null(), "a pointer is null")
    }

    /// The `index`th element of an array that starts here.
    fn element<T>(self, index: usize) -> *mut T {
        (self.0 as *mut T).wrapping_add(index)
    }
}

impl Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_null() { f.write_str("null") } else { write!(f, "{:#x}", self.0) }
    }
}

/// Declares pointers to `T` that are `Copy`, `Send` and `Sync` whatever `T` is.
macro_rules! typed_pointers {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Zeroable)]
        #[zeroable(bound = "")]
        #[repr(transparent)]
        pub struct $name<T>(Address, PhantomData<fn() -> T>);

        impl<T> Copy for $name<T> {}

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> std::ops::Deref for $name<T> {
            type Target = Address;

            fn deref(&self) -> &Address {
                &self.0
            }
        }

        impl<T> Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

typed_pointers! {
    /// A value, or an array, that the call reads. Any bits must be a valid `T`.
    In;
    /// A value that the call writes. The log shows it afterwards.
    Out;
    /// An array that the call fills.
    OutArray;
}

impl<T: Copy> In<T> {
    /// For handing `values` to C, which may use them for as long as we keep them.
    pub fn to(values: &[T]) -> Self {
        Self(Address(values.as_ptr() as u64), PhantomData)
    }

    pub fn get(self) -> Result<T> {
        self.at(0)
    }

    pub fn at(self, index: usize) -> Result<T> {
        self.check()?;
        // SAFETY: the caller of the entry point vouches for the array and its length.
        Ok(unsafe { self.element::<T>(index).read_unaligned() })
    }

    pub fn skip(self, count: usize) -> Self {
        Self(Address(self.element::<T>(count) as u64), PhantomData)
    }
}

impl In<u8> {
    pub fn copy_to(self, bytes: &mut [u8]) -> Result<()> {
        self.check()?;
        // SAFETY: the caller of the entry point vouches for that many bytes, which cannot be the ones that we borrow.
        unsafe { self.element::<u8>(0).copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }
}

impl<T: Copy> Out<T> {
    pub fn set(self, value: T) -> Result<()> {
        OutArray(self.0, PhantomData).fill_from([value])
    }

    /// Refuses null before it makes the value, so that nothing is created in vain.
    pub fn set_with(self, make: impl FnOnce() -> Result<T>) -> Result<()> {
        self.check()?;
        self.set(make()?)
    }

    pub fn set_if_given(self, value: T) {
        let _null = self.set(value);
    }

    /// For a parameter that is read as well as written.
    pub fn get(self) -> Result<T> {
        In(self.0, PhantomData).get()
    }
}

impl<T: Copy + Debug + 'static> Output for Out<T> {
    fn clear(&self) {
        (self as &dyn std::any::Any)
            .downcast_ref::<Out<Address>>()
            .inspect(|address| address.set_if_given(Address::NULL));
    }

    fn describe(&self) -> Option<String> {
        self.get().ok().map(|value| format!("{value:?}"))
    }
}

impl<T: Copy> OutArray<T> {
    /// There must be no more values than the caller said there is room for.
    pub fn fill_from(self, values: impl IntoIterator<Item = T>) -> Result<()> {
        self.check()?;
        for (index, value) in values.into_iter().enumerate() {
            // SAFETY: the caller of the entry point vouches for the array and its length.
            unsafe { self.element::<T>(index).write_unaligned(value) };
        }
        Ok(())
    }
}

impl OutArray<u8> {
    /// Writes as much of `text` as fits in `capacity` bytes with its terminator.
    pub fn set_text(self, text: &str, capacity: i32) -> Result<()> {
        require(capacity > 0, "the buffer has no room")?;
        self.fill_from(text.bytes().take(capacity as usize - 1).chain([0]))
    }
}

/// A `void*` whose type depends on another argument.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Untyped(Address);

impl Untyped {
    pub fn check(self) -> Result<()> {
        self.0.check()
    }

    pub fn get<T: Copy>(self) -> Result<T> {
        In(self.0, PhantomData).get()
    }

    pub fn set<T: Copy>(self, value: T) -> Result<()> {
        Out(self.0, PhantomData).set(value)
    }

    /// A member of the struct that this points to.
    pub fn skip(self, bytes: usize) -> Self {
        Self(Address(self.0.element::<u8>(bytes) as u64))
    }
}

impl<T> From<Untyped> for OutArray<T> {
    fn from(pointer: Untyped) -> Self {
        Self(pointer.0, PhantomData)
    }
}

impl From<Untyped> for Address {
    fn from(pointer: Untyped) -> Self {
        pointer.0
    }
}

impl<T> From<Out<T>> for Untyped {
    fn from(out: Out<T>) -> Self {
        Self(out.0)
    }
}

impl Debug for Untyped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A C string.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Text(Address);

impl Text {
    pub fn get(&self) -> Result<Cow<'_, str>> {
        self.as_c_str().map(CStr::to_string_lossy)
    }

    pub fn as_path(&self) -> Result<&Path> {
        Ok(Path::new(OsStr::from_bytes(self.as_c_str()?.to_bytes())))
    }

    fn as_c_str(&self) -> Result<&CStr> {
        self.0.check()?;
        // SAFETY: the caller of the entry point vouches for the string and its terminator.
        Ok(unsafe { CStr::from_ptr(self.0.element::<c_char>(0)) })
    }
}

impl From<&'static CStr> for Text {
    fn from(text: &'static CStr) -> Self {
        Self(Address(text.as_ptr() as u64))
    }
}

/// Quoted, with control characters escaped.
impl Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_c_str() {
            Ok(text) => text.fmt(f),
            Err(_) => self.0.fmt(f),
        }
    }
}
