//! Stream capture: what it records, and which calls break it.

use conformance::*;

/// A new stream on which a capture has begun.
fn capturing(mode: hipStreamCaptureMode) -> hipStream_t {
    let stream = stream();
    hipStreamBeginCapture(stream, mode).unwrap();
    stream
}

fn status(stream: hipStream_t) -> hipStreamCaptureStatus {
    get(|status| hipStreamIsCapturing(stream, status))
}

fn end(stream: hipStream_t) -> hipError_t {
    hipStreamEndCapture(stream, somewhere())
}

fn allocate() -> hipError_t {
    hipMalloc(somewhere(), 4)
}

fn exchange_mode(mut mode: hipStreamCaptureMode) -> hipStreamCaptureMode {
    hipThreadExchangeStreamCaptureMode(&mut mode).unwrap();
    mode
}

#[track_caller]
fn assert_invalidates(mode: hipStreamCaptureMode, error: hipError_t, call: impl FnOnce(hipStream_t) -> hipError_t) {
    let stream = capturing(mode);
    assert_eq!(call(stream), error);
    assert_eq!(status(stream), hipStreamCaptureStatusInvalidated);
    assert_eq!(end(stream), hipErrorStreamCaptureInvalidated);
}

#[track_caller]
fn assert_allowed(mode: hipStreamCaptureMode, call: impl FnOnce() -> hipError_t) {
    let stream = capturing(mode);
    assert_eq!(call(), hipSuccess);
    assert_eq!(end(stream), hipSuccess);
}

#[hip_test]
fn a_stream_is_capturing_from_beginning_to_end() {
    let stream = stream();
    assert_eq!(status(stream), hipStreamCaptureStatusNone);
    let graph = Graph::capture(stream, || assert_eq!(status(stream), hipStreamCaptureStatusActive));
    assert_eq!(status(stream), hipStreamCaptureStatusNone);
    assert_eq!(graph.nodes(), []);
}

#[hip_test]
fn captured_work_runs_only_when_the_graph_is_launched() {
    let (stream, number) = (stream(), Buffer::pinned(&[0]));
    let graph = Graph::capture(stream, || {
        append_digit(number, 1).on(stream).unwrap();
        call_on(stream, host_digit(number, 2));
        launch_with_chevrons(number, 3, stream);
    });
    hipDeviceSynchronize().unwrap();
    assert_eq!(number.peek(), [0]);
    graph.run();
    assert_eq!(number.peek(), [123]);
}

#[hip_test]
fn captured_sets_and_copies_form_a_chain() {
    let (stream, buffer, result) = (stream(), Buffer::device(&[0]), Buffer::pinned(&[0]));
    let graph = Graph::capture(stream, || {
        hipMemsetAsync(buffer.address, 0xFF, 4, stream).unwrap();
        hipMemcpyAsync(result.address, buffer.address, 4, hipMemcpyDeviceToHost, stream).unwrap();
    });
    assert_eq!((graph.nodes().len(), graph.edge_count()), (2, 1));
    graph.run();
    assert_eq!(result.peek(), [-1]);
}

#[hip_test]
fn events_fork_and_join_a_capture() {
    let (origin, side) = (stream(), stream());
    let mark = |stream| call_on(stream, || {});
    let graph = Graph::capture(origin, || {
        mark(origin);
        follow(side, origin);
        assert_eq!(status(side), hipStreamCaptureStatusActive);
        mark(origin);
        mark(side);
        follow(origin, side);
        mark(origin);
    });
    assert_eq!((graph.nodes().len(), graph.roots().len(), graph.edge_count()), (4, 1, 4));
    assert_eq!(status(side), hipStreamCaptureStatusNone);
}

#[hip_test]
fn the_streams_of_one_capture_share_its_id() {
    let id = |stream| get(|id| hipStreamGetCaptureInfo(stream, somewhere(), id));
    let [origin, other] = [hipStreamCaptureModeRelaxed; 2].map(capturing);
    let side = stream();
    follow(side, origin);
    assert_eq!(id(side), id(origin));
    assert_ne!(id(other), id(origin));
}

#[hip_test]
fn other_streams_run_during_a_capture() {
    let (number, other) = (Buffer::pinned(&[0]), stream());
    let graph = Graph::capture(stream(), || {
        append_digit(number, 1).on(other).unwrap();
        eventually(|| number.peek() == [1]);
    });
    assert_eq!(graph.nodes(), []);
}

#[hip_test]
fn the_per_thread_stream_can_be_captured() {
    assert_eq!(Graph::capture(hipStreamPerThread, || call_on(hipStreamPerThread, || {})).nodes().len(), 1);
}

#[hip_test]
fn the_null_stream_cannot_be_captured() {
    for stream in [NULL_STREAM, hipStreamLegacy] {
        assert_eq!(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipErrorStreamCaptureUnsupported);
    }
}

