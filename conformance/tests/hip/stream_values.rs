//! Writing and awaiting words of memory in the order of a stream, one at a time, in batches and as graph nodes.

use conformance::*;

const ALL_BITS: u32 = u32::MAX;

fn write(word: Buffer, value: u32) -> hipStreamBatchMemOpParams {
    let mut operation = hipStreamBatchMemOpParams { pad: [u64::MAX; 6] };
    operation.writeValue.operation = hipStreamMemOpWriteValue32;
    operation.writeValue.address = word.address;
    operation.writeValue.__bindgen_anon_1.value = value;
    operation.writeValue.flags = 0;
    operation
}

fn wait(word: Buffer, value: u32) -> hipStreamBatchMemOpParams {
    let mut operation = write(word, value);
    operation.waitValue.operation = hipStreamMemOpWaitValue32;
    operation.waitValue.flags = hipStreamWaitValueEq;
    operation
}

fn node_params(operations: &mut [hipStreamBatchMemOpParams]) -> hipBatchMemOpNodeParams {
    let ctx = get(|context| hipDevicePrimaryCtxRetain(context, 0));
    hipBatchMemOpNodeParams { ctx, count: operations.len() as u32, paramArray: operations.as_mut_ptr(), flags: 0 }
}

#[hip_test]
fn a_write_takes_its_turn_and_has_its_width() {
    let (stream, words) = (stream(), Buffer::pinned(&[0, 7, 7, 7]));
    let gate = Gate::on(stream);
    hipStreamWriteValue32(stream, words.address, 4, 0).unwrap();
    append_digit(words, 2).on(stream).unwrap();
    hipStreamWriteValue64(stream, words.element(2), 5 << 32 | 6, 0).unwrap();
    assert!(gate.holds_up(|| eventually(|| words.peek() != [0, 7, 7, 7])));
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(words.peek(), [42, 7, 6, 5]);
}

#[hip_test]
fn a_wait_lasts_until_its_condition_holds_for_the_masked_word() {
    for (condition, value, mask, too_early, enough) in [
        (hipStreamWaitValueGte, 5, ALL_BITS, 4, -1),
        (hipStreamWaitValueGte, 5, 0xf, 0x14, 5),
        (hipStreamWaitValueEq, 5, 0xf, 6, 0x15),
        (hipStreamWaitValueAnd, 0x16, 0xf, 0x19, 2),
        (hipStreamWaitValueNor, 0x3, 0xf, 0xc, 0x18),
    ] {
        let (stream, word) = (stream(), Buffer::pinned(&[too_early]));
        hipStreamWaitValue32(stream, word.address, value, condition, mask).unwrap();
        assert!(stays_busy(stream), "condition {condition}");
        word.poke(0, enough);
        hipStreamSynchronize(stream).unwrap();
    }
}

#[hip_test]
fn another_stream_can_end_a_wait_for_64_bits() {
    let (waiting, writing, word) = (stream(), stream(), Buffer::device(&[1, 0]));
    hipStreamWaitValue64(waiting, word.address, 1 << 32 | 1, hipStreamWaitValueEq, u64::MAX).unwrap();
    assert!(stays_busy(waiting));
    hipStreamWriteValue32(writing, word.element(1), 1, 0).unwrap();
    hipStreamSynchronize(waiting).unwrap();
}

#[hip_test]
fn a_word_must_be_visible_to_the_device_and_a_condition_known() {
    for address in [null_mut(), Buffer::pageable(&[0]).address] {
        assert_eq!(hipStreamWriteValue32(stream(), address, 0, 0), hipErrorInvalidValue);
    }
    assert_eq!(hipStreamWaitValue32(stream(), Buffer::pinned(&[0]).address, 0, 4, ALL_BITS), hipErrorInvalidValue);
}

#[hip_test]
fn a_capture_leaves_out_a_write_which_runs_at_once() {
    let (stream, word) = (stream(), Buffer::pinned(&[0]));
    let graph = Graph::capture(stream, || hipStreamWriteValue32(stream, word.address, 3, 0).unwrap());
    hipStreamSynchronize(stream).unwrap();
    assert_eq!((graph.nodes().len(), word.peek()), (0, vec![3]));
}

#[hip_test]
fn a_batch_ends_when_all_of_its_operations_have() {
    let (stream, written, awaited) = (stream(), Buffer::pinned(&[0, 7]), Buffer::pinned(&[0]));
    let mut operations = [write(written, 1), wait(awaited, 2)];
    hipStreamBatchMemOp(stream, 2, operations.as_mut_ptr(), 0).unwrap();
    eventually(|| written.peek() == [1, 7]);
    assert!(stays_busy(stream));
    awaited.poke(0, 2);
    hipStreamSynchronize(stream).unwrap();
    for (count, flags) in [(0, 0), (257, 0), (1, 1)] {
        assert_eq!(hipStreamBatchMemOp(stream, count, operations.as_mut_ptr(), flags), hipErrorInvalidValue);
    }
}

#[hip_test]
fn a_batch_node_can_be_changed_in_its_graph_and_in_an_executable() {
    let (graph, word) = (Graph::create(), Buffer::pinned(&[0]));
    let mut batches = [1, 2, 3].map(|value| [write(word, value)]);
    let [first, mut second, third] = batches.each_mut().map(|batch| node_params(batch));
    let node = get(|node| hipGraphAddBatchMemOpNode(node, graph.0, null(), 0, &first));
    assert_eq!(get(|kind| hipGraphNodeGetType(node, kind)), hipGraphNodeTypeBatchMemOp);
    assert_eq!(get(|params| hipGraphBatchMemOpNodeGetParams(node, params)).count, 1);
    graph.add_kernel(&[node], append_digit(word, 9));
    hipGraphBatchMemOpNodeSetParams(node, &mut second).unwrap();
    let executable = graph.instantiate();
    Graph::run_executable(executable);
    assert_eq!(word.peek(), [29]);
    hipGraphExecBatchMemOpNodeSetParams(executable, node, &third).unwrap();
    Graph::run_executable(executable);
    assert_eq!(word.peek(), [39]);
}
