//! The last error, and the names of errors.

use conformance::*;

fn fail_with_invalid_device() {
    assert_eq!(hipSetDevice(-1), hipErrorInvalidDevice);
}

#[hip_test]
fn getting_the_last_error_clears_it() {
    fail_with_invalid_device();
    assert_eq!([hipGetLastError(), hipGetLastError()], [hipErrorInvalidDevice, hipSuccess]);
}

#[hip_test]
fn peeking_at_the_last_error_keeps_it() {
    fail_with_invalid_device();
    assert_eq!([hipPeekAtLastError(), hipPeekAtLastError(), hipGetLastError()], [hipErrorInvalidDevice; 3]);
}

#[hip_test]
fn a_later_failure_replaces_the_last_error() {
    fail_with_invalid_device();
    let later = hipGetDevice(null_mut());
    assert_eq!([later, hipGetLastError()], [hipErrorInvalidValue; 2]);
}

#[hip_test]
fn a_later_success_clears_the_last_error() {
    fail_with_invalid_device();
    hipSetDevice(0).unwrap();
    assert_eq!(hipGetLastError(), hipSuccess);
}

#[hip_test]
fn not_ready_counts_as_a_last_error() {
    let gate = Gate::on(NULL_STREAM);
    assert_eq!([hipStreamQuery(NULL_STREAM), hipGetLastError()], [hipErrorNotReady; 2]);
    gate.open();
}

#[hip_test]
fn each_thread_has_its_own_last_error() {
    fail_with_invalid_device();
    assert_eq!(on_another_thread(hipGetLastError), hipSuccess);
    assert_eq!(hipGetLastError(), hipErrorInvalidDevice);
}

#[hip_test]
fn describing_an_error_keeps_the_last_error() {
    fail_with_invalid_device();
    hipGetErrorString(hipErrorInvalidValue);
    assert_eq!(hipGetLastError(), hipErrorInvalidDevice);
}

#[hip_test]
fn errors_have_names_and_descriptions() {
    for (error, name, description) in [
        (hipSuccess, "hipSuccess", "no error"),
        (hipErrorInvalidValue, "hipErrorInvalidValue", "invalid argument"),
        (hipErrorOutOfMemory, "hipErrorOutOfMemory", "out of memory"),
        (hipErrorInvalidDevice, "hipErrorInvalidDevice", "invalid device ordinal"),
        (hipErrorInvalidHandle, "hipErrorInvalidHandle", "invalid resource handle"),
        (hipErrorNotReady, "hipErrorNotReady", "device not ready"),
        (hipError_t(54321), "hipErrorUnknown", "unknown error"),
    ] {
        assert_eq!([text(hipGetErrorName(error)), text(hipGetErrorString(error))], [name, description]);
    }
}

#[hip_test]
fn the_driver_call_refuses_an_unknown_error() {
    assert_eq!(text(get(|name| hipDrvGetErrorName(hipErrorNotReady, name))), "hipErrorNotReady");
    assert_eq!(hipDrvGetErrorName(hipError_t(54321), somewhere()), hipErrorInvalidValue);
}
