//! Graphs that are built node by node: structure, cloning, instantiation and launch.

use std::collections::HashSet;

use conformance::*;

fn node_type(node: hipGraphNode_t) -> hipGraphNodeType {
    get(|out| hipGraphNodeGetType(node, out))
}

fn dependencies(node: hipGraphNode_t) -> Vec<hipGraphNode_t> {
    Graph::list(|nodes, count| hipGraphNodeGetDependencies(node, nodes, count))
}

fn as_set(nodes: impl IntoIterator<Item = hipGraphNode_t>) -> HashSet<hipGraphNode_t> {
    nodes.into_iter().collect()
}

/// A graph whose only node appends the digit 1 to a number that starts at 0.
fn one_digit() -> (Graph, hipGraphNode_t, Buffer) {
    let (graph, number) = (Graph::create(), Buffer::pinned(&[0]));
    (graph, graph.add_kernel(&[], append_digit(number, 1)), number)
}

#[hip_test]
fn creation_takes_no_flags() {
    assert_eq!(hipGraphCreate(somewhere(), 1), hipErrorInvalidValue);
    assert_eq!(hipGraphCreate(null_mut(), 0), hipErrorInvalidValue);
}

#[hip_test]
fn a_new_graph_is_empty_and_can_be_launched() {
    let graph = Graph::create();
    assert_eq!((graph.nodes().len(), graph.edge_count()), (0, 0));
    graph.run();
}

#[hip_test]
fn a_graph_lists_its_nodes_roots_and_edges() {
    let graph = Graph::create();
    let top = graph.add_empty(&[]);
    let sides = [(); 2].map(|()| graph.add_empty(&[top]));
    let bottom = graph.add_empty(&sides);
    assert_eq!(as_set(graph.nodes()), as_set([top, sides[0], sides[1], bottom]));
    assert_eq!((graph.roots(), graph.edge_count()), (vec![top], 4));
    assert_eq!(as_set(dependencies(bottom)), as_set(sides));
    assert_eq!(as_set(Graph::list(|nodes, count| hipGraphNodeGetDependentNodes(top, nodes, count))), as_set(sides));
}

#[hip_test]
fn a_list_that_is_too_long_is_padded_with_nulls() {
    let graph = Graph::create();
    let node = graph.add_empty(&[]);
    let (mut nodes, mut count) = ([somewhere(); 3], 3);
    hipGraphGetNodes(graph.0, nodes.as_mut_ptr(), &mut count).unwrap();
    assert_eq!((nodes, count), ([node, null_mut(), null_mut()], 1));
}

#[hip_test]
fn a_node_knows_its_type() {
    let (graph, kernel, number) = one_digit();
    assert_eq!(node_type(kernel), hipGraphNodeTypeKernel);
    assert_eq!(node_type(graph.add_empty(&[])), hipGraphNodeTypeEmpty);
    assert_eq!(node_type(graph.add_host(&[], || {})), hipGraphNodeTypeHost);
    assert_eq!(node_type(graph.add_copy(&[], Buffer::device(&[0]), number, hipMemcpyDefault)), hipGraphNodeTypeMemcpy);
}

#[hip_test]
fn a_dependency_is_a_node_of_the_same_graph_named_once() {
    let graph = Graph::create();
    let (own, foreign) = (graph.add_empty(&[]), Graph::create().add_empty(&[]));
    for after in [&[foreign][..], &[own, own], &[null_mut()]] {
        assert_eq!(hipGraphAddEmptyNode(somewhere(), graph.0, after.as_ptr(), after.len()), hipErrorInvalidValue);
    }
    assert_eq!(hipGraphAddEmptyNode(somewhere(), graph.0, null(), 1), hipErrorInvalidValue);
}

#[hip_test]
fn an_edge_is_added_once_and_removed_once() {
    let graph = Graph::create();
    let [from, to] = [(); 2].map(|()| graph.add_empty(&[]));
    hipGraphAddDependencies(graph.0, &from, &to, 1).unwrap();
    assert_eq!(dependencies(to), [from]);
    assert_eq!(hipGraphAddDependencies(graph.0, &from, &to, 1), hipErrorInvalidValue);
    hipGraphRemoveDependencies(graph.0, &from, &to, 1).unwrap();
    assert_eq!(graph.edge_count(), 0);
    assert_eq!(hipGraphRemoveDependencies(graph.0, &from, &to, 1), hipErrorInvalidValue);
}

#[hip_test]
fn a_node_cannot_depend_on_itself() {
    let (graph, node, _) = one_digit();
    assert_eq!(hipGraphAddDependencies(graph.0, &node, &node, 1), hipErrorInvalidValue);
}

