//! Typed device-visible memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use emu_core::{MemoryKind, PAGE};

use crate::borrows::{Borrower, Claim, Mode, Storage};
use crate::error::require;
use crate::{Error, Gpu, Result};

/// What a buffer can hold: numbers, arrays of them, and structs that derive [`bytemuck::Pod`].
pub trait Element: bytemuck::Pod + Send + Sync {}

impl<T: bytemuck::Pod + Send + Sync> Element for T {}

/// A handle to an array in device, managed or pinned memory.
///
/// Clones, slices and launches share the memory, which is freed after the last of them. So a buffer may be dropped
/// while work on it is in flight.
#[derive(Clone)]
pub struct Buffer<T> {
    storage: Arc<Storage>,
    address: usize,
    len: usize,
    element: PhantomData<T>,
}

impl Gpu {
    /// Allocates `len` zeroed elements of device memory.
    pub fn zeroed<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        self.allocate(MemoryKind::Device, len)
    }

    /// Allocates `len` zeroed elements of any kind of memory.
    pub fn allocate<T: Element>(&self, kind: MemoryKind, len: usize) -> Result<Buffer<T>> {
        self.allocate_with(kind, len, |bytes| bytes.fill(0))
    }

    /// Allocates device memory that holds a copy of `elements`.
    pub fn upload<T: Element>(&self, elements: &[T]) -> Result<Buffer<T>> {
        let copy = |bytes: &mut [u8]| bytes.copy_from_slice(bytemuck::cast_slice(elements));
        self.allocate_with(MemoryKind::Device, elements.len(), copy)
    }

    /// Views `len` elements of memory that `hipMalloc` or its like gave to other code of this process, which goes on
    /// owning it. It fails unless they lie in one live allocation, as does any use of the buffer after that is freed.
    ///
    /// # Safety
    /// While a launch or the host is using the buffer, nothing else may write to or free the memory, or read what is
    /// being written. That includes another buffer adopted from the same memory: share this one instead.
    pub unsafe fn adopt<T: Element>(&self, pointer: *const T, len: usize) -> Result<Buffer<T>> {
        let refuse = |reason: &dyn fmt::Display| format!("cannot adopt {len} elements at {pointer:p}: {reason}");
        require(pointer.is_aligned(), || refuse(&"the pointer is misaligned"))?;
        let located = self.device.runtime().memory().locate(pointer as u64, byte_size::<T>(len) as u64);
        let info = located.map_err(|error| Error::Invalid(refuse(&error)))?;
        let info = info.ok_or_else(|| Error::Invalid(refuse(&"this process's HIP runtime did not allocate them")))?;
        let storage = Storage::new(self.device, info, None);
        Ok(Buffer { storage, address: pointer as usize, len, element: PhantomData })
    }

    fn allocate_with<T: Element>(&self, kind: MemoryKind, len: usize, fill: impl Fn(&mut [u8])) -> Result<Buffer<T>> {
        const { assert!(align_of::<T>() as u64 <= PAGE, "allocations are aligned only to pages") };
        let size = byte_size::<T>(len);
        let mut allocation = self.device.allocate(kind, size.max(1) as u64, 0)?;
        fill(&mut allocation.bytes_mut()[..size]);
        allocation.have_checked(emu_core::Holder::Owner);
        let address = allocation.address() as usize;
        let storage = Storage::new(self.device, *allocation.info(), Some(allocation));
        Ok(Buffer { storage, address, len, element: PhantomData })
    }
}

/// Saturates, so that an absurd length is refused as too large.
fn byte_size<T>(len: usize) -> usize {
    len.saturating_mul(size_of::<T>())
}

impl<T: Element> Buffer<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn kind(&self) -> MemoryKind {
        self.storage.info.kind
    }

    /// The device pointer, for passing to C++ code in this process.
    #[inline]
    pub fn as_ptr(&self) -> *mut T {
        self.address as *mut T
    }

    /// A handle to some of the elements. Launches on disjoint slices do not race.
    ///
    /// # Panics
    /// If the range is not within the buffer.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        // A vector of nothing takes no memory, and checks the range as any slice would.
        let places = vec![(); self.len];
        let len = places[(range.start_bound().cloned(), range.end_bound().cloned())].len();
        let start = self.len - places[(range.start_bound().cloned(), Bound::Unbounded)].len();
        Self { address: self.address + byte_size::<T>(start), len, ..self.clone() }
    }

    /// Lets the host use managed or pinned memory in place. It does not wait: synchronise first.
    pub fn on_host<R>(&self, visit: impl FnOnce(&mut [T]) -> R) -> Result<R> {
        require(self.kind() != MemoryKind::Device, || "the host cannot reach device memory: download it".into())?;
        // SAFETY: the elements are initialised, and the borrow keeps everyone else out.
        self.borrowed(Mode::Write, || visit(unsafe { std::slice::from_raw_parts_mut(self.as_ptr(), self.len) }))
    }

    pub(crate) fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: the elements are initialised, and the borrow keeps writers out.
        self.borrowed(Mode::Read, || unsafe { std::slice::from_raw_parts(self.as_ptr(), self.len) }.to_vec())
    }

    pub(crate) fn claim(&self, mode: Mode) -> Claim {
        Claim { storage: self.storage.clone(), addresses: self.address..self.address + byte_size::<T>(self.len), mode }
    }

    fn borrowed<R>(&self, mode: Mode, access: impl FnOnce() -> R) -> Result<R> {
        let claim = self.claim(mode);
        let _guard = claim.borrow(Borrower::Host).map_err(Error::Unavailable)?;
        Ok(access())
    }
}

impl<T: Element> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] in {:?} memory at {:#x}", std::any::type_name::<T>(), self.len, self.kind(), self.address)
    }
}
