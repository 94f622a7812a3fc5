//! Memory pools: their life, attributes and counters, and when they give memory back.

use conformance::*;

const REUSE_RULES: [hipMemPoolAttr; 3] = [
    hipMemPoolReuseFollowEventDependencies,
    hipMemPoolReuseAllowOpportunistic,
    hipMemPoolReuseAllowInternalDependencies,
];
const HIGH_MARKS: [hipMemPoolAttr; 2] = [hipMemPoolAttrUsedMemHigh, hipMemPoolAttrReservedMemHigh];
const CURRENT_COUNTERS: [hipMemPoolAttr; 2] = [hipMemPoolAttrUsedMemCurrent, hipMemPoolAttrReservedMemCurrent];

/// The default pool and a new pool of every device.
fn fresh_pools() -> impl Iterator<Item = Pool> {
    devices().flat_map(|device| [Pool::default_of(device), Pool::create(device)])
}

/// A new pool with the given number of MiB in use, and of 1 MiB blocks whose frees `stream` has been given.
fn pool_with(stream: hipStream_t, used: usize, freed: usize) -> Pool {
    let pool = Pool::create(0);
    pool.allocate(used * MIB, stream);
    let blocks: Vec<_> = (0..freed).map(|_| pool.allocate(MIB, stream)).collect();
    blocks.into_iter().for_each(|block| hipFreeAsync(block, stream).unwrap());
    pool
}

#[hip_test]
fn the_reuse_rules_start_on_and_can_be_turned_off() {
    for pool in fresh_pools() {
        for rule in REUSE_RULES {
            assert_eq!(pool.get::<i32>(rule), 1);
            pool.set(rule, 0).unwrap();
            assert_eq!(pool.get::<i32>(rule), 0);
        }
    }
}

#[hip_test]
fn a_reuse_rule_is_32_bits_wide() {
    let mut words = [7, 7];
    hipMemPoolGetAttribute(Pool::create(0).0, hipMemPoolReuseAllowOpportunistic, (&raw mut words).cast()).unwrap();
    assert_eq!(words, [1, 7]);
}

#[hip_test]
fn the_release_threshold_starts_at_zero_and_holds_64_bits() {
    for pool in fresh_pools() {
        assert_eq!(pool.get::<u64>(hipMemPoolAttrReleaseThreshold), 0);
        pool.set(hipMemPoolAttrReleaseThreshold, u64::MAX).unwrap();
        assert_eq!(pool.get::<u64>(hipMemPoolAttrReleaseThreshold), u64::MAX);
    }
}

#[hip_test]
fn counters_start_at_zero() {
    for pool in fresh_pools() {
        for counter in HIGH_MARKS.into_iter().chain(CURRENT_COUNTERS) {
            assert_eq!(pool.get::<usize>(counter), 0);
        }
    }
}

#[hip_test]
fn a_high_mark_can_be_set_to_zero_only() {
    for pool in fresh_pools() {
        for mark in HIGH_MARKS {
            assert_eq!(pool.set(mark, 0_u64), hipSuccess);
            assert_eq!(pool.set(mark, 1_u64), hipErrorInvalidValue);
        }
    }
}

#[hip_test]
fn a_current_counter_cannot_be_set() {
    for counter in CURRENT_COUNTERS {
        assert_eq!(Pool::create(0).set(counter, 0_u64), hipErrorInvalidValue);
    }
}

#[hip_test]
fn an_unknown_attribute_or_a_null_value_is_refused() {
    let (pool, unknown) = (Pool::default_of(0), hipMemPoolAttr(9));
    assert_eq!(pool.set(unknown, 0_u64), hipErrorInvalidValue);
    assert_eq!(hipMemPoolGetAttribute(pool.0, unknown, somewhere::<u64>().cast()), hipErrorInvalidValue);
    assert_eq!(hipMemPoolSetAttribute(pool.0, hipMemPoolReuseAllowOpportunistic, null_mut()), hipErrorInvalidValue);
    assert_eq!(hipMemPoolGetAttribute(pool.0, hipMemPoolReuseAllowOpportunistic, null_mut()), hipErrorInvalidValue);
}

#[hip_test]
fn a_pool_is_pinned_memory_of_an_existing_device() {
    let untyped = hipMemPoolProps { allocType: hipMemAllocationTypeInvalid, ..pool_properties(0) };
    assert_eq!(hipMemPoolCreate(somewhere(), &untyped), hipErrorInvalidValue);
    assert_eq!(hipMemPoolCreate(somewhere(), &pool_properties(devices().end)), hipErrorInvalidValue);
    assert_eq!(hipMemPoolCreate(somewhere(), null()), hipErrorInvalidValue);
    assert_eq!(hipDeviceGetDefaultMemPool(somewhere(), devices().end), hipErrorInvalidDevice);
}

