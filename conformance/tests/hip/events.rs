//! Events: completion, waiting and timing.

use std::time::Instant;

use conformance::*;

#[hip_test]
fn creation_refuses_unknown_and_contradictory_flags() {
    for flags in [0x100, hipEventReleaseToDevice | hipEventReleaseToSystem, hipEventInterprocess] {
        assert_eq!(hipEventCreateWithFlags(somewhere(), flags), hipErrorInvalidValue, "{flags:#x}");
    }
    assert_eq!(hipEventCreate(null_mut()), hipErrorInvalidValue);
}

#[hip_test]
fn an_event_that_was_never_recorded_is_complete() {
    let (event, stream) = (event(), stream());
    assert_eq!(hipEventQuery(event), hipSuccess);
    hipEventSynchronize(event).unwrap();
    hipStreamWaitEvent(stream, event, 0).unwrap();
    hipStreamSynchronize(stream).unwrap();
}

#[hip_test]
fn an_event_completes_with_the_work_before_it() {
    let stream = stream();
    let gate = Gate::on(stream);
    let event = recorded(stream);
    assert_eq!(hipEventQuery(event), hipErrorNotReady);
    assert!(gate.holds_up(|| hipEventSynchronize(event).unwrap()));
    assert_eq!(hipEventQuery(event), hipSuccess);
}

#[hip_test]
fn an_event_does_not_wait_for_the_work_after_it() {
    let stream = stream();
    let event = recorded(stream);
    let gate = Gate::on(stream);
    assert_eq!(hipEventSynchronize(event), hipSuccess);
    gate.open();
}

#[hip_test]
fn an_event_on_the_null_stream_waits_for_blocking_streams() {
    let gate = Gate::on(blocking_stream());
    let event = recorded(NULL_STREAM);
    assert!(gate.holds_up(|| hipEventSynchronize(event).unwrap()));
}

#[hip_test]
fn a_new_record_replaces_the_old() {
    let (held, idle) = (stream(), stream());
    let gate = Gate::on(held);
    let event = recorded(held);
    hipEventRecord(event, idle).unwrap();
    assert_eq!(hipEventSynchronize(event), hipSuccess);
    gate.open();
}

/// Checks that a stream goes on waiting for the record of an event, whatever `meanwhile` does to the event.
fn assert_wait_holds(meanwhile: impl FnOnce(hipEvent_t)) {
    let (leader, follower, number) = (stream(), stream(), Buffer::pinned(&[0]));
    let gate = Gate::on(leader);
    append_digit(number, 1).on(leader).unwrap();
    let event = recorded(leader);
    hipStreamWaitEvent(follower, event, 0).unwrap();
    append_digit(number, 2).on(follower).unwrap();
    meanwhile(event);
    assert!(stays_busy(follower));
    gate.open();
    hipStreamSynchronize(follower).unwrap();
    assert_eq!(number.peek(), [12]);
}

#[hip_test]
fn a_wait_holds_up_the_stream_and_not_the_host() {
    assert_wait_holds(|_| {});
}

#[hip_test]
fn a_wait_is_bound_to_the_record_that_it_found() {
    assert_wait_holds(|event| hipEventRecord(event, stream()).unwrap());
}

#[hip_test]
fn a_wait_outlives_its_event() {
    assert_wait_holds(|event| hipEventDestroy(event).unwrap());
}

#[hip_test]
fn a_wait_refuses_unknown_flags() {
    assert_eq!(hipStreamWaitEvent(stream(), event(), 0x100), hipErrorInvalidValue);
}

#[hip_test]
fn elapsed_time_is_in_milliseconds_between_completions() {
    let (stream, began) = (stream(), Instant::now());
    let start = recorded(stream);
    let gate = Gate::on(stream);
    let stop = recorded(stream);
    let closed = Instant::now();
    settle();
    let at_least = closed.elapsed();
    gate.open();
    hipEventSynchronize(stop).unwrap();

    let seconds = get(|milliseconds| hipEventElapsedTime(milliseconds, start, stop)) / 1000.0;
    let bounds = 0.9 * at_least.as_secs_f32()..1.1 * began.elapsed().as_secs_f32();
    assert!(bounds.contains(&seconds), "{seconds} is not in {bounds:?}");
    assert!(get(|milliseconds| hipEventElapsedTime(milliseconds, stop, start)) < 0.0);
}

#[hip_test]
fn no_time_elapses_from_an_event_to_itself() {
    let event = recorded(NULL_STREAM);
    hipEventSynchronize(event).unwrap();
    assert_eq!(get(|milliseconds| hipEventElapsedTime(milliseconds, event, event)), 0.0);
}

#[hip_test]
fn elapsed_time_is_not_ready_before_both_events_are() {
    let start = recorded(NULL_STREAM);
    let gate = Gate::on(NULL_STREAM);
    assert_eq!(hipEventElapsedTime(somewhere(), start, recorded(NULL_STREAM)), hipErrorNotReady);
    gate.open();
}

#[hip_test]
fn elapsed_time_needs_recorded_events_with_timing() {
    let (timed, untimed) = (recorded(NULL_STREAM), get(|out| hipEventCreateWithFlags(out, hipEventDisableTiming)));
    hipEventRecord(untimed, NULL_STREAM).unwrap();
    hipDeviceSynchronize().unwrap();
    assert_eq!(hipEventElapsedTime(somewhere(), timed, untimed), hipErrorInvalidHandle);
    assert_eq!(hipEventElapsedTime(somewhere(), timed, event()), hipErrorInvalidHandle);
    assert_eq!(hipEventElapsedTime(null_mut(), timed, timed), hipErrorInvalidValue);
}
