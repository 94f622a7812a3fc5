//! Streams: their order, their independence, and the special place of the null stream.

use conformance::*;

/// Whether a kernel on `follower` waits for earlier work on `leader`.
fn waits_for(follower: hipStream_t, leader: hipStream_t) -> bool {
    let number = Buffer::pinned(&[0]);
    let gate = Gate::on(leader);
    append_digit(number, 1).on(follower).unwrap();
    gate.holds_up(|| eventually(|| number.peek() == [1]))
}

/// Checks that a kernel on `runner` finishes while `held` stands still.
fn assert_overtakes(runner: hipStream_t, held: hipStream_t) {
    let number = Buffer::pinned(&[0]);
    let gate = Gate::on(held);
    append_digit(number, 1).on(runner).unwrap();
    hipStreamSynchronize(runner).unwrap();
    assert_eq!(number.peek(), [1]);
    gate.open();
}

#[hip_test]
fn a_stream_keeps_its_flags() {
    assert_eq!(get(|flags| hipStreamGetFlags(blocking_stream(), flags)), hipStreamDefault);
    assert_eq!(get(|flags| hipStreamGetFlags(stream(), flags)), hipStreamNonBlocking);
    assert_eq!(hipStreamGetFlags(NULL_STREAM, somewhere()), hipErrorInvalidValue);
}

#[hip_test]
fn creation_needs_known_flags_and_somewhere_to_write() {
    assert_eq!(hipStreamCreateWithFlags(somewhere(), 2), hipErrorInvalidValue);
    assert_eq!(hipStreamCreate(null_mut()), hipErrorInvalidValue);
}

#[hip_test]
fn priorities_are_clamped_to_their_range() {
    let (mut least, mut greatest) = (0, 0);
    hipDeviceGetStreamPriorityRange(&mut least, &mut greatest).unwrap();
    assert_eq!((least, greatest), (1, -1));
    for (asked, given) in [(-100, -1), (0, 0), (100, 1)] {
        let stream = get(|stream| hipStreamCreateWithPriority(stream, hipStreamDefault, asked));
        assert_eq!(get(|priority| hipStreamGetPriority(stream, priority)), given);
    }
}

#[hip_test]
fn an_idle_stream_is_ready() {
    for stream in [NULL_STREAM, hipStreamPerThread, blocking_stream(), stream()] {
        assert_eq!(hipStreamQuery(stream), hipSuccess);
    }
}

#[hip_test]
fn a_stream_is_not_ready_until_its_work_ends() {
    for stream in [NULL_STREAM, hipStreamPerThread, blocking_stream(), stream()] {
        let gate = Gate::on(stream);
        assert_eq!(hipStreamQuery(stream), hipErrorNotReady);
        assert!(gate.holds_up(|| hipStreamSynchronize(stream).unwrap()));
        assert_eq!(hipStreamQuery(stream), hipSuccess);
    }
}

#[hip_test]
fn work_runs_in_the_order_it_was_enqueued() {
    let (stream, number) = (stream(), Buffer::device(&[0]));
    let gate = Gate::on(stream);
    (1..=9).for_each(|digit| append_digit(number, digit).on(stream).unwrap());
    gate.open();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(number.read(), [123_456_789]);
}

#[hip_test]
fn work_proceeds_without_any_further_call() {
    let number = Buffer::pinned(&[0]);
    append_digit(number, 1).on(stream()).unwrap();
    eventually(|| number.peek() == [1]);
}

#[hip_test]
fn kernels_of_different_streams_run_side_by_side() {
    let arrived = Buffer::device(&[0]);
    for stream in [stream(), stream()] {
        Launch::of("rendezvous").arg(arrived.address).arg(2).on(stream).unwrap();
    }
    hipDeviceSynchronize().unwrap();
    assert_eq!(arrived.read(), [2]);
}

#[hip_test]
fn the_null_stream_waits_for_blocking_streams() {
    assert!(waits_for(NULL_STREAM, blocking_stream()));
}

#[hip_test]
fn blocking_streams_wait_for_the_null_stream() {
    assert!(waits_for(blocking_stream(), NULL_STREAM));
}

