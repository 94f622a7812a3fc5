//! Allocation of device and pinned memory, and what the runtime knows about a pointer.

use conformance::*;

#[hip_test]
fn allocations_are_aligned_to_256_bytes() {
    for bytes in [1, 3, 257, 4097, MIB + 1] {
        assert_eq!(get(|out| hipMalloc(out, bytes)).addr() % 256, 0);
        assert_eq!(get(|out| hipHostMalloc(out, bytes, 0)).addr() % 256, 0);
    }
}

#[hip_test]
fn allocations_do_not_overlap() {
    let contents: Vec<_> = (1..100).map(|value| vec![value; value as usize * 37]).collect();
    let buffers: Vec<_> = contents.iter().map(|values| Buffer::device(values)).collect();
    assert!(buffers.into_iter().map(Buffer::read).eq(contents));
}

#[hip_test]
fn an_empty_allocation_is_null() {
    assert!(get(|out| hipMalloc(out, 0)).is_null());
    assert!(get(|out| hipHostMalloc(out, 0, 0)).is_null());
}

#[hip_test]
fn an_allocation_needs_somewhere_to_write_its_address() {
    assert_eq!(hipMalloc(null_mut(), 4), hipErrorInvalidValue);
    assert_eq!(hipHostMalloc(null_mut(), 4, 0), hipErrorInvalidValue);
}

#[hip_test]
fn more_than_the_device_has_is_out_of_memory() {
    assert_eq!(hipMalloc(somewhere(), properties(0).totalGlobalMem + 1), hipErrorOutOfMemory);
    assert_eq!(hipMalloc(somewhere(), usize::MAX), hipErrorOutOfMemory);
    assert_eq!(hipHostMalloc(somewhere(), usize::MAX, 0), hipErrorOutOfMemory);
}

#[hip_test]
fn free_memory_leaves_out_what_is_allocated() {
    let total = properties(0).totalGlobalMem;
    get(|out| hipMalloc(out, total / 8));
    assert!(get(|free| hipMemGetInfo(free, somewhere())) <= total - total / 8);
}

#[hip_test]
fn freed_memory_can_be_allocated_again() {
    let eighth = properties(0).totalGlobalMem / 8;
    for _ in 0..16 {
        assert_eq!(hipFree(get(|out| hipMalloc(out, eighth))), hipSuccess);
    }
}

#[hip_test]
fn freeing_null_succeeds() {
    assert_eq!(hipFree(null_mut()), hipSuccess);
    assert_eq!(hipHostFree(null_mut()), hipSuccess);
}

#[hip_test]
fn freeing_twice_is_an_invalid_value() {
    let buffer = Buffer::device(&[0]);
    hipFree(buffer.address).unwrap();
    assert_eq!(hipFree(buffer.address), hipErrorInvalidValue);
}

#[hip_test]
fn freeing_pageable_memory_is_an_invalid_value() {
    assert_eq!(hipFree(Buffer::pageable(&[0]).address), hipErrorInvalidValue);
    assert_eq!(hipHostFree(Buffer::pageable(&[0]).address), hipErrorInvalidValue);
}

#[hip_test]
fn either_free_takes_either_kind_of_memory() {
    assert_eq!(hipFree(Buffer::pinned(&[0]).address), hipSuccess);
    assert_eq!(hipHostFree(Buffer::device(&[0]).address), hipSuccess);
}

#[hip_test]
fn a_free_waits_even_for_non_blocking_streams() {
    let buffer = Buffer::device(&[0]);
    assert!(Gate::on(stream()).holds_up(|| hipFree(buffer.address).unwrap()));
}

#[hip_test]
fn an_allocation_does_not_wait() {
    let gate = Gate::on(NULL_STREAM);
    get(|out| hipMalloc(out, MIB));
    assert!(stays_busy(NULL_STREAM));
    gate.open();
}

#[hip_test]
fn a_pitch_is_the_width_rounded_up_to_the_pitch_alignment() {
    let pitch = get(|pitch| hipMallocPitch(somewhere(), pitch, 300, 5));
    assert_eq!(pitch, 300_usize.next_multiple_of(properties(0).texturePitchAlignment));
}

#[hip_test]
fn an_inner_pointer_leads_to_its_allocation() {
    let buffer = Buffer::device(&[0; 25]);
    let (mut base, mut bytes) = (null_mut(), 0);
    hipMemGetAddressRange(&mut base, &mut bytes, buffer.element(24)).unwrap();
    assert_eq!((base, bytes), (buffer.address, 100));
    assert_eq!(hipMemGetAddressRange(&mut base, &mut bytes, Buffer::pageable(&[0]).address), hipErrorNotFound);
}

#[hip_test]
fn device_memory_has_only_a_device_pointer() {
    let inside = Buffer::device(&[0; 4]).element(2);
    let found = pointer_attributes(inside);
    assert_eq!((found.type_, found.isManaged), (hipMemoryTypeDevice, 0));
    assert_eq!((found.devicePointer, found.hostPointer), (inside, null_mut()));
}

