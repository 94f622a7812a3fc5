//! Arrays of integers in each kind of memory.

use std::{ffi::c_void, slice};

use crate::{api::*, get, observe};

/// An array of `i32`. It is never freed unless the test does so.
#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    pub address: *mut c_void,
    pub bytes: usize,
}

// SAFETY: host functions share buffers with their test as kernels do, ordered by the runtime.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// From `hipMalloc`, on the current device.
    #[track_caller]
    pub fn device(values: &[i32]) -> Self {
        let buffer = Self { address: get(|out| hipMalloc(out, size_of_val(values))), bytes: size_of_val(values) };
        hipMemcpy(buffer.address, values.as_ptr().cast(), buffer.bytes, hipMemcpyHostToDevice).unwrap();
        buffer
    }

    /// From `hipHostMalloc`.
    #[track_caller]
    pub fn pinned(values: &[i32]) -> Self {
        Self::filled(get(|out| hipHostMalloc(out, size_of_val(values), hipHostMallocCoherent)), values)
    }

    /// From `hipMallocManaged`.
    #[track_caller]
    pub fn managed(values: &[i32]) -> Self {
        Self::filled(get(|out| hipMallocManaged(out, size_of_val(values), hipMemAttachGlobal)), values)
    }

    /// From `malloc`, unknown to the runtime.
    pub fn pageable(values: &[i32]) -> Self {
        Self { address: values.to_vec().leak().as_mut_ptr().cast(), bytes: size_of_val(values) }
    }

    /// The `count` values that are already at an address.
    pub fn at(address: *mut c_void, count: usize) -> Self {
        Self { address, bytes: count * size_of::<i32>() }
    }

    fn filled(address: *mut c_void, values: &[i32]) -> Self {
        let buffer = Self::at(address, values.len());
        values.iter().enumerate().for_each(|(index, &value)| buffer.poke(index, value));
        buffer
    }

    fn count(self) -> usize {
        self.bytes / size_of::<i32>()
    }

    /// The address of one value.
    pub fn element(self, index: usize) -> *mut c_void {
        assert!(index < self.count());
        self.address.cast::<i32>().wrapping_add(index).cast()
    }

    /// The values, by way of `hipMemcpy`.
    #[track_caller]
    pub fn read(self) -> Vec<i32> {
        let mut values = vec![0; self.count()];
        hipMemcpy(values.as_mut_ptr().cast(), self.address, self.bytes, hipMemcpyDefault).unwrap();
        observe_values(values)
    }

    /// The values as the host sees them now, without a call to the runtime. Not for device memory.
    pub fn peek(self) -> Vec<i32> {
        observe_values(self.load())
    }

    fn load(self) -> Vec<i32> {
        // SAFETY: the element lies in host-visible memory. The read is volatile because a device may write there.
        (0..self.count()).map(|index| unsafe { self.element(index).cast::<i32>().read_volatile() }).collect()
    }

    /// Stores a value without a call to the runtime. Not for device memory.
    pub fn poke(self, index: usize, value: i32) {
        // SAFETY: as in `peek`.
        unsafe { self.element(index).cast::<i32>().write_volatile(value) }
    }

    /// Lends the bytes to the host. Not for device memory, nor while a device uses them.
    pub fn with_bytes<T>(self, access: impl FnOnce(&mut [u8]) -> T) -> T {
        // SAFETY: the memory is host-visible, and nothing else touches it until `access` returns.
        access(unsafe { slice::from_raw_parts_mut(self.address.cast(), self.bytes) })
    }
}

/// This is how tests see the order of kernels, callbacks and destructors.
fn observe_values(values: Vec<i32>) -> Vec<i32> {
    observe("a buffer", format_args!("holds, {:?}", &values[..values.len().min(16)]));
    values
}