#[hip_test]
fn the_default_pool_cannot_be_destroyed() {
    assert_eq!(hipMemPoolDestroy(Pool::default_of(0).0), hipErrorInvalidValue);
}

#[hip_test]
fn allocations_come_from_the_current_pool() {
    let (default, created) = (Pool::default_of(0), Pool::create(0));
    get(|block| hipMallocAsync(block, 100, NULL_STREAM));
    hipDeviceSetMemPool(0, created.0).unwrap();
    get(|block| hipMallocAsync(block, 200, NULL_STREAM));
    assert_eq!((default.used(), created.used()), (100, 200));
}

#[hip_test]
fn destroying_the_current_pool_restores_the_default() {
    let pool = Pool::create(0);
    hipDeviceSetMemPool(0, pool.0).unwrap();
    assert_eq!(Pool::current_of(0), pool);
    hipMemPoolDestroy(pool.0).unwrap();
    assert_eq!(Pool::current_of(0), Pool::default_of(0));
}

#[hip_test]
fn allocations_outlive_their_pool() {
    let pool = Pool::create(0);
    let number = Buffer::at(pool.allocate(4, NULL_STREAM), 1);
    hipMemPoolDestroy(pool.0).unwrap();
    hipMemsetD32(number.address, 4, 1).unwrap();
    append_digit(number, 2).run();
    assert_eq!(number.read(), [42]);
    hipFreeAsync(number.address, NULL_STREAM).unwrap();
}

#[hip_test]
fn memory_stays_usable_until_the_stream_reaches_its_free() {
    let (stream, result) = (stream(), Buffer::pinned(&[0]));
    let gate = Gate::on(stream);
    let number = Buffer::at(get(|block| hipMallocAsync(block, 4, stream)), 1);
    hipMemsetD32Async(number.address, 4, 1, stream).unwrap();
    append_digit(number, 2).on(stream).unwrap();
    hipMemcpyAsync(result.address, number.address, 4, hipMemcpyDeviceToHost, stream).unwrap();
    hipFreeAsync(number.address, stream).unwrap();
    gate.open();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(result.peek(), [42]);
}

#[hip_test]
fn an_empty_allocation_is_null() {
    assert!(get(|block| hipMallocAsync(block, 0, NULL_STREAM)).is_null());
}

#[hip_test]
fn freeing_null_or_unknown_memory_is_an_invalid_value() {
    assert_eq!(hipFreeAsync(null_mut(), NULL_STREAM), hipErrorInvalidValue);
    assert_eq!(hipFreeAsync(Buffer::pageable(&[0]).address, NULL_STREAM), hipErrorInvalidValue);
}

#[hip_test]
fn an_asynchronous_free_also_takes_ordinary_memory() {
    let buffer = Buffer::device(&[0]);
    hipFreeAsync(buffer.address, NULL_STREAM).unwrap();
    assert_eq!(pointer_attributes(buffer.address).type_, hipMemoryTypeUnregistered);
}

#[hip_test]
fn a_pool_stays_within_its_maximum_size() {
    let pool = Pool(get(|pool| hipMemPoolCreate(pool, &hipMemPoolProps { maxSize: 3 * MIB, ..pool_properties(0) })));
    pool.allocate(2 * MIB, NULL_STREAM);
    assert_eq!(hipMallocFromPoolAsync(somewhere(), 2 * MIB, pool.0, NULL_STREAM), hipErrorOutOfMemory);
}

#[hip_test]
fn counters_are_not_rounded() {
    let pool = Pool::create(0);
    pool.allocate(1000, NULL_STREAM);
    pool.allocate(1, NULL_STREAM);
    assert_eq!((pool.used(), pool.reserved()), (1001, 1001));
}

#[hip_test]
fn used_memory_drops_at_the_call_to_free() {
    let stream = stream();
    let gate = Gate::on(stream);
    let pool = pool_with(stream, 8, 2);
    assert_eq!((pool.used(), pool.reserved()), (8 * MIB, 10 * MIB));
    gate.open();
}

