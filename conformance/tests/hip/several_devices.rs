//! What needs two devices. With one GPU, leave these out: `-- --skip several_devices`.

use conformance::*;

#[track_caller]
fn use_second_device() {
    assert!(devices().len() >= 2, "this test needs two devices");
    hipSetDevice(1).unwrap();
}

#[hip_test]
fn each_thread_has_its_own_current_device() {
    use_second_device();
    assert_eq!(on_another_thread(|| get(hipGetDevice)), 0);
    assert_eq!(get(hipGetDevice), 1);
}

#[hip_test]
fn memory_belongs_to_the_device_that_was_current() {
    let first = Buffer::device(&[0]);
    use_second_device();
    assert_eq!(pointer_attributes(first.address).device, 0);
    assert_eq!(pointer_attributes(Buffer::device(&[0]).address).device, 1);
}

#[hip_test]
fn a_stream_belongs_to_the_device_that_was_current() {
    let first = stream();
    use_second_device();
    assert_eq!(get(|device| hipStreamGetDevice(first, device)), 0);
    assert_eq!(get(|device| hipStreamGetDevice(stream(), device)), 1);
    assert_eq!(get(|device| hipStreamGetDevice(NULL_STREAM, device)), 1);
}

#[hip_test]
fn a_kernel_runs_on_its_streams_device() {
    let (stream, number) = (stream(), Buffer::device(&[1]));
    use_second_device();
    append_digit(number, 2).on(stream).unwrap();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(number.read(), [12]);
}

#[hip_test]
fn synchronising_a_device_does_not_wait_for_another() {
    let gate = Gate::on(NULL_STREAM);
    use_second_device();
    hipDeviceSynchronize().unwrap();
    assert_eq!(hipStreamQuery(NULL_STREAM), hipSuccess);
    gate.open();
}

#[hip_test]
fn memory_is_copied_between_devices() {
    let from = Buffer::device(&[1, 2, 3]);
    use_second_device();
    let [by_peer_copy, by_plain_copy] = [(); 2].map(|()| Buffer::device(&[0; 3]));
    hipMemcpyPeer(by_peer_copy.address, 1, from.address, 0, from.bytes).unwrap();
    hipMemcpy(by_plain_copy.address, from.address, from.bytes, hipMemcpyDeviceToDevice).unwrap();
    assert_eq!(by_peer_copy.read(), [1, 2, 3]);
    assert_eq!(by_plain_copy.read(), [1, 2, 3]);
    assert_eq!(hipMemcpyPeer(by_peer_copy.address, -1, from.address, 0, from.bytes), hipErrorInvalidDevice);
}

#[hip_test]
fn a_device_is_not_its_own_peer() {
    use_second_device();
    assert_eq!(get(|possible| hipDeviceCanAccessPeer(possible, 1, 1)), 0);
    assert_eq!(hipDeviceEnablePeerAccess(1, 0), hipErrorInvalidDevice);
}

#[hip_test]
fn peer_access_is_enabled_once_and_only_where_it_is_possible() {
    let remote = Buffer::device(&[1]);
    use_second_device();
    if get(|possible| hipDeviceCanAccessPeer(possible, 1, 0)) == 0 {
        return assert_eq!(hipDeviceEnablePeerAccess(0, 0), hipErrorInvalidDevice);
    }
    assert_eq!(hipDeviceDisablePeerAccess(0), hipErrorPeerAccessNotEnabled);
    hipDeviceEnablePeerAccess(0, 0).unwrap();
    assert_eq!(hipDeviceEnablePeerAccess(0, 0), hipErrorPeerAccessAlreadyEnabled);
    append_digit(remote, 2).run();
    assert_eq!(remote.read(), [12]);
    hipDeviceDisablePeerAccess(0).unwrap();
}

#[hip_test]
fn pinned_and_managed_memory_serve_every_device() {
    for number in [Buffer::pinned(&[0]), Buffer::managed(&[0])] {
        hipSetDevice(0).unwrap();
        append_digit(number, 1).run();
        use_second_device();
        append_digit(number, 2).run();
        assert_eq!(number.peek(), [12]);
    }
}

