//! Host functions and callbacks as work on a stream.

use std::{ffi::c_void, sync::mpsc, thread};

use conformance::*;

#[hip_test]
fn a_host_function_takes_its_turn_between_kernels() {
    let (stream, number) = (stream(), Buffer::pinned(&[0]));
    append_digit(number, 1).on(stream).unwrap();
    call_on(stream, host_digit(number, 2));
    append_digit(number, 3).on(stream).unwrap();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(number.peek(), [123]);
}

#[hip_test]
fn host_functions_run_in_order() {
    let (stream, number) = (stream(), Buffer::pinned(&[0]));
    (1..=9).for_each(|digit| call_on(stream, host_digit(number, digit)));
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(number.peek(), [123_456_789]);
}

#[hip_test]
fn a_host_function_runs_unprompted_on_a_thread_of_the_runtime() {
    let (sender, receiver) = mpsc::channel();
    call_on(stream(), move || sender.send(thread::current().id()).unwrap());
    assert_ne!(receiver.recv().unwrap(), thread::current().id());
}

#[hip_test]
fn a_host_function_that_blocks_holds_up_its_stream_alone() {
    let (held, other) = (stream(), stream());
    let (release, number) = (Buffer::pinned(&[0]), Buffer::pinned(&[0]));
    call_on(held, move || eventually(|| release.peek() == [1]));
    append_digit(number, 2).on(held).unwrap();
    settle();
    append_digit(number, 1).on(other).unwrap();
    eventually(|| number.peek() != [0]);
    release.poke(0, 1);
    hipDeviceSynchronize().unwrap();
    assert_eq!(number.peek(), [12]);
}

#[hip_test]
fn a_host_function_on_the_null_stream_waits_for_blocking_streams() {
    let number = Buffer::pinned(&[0]);
    let gate = Gate::on(blocking_stream());
    call_on(NULL_STREAM, host_digit(number, 1));
    assert!(gate.holds_up(|| eventually(|| number.peek() == [1])));
}

/// Stores the status, and the low half of the stream's handle.
extern "C" fn store_arguments(stream: hipStream_t, status: hipError_t, place: *mut c_void) {
    Buffer::at(place, 2).poke(0, status.0 as i32);
    Buffer::at(place, 2).poke(1, stream.addr() as i32);
}

#[hip_test]
fn a_callback_is_told_its_stream_and_status() {
    let (stream, arguments) = (stream(), Buffer::pinned(&[-1, -1]));
    hipStreamAddCallback(stream, Some(store_arguments), arguments.address, 0).unwrap();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(unobserved(|| arguments.peek()), [0, stream.addr() as i32]);
}

#[hip_test]
fn a_null_function_or_any_flag_is_an_invalid_value() {
    assert_eq!(hipLaunchHostFunc(stream(), None, null_mut()), hipErrorInvalidValue);
    assert_eq!(hipStreamAddCallback(stream(), None, null_mut(), 0), hipErrorInvalidValue);
    assert_eq!(hipStreamAddCallback(stream(), Some(store_arguments), null_mut(), 1), hipErrorInvalidValue);
}

#[hip_test]
fn host_functions_that_run_in_turn_share_a_thread() {
    let (stream, (sender, receiver)) = (stream(), mpsc::channel());
    let gate = Gate::on(stream);
    for sender in std::iter::repeat_n(sender, 20) {
        call_on(stream, move || sender.send(thread::current().id()).unwrap());
    }
    gate.open();
    let first = receiver.recv().unwrap();
    assert!(receiver.iter().take(19).all(|id| id == first));
}

#[hip_test]
fn host_functions_of_different_streams_can_wait_for_one_another() {
    let barrier = std::sync::Arc::new(std::sync::Barrier::new(8));
    for barrier in std::iter::repeat_n(barrier, 8) {
        call_on(stream(), move || _ = barrier.wait());
    }
    hipDeviceSynchronize().unwrap();
}
