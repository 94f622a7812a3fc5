//! Short forms of the calls on memory pools.

use std::ffi::c_void;

use crate::{api::*, get, pool_properties};

/// A pool's handle. Each method fails the test if its call fails, unless it returns the status.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pool(pub hipMemPool_t);

impl Pool {
    #[track_caller]
    pub fn create(device: i32) -> Self {
        Self(get(|pool| hipMemPoolCreate(pool, &pool_properties(device))))
    }

    #[track_caller]
    pub fn default_of(device: i32) -> Self {
        Self(get(|pool| hipDeviceGetDefaultMemPool(pool, device)))
    }

    #[track_caller]
    pub fn current_of(device: i32) -> Self {
        Self(get(|pool| hipDeviceGetMemPool(pool, device)))
    }

    #[track_caller]
    pub fn allocate(self, bytes: usize, stream: hipStream_t) -> *mut c_void {
        get(|block| hipMallocFromPoolAsync(block, bytes, self.0, stream))
    }

    /// An attribute, which is an `i32` for the reuse rules and a `usize` otherwise.
    #[track_caller]
    pub fn get<T: Copy + std::fmt::Debug + 'static>(self, attribute: hipMemPoolAttr) -> T {
        get(|value: *mut T| hipMemPoolGetAttribute(self.0, attribute, value.cast()))
    }

    pub fn set<T>(self, attribute: hipMemPoolAttr, mut value: T) -> hipError_t {
        hipMemPoolSetAttribute(self.0, attribute, (&raw mut value).cast())
    }

    #[track_caller]
    pub fn used(self) -> usize {
        self.get(hipMemPoolAttrUsedMemCurrent)
    }

    #[track_caller]
    pub fn reserved(self) -> usize {
        self.get(hipMemPoolAttrReservedMemCurrent)
    }
}
