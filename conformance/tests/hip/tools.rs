//! What profilers ask of the runtime.

use conformance::*;

#[hip_test]
fn a_kernel_has_its_name_in_the_code_object() {
    assert_eq!(text(hipKernelNameRefByPtr(kernel("append_digit"), NULL_STREAM)), "append_digit");
    let function = get(|function| hipGetFuncBySymbol(function, kernel("gate")));
    assert_eq!(text(hipKernelNameRef(function)), "gate");
    assert!(hipKernelNameRefByPtr(null(), NULL_STREAM).is_null() && hipKernelNameRef(null_mut()).is_null());
}

#[hip_test]
fn a_profiler_cannot_be_started_or_stopped() {
    assert_eq!([hipProfilerStart(), hipProfilerStop()], [hipErrorNotSupported; 2]);
}
