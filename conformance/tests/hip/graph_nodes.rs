//! Generic and driver-style nodes, kernel attributes, and the flags of an executable.

use conformance::*;

fn generic(kind: hipGraphNodeType, member: hipGraphNodeParams__bindgen_ty_1) -> hipGraphNodeParams {
    hipGraphNodeParams { type_: kind, __bindgen_anon_1: member, ..Default::default() }
}

fn generic_kernel(launch: Launch) -> hipGraphNodeParams {
    generic(hipGraphNodeTypeKernel, hipGraphNodeParams__bindgen_ty_1 { kernel: launch.parameters() })
}

fn generic_child(number: Buffer, digit: i32) -> hipGraphNodeParams {
    let child = Graph::create();
    child.add_kernel(&[], append_digit(number, digit));
    let graph = hipChildGraphNodeParams { graph: child.0 };
    generic(hipGraphNodeTypeGraph, hipGraphNodeParams__bindgen_ty_1 { graph })
}

fn add(graph: Graph, after: &[hipGraphNode_t], params: &mut hipGraphNodeParams) -> hipGraphNode_t {
    get(|node| hipGraphAddNode(node, graph.0, after.as_ptr(), after.len(), params))
}

fn context() -> hipCtx_t {
    get(|context| hipDevicePrimaryCtxRetain(context, 0))
}

fn driver_copy(to: Buffer, from: Buffer) -> HIP_MEMCPY3D {
    HIP_MEMCPY3D {
        srcMemoryType: hipMemoryTypeHost,
        srcHost: from.address,
        srcPitch: from.bytes,
        srcHeight: 1,
        dstMemoryType: hipMemoryTypeDevice,
        dstDevice: to.address,
        dstPitch: to.bytes,
        dstHeight: 1,
        WidthInBytes: from.bytes,
        Height: 1,
        Depth: 1,
        ..Default::default()
    }
}

fn cooperation(node: hipGraphNode_t) -> i32 {
    let value = get(|value| hipGraphKernelNodeGetAttribute(node, hipLaunchAttributeCooperative, value));
    // SAFETY: this is the member that was asked for.
    unsafe { value.cooperative }
}

#[hip_test]
fn generic_nodes_run_and_can_be_changed() {
    let (graph, number) = (Graph::create(), Buffer::pinned(&[0]));
    let host = hipGraphNodeParams__bindgen_ty_1 { host: host_function(host_digit(number, 2)) };
    let first = add(graph, &[], &mut generic_kernel(append_digit(number, 1)));
    let second = add(graph, &[first], &mut generic(hipGraphNodeTypeHost, host));
    let third = add(graph, &[second], &mut generic_child(number, 3));
    graph.run();
    hipGraphNodeSetParams(first, &mut generic_kernel(append_digit(number, 4))).unwrap();
    hipGraphNodeSetParams(third, &mut generic_child(number, 5)).unwrap();
    let executable = graph.instantiate();
    Graph::run_executable(executable);
    hipGraphExecNodeSetParams(executable, first, &mut generic_kernel(append_digit(number, 6))).unwrap();
    hipGraphExecNodeSetParams(executable, third, &mut generic_child(number, 7)).unwrap();
    Graph::run_executable(executable);
    assert_eq!(number.peek(), [123_425_627]);
}

#[hip_test]
fn a_generic_allocation_gives_its_address_and_cannot_be_changed() {
    let graph = Graph::create();
    let alloc = hipMemAllocNodeParams { poolProps: pool_properties(0), bytesize: 4, ..Default::default() };
    let mut params = generic(hipGraphNodeTypeMemAlloc, hipGraphNodeParams__bindgen_ty_1 { alloc });
    let node = add(graph, &[], &mut params);
    // SAFETY: this is the member that was set.
    let address = unsafe { params.__bindgen_anon_1.alloc.dptr };
    let copy = graph.add_copy(&[node], Buffer::at(address, 1), Buffer::device(&[5]), hipMemcpyDeviceToDevice);
    let free = get(|free| hipDrvGraphAddMemFreeNode(free, graph.0, &copy, 1, address));
    assert_eq!(get(|kind| hipGraphNodeGetType(free, kind)), hipGraphNodeTypeMemFree);
    assert_eq!(hipGraphNodeSetParams(node, &mut params), hipErrorNotSupported);
    graph.run();
}

#[hip_test]
fn a_driver_memcpy_node_keeps_its_parameters() {
    let (graph, target) = (Graph::create(), Buffer::device(&[0]));
    let [first, second, third] = [1, 2, 3].map(|value| driver_copy(target, Buffer::pinned(&[value])));
    let node = get(|node| hipDrvGraphAddMemcpyNode(node, graph.0, null(), 0, &first, context()));
    hipDrvGraphMemcpyNodeSetParams(node, &second).unwrap();
    assert_eq!(get(|params| hipDrvGraphMemcpyNodeGetParams(node, params)).srcHost, second.srcHost);
    let executable = graph.instantiate();
    Graph::run_executable(executable);
    assert_eq!(target.read(), [2]);
    hipDrvGraphExecMemcpyNodeSetParams(executable, node, &third, context()).unwrap();
    Graph::run_executable(executable);
    assert_eq!(target.read(), [3]);
}

