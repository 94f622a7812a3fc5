//! Graph nodes that allocate and free memory, added or captured.

use std::ffi::c_void;

use conformance::*;

fn request(bytesize: usize) -> hipMemAllocNodeParams {
    hipMemAllocNodeParams { poolProps: pool_properties(0), bytesize, ..Default::default() }
}

fn add_allocation(graph: Graph) -> (hipGraphNode_t, *mut c_void) {
    let mut params = request(4);
    (get(|node| hipGraphAddMemAllocNode(node, graph.0, null(), 0, &mut params)), params.dptr)
}

fn add_free(graph: Graph, address: *mut c_void) -> hipError_t {
    hipGraphAddMemFreeNode(somewhere(), graph.0, null(), 0, address)
}

#[hip_test]
fn a_captured_allocation_serves_every_launch() {
    let (stream, result) = (stream(), Buffer::device(&[0]));
    let mut block = null_mut();
    let graph = Graph::capture(stream, || {
        block = get(|block| hipMallocAsync(block, 4, stream));
        hipMemcpyAsync(block, result.address, 4, hipMemcpyDeviceToDevice, stream).unwrap();
        append_digit(Buffer::at(block, 1), 7).on(stream).unwrap();
        hipMemcpyAsync(result.address, block, 4, hipMemcpyDeviceToDevice, stream).unwrap();
        hipFreeAsync(block, stream).unwrap();
    });
    let nodes = graph.nodes();
    assert_eq!(get(|kind| hipGraphNodeGetType(nodes[0], kind)), hipGraphNodeTypeMemAlloc);
    assert_eq!(get(|kind| hipGraphNodeGetType(nodes[4], kind)), hipGraphNodeTypeMemFree);
    let params = get(|params| hipGraphMemAllocNodeGetParams(nodes[0], params));
    assert_eq!((params.dptr, params.bytesize), (block, 4));
    assert_eq!(get(|address: *mut *mut c_void| hipGraphMemFreeNodeGetParams(nodes[4], address.cast())), block);
    assert_eq!(Pool::default_of(0).used(), 0);

    let executable = graph.instantiate();
    hipGraphDestroy(graph.0).unwrap();
    (0..3).for_each(|_| Graph::run_executable(executable));
    assert_eq!(result.read(), [777]);
}

#[hip_test]
fn memory_without_a_free_node_outlives_its_graph() {
    let graph = Graph::create();
    let (allocation, address) = add_allocation(graph);
    graph.add_copy(&[allocation], Buffer::at(address, 1), Buffer::device(&[5]), hipMemcpyDeviceToDevice);
    let executable = graph.instantiate();
    Graph::run_executable(executable);
    hipGraphExecDestroy(executable).unwrap();
    hipGraphDestroy(graph.0).unwrap();
    assert_eq!(Buffer::at(address, 1).read(), [5]);
    hipFree(address).unwrap();
}

#[hip_test]
fn a_graph_launches_again_only_once_its_memory_is_freed() {
    let (graph, freeing, stream) = (Graph::create(), Graph::create(), stream());
    let (_, address) = add_allocation(graph);
    add_free(freeing, address).unwrap();
    let executable = graph.instantiate();
    Graph::run_executable(executable);
    assert_eq!(hipGraphLaunch(executable, stream), hipErrorInvalidValue);
    freeing.run();
    Graph::run_executable(executable);
    hipFreeAsync(address, stream).unwrap();
    hipGraphLaunch(executable, stream).unwrap();
}

#[hip_test]
fn a_launch_can_free_what_the_last_one_left() {
    let graph = Graph::create();
    let (_, address) = add_allocation(graph);
    let flags = hipGraphInstantiateFlagAutoFreeOnLaunch.0.into();
    let executable = get(|executable| hipGraphInstantiateWithFlags(executable, graph.0, flags));
    (0..2).for_each(|_| Graph::run_executable(executable));
    assert_eq!(hipFree(address), hipSuccess);
}

