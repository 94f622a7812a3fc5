//! Seeded random steps on pools, graphs and user objects, each beside a model that is simple enough to trust.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use emu_core::{Device, Graph, MemPool, NodeId, Operation, Options, Runtime, Stream, StreamKind, UserObject};
use fastrand::Rng;
use parking_lot::Mutex;

const STEPS: usize = 60;

fn device() -> &'static Device {
    &Runtime::new(Options::default()).unwrap().devices()[0]
}

fn seeds() -> impl Iterator<Item = (u64, Rng)> {
    (0..300).map(|seed| (seed, Rng::with_seed(seed)))
}

#[test]
fn a_pool_gives_a_stream_the_smallest_free_block_that_it_has_had() {
    let device = device();
    let streams = [(); 2].map(|()| Stream::new(device, StreamKind::NonBlocking, 0));
    for (seed, mut random) in seeds() {
        let pool = MemPool::new(device, None);
        pool.change_policy(|policy| policy.opportunistic = false);
        // Sizes tell the blocks apart. Each has its address, and the streams that may take it.
        let (mut busy, mut free) =
            (BTreeMap::<u64, (u64, Vec<usize>)>::new(), BTreeMap::<u64, (u64, Vec<usize>)>::new());
        for step in 0..STEPS as u64 {
            let stream = random.usize(..streams.len());
            match (random.u8(..9), random.choice(Vec::from_iter(busy.keys().copied()))) {
                (0, _) => {
                    device.synchronize().unwrap();
                    free.clear();
                }
                (1..=4, Some(size)) => {
                    if free.keys().sum::<u64>() > busy.keys().sum() {
                        free.clear();
                    }
                    let (address, owners) = busy.remove(&size).unwrap();
                    device.runtime().free_async(address, &streams[stream]).unwrap();
                    free.insert(size, (address, [owners, vec![stream]].concat()));
                }
                _ => {
                    let size = random.u64(1..9) * 4096 + step;
                    let address = pool.allocate(size, &streams[stream]).unwrap();
                    let reused =
                        free.range(size..).find(|(_, (_, owners))| owners.contains(&stream)).map(|(&size, _)| size);
                    let expected = reused.and_then(|size| free.remove(&size)).map_or(address, |block| block.0);
                    let is_apart = |(size, (other, _)): (&u64, &(u64, _))| !(*other..other + size).contains(&address);
                    assert!(address == expected && busy.iter().chain(&free).all(is_apart), "seed {seed}");
                    busy.insert(reused.unwrap_or(size), (address, vec![stream]));
                }
            }
            let (usage, used) = (pool.usage(), busy.keys().sum::<u64>());
            assert_eq!([usage.used, usage.reserved], [used, used + free.keys().sum::<u64>()], "seed {seed}");
        }
    }
}

fn has_cycle(mut edges: BTreeSet<(NodeId, NodeId)>) -> bool {
    while let Some(&edge) = edges.iter().find(|(from, _)| edges.iter().all(|(_, to)| to != from)) {
        edges.remove(&edge);
    }
    !edges.is_empty()
}

#[test]
fn a_graph_keeps_its_edges_and_runs_each_node_once_after_its_dependencies() {
    let stream = Stream::new(device(), StreamKind::NonBlocking, 0);
    for (seed, mut random) in seeds() {
        let (graph, ran) = (Graph::new(), Arc::new(Mutex::new(Vec::new())));
        let (mut nodes, mut edges) = (BTreeMap::new(), BTreeSet::new());
        for step in 0..STEPS {
            let pair = [(); 2].map(|()| random.choice(Vec::from_iter(nodes.keys().copied())));
            match (random.u8(..8), pair) {
                (0, [Some(node), _]) => {
                    graph.remove_node(node).unwrap();
                    nodes.remove(&node);
                    edges.retain(|&(from, to)| from != node && to != node);
                }
                (1 | 2, [Some(from), Some(to)]) => {
                    assert_eq!(graph.add_edge(from, to).is_ok(), from != to && edges.insert((from, to)), "seed {seed}");
                }
                (3 | 4, [Some(from), Some(to)]) => {
                    assert_eq!(graph.remove_edge(from, to).is_ok(), edges.remove(&(from, to)), "seed {seed}");
                }
                (_, [after, _]) => {
                    let ran = ran.clone();
                    let node = graph
                        .add_node(Operation::Host(Arc::new(move || ran.lock().push(step))), after.as_slice())
                        .unwrap();
                    nodes.insert(node, step);
                    edges.extend(after.map(|from| (from, node)));
                }
            }
            assert_eq!(BTreeSet::from_iter(graph.duplicate().unwrap().edges()), edges, "seed {seed}");
        }
        let snapshot = graph.snapshot();
        assert_eq!(snapshot.is_err(), has_cycle(edges.clone()), "seed {seed}");
        if let Ok(snapshot) = snapshot {
            stream.run(Operation::Graph(snapshot)).unwrap();
            let ran = ran.lock();
            let turn = |node| ran.iter().position(|step| *step == nodes[node]).unwrap();
            assert!(ran.len() == nodes.len() && edges.iter().all(|(from, to)| turn(from) < turn(to)), "seed {seed}");
        }
    }
}

#[test]
fn a_user_object_is_destroyed_once_when_its_last_holder_lets_go() {
    for (seed, mut random) in seeds() {
        let calls = Arc::new(AtomicU32::new(0));
        let counter = calls.clone();
        let object = UserObject::new(1, move || _ = counter.fetch_add(1, Relaxed));
        // The program's references, and each graph with its own.
        let (mut own, mut graphs) = (1, vec![(Graph::new(), 0)]);
        while own + graphs.iter().map(|graph| graph.1).sum::<u32>() > 0 {
            assert_eq!(calls.load(Relaxed), 0, "seed {seed}");
            let index = random.usize(..graphs.len());
            let (graph, held) = &mut graphs[index];
            match random.u8(..8) {
                0 => {
                    object.retain(1);
                    own += 1;
                }
                1 | 2 if own > 0 => {
                    object.release(1);
                    own -= 1;
                }
                3 if own > 0 => {
                    graph.claim(&object, 1);
                    (own, *held) = (own - 1, *held + 1);
                }
                4 if *held > 0 => {
                    graph.release(&object, 1);
                    *held -= 1;
                }
                5 => {
                    let clone = (graph.duplicate().unwrap(), u32::from(*held > 0));
                    graphs.push(clone);
                }
                _ => graphs[index] = (Graph::new(), 0),
            }
        }
        drop(graphs);
        assert_eq!(calls.load(Relaxed), 1, "seed {seed}");
    }
}

#[test]
fn a_graph_that_is_nested_too_deep_or_multiplies_too_often_is_refused() {
    for (children, deepest) in [(1, 100), (2, 24)] {
        let nest = |inner: &Arc<_>| {
            let outer = Graph::new();
            (0..children).for_each(|_| _ = outer.add_node(Operation::Graph(Arc::clone(inner)), &[]).unwrap());
            outer.snapshot().ok()
        };
        assert_eq!(std::iter::successors(Graph::new().snapshot().ok(), nest).count(), deepest);
    }
}
