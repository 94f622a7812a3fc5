//! Null, stale and foreign handles.
//!
//! Where AMD's runtime checks a handle, its error is the rule. Where it would dereference one, any error will do.

use conformance::*;

/// Handles that name no live object of their type: a destroyed one, a live one of another type, and plain memory.
fn bad<T>(live: *mut T, destroy: fn(*mut T) -> hipError_t) -> [*mut T; 3] {
    let of_another_type = Buffer::device(&[0; 1024]).address.cast();
    destroy(live).unwrap();
    [live, of_another_type, Buffer::pageable(&[0; 1024]).address.cast()]
}

#[track_caller]
fn assert_all_fail(statuses: &[hipError_t]) {
    assert!(!statuses.contains(&hipSuccess), "{statuses:?}");
}

#[hip_test]
fn a_bad_stream_is_a_destroyed_context() {
    let (event, executable) = (event(), Graph::create().instantiate());
    for stream in bad(stream(), hipStreamDestroy) {
        assert_eq!(hipStreamQuery(stream), hipErrorContextIsDestroyed);
        assert_eq!(hipStreamSynchronize(stream), hipErrorContextIsDestroyed);
        assert_eq!(hipStreamGetFlags(stream, somewhere()), hipErrorContextIsDestroyed);
        assert_eq!(hipEventRecord(event, stream), hipErrorContextIsDestroyed);
        assert_eq!(hipGraphLaunch(executable, stream), hipErrorContextIsDestroyed);
        assert_eq!(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipErrorContextIsDestroyed);
        assert_eq!(hipStreamDestroy(stream), hipErrorContextIsDestroyed);
    }
}

#[hip_test]
fn a_bad_stream_is_an_invalid_handle_to_waits_and_pools() {
    let event = event();
    for stream in bad(stream(), hipStreamDestroy) {
        assert_eq!(hipStreamWaitEvent(stream, event, 0), hipErrorInvalidHandle);
        assert_eq!(hipMallocAsync(somewhere(), 4, stream), hipErrorInvalidHandle);
    }
}

#[hip_test]
fn a_bad_stream_takes_no_work() {
    let number = Buffer::pinned(&[0]);
    let function = host_function(host_digit(number, 1));
    for stream in bad(stream(), hipStreamDestroy) {
        assert_all_fail(&[
            append_digit(number, 1).on(stream),
            hipMemsetAsync(number.address, 1, 4, stream),
            hipMemcpyAsync(number.address, Buffer::pageable(&[1]).address, 4, hipMemcpyDefault, stream),
            hipLaunchHostFunc(stream, function.fn_, function.userData),
        ]);
    }
    hipDeviceSynchronize().unwrap();
    assert_eq!(number.peek(), [0]);
}

#[hip_test]
fn a_null_event_is_an_invalid_handle() {
    assert_eq!(hipEventRecord(null_mut(), NULL_STREAM), hipErrorInvalidHandle);
    assert_eq!(hipEventQuery(null_mut()), hipErrorInvalidHandle);
    assert_eq!(hipEventSynchronize(null_mut()), hipErrorInvalidHandle);
    assert_eq!(hipEventElapsedTime(somewhere(), null_mut(), event()), hipErrorInvalidHandle);
    assert_eq!(hipStreamWaitEvent(stream(), null_mut(), 0), hipErrorInvalidHandle);
    assert_eq!(hipEventDestroy(null_mut()), hipErrorInvalidHandle);
}

#[hip_test]
fn destroying_a_bad_event_is_a_destroyed_context() {
    for event in bad(event(), hipEventDestroy) {
        assert_eq!(hipEventDestroy(event), hipErrorContextIsDestroyed);
    }
}

#[hip_test]
fn a_bad_event_is_refused() {
    for event in bad(event(), hipEventDestroy) {
        assert_all_fail(&[
            hipEventRecord(event, NULL_STREAM),
            hipEventQuery(event),
            hipEventSynchronize(event),
            hipStreamWaitEvent(NULL_STREAM, event, 0),
        ]);
    }
}

#[hip_test]
fn one_type_of_handle_does_not_pass_for_another() {
    let (stream, event, graph) = (stream(), event(), Graph::create());
    assert_eq!(hipStreamDestroy(event.cast()), hipErrorContextIsDestroyed);
    assert_eq!(hipEventDestroy(graph.0.cast()), hipErrorContextIsDestroyed);
    assert_eq!(hipGraphDestroy(stream.cast()), hipErrorIllegalState);
    assert_eq!(hipMemPoolDestroy(stream.cast()), hipErrorInvalidValue);
}

#[hip_test]
fn a_stale_handle_does_not_come_to_name_a_new_object() {
    let stale = stream();
    hipStreamDestroy(stale).unwrap();
    assert!((0..100).all(|_| stream() != stale));
}