#[hip_test]
fn a_cycle_is_refused_at_instantiation() {
    let graph = Graph::create();
    let first = graph.add_empty(&[]);
    let second = graph.add_empty(&[first]);
    hipGraphAddDependencies(graph.0, &second, &first, 1).unwrap();
    assert_eq!(hipGraphInstantiateWithFlags(somewhere(), graph.0, 0), hipErrorInvalidValue);
}

#[hip_test]
fn a_destroyed_node_takes_its_edges_along() {
    let graph = Graph::create();
    let middle = graph.add_empty(&[graph.add_empty(&[])]);
    graph.add_empty(&[middle]);
    hipGraphDestroyNode(middle).unwrap();
    assert_eq!((graph.nodes().len(), graph.edge_count()), (2, 0));
}

#[hip_test]
fn a_node_needs_its_function() {
    let (graph, kernel, host) = (Graph::create(), Launch::at(null_mut()).parameters(), hipHostNodeParams::default());
    assert_eq!(hipGraphAddKernelNode(somewhere(), graph.0, null(), 0, &kernel), hipErrorInvalidValue);
    assert_eq!(hipGraphAddHostNode(somewhere(), graph.0, null(), 0, &host), hipErrorInvalidValue);
}

#[hip_test]
fn copies_and_a_kernel_make_a_pipeline() {
    for _ in each_device() {
        let graph = Graph::create();
        let [a, b, sums] = [(); 3].map(|()| Buffer::device(&[0; 3]));
        let result = Buffer::pageable(&[0; 3]);
        let uploads = [(a, [1, 2, 3]), (b, [10, 20, 30])]
            .map(|(to, values)| graph.add_copy(&[], to, Buffer::pageable(&values), hipMemcpyHostToDevice));
        let add = Launch::of("add_arrays").block([64, 1, 1]).arg(a.address).arg(b.address).arg(sums.address).arg(3);
        graph.add_copy(&[graph.add_kernel(&uploads, add)], result, sums, hipMemcpyDeviceToHost);
        graph.run();
        assert_eq!(result.peek(), [11, 22, 33]);
    }
}

#[hip_test]
fn a_set_node_writes_elements_of_its_size() {
    let (graph, buffer) = (Graph::create(), Buffer::device(&[0; 2]));
    let set = hipMemsetParams { dst: buffer.address, elementSize: 2, value: 0x0102, width: 3, height: 1, pitch: 0 };
    let odd = hipMemsetParams { elementSize: 3, width: 1, ..set };
    assert_eq!(hipGraphAddMemsetNode(somewhere(), graph.0, null(), 0, &odd), hipErrorInvalidValue);
    hipGraphAddMemsetNode(somewhere(), graph.0, null(), 0, &set).unwrap();
    graph.run();
    assert_eq!(buffer.read(), [0x0102_0102, 0x0102]);
}

#[hip_test]
fn edges_decide_the_order_and_not_the_order_of_adding() {
    let (graph, number) = (Graph::create(), Buffer::pinned(&[0]));
    let third = graph.add_kernel(&[], append_digit(number, 3));
    let second = graph.add_host(&[], host_digit(number, 2));
    let first = graph.add_kernel(&[], append_digit(number, 1));
    hipGraphAddDependencies(graph.0, [first, second].as_ptr(), [second, third].as_ptr(), 2).unwrap();
    graph.run();
    assert_eq!(number.peek(), [123]);
}

#[hip_test]
fn a_node_waits_for_all_its_dependencies() {
    let (graph, number, gate) = (Graph::create(), Buffer::pinned(&[0]), Gate::closed());
    let branches = [graph.add_empty(&[]), graph.add_kernel(&[], gate.kernel())];
    graph.add_kernel(&[graph.add_empty(&branches)], append_digit(number, 1));
    hipGraphLaunch(graph.instantiate(), stream()).unwrap();
    assert!(gate.holds_up(|| eventually(|| number.peek() == [1])));
}

#[hip_test]
fn independent_nodes_run_side_by_side() {
    let (graph, arrived) = (Graph::create(), Buffer::device(&[0]));
    for _ in 0..2 {
        graph.add_kernel(&[], Launch::of("rendezvous").arg(arrived.address).arg(2));
    }
    graph.run();
    assert_eq!(arrived.read(), [2]);
}

#[hip_test]
fn a_launch_takes_its_turn_on_its_stream() {
    let (graph, _, number) = one_digit();
    let (executable, stream) = (graph.instantiate(), stream());
    let gate = Gate::on(stream);
    append_digit(number, 9).on(stream).unwrap();
    hipGraphLaunch(executable, stream).unwrap();
    append_digit(number, 2).on(stream).unwrap();
    settle();
    gate.open();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(number.peek(), [912]);
}