#[hip_test]
fn a_stream_can_wait_for_an_event_of_another_device() {
    let first = stream();
    let gate = Gate::on(first);
    let event = recorded(first);
    use_second_device();
    let (second, number) = (stream(), Buffer::pinned(&[0]));
    hipStreamWaitEvent(second, event, 0).unwrap();
    append_digit(number, 1).on(second).unwrap();
    assert!(gate.holds_up(|| hipStreamSynchronize(second).unwrap()));
}

#[hip_test]
fn an_event_is_recorded_only_on_its_own_device() {
    let event = event();
    use_second_device();
    assert_eq!(hipEventRecord(event, stream()), hipErrorInvalidHandle);
}

#[hip_test]
fn no_time_elapses_between_events_of_different_devices() {
    let start = recorded(NULL_STREAM);
    use_second_device();
    let stop = recorded(NULL_STREAM);
    assert_eq!(hipEventElapsedTime(somewhere(), start, stop), hipErrorInvalidHandle);
}

#[hip_test]
fn each_device_has_its_own_copy_of_a_variable() {
    Launch::of("add_constants_to_table").block([4, 1, 1]).run();
    use_second_device();
    let table = get(|address| hipGetSymbolAddress(address, variable("device_table")));
    assert_eq!(Buffer::at(table, 4).read(), [1, 2, 3, 4]);
}

#[hip_test]
fn devices_share_a_managed_variable() {
    Launch::of("double_managed_counter").run();
    use_second_device();
    Launch::of("double_managed_counter").run();
    assert_eq!(Buffer::at(variable("managed_counter"), 1).peek(), [20]);
}

#[hip_test]
fn the_cache_config_reads_back_on_a_thread_with_another_current_device() {
    use_second_device();
    on_another_thread(|| hipDeviceSetCacheConfig(hipFuncCachePreferL1)).unwrap();
    assert_eq!(get(hipDeviceGetCacheConfig), hipFuncCachePreferL1);
}

#[hip_test]
fn each_device_has_its_own_cache_config() {
    use_second_device();
    hipDeviceSetCacheConfig(hipFuncCachePreferL1).unwrap();
    hipSetDevice(0).unwrap();
    assert_eq!(get(hipDeviceGetCacheConfig), hipFuncCachePreferNone);
}

#[hip_test]
fn an_allocation_comes_from_the_pool_of_its_streams_device() {
    let first = stream();
    use_second_device();
    get(|block| hipMallocAsync(block, MIB, first));
    assert_eq!([0, 1].map(|device| Pool::default_of(device).used()), [MIB, 0]);
}

#[hip_test]
fn a_pool_can_be_current_only_on_its_own_device() {
    use_second_device();
    assert_eq!(hipDeviceSetMemPool(0, Pool::create(1).0), hipErrorInvalidDevice);
}

#[hip_test]
fn a_pool_is_closed_to_other_devices_until_opened() {
    use_second_device();
    let pool = Pool::create(0);
    let access = |device| get(|flags| hipMemPoolGetAccess(flags, pool.0, &mut location(device)));
    assert_eq!([access(0), access(1)], [hipMemAccessFlagsProtReadWrite, hipMemAccessFlagsProtNone]);
    let opening = hipMemAccessDesc { location: location(1), flags: hipMemAccessFlagsProtReadWrite };
    hipMemPoolSetAccess(pool.0, &opening, 1).unwrap();
    assert_eq!(access(1), hipMemAccessFlagsProtReadWrite);
}

#[hip_test]
fn an_update_cannot_move_a_kernel_to_another_device() {
    let [first, second] = [0, 1].map(|device| {
        hipSetDevice(device).unwrap();
        let graph = Graph::create();
        graph.add_kernel(&[], append_digit(Buffer::device(&[0]), 1));
        graph
    });
    let mut result = hipGraphExecUpdateSuccess;
    let status = hipGraphExecUpdate(first.instantiate(), second.0, somewhere(), &mut result);
    assert_eq!((status, result), (hipErrorGraphExecUpdateFailure, hipGraphExecUpdateErrorUnsupportedFunctionChange));
}