#[hip_test]
fn high_marks_remember_the_peak() {
    let pool = pool_with(NULL_STREAM, 8, 2);
    hipDeviceSynchronize().unwrap();
    assert_eq!(HIGH_MARKS.map(|mark| pool.get::<usize>(mark)), [10 * MIB; 2]);
}

#[hip_test]
fn a_cleared_high_mark_reads_zero_until_the_next_allocation() {
    let pool = pool_with(NULL_STREAM, 8, 0);
    for mark in HIGH_MARKS {
        pool.set(mark, 0_u64).unwrap();
        assert_eq!(pool.get::<usize>(mark), 0);
    }
    pool.allocate(MIB, NULL_STREAM);
    assert_eq!(HIGH_MARKS.map(|mark| pool.get::<usize>(mark)), [9 * MIB; 2]);
}

#[hip_test]
fn every_kind_of_synchronisation_releases_free_blocks() {
    let synchronisations: [fn(hipStream_t) -> hipError_t; 3] =
        [hipStreamSynchronize, |stream| hipEventSynchronize(recorded(stream)), |_| hipDeviceSynchronize()];
    for synchronise in synchronisations {
        let stream = stream();
        let pool = pool_with(stream, 8, 2);
        synchronise(stream).unwrap();
        assert_eq!(pool.reserved(), 8 * MIB);
    }
}

#[hip_test]
fn completion_alone_releases_nothing() {
    let stream = stream();
    let pool = pool_with(stream, 8, 2);
    poll(stream);
    settle();
    assert_eq!(pool.reserved(), 10 * MIB);
}

#[hip_test]
fn the_release_threshold_counts_free_bytes() {
    let pool = pool_with(NULL_STREAM, 8, 4);
    pool.set(hipMemPoolAttrReleaseThreshold, 3 * MIB).unwrap();
    hipDeviceSynchronize().unwrap();
    assert_eq!(pool.reserved(), 11 * MIB);
}

#[hip_test]
fn trimming_counts_free_bytes_and_ignores_the_threshold() {
    let stream = stream();
    let pool = pool_with(stream, 8, 4);
    pool.set(hipMemPoolAttrReleaseThreshold, u64::MAX).unwrap();
    hipStreamSynchronize(stream).unwrap();
    for (kept, reserved) in [(5, 12), (2, 10), (0, 8)] {
        hipMemPoolTrimTo(pool.0, kept * MIB).unwrap();
        assert_eq!(pool.reserved(), reserved * MIB);
    }
}

#[hip_test]
fn a_block_is_not_released_before_its_stream_reaches_the_free() {
    let (held, idle) = (stream(), stream());
    let gate = Gate::on(held);
    let pool = pool_with(held, 8, 2);
    hipMemPoolTrimTo(pool.0, 0).unwrap();
    hipStreamSynchronize(idle).unwrap();
    assert_eq!(pool.reserved(), 10 * MIB);
    gate.open();
}

#[hip_test]
fn a_free_that_finds_more_free_than_used_memory_releases_it_despite_the_threshold() {
    let (pool, stream) = (Pool::create(0), stream());
    pool.set(hipMemPoolAttrReleaseThreshold, u64::MAX).unwrap();
    let (large, small) = (pool.allocate(8 * MIB, stream), pool.allocate(MIB, stream));
    hipFreeAsync(large, stream).unwrap();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(pool.reserved(), 9 * MIB);
    hipFreeAsync(small, stream).unwrap();
    assert_eq!(pool.reserved(), MIB);
}

#[hip_test]
fn the_maximum_size_counts_from_the_high_mark() {
    let pool = Pool(get(|pool| hipMemPoolCreate(pool, &hipMemPoolProps { maxSize: 3 * MIB, ..pool_properties(0) })));
    hipFreeAsync(pool.allocate(2 * MIB, NULL_STREAM), NULL_STREAM).unwrap();
    hipDeviceSynchronize().unwrap();
    assert_eq!(hipMallocFromPoolAsync(somewhere(), 2 * MIB, pool.0, NULL_STREAM), hipErrorOutOfMemory);
}

#[hip_test]
fn any_free_that_waits_and_an_unrecorded_event_release_free_blocks() {
    let (pool, stream) = (Pool::create(0), stream());
    let waits: [fn(); 2] =
        [|| hipFree(Buffer::device(&[0]).address).unwrap(), || hipEventSynchronize(event()).unwrap()];
    for wait in waits {
        hipFreeAsync(unobserved(|| pool.allocate(MIB, stream)), stream).unwrap();
        poll(stream);
        settle();
        wait();
        assert_eq!(pool.reserved(), 0);
    }
}
