//! Finding entry points by name.

use std::ffi::{CStr, c_void};

use conformance::*;

fn find(name: &CStr, version: i32) -> *mut c_void {
    let mut result = HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    let function = get(|function| hipGetProcAddress(name.as_ptr(), function, version, 0, &mut result));
    assert_eq!(result, HIP_GET_PROC_ADDRESS_SUCCESS);
    function
}

#[hip_test]
fn what_is_found_can_be_called() {
    type Function = extern "C" fn(*mut i32) -> hipError_t;
    // SAFETY: this is the function's type.
    let count_devices = unsafe { std::mem::transmute::<*mut c_void, Function>(find(c"hipGetDeviceCount", 604)) };
    assert_eq!(get(|count| count_devices(count)), devices().end);
}

#[hip_test]
fn the_version_chooses_the_layout_of_device_properties() {
    let newer = find(c"hipGetDevicePropertiesR0600", 507);
    assert_eq!(find(c"hipGetDeviceProperties", 600), newer);
    assert_ne!(find(c"hipGetDeviceProperties", 507), newer);
    assert_eq!(find(c"hipChooseDevice", 600), find(c"hipChooseDeviceR0600", 600));
}

#[hip_test]
fn an_unknown_name_gives_null() {
    let (mut function, mut result) = (somewhere(), HIP_GET_PROC_ADDRESS_SUCCESS);
    assert_eq!(hipGetProcAddress(c"hipNoSuchCall".as_ptr(), &mut function, 604, 0, &mut result), hipErrorInvalidValue);
    assert_eq!((function, result), (null_mut(), HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND));
    assert_eq!(hipGetProcAddress(c"".as_ptr(), somewhere(), 604, 0, null_mut()), hipErrorInvalidValue);
}