#[hip_test]
fn an_executable_graph_is_launched_again_and_again() {
    let (graph, _, number) = one_digit();
    let executable = graph.instantiate();
    (0..3).for_each(|_| hipGraphLaunch(executable, NULL_STREAM).unwrap());
    assert_eq!(number.read(), [111]);
}

#[hip_test]
fn a_copy_node_reads_its_source_at_each_launch() {
    let (graph, to, from) = (Graph::create(), Buffer::device(&[0]), Buffer::pageable(&[0]));
    graph.add_copy(&[], to, from, hipMemcpyHostToDevice);
    let executable = graph.instantiate();
    for value in [1, 2] {
        from.poke(0, value);
        Graph::run_executable(executable);
        assert_eq!(to.read(), [value]);
    }
}

#[hip_test]
fn a_kernel_node_copies_its_arguments_when_it_is_added() {
    let (graph, number, digit) = (Graph::create(), Buffer::pinned(&[0]), Buffer::pageable(&[1]));
    graph.add_kernel(&[], Launch::of("append_digit").arg(number.address).arg_at(digit.address));
    digit.poke(0, 2);
    graph.run();
    assert_eq!(number.peek(), [1]);
}

#[hip_test]
fn an_executable_graph_is_independent_of_its_graph() {
    let (graph, node, number) = one_digit();
    let executable = graph.instantiate();
    graph.add_kernel(&[node], append_digit(number, 2));
    hipGraphDestroy(graph.0).unwrap();
    Graph::run_executable(executable);
    assert_eq!(number.peek(), [1]);
}

#[hip_test]
fn a_graph_and_its_executable_take_new_kernel_parameters_separately() {
    let (graph, node, number) = one_digit();
    let executable = graph.instantiate();
    hipGraphExecKernelNodeSetParams(executable, node, &append_digit(number, 2).parameters()).unwrap();
    hipGraphKernelNodeSetParams(node, &append_digit(number, 3).parameters()).unwrap();
    Graph::run_executable(executable);
    graph.run();
    assert_eq!(number.peek(), [23]);
}

#[hip_test]
fn instantiation_refuses_unknown_flags() {
    assert_eq!(hipGraphInstantiateWithFlags(somewhere(), Graph::create().0, 1 << 20), hipErrorInvalidValue);
}

#[hip_test]
fn a_child_graph_is_copied_and_runs_in_place_of_its_node() {
    let (child, _, number) = one_digit();
    let parent = Graph::create();
    let before = parent.add_kernel(&[], append_digit(number, 9));
    let node = get(|node| hipGraphAddChildGraphNode(node, parent.0, &before, 1, child.0));
    parent.add_kernel(&[node], append_digit(number, 2));
    hipGraphDestroy(child.0).unwrap();
    parent.run();
    assert_eq!(number.peek(), [912]);
}

#[hip_test]
fn a_wait_node_waits_for_its_event() {
    let (graph, number, held) = (Graph::create(), Buffer::pinned(&[0]), stream());
    let gate = Gate::on(held);
    let wait = get(|node| hipGraphAddEventWaitNode(node, graph.0, null(), 0, recorded(held)));
    graph.add_kernel(&[wait], append_digit(number, 1));
    assert!(gate.holds_up(|| graph.run()));
}

#[hip_test]
fn a_record_node_records_its_event() {
    let (graph, gate, event) = (Graph::create(), Gate::closed(), event());
    hipGraphAddEventRecordNode(somewhere(), graph.0, &graph.add_kernel(&[], gate.kernel()), 1, event).unwrap();
    hipGraphLaunch(graph.instantiate(), stream()).unwrap();
    assert!(gate.holds_up(|| hipEventSynchronize(event).unwrap()));
}

#[hip_test]
fn a_clone_has_the_same_shape_in_nodes_of_its_own() {
    let graph = Graph::create();
    let first = graph.add_empty(&[]);
    let second = graph.add_empty(&[first]);
    let clone = graph.cloned();
    let twins = [first, second].map(|node| get(|twin| hipGraphNodeFindInClone(twin, node, clone.0)));
    assert_eq!(dependencies(twins[1]), [twins[0]]);
    assert!(as_set(twins).is_disjoint(&as_set([first, second])));
}

#[hip_test]
fn a_clone_is_independent_of_its_original() {
    let (graph, node, number) = one_digit();
    let clone = graph.cloned();
    let later = graph.add_kernel(&[node], append_digit(number, 2));
    assert_eq!(hipGraphNodeFindInClone(somewhere(), later, clone.0), hipErrorInvalidValue);
    hipGraphDestroy(graph.0).unwrap();
    clone.run();
    assert_eq!(number.peek(), [1]);
}