#[hip_test]
fn blocking_streams_do_not_wait_for_each_other() {
    assert_overtakes(blocking_stream(), blocking_stream());
}

#[hip_test]
fn the_null_stream_does_not_wait_for_non_blocking_streams() {
    assert_overtakes(NULL_STREAM, stream());
}

#[hip_test]
fn non_blocking_streams_do_not_wait_for_the_null_stream() {
    assert_overtakes(stream(), NULL_STREAM);
}

#[hip_test]
fn synchronising_the_null_stream_waits_for_blocking_streams() {
    assert!(Gate::on(blocking_stream()).holds_up(|| hipStreamSynchronize(NULL_STREAM).unwrap()));
}

#[hip_test]
fn the_legacy_stream_is_the_null_stream() {
    assert!(waits_for(hipStreamLegacy, blocking_stream()));
}

#[hip_test]
fn the_per_thread_stream_is_a_blocking_stream() {
    assert!(waits_for(hipStreamPerThread, NULL_STREAM));
    assert!(waits_for(NULL_STREAM, hipStreamPerThread));
    assert_overtakes(hipStreamPerThread, blocking_stream());
}

#[hip_test]
fn each_thread_has_its_own_per_thread_stream() {
    let gate = Gate::on(hipStreamPerThread);
    assert_eq!(on_another_thread(|| hipStreamQuery(hipStreamPerThread)), hipSuccess);
    gate.open();
}

#[hip_test]
fn spt_entry_points_take_null_for_the_per_thread_stream() {
    let gate = Gate::on(blocking_stream());
    assert_eq!(hipStreamSynchronize_spt(NULL_STREAM), hipSuccess);
    gate.open();
    let gate = Gate::on(hipStreamPerThread);
    assert_eq!(hipStreamQuery_spt(NULL_STREAM), hipErrorNotReady);
    gate.open();
}

#[hip_test]
fn synchronising_the_device_waits_even_for_non_blocking_streams() {
    assert!(Gate::on(stream()).holds_up(|| hipDeviceSynchronize().unwrap()));
}

#[hip_test]
fn destroying_a_stream_waits_for_its_work() {
    let stream = stream();
    assert!(Gate::on(stream).holds_up(|| hipStreamDestroy(stream).unwrap()));
}

#[hip_test]
fn the_built_in_streams_cannot_be_destroyed() {
    assert_eq!(hipStreamDestroy(NULL_STREAM), hipErrorInvalidHandle);
    assert_eq!(hipStreamDestroy(hipStreamPerThread), hipErrorInvalidHandle);
}

#[hip_test]
fn many_threads_use_streams_at_once() {
    let use_a_stream = || {
        for _ in 0..20 {
            let (stream, number) = (blocking_stream(), Buffer::device(&[0]));
            (1..=5).for_each(|digit| append_digit(number, digit).on(stream).unwrap());
            assert_eq!(number.read(), [12345]);
            hipFree(number.address).unwrap();
            hipStreamDestroy(stream).unwrap();
        }
    };
    for thread in [(); 8].map(|()| std::thread::spawn(use_a_stream)) {
        thread.join().unwrap();
    }
}

#[hip_test]
fn a_stream_keeps_its_mask_of_compute_units_unless_that_is_empty() {
    let units = properties(0).multiProcessorCount as u32;
    let words = units.div_ceil(32);
    let mask_of = |stream| {
        let mut mask = vec![0; words as usize];
        hipExtStreamGetCUMask(stream, words, mask.as_mut_ptr()).unwrap();
        mask
    };
    let masked = |mask: u32| get(|stream| hipExtStreamCreateWithCUMask(stream, 1, &mask));
    assert_eq!(mask_of(NULL_STREAM).iter().map(|word| word.count_ones()).sum::<u32>(), units);
    assert_eq!(mask_of(masked(0b101))[0], 0b101);
    assert_eq!(mask_of(masked(0)), mask_of(NULL_STREAM));
    assert_eq!(hipExtStreamGetCUMask(NULL_STREAM, words - 1, somewhere()), hipErrorInvalidValue);
}
