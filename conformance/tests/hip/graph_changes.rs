//! Updating executables, disabling nodes, and changing event, child and symbol nodes.

use conformance::*;

/// A chain of kernels, one for each digit.
fn digits(number: Buffer, digits: &[i32]) -> Graph {
    let (graph, mut last) = (Graph::create(), None);
    for &digit in digits {
        last = Some(graph.add_kernel(last.as_slice(), append_digit(number, digit)));
    }
    graph
}

fn refusal(executable: hipGraphExec_t, graph: Graph) -> (hipGraphExecUpdateResult, hipGraphNode_t) {
    let (mut node, mut result) = (somewhere(), hipGraphExecUpdateSuccess);
    assert_eq!(hipGraphExecUpdate(executable, graph.0, &mut node, &mut result), hipErrorGraphExecUpdateFailure);
    (result, node)
}

fn update(executable: hipGraphExec_t, graph: Graph) {
    assert_eq!(get(|result| hipGraphExecUpdate(executable, graph.0, somewhere(), result)), hipGraphExecUpdateSuccess);
}

fn parent_of(child: Graph) -> (Graph, hipGraphNode_t) {
    let parent = Graph::create();
    (parent, get(|node| hipGraphAddChildGraphNode(node, parent.0, null(), 0, child.0)))
}

#[hip_test]
fn an_update_takes_the_parameters_of_another_graph() {
    let number = Buffer::device(&[0]);
    let (first, second) = (digits(number, &[1, 2]), digits(number, &[3, 4]));
    let executable = first.instantiate();
    update(executable, second);
    hipGraphDestroy(second.0).unwrap();
    Graph::run_executable(executable);
    // The executable's nodes are still named by those of the first graph.
    hipGraphExecKernelNodeSetParams(executable, first.nodes()[0], &append_digit(number, 5).parameters()).unwrap();
    Graph::run_executable(executable);
    assert_eq!(number.read(), [3454]);
}

#[hip_test]
fn a_refused_update_says_what_changed_and_where() {
    let number = Buffer::device(&[0]);
    let executable = digits(number, &[1, 2]).instantiate();
    assert_eq!(refusal(executable, digits(number, &[1])), (hipGraphExecUpdateErrorTopologyChanged, null_mut()));

    let graph = digits(number, &[1]);
    let unlinked = graph.add_kernel(&[], append_digit(number, 2));
    assert_eq!(refusal(executable, graph), (hipGraphExecUpdateErrorTopologyChanged, unlinked));

    let graph = digits(number, &[1]);
    let empty = graph.add_empty(&graph.nodes());
    assert_eq!(refusal(executable, graph), (hipGraphExecUpdateErrorNodeTypeChanged, empty));
    assert_eq!(hipGraphExecUpdate(executable, graph.0, null_mut(), somewhere()), hipErrorInvalidValue);
}

#[hip_test]
fn an_update_cannot_turn_a_copy_around() {
    let (device, host) = (Buffer::device(&[0]), Buffer::pinned(&[0]));
    let (upload, download) = (Graph::create(), Graph::create());
    upload.add_copy(&[], device, host, hipMemcpyHostToDevice);
    let node = download.add_copy(&[], host, device, hipMemcpyDeviceToHost);
    assert_eq!(refusal(upload.instantiate(), download), (hipGraphExecUpdateErrorParametersChanged, node));
}

#[hip_test]
fn a_disabled_node_is_skipped_and_stays_so_through_an_update() {
    let number = Buffer::device(&[0]);
    let graph = digits(number, &[1, 2, 3]);
    let (executable, middle) = (graph.instantiate(), graph.nodes()[1]);
    assert_eq!(get(|is_enabled| hipGraphNodeGetEnabled(executable, middle, is_enabled)), 1);
    hipGraphNodeSetEnabled(executable, middle, 0).unwrap();
    update(executable, digits(number, &[4, 5, 6]));
    assert_eq!(get(|is_enabled| hipGraphNodeGetEnabled(executable, middle, is_enabled)), 0);
    Graph::run_executable(executable);
    hipGraphNodeSetEnabled(executable, middle, 1).unwrap();
    Graph::run_executable(executable);
    assert_eq!(number.read(), [46456]);
}

#[hip_test]
fn an_empty_node_cannot_be_disabled() {
    let graph = Graph::create();
    let node = graph.add_empty(&[]);
    assert_eq!(hipGraphNodeSetEnabled(graph.instantiate(), node, 0), hipErrorInvalidValue);
}