#[hip_test]
fn memory_nodes_cannot_be_cloned_removed_or_instantiated_twice() {
    let graph = Graph::create();
    let (node, _) = add_allocation(graph);
    graph.instantiate();
    assert_eq!(hipGraphInstantiateWithFlags(somewhere(), graph.0, 0), hipErrorNotSupported);
    assert_eq!(hipGraphClone(somewhere(), graph.0), hipErrorNotSupported);
    assert_eq!(hipGraphDestroyNode(node), hipErrorNotSupported);
    assert_eq!(graph.nodes(), [node]);
}

#[hip_test]
fn only_graph_memory_gets_a_free_node_and_only_one() {
    let graph = Graph::create();
    let (_, address) = add_allocation(graph);
    assert_eq!(add_free(graph, Buffer::device(&[0]).address), hipErrorInvalidValue);
    add_free(graph, address).unwrap();
    assert_eq!(add_free(Graph::create(), address), hipErrorInvalidValue);
}

#[hip_test]
fn an_allocation_node_needs_a_size_and_a_device() {
    let elsewhere = hipMemAllocNodeParams { poolProps: pool_properties(devices().end), ..request(4) };
    for mut params in [request(0), elsewhere] {
        assert_eq!(
            hipGraphAddMemAllocNode(somewhere(), Graph::create().0, null(), 0, &mut params),
            hipErrorInvalidValue
        );
    }
}

/// Used, its high mark, reserved, and its high mark.
fn usage() -> [usize; 4] {
    [0, 1, 2, 3].map(|attribute| {
        get(|bytes: *mut usize| hipDeviceGetGraphMemAttribute(0, hipGraphMemAttributeType(attribute), bytes.cast()))
    })
}

/// A graph that allocates and frees `count` times in a row.
fn allocating_in_turn(count: usize, bytes: usize) -> Graph {
    let stream = stream();
    Graph::capture(stream, || {
        (0..count).for_each(|_| hipFreeAsync(get(|block| hipMallocAsync(block, bytes, stream)), stream).unwrap());
    })
}

#[hip_test]
fn graph_memory_counts_from_its_launch_to_its_free() {
    let (graph, mut params) = (Graph::create(), request(2 * MIB));
    hipGraphAddMemAllocNode(somewhere(), graph.0, null(), 0, &mut params).unwrap();
    assert_eq!(usage(), [0; 4]);
    graph.run();
    assert_eq!(usage(), [2 * MIB; 4]);
    hipFree(params.dptr).unwrap();
    hipDeviceGraphMemTrim(0).unwrap();
    assert_eq!(usage(), [0, 2 * MIB, 0, 2 * MIB]);
    let set = |attribute, mut bytes: usize| hipDeviceSetGraphMemAttribute(0, attribute, (&raw mut bytes).cast());
    assert_eq!(set(hipGraphMemAttrUsedMemHigh, 1), hipErrorInvalidValue);
    assert_eq!(set(hipGraphMemAttrUsedMemCurrent, 0), hipErrorInvalidValue);
    set(hipGraphMemAttrUsedMemHigh, 0).unwrap();
    assert_eq!(usage(), [0, 0, 0, 2 * MIB]);
}

#[hip_test]
fn a_node_reuses_what_an_earlier_one_freed() {
    let over_half = (properties(0).totalGlobalMem / 16 * 9).next_multiple_of(2 * MIB);
    allocating_in_turn(3, over_half).run();
    let [used, used_high, _, reserved_high] = usage();
    assert_eq!([used, used_high, reserved_high], [0, over_half, over_half]);
}

#[hip_test]
fn a_launch_that_needs_more_than_the_device_has_allocates_nothing() {
    let (graph, mut params) = (Graph::create(), request(properties(0).totalGlobalMem / 16 * 9));
    (0..2).for_each(|_| hipGraphAddMemAllocNode(somewhere(), graph.0, null(), 0, &mut params).unwrap());
    assert_eq!(hipGraphLaunch(graph.instantiate(), stream()), hipErrorOutOfMemory);
    assert_eq!(usage()[0], 0);
}
