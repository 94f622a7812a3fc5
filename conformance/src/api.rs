//! HIP's C API, under its C names, as generated from AMD's headers.
//!
//! The functions are not marked `unsafe`, though they take raw pointers: passing bad ones is much of what the tests
//! are for, and a crash ends only the process of the test that caused it.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals, unsafe_op_in_unsafe_fn, unnecessary_transmutes)]
#![allow(clippy::all, clippy::undocumented_unsafe_blocks)]

use std::{
    ffi::{CStr, c_void},
    fmt,
    ptr::without_provenance_mut,
};

/// Turns declarations into functions that find their entry point when called, so a missing one fails only its tests.
macro_rules! entry_points {
    (unsafe extern "C" {
        $($(#[$attribute:meta])* pub fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*
    }) => {$(
        $(#[$attribute])*
        #[inline]
        pub fn $name($($argument: $type),*) $(-> $result)? {
            // SAFETY: the signature is the header's. For the arguments, see the top of this file.
            let result = unsafe {
                let function: unsafe extern "C" fn($($type),*) $(-> $result)? =
                    crate::runtime::symbol(crate::runtime::runtime(), stringify!($name));
                function($($argument),*)
            };
            crate::record::observe_call(stringify!($name), &result);
            result
        }
    )*};
}

include!(concat!(env!("OUT_DIR"), "/hip.rs"));

// The headers define these with casts, which bindgen does not translate.
pub const hipStreamLegacy: hipStream_t = without_provenance_mut(1);
pub const hipStreamPerThread: hipStream_t = without_provenance_mut(2);
pub const hipCpuDeviceId: i32 = -1;
pub const hipInvalidDeviceId: i32 = -2;
pub const HIP_LAUNCH_PARAM_BUFFER_POINTER: *mut c_void = without_provenance_mut(1);
pub const HIP_LAUNCH_PARAM_BUFFER_SIZE: *mut c_void = without_provenance_mut(2);
pub const HIP_LAUNCH_PARAM_END: *mut c_void = without_provenance_mut(3);

impl hipError_t {
    /// Fails the test unless the call succeeded.
    #[track_caller]
    pub fn unwrap(self) {
        assert!(self == hipSuccess, "the call failed with {self:?}");
    }
}

impl fmt::Debug for hipError_t {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: error names are static C strings.
        let name = unsafe { CStr::from_ptr(hipGetErrorName(*self)) };
        write!(formatter, "{} ({})", name.to_string_lossy(), self.0)
    }
}