#[hip_test]
fn a_driver_memset_node_has_a_layout_of_its_own() {
    let (graph, target) = (Graph::create(), Buffer::device(&[0; 3]));
    let fill =
        |value| HIP_MEMSET_NODE_PARAMS { dst: target.address, pitch: 0, value, elementSize: 4, width: 2, height: 1 };
    let node = get(|node| hipDrvGraphAddMemsetNode(node, graph.0, null(), 0, &fill(6), context()));
    let executable = graph.instantiate();
    Graph::run_executable(executable);
    assert_eq!(target.read(), [6, 6, 0]);
    hipDrvGraphExecMemsetNodeSetParams(executable, node, &fill(7), context()).unwrap();
    Graph::run_executable(executable);
    assert_eq!(target.read(), [7, 7, 0]);
}

#[hip_test]
fn kernel_attributes_survive_new_parameters_and_can_be_copied() {
    let (graph, number) = (Graph::create(), Buffer::pinned(&[0]));
    let [first, second] = [1, 2].map(|digit| graph.add_kernel(&[], append_digit(number, digit)));
    assert_eq!(cooperation(first), 0);
    let value = hipLaunchAttributeValue { cooperative: 1 };
    hipGraphKernelNodeSetAttribute(first, hipLaunchAttributeCooperative, &value).unwrap();
    hipGraphKernelNodeSetParams(first, &append_digit(number, 3).parameters()).unwrap();
    hipGraphKernelNodeCopyAttributes(first, second).unwrap();
    assert_eq!([first, second].map(cooperation), [1, 1]);
    let empty = graph.add_empty(&[]);
    assert_eq!(hipGraphKernelNodeSetAttribute(empty, hipLaunchAttributeCooperative, &value), hipErrorInvalidValue);
}

#[hip_test]
fn an_executable_keeps_its_flags_and_its_parameters_say_how_it_went() {
    let graph = Graph::create();
    let flags = hipGraphInstantiateFlagUpload.0.into();
    let mut params = hipGraphInstantiateParams { flags, result_out: hipGraphInstantiateError, ..Default::default() };
    let executable = get(|executable| hipGraphInstantiateWithParams(executable, graph.0, &mut params));
    assert_eq!(params.result_out, hipGraphInstantiateSuccess);
    assert_eq!(get(|flags| hipGraphExecGetFlags(executable, flags)), flags);
    params.flags = 1 << 10;
    assert_eq!(hipGraphInstantiateWithParams(somewhere(), graph.0, &mut params), hipErrorInvalidValue);
    assert_eq!(params.result_out, hipGraphInstantiateError);
}

#[hip_test]
fn an_executable_does_not_know_the_nodes_of_a_clone() {
    let (graph, number) = (Graph::create(), Buffer::pinned(&[0]));
    graph.add_kernel(&[], append_digit(number, 1));
    let (executable, copy) = (graph.instantiate(), graph.cloned().nodes()[0]);
    assert_eq!(hipGraphNodeSetEnabled(executable, copy, 0), hipErrorInvalidValue);
    let params = append_digit(number, 2).parameters();
    assert_eq!(hipGraphExecKernelNodeSetParams(executable, copy, &params), hipErrorInvalidValue);
}

#[hip_test]
fn a_launch_waits_for_a_copy_to_pageable_memory() {
    let (graph, gate, result) = (Graph::create(), Gate::closed(), Buffer::pageable(&[0]));
    let first = graph.add_kernel(&[], gate.kernel());
    graph.add_copy(&[first], result, Buffer::device(&[8]), hipMemcpyDeviceToHost);
    let executable = graph.instantiate();
    assert!(gate.holds_up(|| hipGraphLaunch(executable, stream()).unwrap()));
    assert_eq!(result.peek(), [8]);
}

#[hip_test]
fn an_instantiated_fill_can_shrink_to_one_row_but_not_change_its_rows() {
    let (graph, dst) = (Graph::create(), Buffer::device(&[0; 8]).address);
    let fill = |width, height| hipMemsetParams { dst, pitch: 16, value: 1, elementSize: 4, width, height };
    let node = get(|node| hipGraphAddMemsetNode(node, graph.0, null(), 0, &fill(2, 2)));
    let executable = graph.instantiate();
    assert_eq!(hipGraphExecMemsetNodeSetParams(executable, node, &fill(3, 2)), hipErrorInvalidValue);
    hipGraphExecMemsetNodeSetParams(executable, node, &fill(3, 1)).unwrap();
}

#[hip_test]
fn a_memcpy_node_reaches_an_array() {
    let (graph, source, result) = (Graph::create(), Buffer::pinned(&[1, 2, 3, 4]), Buffer::pinned(&[0; 4]));
    let format = hipChannelFormatDesc { x: 32, f: hipChannelFormatKindSigned, ..Default::default() };
    let array = get(|array| hipMallocArray(array, &format, 2, 2, 0));
    let rows = |buffer: Buffer| hipPitchedPtr { ptr: buffer.address, pitch: 8, xsize: 2, ysize: 2 };
    let extent = hipExtent { width: 2, height: 2, depth: 1 };
    let copy = hipMemcpy3DParms { extent, kind: hipMemcpyDefault, ..Default::default() };
    let upload = hipMemcpy3DParms { srcPtr: rows(source), dstArray: array, ..copy };
    let download = hipMemcpy3DParms { srcArray: array, dstPtr: rows(result), ..copy };
    let first = get(|node| hipGraphAddMemcpyNode(node, graph.0, null(), 0, &upload));
    hipGraphAddMemcpyNode(somewhere(), graph.0, &first, 1, &download).unwrap();
    graph.run();
    assert_eq!(result.peek(), [1, 2, 3, 4]);
}
