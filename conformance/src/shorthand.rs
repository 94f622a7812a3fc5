//! Short forms of the calls that tests make on the way to what they test. Each fails the test if its call fails.

use std::{
    ffi::{CStr, c_char, c_void},
    fmt::Debug,
    mem::MaybeUninit,
    ops::Range,
    ptr::null_mut,
};

use crate::{Buffer, api::*, eventually, settle};

pub const NULL_STREAM: hipStream_t = null_mut();
pub const MIB: usize = 1 << 20;

/// What a call writes through its output parameter.
#[track_caller]
pub fn get<T: Copy + Debug + 'static>(call: impl FnOnce(*mut T) -> hipError_t) -> T {
    let output = somewhere();
    call(output).unwrap();
    // SAFETY: `somewhere` initialises every byte, and C's types are valid whatever their bytes.
    let value = unsafe { *output };
    crate::record::observe_output(&value);
    value
}

/// A place for an output. It starts as garbage, so that a call that writes nothing does not seem to write zero.
pub fn somewhere<T>() -> *mut T {
    let place = Box::leak(Box::new(MaybeUninit::<T>::uninit())).as_mut_ptr();
    // SAFETY: the place holds one `T`.
    unsafe { place.write_bytes(0xA5, 1) };
    place
}

/// The text of a C string that the runtime gave.
#[expect(clippy::not_unsafe_ptr_arg_deref, reason = "like the C API, for the reason given there")]
pub fn text(string: *const c_char) -> String {
    // SAFETY: the runtime ends its strings with a zero.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned()
}

/// Makes each device current in turn.
pub fn each_device() -> impl Iterator<Item = i32> {
    devices().inspect(|&device| hipSetDevice(device).unwrap())
}

#[track_caller]
pub fn devices() -> Range<i32> {
    0..get(hipGetDeviceCount)
}

#[track_caller]
pub fn properties(device: i32) -> hipDeviceProp_tR0600 {
    get(|properties| hipGetDevicePropertiesR0600(properties, device))
}

#[track_caller]
pub fn attribute(attribute: hipDeviceAttribute_t, device: i32) -> i32 {
    get(|value| hipDeviceGetAttribute(value, attribute, device))
}

#[track_caller]
pub fn pointer_attributes(pointer: *mut c_void) -> hipPointerAttribute_t {
    get(|attributes| hipPointerGetAttributes(attributes, pointer))
}

/// A new stream that synchronises with the null stream.
#[track_caller]
pub fn blocking_stream() -> hipStream_t {
    get(hipStreamCreate)
}

/// A new stream that is independent of all others.
#[track_caller]
pub fn stream() -> hipStream_t {
    get(|stream| hipStreamCreateWithFlags(stream, hipStreamNonBlocking))
}

#[track_caller]
pub fn event() -> hipEvent_t {
    get(hipEventCreate)
}

/// A new event, recorded on `stream`.
#[track_caller]
pub fn recorded(stream: hipStream_t) -> hipEvent_t {
    let event = event();
    hipEventRecord(event, stream).unwrap();
    event
}

/// Makes `follower` wait for the work that is on `leader` now.
#[track_caller]
pub fn follow(follower: hipStream_t, leader: hipStream_t) {
    hipStreamWaitEvent(follower, recorded(leader), 0).unwrap();
}

/// Where a pool's or a peer's memory lies.
pub fn location(device: i32) -> hipMemLocation {
    hipMemLocation { type_: hipMemLocationTypeDevice, id: device }
}

pub fn pool_properties(device: i32) -> hipMemPoolProps {
    hipMemPoolProps { allocType: hipMemAllocationTypePinned, location: location(device), ..Default::default() }
}

/// A closure as the function and the user data that the C API takes.
pub fn host_function<F: Fn() + Sync + 'static>(closure: F) -> hipHostNodeParams {
    unsafe extern "C" fn call<F: Fn()>(closure: *mut c_void) {
        // SAFETY: the user data is the closure that was leaked below.
        unsafe { (*closure.cast::<F>())() }
    }
    hipHostNodeParams { fn_: Some(call::<F>), userData: Box::into_raw(Box::new(closure)).cast() }
}

/// Enqueues a closure as a host function.
#[track_caller]
pub fn call_on(stream: hipStream_t, closure: impl Fn() + Sync + 'static) {
    let function = host_function(closure);
    hipLaunchHostFunc(stream, function.fn_, function.userData).unwrap();
}

/// What the `append_digit` kernel does, for a host function.
pub fn host_digit(number: Buffer, digit: i32) -> impl Fn() + Sync {
    move || number.poke(0, number.peek()[0] * 10 + digit)
}

/// Whether the stream's work is still unfinished after a moment.
#[track_caller]
pub fn stays_busy(stream: hipStream_t) -> bool {
    settle();
    hipStreamQuery(stream) == hipErrorNotReady
}

/// Waits for a stream by polling. Unlike synchronisation, this leaves memory pools as they are.
pub fn poll(stream: hipStream_t) {
    eventually(|| hipStreamQuery(stream) == hipSuccess);
}