#[hip_test]
fn an_unknown_mode_is_an_invalid_value() {
    assert_eq!(hipStreamBeginCapture(stream(), hipStreamCaptureMode(3)), hipErrorInvalidValue);
    assert_eq!(hipThreadExchangeStreamCaptureMode(&mut hipStreamCaptureMode(3)), hipErrorInvalidValue);
}

#[hip_test]
fn a_capture_begins_once_and_ends_once() {
    let stream = capturing(hipStreamCaptureModeGlobal);
    assert_eq!(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipErrorIllegalState);
    end(stream).unwrap();
    assert_eq!(end(stream), hipErrorIllegalState);
}

#[hip_test]
fn a_capture_ends_on_the_stream_where_it_began() {
    let side = stream();
    follow(side, capturing(hipStreamCaptureModeGlobal));
    assert_eq!(end(side), hipErrorStreamCaptureUnmatched);
}

#[hip_test]
fn only_a_relaxed_capture_ends_on_another_thread() {
    let [strict, relaxed] = [hipStreamCaptureModeThreadLocal, hipStreamCaptureModeRelaxed].map(capturing);
    assert_eq!(on_another_thread(|| end(strict)), hipErrorStreamCaptureWrongThread);
    assert_eq!(on_another_thread(|| end(relaxed)), hipSuccess);
}

#[hip_test]
fn a_fork_must_be_joined() {
    let (side, origin) = (stream(), capturing(hipStreamCaptureModeGlobal));
    follow(side, origin);
    call_on(origin, || {});
    call_on(side, || {});
    assert_eq!(end(origin), hipErrorStreamCaptureUnjoined);
}

#[hip_test]
fn an_invalidated_capture_takes_no_work_and_gives_no_graph() {
    let (buffer, stream) = (Buffer::device(&[0]), capturing(hipStreamCaptureModeGlobal));
    assert_ne!(allocate(), hipSuccess);
    assert_eq!(hipMemsetAsync(buffer.address, 0, 4, stream), hipErrorStreamCaptureInvalidated);
    let mut graph = somewhere();
    assert_eq!(hipStreamEndCapture(stream, &mut graph), hipErrorStreamCaptureInvalidated);
    assert!(graph.is_null());
}

#[hip_test]
fn allocating_or_freeing_invalidates_the_threads_own_strict_capture() {
    let buffer = Buffer::device(&[0]);
    for mode in [hipStreamCaptureModeGlobal, hipStreamCaptureModeThreadLocal] {
        assert_invalidates(mode, hipErrorStreamCaptureUnsupported, |_| allocate());
        assert_invalidates(mode, hipErrorStreamCaptureUnsupported, |_| hipHostMalloc(somewhere(), 4, 0));
        assert_invalidates(mode, hipErrorStreamCaptureUnsupported, |_| hipFree(buffer.address));
    }
}

#[hip_test]
fn allocating_is_allowed_during_a_relaxed_capture() {
    assert_allowed(hipStreamCaptureModeRelaxed, allocate);
}

#[hip_test]
fn allocating_on_another_thread_invalidates_only_a_global_capture() {
    assert_invalidates(hipStreamCaptureModeGlobal, hipErrorStreamCaptureUnsupported, |_| on_another_thread(allocate));
    assert_allowed(hipStreamCaptureModeThreadLocal, || on_another_thread(allocate));
}

#[hip_test]
fn a_thread_in_thread_local_mode_ignores_the_captures_of_others() {
    assert_allowed(hipStreamCaptureModeGlobal, || {
        on_another_thread(|| {
            exchange_mode(hipStreamCaptureModeThreadLocal);
            allocate()
        })
    });
}

#[hip_test]
fn a_thread_in_relaxed_mode_ignores_even_its_own_capture() {
    exchange_mode(hipStreamCaptureModeRelaxed);
    assert_allowed(hipStreamCaptureModeGlobal, allocate);
}

#[hip_test]
fn a_threads_mode_is_global_until_it_is_exchanged() {
    capturing(hipStreamCaptureModeThreadLocal);
    assert_eq!(exchange_mode(hipStreamCaptureModeRelaxed), hipStreamCaptureModeGlobal);
    assert_eq!(exchange_mode(hipStreamCaptureModeGlobal), hipStreamCaptureModeRelaxed);
}

#[hip_test]
fn a_synchronous_copy_or_set_invalidates_even_a_relaxed_capture() {
    let (to, from) = (Buffer::device(&[0]).address, Buffer::pinned(&[0]).address);
    let mode = hipStreamCaptureModeRelaxed;
    assert_invalidates(mode, hipErrorStreamCaptureImplicit, |_| hipMemcpy(to, from, 4, hipMemcpyDefault));
    assert_invalidates(mode, hipErrorStreamCaptureImplicit, |_| hipMemset(to, 0, 4));
}

