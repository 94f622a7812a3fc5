//! Contexts, which are other names for devices.

use conformance::*;

fn primary(device: i32) -> hipCtx_t {
    get(|context| hipDevicePrimaryCtxRetain(context, device))
}

fn state(device: i32) -> (u32, i32) {
    let mut flags = 7;
    let is_active = get(|is_active| hipDevicePrimaryCtxGetState(device, &mut flags, is_active));
    (flags, is_active)
}

#[hip_test]
fn a_device_has_one_context() {
    for device in each_device() {
        assert_eq!(get(hipCtxGetCurrent), primary(device));
        assert_eq!(get(|context| hipCtxCreate(context, 0, device)), primary(device));
        assert_eq!(get(hipCtxGetDevice), device);
    }
}

#[hip_test]
fn pushing_changes_the_device_and_popping_does_not() {
    let last = devices().end - 1;
    hipCtxPushCurrent(primary(0)).unwrap();
    hipCtxPushCurrent(primary(last)).unwrap();
    assert_eq!(get(hipCtxPopCurrent), primary(last));
    assert_eq!(get(hipGetDevice), last);
    assert_eq!(on_another_thread(|| hipCtxPopCurrent(null_mut())), hipErrorInvalidContext);
    assert_eq!(get(hipCtxPopCurrent), primary(0));
    assert_eq!(hipCtxPopCurrent(null_mut()), hipErrorInvalidContext);
}

#[hip_test]
fn setting_replaces_the_top_of_the_stack_and_destroying_removes_it() {
    let last = devices().end - 1;
    let context = get(|context| hipCtxCreate(context, 0, last));
    hipCtxSetCurrent(primary(0)).unwrap();
    hipCtxSetCurrent(context).unwrap();
    assert_eq!(get(hipGetDevice), last);
    hipCtxDestroy(context).unwrap();
    assert_eq!(hipCtxPopCurrent(null_mut()), hipErrorInvalidContext);
}

#[hip_test]
fn a_primary_context_becomes_active_with_its_first_allocation_and_survives_a_reset() {
    assert_eq!(state(0), (0, 0));
    let buffer = Buffer::device(&[5]);
    assert_eq!(state(0), (0, 1));
    hipDevicePrimaryCtxRelease(0).unwrap();
    hipDevicePrimaryCtxReset(0).unwrap();
    assert_eq!(buffer.read(), [5]);
}

#[hip_test]
fn a_context_has_the_settings_and_the_work_of_its_device() {
    let context = get(|context| hipCtxCreate(context, hipDeviceScheduleYield, 0));
    assert_eq!(get(hipCtxGetFlags), hipDeviceScheduleYield);
    assert_eq!(get(|version| hipCtxGetApiVersion(context, version)), 4);
    hipCtxSetCacheConfig(hipFuncCachePreferL1).unwrap();
    assert_eq!([get(hipCtxGetCacheConfig), get(hipDeviceGetCacheConfig)], [hipFuncCachePreferL1; 2]);
    assert_eq!(hipCtxSetSharedMemConfig(hipSharedMemConfig(9)), hipErrorInvalidValue);
    assert!(Gate::on(stream()).holds_up(|| hipCtxSynchronize().unwrap()));
}

#[hip_test]
fn each_refusal_has_its_own_status() {
    let absent = devices().end;
    assert_eq!(hipCtxCreate(somewhere(), 0, absent), hipErrorInvalidValue);
    assert_eq!(hipCtxDestroy(null_mut()), hipErrorInvalidValue);
    assert_eq!(hipCtxPushCurrent(null_mut()), hipErrorInvalidContext);
    assert_eq!(hipCtxSetCacheConfig(hipFuncCache_t(9)), hipErrorInvalidValue);
    assert_eq!(hipDevicePrimaryCtxRetain(null_mut(), absent), hipErrorInvalidDevice);
    assert_eq!(hipDevicePrimaryCtxRetain(null_mut(), 0), hipErrorInvalidValue);
    assert_eq!(hipDevicePrimaryCtxRelease(absent), hipErrorInvalidDevice);
    assert_eq!(hipDevicePrimaryCtxSetFlags(0, 0), hipErrorContextAlreadyInUse);
}