#[hip_test]
fn a_child_node_gives_out_its_own_copy_of_the_graph() {
    let number = Buffer::device(&[0]);
    let original = digits(number, &[1, 2]);
    let (parent, node) = parent_of(original);
    let child = Graph(get(|child| hipGraphChildGraphNodeGetGraph(node, child)));
    assert_eq!(child.edge_count(), 1);
    let clone = parent.cloned();
    child.add_kernel(&child.nodes()[1..], append_digit(number, 3));
    [parent, clone, original].into_iter().for_each(Graph::run);
    assert_eq!(number.read(), [1231212]);
    assert_eq!(hipGraphChildGraphNodeGetGraph(child.nodes()[0], somewhere()), hipErrorInvalidValue);
}

#[hip_test]
fn an_instantiated_child_takes_only_a_graph_of_its_shape() {
    let number = Buffer::device(&[0]);
    let (parent, node) = parent_of(digits(number, &[1, 2]));
    let executable = parent.instantiate();
    for other in [parent, digits(number, &[3])] {
        assert_eq!(hipGraphExecChildGraphNodeSetParams(executable, node, other.0), hipErrorUnknown);
    }
    hipGraphExecChildGraphNodeSetParams(executable, node, digits(number, &[3, 4]).0).unwrap();
    Graph::run_executable(executable);
    assert_eq!(number.read(), [34]);
}

#[hip_test]
fn a_record_node_can_be_given_another_event() {
    let (graph, [first, second, third]) = (Graph::create(), [event(), event(), event()]);
    let node = get(|node| hipGraphAddEventRecordNode(node, graph.0, null(), 0, first));
    hipGraphEventRecordNodeSetEvent(node, second).unwrap();
    assert_eq!(hipGraphEventWaitNodeSetEvent(node, first), hipErrorInvalidValue);
    let executable = graph.instantiate();
    hipGraphExecEventRecordNodeSetEvent(executable, node, third).unwrap();
    assert_eq!(get(|event| hipGraphEventRecordNodeGetEvent(node, event)), second);
    Graph::run_executable(executable);
    assert_eq!(hipEventElapsedTime(somewhere(), third, third), hipSuccess);
    assert_eq!(hipEventElapsedTime(somewhere(), second, second), hipErrorInvalidHandle);
}

#[hip_test]
fn a_wait_node_can_be_given_another_event() {
    let (graph, held, waiting, first) = (Graph::create(), stream(), stream(), event());
    let node = get(|node| hipGraphAddEventWaitNode(node, graph.0, null(), 0, first));
    assert_eq!(get(|event| hipGraphEventWaitNodeGetEvent(node, event)), first);
    assert_eq!(hipGraphEventRecordNodeGetEvent(node, somewhere()), hipErrorInvalidValue);
    let (executable, gate) = (graph.instantiate(), Gate::on(held));
    hipGraphExecEventWaitNodeSetEvent(executable, node, recorded(held)).unwrap();
    hipGraphLaunch(executable, waiting).unwrap();
    assert!(gate.holds_up(|| hipStreamSynchronize(waiting).unwrap()));
}

#[hip_test]
fn symbol_nodes_copy_parts_of_a_variable() {
    let (graph, table) = (Graph::create(), variable("device_table"));
    let (from, to) = (Buffer::pageable(&[9]).address, Buffer::pageable(&[0; 4]));
    let (up, down) = (hipMemcpyHostToDevice, hipMemcpyDeviceToHost);
    let write = get(|node| hipGraphAddMemcpyNodeToSymbol(node, graph.0, null(), 0, table, from, 4, 0, up));
    let read = get(|node| hipGraphAddMemcpyNodeFromSymbol(node, graph.0, &write, 1, to.address, table, 4, 0, down));
    hipGraphMemcpyNodeSetParamsFromSymbol(read, to.address, table, 16, 0, down).unwrap();
    let executable = graph.instantiate();
    hipGraphExecMemcpyNodeSetParamsToSymbol(executable, write, table, from, 4, 8, up).unwrap();
    Graph::run_executable(executable);
    assert_eq!(to.peek(), [1, 2, 9, 4]);

    assert_eq!(hipGraphMemcpyNodeSetParamsToSymbol(write, null(), from, 4, 0, up), hipErrorInvalidSymbol);
    assert_eq!(
        hipGraphMemcpyNodeSetParamsFromSymbol(read, to.address, table, 4, 0, up),
        hipErrorInvalidMemcpyDirection
    );
    for (from, bytes, offset, kind) in [(from, 0, 0, up), (from, 4, 16, up), (from, 4, 0, down), (table, 4, 0, up)] {
        assert_eq!(hipGraphMemcpyNodeSetParamsToSymbol(write, table, from, bytes, offset, kind), hipErrorInvalidValue);
    }
}