#[hip_test]
fn synchronising_the_device_invalidates_even_a_relaxed_capture() {
    assert_invalidates(hipStreamCaptureModeRelaxed, hipErrorStreamCaptureUnsupported, |_| hipDeviceSynchronize());
}

#[hip_test]
fn asking_about_the_stream_invalidates_its_capture() {
    for ask in [hipStreamQuery, hipStreamSynchronize] {
        assert_invalidates(hipStreamCaptureModeRelaxed, hipErrorStreamCaptureUnsupported, ask);
    }
}

#[hip_test]
fn asking_about_a_captured_event_invalidates_its_capture() {
    for ask in [hipEventQuery, hipEventSynchronize] {
        assert_invalidates(hipStreamCaptureModeRelaxed, hipErrorCapturedEvent, |stream| ask(recorded(stream)));
    }
}

#[hip_test]
fn destroying_the_stream_ends_its_capture() {
    hipStreamDestroy(capturing(hipStreamCaptureModeGlobal)).unwrap();
    assert_eq!(allocate(), hipSuccess);
}

#[hip_test]
fn a_capture_can_add_to_a_graph() {
    let (graph, stream, number) = (Graph::create(), stream(), Buffer::pinned(&[0]));
    let first = graph.add_kernel(&[], append_digit(number, 1));
    graph.add_empty(&[]);
    hipStreamBeginCaptureToGraph(stream, graph.0, &first, null(), 1, hipStreamCaptureModeGlobal).unwrap();
    append_digit(number, 2).on(stream).unwrap();
    assert_eq!(get(|ended| hipStreamEndCapture(stream, ended)), graph.0);
    assert_eq!((graph.nodes().len(), graph.edge_count()), (3, 1));
    graph.run();
    assert_eq!(number.peek(), [12]);
}

#[hip_test]
fn a_graph_survives_a_failed_capture_into_it() {
    let (graph, stream) = (Graph::create(), stream());
    hipStreamBeginCaptureToGraph(stream, graph.0, null(), null(), 0, hipStreamCaptureModeGlobal).unwrap();
    assert_eq!(hipDeviceSynchronize(), hipErrorStreamCaptureUnsupported);
    assert_eq!(end(stream), hipErrorStreamCaptureInvalidated);
    hipGraphDestroy(graph.0).unwrap();
}

#[hip_test]
fn an_external_record_or_wait_is_captured_as_a_node() {
    let (stream, [awaited, reached]) = (stream(), [event(), event()]);
    let graph = Graph::capture(stream, || {
        hipStreamWaitEvent(stream, awaited, hipEventWaitExternal).unwrap();
        hipEventRecordWithFlags(event(), stream, hipEventRecordDefault).unwrap();
        hipEventRecordWithFlags(reached, stream, hipEventRecordExternal).unwrap();
    });
    let kinds: Vec<_> = graph.nodes().into_iter().map(|node| get(|kind| hipGraphNodeGetType(node, kind))).collect();
    assert_eq!(kinds, [hipGraphNodeTypeWaitEvent, hipGraphNodeTypeEventRecord]);
    let other = conformance::stream();
    let gate = Gate::on(other);
    hipEventRecord(awaited, other).unwrap();
    hipGraphLaunch(graph.instantiate(), stream).unwrap();
    assert!(gate.holds_up(|| hipEventSynchronize(reached).unwrap()));
    assert_eq!(hipEventRecordWithFlags(reached, stream, 2), hipErrorInvalidValue);
}

#[hip_test]
fn waiting_for_another_streams_event_invalidates_a_capture() {
    let (stream, earlier) = (stream(), recorded(stream()));
    hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal).unwrap();
    assert_eq!(hipEventSynchronize(earlier), hipErrorStreamCaptureUnsupported);
    assert_eq!(get(|status| hipStreamIsCapturing(stream, status)), hipStreamCaptureStatusInvalidated);
}

#[hip_test]
fn an_invalidated_capture_refuses_even_empty_work_and_frees_the_null_stream() {
    let (stream, number) = (blocking_stream(), Buffer::device(&[0]));
    hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed).unwrap();
    assert_eq!(hipMemsetAsync(number.address, 0, 0, stream), hipErrorInvalidValue);
    assert_eq!(hipDeviceSynchronize(), hipErrorStreamCaptureUnsupported);
    assert_eq!(hipMemsetAsync(number.address, 0, 0, stream), hipErrorStreamCaptureInvalidated);
    assert_eq!(get(|status| hipStreamIsCapturing(NULL_STREAM, status)), hipStreamCaptureStatusNone);
}
