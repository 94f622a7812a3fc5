use std::panic::{AssertUnwindSafe, catch_unwind};

use emu_kernels::{Graph, Grid, Launch, Result};

use crate::{assert_fails_with, contents, gpu};

fn run_graph(graph: &Graph) -> Result<()> {
    let stream = gpu().stream();
    stream.launch_graph(&graph.instantiate()?)?;
    stream.synchronize()
}

#[test]
fn independent_nodes_run_side_by_side() {
    let (arrived, graph) = (gpu().zeroed::<u32>(1).unwrap(), gpu().graph());
    let meet = Grid::new(1, 1).per_block(arrived.atomics(), |block, arrived| {
        arrived[0].fetch_add(1);
        block.wait_until(|| arrived[0].get() == 2);
    });
    let (left, right) = (graph.add(&meet, &[]).unwrap(), graph.add(&meet, &[]).unwrap());
    graph.add(&Grid::new(1, 1).per_thread(arrived.each(), |_, count| *count *= 10), &[&left, &right]).unwrap();
    run_graph(&graph).unwrap();
    assert_eq!(contents(&arrived), [20]);
}

#[test]
fn a_capture_forks_and_joins_and_runs_nothing() {
    let (main, side) = (gpu().stream(), gpu().stream());
    let (a, b) = (gpu().zeroed::<u32>(1).unwrap(), gpu().zeroed::<u32>(1).unwrap());
    let graph = main.capture(|| {
        side.wait_for(&main.record()?)?;
        side.launch(&Launch::fill(&b, 5))?;
        main.wait_for(&side.record()?)?;
        main.launch(&Grid::new(1, 1).per_thread((a.each(), b.read()), |_, (a, b)| *a += b[0]))
    });
    assert_eq!((main.download(&a), side.download(&b)), (Ok(vec![0]), Ok(vec![0])));
    let graph = graph.unwrap();
    run_graph(&graph).unwrap();
    run_graph(&graph).unwrap();
    assert_eq!(contents(&a), [10]);
}

#[test]
fn a_stream_recovers_from_a_failed_capture() {
    let (value, stream) = (gpu().zeroed::<u32>(1).unwrap(), gpu().stream());
    assert_fails_with(stream.capture(|| stream.download(&value).map(drop)), "while a stream is being captured");
    assert!(catch_unwind(AssertUnwindSafe(|| stream.capture(|| panic!("abandoned")))).is_err());
    stream.launch(&Launch::fill(&value, 1)).unwrap();
    assert_eq!(stream.download(&value), Ok(vec![1]));
}

#[test]
fn a_failed_node_is_reported_by_the_launching_stream() {
    let graph = gpu().graph();
    graph.add(&Grid::new(1, 1).per_thread((), |_, ()| panic!("in a node")), &[]).unwrap();
    assert_fails_with(run_graph(&graph), "in a node");
}

#[test]
fn a_node_cannot_depend_on_another_graph() {
    let (ours, theirs, nothing) = (gpu().graph(), gpu().graph(), Grid::new(1, 1).per_thread((), |_, ()| {}));
    ours.add(&nothing, &[]).unwrap();
    assert_fails_with(ours.add(&nothing, &[&theirs.add(&nothing, &[]).unwrap()]), "another graph");
}