#[hip_test]
fn pinned_memory_has_the_same_address_on_both_sides() {
    let inside = Buffer::pinned(&[0; 4]).element(2);
    let found = pointer_attributes(inside);
    assert_eq!((found.type_, found.devicePointer, found.hostPointer), (hipMemoryTypeHost, inside, inside));
    assert_eq!(get(|out| hipHostGetDevicePointer(out, inside, 0)), inside);
}

#[hip_test]
fn pageable_memory_is_unregistered_and_on_no_device() {
    let pageable = Buffer::pageable(&[0]).address;
    let found = pointer_attributes(pageable);
    assert_eq!((found.type_, found.device), (hipMemoryTypeUnregistered, hipInvalidDeviceId));
    assert_eq!((found.devicePointer, found.hostPointer), (null_mut(), null_mut()));
    assert_eq!(hipHostGetDevicePointer(somewhere(), pageable, 0), hipErrorInvalidValue);
}

#[hip_test]
fn a_null_pointer_has_no_attributes() {
    assert_eq!(hipPointerGetAttributes(somewhere(), null()), hipErrorInvalidValue);
}

#[hip_test]
fn pinned_memory_keeps_its_flags() {
    let flags = hipHostMallocPortable | hipHostMallocMapped;
    let pinned = get(|out| hipHostMalloc(out, 4, flags));
    assert_eq!(get(|out| hipHostGetFlags(out, pinned)), flags);
    assert_eq!(hipHostGetFlags(somewhere(), Buffer::device(&[0]).address), hipErrorInvalidValue);
}

#[hip_test]
fn pinned_memory_cannot_be_both_coherent_and_not() {
    assert_eq!(hipHostMalloc(somewhere(), 4, hipHostMallocCoherent | hipHostMallocNonCoherent), hipErrorInvalidValue);
}

#[hip_test]
fn kernels_reach_pinned_memory() {
    let number = Buffer::pinned(&[4]);
    append_digit(number, 2).run();
    assert_eq!(number.peek(), [42]);
}

#[hip_test]
fn kernels_reach_registered_memory() {
    assert_eq!(attribute(hipDeviceAttributeHostRegisterSupported, 0), 1);
    let number = Buffer::pageable(&[4]);
    hipHostRegister(number.address, number.bytes, hipHostRegisterMapped).unwrap();
    append_digit(Buffer::at(get(|out| hipHostGetDevicePointer(out, number.address, 0)), 1), 2).run();
    assert_eq!(number.peek(), [42]);
}

#[hip_test]
fn memory_counts_as_pinned_only_while_it_is_registered() {
    let buffer = Buffer::pageable(&[0; 100]);
    hipHostRegister(buffer.address, buffer.bytes, hipHostRegisterDefault).unwrap();
    assert_eq!(pointer_attributes(buffer.element(50)).type_, hipMemoryTypeHost);
    hipHostUnregister(buffer.address).unwrap();
    assert_eq!(pointer_attributes(buffer.element(50)).type_, hipMemoryTypeUnregistered);
    assert_eq!(hipHostUnregister(buffer.address), hipErrorHostMemoryNotRegistered);
}

#[hip_test]
fn registration_needs_a_range_and_known_flags() {
    let buffer = Buffer::pageable(&[0]);
    assert_eq!(hipHostRegister(null_mut(), 4, 0), hipErrorInvalidValue);
    assert_eq!(hipHostRegister(buffer.address, 0, 0), hipErrorInvalidValue);
    assert_eq!(hipHostRegister(buffer.address, 4, 1 << 20), hipErrorInvalidValue);
}

#[hip_test]
fn registered_ranges_may_repeat_and_overlap() {
    let buffer = Buffer::pageable(&[4; 4096]);
    let (inner, last) = (buffer.element(1024), Buffer::at(buffer.element(4095), 1));
    for (address, bytes) in [(buffer.address, buffer.bytes), (buffer.address, buffer.bytes), (inner, 4)] {
        hipHostRegister(address, bytes, hipHostRegisterDefault).unwrap();
    }
    let on_device = get(|out| hipHostGetDevicePointer(out, buffer.address, 0));
    append_digit(Buffer::at(Buffer::at(on_device, 4096).element(4095), 1), 2).run();
    assert_eq!(last.peek(), [42]);
    hipHostUnregister(inner).unwrap();
    hipHostUnregister(buffer.address).unwrap();
}

#[hip_test]
fn a_synchronous_allocation_makes_copies_wait() {
    let (from, to) = (Buffer::device(&[1]), Buffer::device(&[0]));
    let set = |address| hipPointerSetAttribute([1].as_ptr().cast(), HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, address);
    assert_eq!(set(Buffer::pageable(&[0]).address), hipErrorInvalidDevicePointer);
    set(to.address).unwrap();
    assert_eq!(
        get(|out: *mut u8| hipPointerGetAttribute(out.cast(), HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, to.address)),
        1
    );
    assert!(Gate::on(NULL_STREAM).holds_up(|| hipMemcpyDtoD(to.address, from.address, 4).unwrap()));
}