#[hip_test]
fn a_null_pool_is_an_invalid_value() {
    assert_eq!(Pool(null_mut()).set(hipMemPoolReuseAllowOpportunistic, 0), hipErrorInvalidValue);
    assert_eq!(hipMemPoolGetAttribute(null_mut(), hipMemPoolAttrUsedMemHigh, somewhere()), hipErrorInvalidValue);
    assert_eq!(hipMallocFromPoolAsync(somewhere(), 4, null_mut(), NULL_STREAM), hipErrorInvalidValue);
    assert_eq!(hipMemPoolTrimTo(null_mut(), 0), hipErrorInvalidValue);
    assert_eq!(hipDeviceSetMemPool(0, null_mut()), hipErrorInvalidValue);
    assert_eq!(hipMemPoolDestroy(null_mut()), hipErrorInvalidValue);
}

#[hip_test]
fn destroying_a_bad_pool_is_an_invalid_value() {
    for pool in bad(Pool::create(0).0, hipMemPoolDestroy) {
        assert_eq!(hipMemPoolDestroy(pool), hipErrorInvalidValue);
    }
}

#[hip_test]
fn a_bad_pool_is_refused() {
    for pool in bad(Pool::create(0).0, hipMemPoolDestroy) {
        assert_all_fail(&[
            hipMallocFromPoolAsync(somewhere(), 4, pool, NULL_STREAM),
            hipMemPoolTrimTo(pool, 0),
            Pool(pool).set(hipMemPoolReuseAllowOpportunistic, 0),
        ]);
    }
}

#[hip_test]
fn a_null_graph_is_an_invalid_value() {
    assert_eq!(hipGraphAddEmptyNode(somewhere(), null_mut(), null(), 0), hipErrorInvalidValue);
    assert_eq!(hipGraphGetNodes(null_mut(), null_mut(), somewhere()), hipErrorInvalidValue);
    assert_eq!(hipGraphClone(somewhere(), null_mut()), hipErrorInvalidValue);
    assert_eq!(hipGraphInstantiateWithFlags(somewhere(), null_mut(), 0), hipErrorInvalidValue);
    assert_eq!(hipGraphLaunch(null_mut(), NULL_STREAM), hipErrorInvalidValue);
    assert_eq!(hipGraphExecDestroy(null_mut()), hipErrorInvalidValue);
    assert_eq!(hipGraphDestroy(null_mut()), hipErrorInvalidValue);
}

#[hip_test]
fn a_bad_graph_cannot_be_cloned_or_destroyed() {
    for graph in bad(Graph::create().0, hipGraphDestroy) {
        assert_eq!(hipGraphClone(somewhere(), graph), hipErrorInvalidValue);
        assert_eq!(hipGraphDestroy(graph), hipErrorIllegalState);
    }
}

#[hip_test]
fn a_bad_graph_is_refused() {
    for graph in bad(Graph::create().0, hipGraphDestroy) {
        assert_all_fail(&[
            hipGraphAddEmptyNode(somewhere(), graph, null(), 0),
            hipGraphGetNodes(graph, null_mut(), somewhere()),
            hipGraphInstantiateWithFlags(somewhere(), graph, 0),
        ]);
    }
}

#[hip_test]
fn a_bad_node_is_an_invalid_value() {
    for node in bad(Graph::create().add_empty(&[]), hipGraphDestroyNode) {
        assert_eq!(hipGraphNodeGetType(node, somewhere()), hipErrorInvalidValue);
        assert_eq!(hipGraphDestroyNode(node), hipErrorInvalidValue);
    }
}

#[hip_test]
fn nodes_die_with_their_graph() {
    let graph = Graph::create();
    let node = graph.add_empty(&[]);
    hipGraphDestroy(graph.0).unwrap();
    assert_eq!(hipGraphNodeGetType(node, somewhere()), hipErrorInvalidValue);
}

#[hip_test]
fn launching_a_bad_executable_graph_is_an_invalid_value() {
    for executable in bad(Graph::create().instantiate(), hipGraphExecDestroy) {
        assert_eq!(hipGraphLaunch(executable, NULL_STREAM), hipErrorInvalidValue);
    }
}

#[hip_test]
fn a_null_module_or_function_is_an_invalid_handle() {
    assert_eq!(hipModuleUnload(null_mut()), hipErrorInvalidHandle);
    assert_eq!(hipModuleGetFunction(somewhere(), null_mut(), c"name".as_ptr()), hipErrorInvalidHandle);
    let status = hipModuleLaunchKernel(null_mut(), 1, 1, 1, 1, 1, 1, 0, NULL_STREAM, null_mut(), null_mut());
    assert_eq!(status, hipErrorInvalidHandle);
}

#[hip_test]
fn a_foreign_function_is_refused() {
    let foreign = Buffer::pageable(&[0; 1024]).address.cast();
    assert_all_fail(&[
        hipModuleLaunchKernel(foreign, 1, 1, 1, 1, 1, 1, 0, NULL_STREAM, null_mut(), null_mut()),
        hipFuncGetAttribute(somewhere(), HIP_FUNC_ATTRIBUTE_NUM_REGS, foreign),
    ]);
}
