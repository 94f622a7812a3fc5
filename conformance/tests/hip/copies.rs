//! Copies and sets: what they write, what they refuse, and which of them make the host wait.

use conformance::*;

const KINDS_OF_MEMORY: [fn(&[i32]) -> Buffer; 4] = [Buffer::pageable, Buffer::pinned, Buffer::managed, Buffer::device];

fn copy(to: Buffer, from: Buffer, kind: hipMemcpyKind) -> hipError_t {
    hipMemcpy(to.address, from.address, from.bytes, kind)
}

fn copy_async(to: Buffer, from: Buffer, stream: hipStream_t) -> hipError_t {
    hipMemcpyAsync(to.address, from.address, from.bytes, hipMemcpyDefault, stream)
}

#[hip_test]
fn every_kind_of_memory_copies_to_every_other() {
    for source in KINDS_OF_MEMORY {
        for destination in KINDS_OF_MEMORY {
            let to = destination(&[0; 4]);
            copy(to, source(&[1, 2, 3]), hipMemcpyDefault).unwrap();
            assert_eq!(to.read(), [1, 2, 3, 0]);
        }
    }
}

#[hip_test]
fn a_large_copy_arrives_whole() {
    let values: Vec<_> = (0..5_000_001).collect();
    let to = Buffer::device(&vec![0; values.len()]);
    copy(to, Buffer::device(&values), hipMemcpyDeviceToDevice).unwrap();
    assert!(to.read() == values);
}

#[hip_test]
fn the_directed_copies_go_there_and_back() {
    let (first, second, back) = (Buffer::device(&[0; 2]), Buffer::device(&[0; 2]), Buffer::pageable(&[0; 2]));
    hipMemcpyHtoD(first.address, Buffer::pageable(&[1, 2]).address, 8).unwrap();
    hipMemcpyDtoD(second.address, first.address, 8).unwrap();
    hipMemcpyDtoH(back.address, second.address, 8).unwrap();
    assert_eq!(back.peek(), [1, 2]);
}

#[hip_test]
fn the_pointers_outweigh_a_wrong_direction() {
    let to = Buffer::device(&[0]);
    copy(to, Buffer::pageable(&[7]), hipMemcpyDeviceToHost).unwrap();
    assert_eq!(to.read(), [7]);
}

#[hip_test]
fn an_unknown_direction_is_refused() {
    assert_eq!(copy(Buffer::device(&[0]), Buffer::pinned(&[0]), hipMemcpyKind(77)), hipErrorInvalidMemcpyDirection);
}

#[hip_test]
fn empty_copies_and_sets_check_nothing() {
    assert_eq!(hipMemcpy(null_mut(), null(), 0, hipMemcpyDefault), hipSuccess);
    assert_eq!(hipMemset(null_mut(), 0, 0), hipSuccess);
}

#[hip_test]
fn null_pointers_are_invalid_values() {
    let buffer = Buffer::device(&[0]);
    assert_eq!(hipMemcpy(null_mut(), buffer.address, 4, hipMemcpyDefault), hipErrorInvalidValue);
    assert_eq!(hipMemcpy(buffer.address, null(), 4, hipMemcpyDefault), hipErrorInvalidValue);
    assert_eq!(hipMemset(null_mut(), 0, 4), hipErrorInvalidValue);
}

#[hip_test]
fn overrunning_an_allocation_is_refused_and_writes_nothing() {
    let (short, long) = (Buffer::device(&[1, 2]), Buffer::pageable(&[7, 8, 9]));
    assert_eq!(copy(short, long, hipMemcpyHostToDevice), hipErrorInvalidValue);
    assert_eq!(hipMemcpy(long.address, short.element(1), 5, hipMemcpyDeviceToHost), hipErrorInvalidValue);
    assert_eq!(hipMemset(short.element(1), 0, 5), hipErrorInvalidValue);
    assert_eq!((short.read(), long.peek()), (vec![1, 2], vec![7, 8, 9]));
}

#[hip_test]
fn a_2d_copy_steps_by_each_sides_pitch() {
    let (to, from) = (Buffer::device(&[0; 8]), Buffer::pageable(&[1, 2, 3, 4, 5, 6]));
    hipMemcpy2D(to.address, 16, from.address, 12, 8, 2, hipMemcpyHostToDevice).unwrap();
    assert_eq!(to.read(), [1, 2, 0, 0, 4, 5, 0, 0]);
}

#[hip_test]
fn a_2d_copy_is_no_wider_than_its_pitches() {
    let (to, from) = (Buffer::device(&[0; 8]), Buffer::pageable(&[0; 8]));
    assert_eq!(hipMemcpy2D(to.address, 4, from.address, 8, 8, 2, hipMemcpyHostToDevice), hipErrorInvalidPitchValue);
}

#[hip_test]
fn a_set_repeats_the_low_byte() {
    let buffer = Buffer::device(&[0; 2]);
    hipMemset(buffer.address, 0x1234, 5).unwrap();
    assert_eq!(buffer.read(), [0x3434_3434, 0x34]);
}

