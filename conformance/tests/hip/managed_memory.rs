//! Memory that host and devices both address.

use conformance::*;

#[hip_test]
fn managed_memory_is_supported_and_concurrently_accessible() {
    for device in devices() {
        assert_eq!(attribute(hipDeviceAttributeManagedMemory, device), 1);
        assert_eq!(attribute(hipDeviceAttributeConcurrentManagedAccess, device), 1);
    }
}

#[hip_test]
fn host_and_kernel_share_allocations_of_every_size() {
    let stream = blocking_stream();
    let around_powers_of_two = (9..=20).flat_map(|power| [-1, 0, 1].map(|offset| ((1 << power) + offset) as usize));
    for bytes in (1..300).chain(around_powers_of_two) {
        let allocate = || Buffer { address: get(|out| hipMallocManaged(out, bytes, hipMemAttachGlobal)), bytes };
        let (from, to) = (allocate(), allocate());
        let pattern: Vec<_> = (0..bytes).map(|index| ((index + bytes) % 251) as u8).collect();
        from.with_bytes(|from| from.copy_from_slice(&pattern));

        let launch = Launch::of("complement_bytes").grid([bytes.div_ceil(64) as u32, 1, 1]).block([64, 1, 1]);
        launch.arg(from.address).arg(to.address).arg(bytes).on(stream).unwrap();
        hipStreamSynchronize(stream).unwrap();

        assert!(to.with_bytes(|to| to.iter().map(|byte| !byte).eq(pattern)), "{bytes} bytes");
        hipFree(from.address).unwrap();
        hipFree(to.address).unwrap();
    }
}

#[hip_test]
fn an_allocation_is_attached_globally_or_to_the_host() {
    for flags in [hipMemAttachGlobal, hipMemAttachHost] {
        assert_eq!(get(|out| hipMallocManaged(out, 1, flags)).addr() % 256, 0);
    }
    for flags in [0, hipMemAttachSingle, hipMemAttachGlobal | hipMemAttachHost] {
        assert_eq!(hipMallocManaged(somewhere(), 1, flags), hipErrorInvalidValue);
    }
}

#[hip_test]
fn an_allocation_needs_a_size_and_somewhere_to_write() {
    assert_eq!(hipMallocManaged(somewhere(), 0, hipMemAttachGlobal), hipErrorInvalidValue);
    assert_eq!(hipMallocManaged(null_mut(), 1, hipMemAttachGlobal), hipErrorInvalidValue);
}

#[hip_test]
fn a_managed_pointer_says_so() {
    let address = Buffer::managed(&[0]).address;
    let found = pointer_attributes(address);
    assert_eq!((found.type_, found.isManaged), (hipMemoryTypeManaged, 1));
    assert_eq!((found.hostPointer, found.devicePointer), (address, address));
}

#[hip_test]
fn prefetching_keeps_the_contents() {
    let number = Buffer::managed(&[4]);
    hipMemPrefetchAsync(number.address, number.bytes, 0, NULL_STREAM).unwrap();
    append_digit(number, 2).on(NULL_STREAM).unwrap();
    hipMemPrefetchAsync(number.address, number.bytes, hipCpuDeviceId, NULL_STREAM).unwrap();
    hipDeviceSynchronize().unwrap();
    assert_eq!(number.peek(), [42]);
}

#[hip_test]
fn a_prefetch_needs_a_valid_range_and_device() {
    let Buffer { address, bytes } = Buffer::managed(&[0]);
    assert_eq!(hipMemPrefetchAsync(address, 0, 0, NULL_STREAM), hipErrorInvalidValue);
    assert_eq!(hipMemPrefetchAsync(address, bytes + 1, 0, NULL_STREAM), hipErrorInvalidValue);
    assert_eq!(hipMemPrefetchAsync(address, bytes, devices().end, NULL_STREAM), hipErrorInvalidDevice);
}

#[hip_test]
fn advice_needs_a_valid_range_and_device() {
    let Buffer { address, bytes } = Buffer::managed(&[0]);
    hipMemAdvise(address, bytes, hipMemAdviseSetPreferredLocation, 0).unwrap();
    assert_eq!(hipMemAdvise(address, bytes + 1, hipMemAdviseSetPreferredLocation, 0), hipErrorInvalidValue);
    assert_eq!(hipMemAdvise(address, bytes, hipMemAdviseSetPreferredLocation, devices().end), hipErrorInvalidDevice);
}