#[hip_test]
fn devices_are_linked_in_both_directions_but_not_to_themselves() {
    use_second_device();
    let link = |from, to| get(|kind| hipExtGetLinkTypeAndHopCount(from, to, kind, somewhere()));
    assert_eq!(link(0, 1), link(1, 0));
    assert_eq!(hipExtGetLinkTypeAndHopCount(0, 0, somewhere(), somewhere()), hipErrorInvalidValue);
    let can_access = get(|out| hipDeviceGetP2PAttribute(out, hipDevP2PAttrAccessSupported, 0, 1));
    assert_eq!(can_access, get(|out| hipDeviceCanAccessPeer(out, 0, 1)));
    assert_eq!(hipDeviceGetP2PAttribute(somewhere(), hipDevP2PAttrAccessSupported, 1, 1), hipErrorInvalidDevice);
}

#[hip_test]
fn a_peer_copy_holds_up_the_destinations_null_stream_and_not_the_host() {
    use_second_device();
    let to = Buffer::device(&[0]);
    hipSetDevice(0).unwrap();
    let (from, gate) = (Buffer::device(&[4]), Gate::on(NULL_STREAM));
    hipMemcpyPeer(to.address, 1, from.address, 0, 4).unwrap();
    use_second_device();
    assert!(gate.holds_up(|| append_digit(to, 2).run()));
    assert_eq!(to.read(), [42]);
}

#[hip_test]
fn a_copy_of_another_devices_memory_follows_that_devices_null_stream() {
    use_second_device();
    let (number, gate) = (Buffer::device(&[4]), Gate::on(NULL_STREAM));
    append_digit(number, 2).on(NULL_STREAM).unwrap();
    hipSetDevice(0).unwrap();
    assert!(gate.holds_up(|| assert_eq!(number.read(), [42])));
}

#[hip_test]
fn a_peer_copy_outlives_the_free_of_its_source() {
    use_second_device();
    let from = Buffer::device(&[4]);
    hipSetDevice(0).unwrap();
    let (to, stream) = (Buffer::device(&[0]), stream());
    let gate = Gate::on(stream);
    hipMemcpyPeerAsync(to.address, 0, from.address, 1, 4, stream).unwrap();
    hipFree(from.address).unwrap();
    gate.open();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(to.read(), [4]);
}

#[hip_test]
fn small_allocations_are_open_to_a_former_peer() {
    use_second_device();
    hipDeviceEnablePeerAccess(0, 0).unwrap();
    hipSetDevice(0).unwrap();
    hipFree(Buffer::device(&[0]).address).unwrap();
    use_second_device();
    hipDeviceDisablePeerAccess(0).unwrap();
    hipSetDevice(0).unwrap();
    let number = Buffer::device(&[4]);
    use_second_device();
    append_digit(number, 2).run();
    assert_eq!(number.read(), [42]);
}

#[hip_test]
fn a_context_can_be_given_access_to_a_peer() {
    let (number, peer) = (Buffer::device(&[4]), get(hipCtxGetCurrent));
    use_second_device();
    hipCtxEnablePeerAccess(peer, 0).unwrap();
    append_digit(number, 2).run();
    hipCtxDisablePeerAccess(peer).unwrap();
    assert_aborts(|| append_digit(number, 2).run());
}

#[hip_test]
fn the_first_valid_device_serves_until_one_is_chosen() {
    hipSetValidDevices([1, 0].as_mut_ptr(), 2).unwrap();
    assert_eq!(get(hipGetDevice), 1);
    hipSetDevice(0).unwrap();
    hipSetValidDevices(&mut 1, 1).unwrap();
    assert_eq!(get(hipGetDevice), 0);
    assert_eq!(hipSetValidDevices(&mut devices().end, 1), hipErrorInvalidDevice);
}