#[hip_test]
fn wide_sets_count_elements() {
    let buffer = Buffer::device(&[0; 4]);
    hipMemsetD32(buffer.address, 0x1234_5678, 2).unwrap();
    hipMemsetD16(buffer.element(2), 0x0102, 3).unwrap();
    assert_eq!(buffer.read(), [0x1234_5678, 0x1234_5678, 0x0102_0102, 0x0102]);
}

#[hip_test]
fn a_2d_set_leaves_the_padding() {
    let buffer = Buffer::device(&[0; 4]);
    hipMemset2D(buffer.address, 8, 0xFF, 4, 2).unwrap();
    assert_eq!(buffer.read(), [-1, 0, -1, 0]);
}

#[hip_test]
fn pageable_memory_cannot_be_set() {
    assert_eq!(hipMemset(Buffer::pageable(&[0]).address, 0, 4), hipErrorInvalidValue);
}

#[hip_test]
fn a_copy_that_involves_the_host_waits() {
    let (device, pinned, pageable) = (Buffer::device(&[0]), Buffer::pinned(&[0]), Buffer::pageable(&[0]));
    for (to, from) in [(device, pinned), (pinned, device), (device, pageable), (pageable, device)] {
        assert!(Gate::on(NULL_STREAM).holds_up(|| copy(to, from, hipMemcpyDefault).unwrap()));
    }
}

#[hip_test]
fn a_copy_within_a_device_does_not_wait() {
    let (to, from) = (Buffer::device(&[0]), Buffer::device(&[7]));
    let gate = Gate::on(NULL_STREAM);
    copy(to, from, hipMemcpyDeviceToDevice).unwrap();
    gate.open();
    assert_eq!(to.read(), [7]);
}

#[hip_test]
fn a_copy_waits_for_blocking_streams() {
    let buffer = Buffer::device(&[7]);
    assert!(Gate::on(blocking_stream()).holds_up(|| assert_eq!(buffer.read(), [7])));
}

#[hip_test]
fn a_copy_does_not_wait_for_non_blocking_streams() {
    let buffer = Buffer::device(&[7]);
    let gate = Gate::on(stream());
    assert_eq!(buffer.read(), [7]);
    gate.open();
}

#[hip_test]
fn an_asynchronous_copy_reads_pinned_memory_when_its_turn_comes() {
    let (stream, to, from) = (stream(), Buffer::device(&[0]), Buffer::pinned(&[1]));
    let gate = Gate::on(stream);
    copy_async(to, from, stream).unwrap();
    from.poke(0, 2);
    gate.open();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(to.read(), [2]);
}

#[hip_test]
fn an_asynchronous_copy_to_pageable_memory_waits() {
    let (stream, to, from) = (stream(), Buffer::pageable(&[0]), Buffer::device(&[7]));
    assert!(Gate::on(stream).holds_up(|| copy_async(to, from, stream).unwrap()));
    assert_eq!(to.peek(), [7]);
}

#[hip_test]
fn a_large_asynchronous_copy_from_pageable_memory_waits() {
    let values = vec![0; 4 * MIB];
    let (stream, to, from) = (stream(), Buffer::device(&values), Buffer::pageable(&values));
    assert!(Gate::on(stream).holds_up(|| copy_async(to, from, stream).unwrap()));
}

#[hip_test]
fn pageable_memory_has_been_read_when_an_asynchronous_copy_returns() {
    let (stream, to, from) = (stream(), Buffer::device(&[0]), Buffer::pageable(&[1]));
    // Whether the call waits or stages the data differs between releases.
    let copy = || {
        copy_async(to, from, stream).unwrap();
        from.poke(0, 2);
    };
    unobserved(|| Gate::on(stream).holds_up(copy));
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(to.read(), [1]);
}

#[hip_test]
fn a_set_at_the_base_of_device_memory_does_not_wait() {
    let buffer = Buffer::device(&[0]);
    let gate = Gate::on(NULL_STREAM);
    hipMemset(buffer.address, 0xFF, 4).unwrap();
    gate.open();
    assert_eq!(buffer.read(), [-1]);
}

#[hip_test]
fn any_other_set_waits() {
    for address in [Buffer::device(&[0; 2]).element(1), Buffer::pinned(&[0]).address, Buffer::managed(&[0]).address] {
        assert!(Gate::on(NULL_STREAM).holds_up(|| hipMemset(address, 0, 4).unwrap()));
    }
}

#[hip_test]
fn an_asynchronous_set_takes_its_turn() {
    let (stream, buffer) = (stream(), Buffer::pinned(&[0]));
    let gate = Gate::on(stream);
    hipMemsetAsync(buffer.address, 0xFF, 4, stream).unwrap();
    settle();
    assert_eq!(buffer.peek(), [0]);
    gate.open();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(buffer.peek(), [-1]);
}

#[hip_test]
fn a_pitched_copy_refuses_pageable_memory_that_its_kind_calls_the_devices() {
    let (device, pageable) = (Buffer::device(&[1]), Buffer::pageable(&[2]));
    let copy = |kind| hipMemcpy2D(device.address, 4, pageable.address, 4, 4, 1, kind);
    assert_eq!([hipMemcpyDeviceToDevice, hipMemcpyDeviceToHost].map(copy), [hipErrorInvalidValue; 2]);
    copy(hipMemcpyHostToDevice).unwrap();
}
