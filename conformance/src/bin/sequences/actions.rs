//! What a step can be, by family. An action that returns nothing was skipped, since its outcome would be left to chance.

use std::{ffi::c_void, sync::atomic::Ordering::SeqCst};

use conformance::*;

use crate::{
    turn::{Turn, create, destroy},
    world::{DESTRUCTOR_CALLS, HOST_CALLS, is_captured},
};

type Action = (&'static str, fn(&mut Turn) -> Option<hipError_t>);

pub const FAMILIES: [&[Action]; 6] = [STREAMS, POOLS, COPIES, CAPTURE, GRAPHS, USER_OBJECTS];

const RECORD: Action = ("hipEventRecord", |turn| {
    let (event, stream) = (turn.event(), turn.stream());
    if is_captured(stream) {
        // AMD's runtime would go on using the nodes of the event's earlier capture.
        let capture = get(|id| hipStreamGetCaptureInfo(stream, &mut hipStreamCaptureStatus(0), id));
        (*turn.world.captures_of_events.entry(event).or_insert(capture) == capture).then_some(())?;
    }
    Some(hipEventRecord(event, stream))
});
const WAIT: Action = ("hipStreamWaitEvent", |turn| Some(hipStreamWaitEvent(turn.stream(), turn.event(), 0)));
const SYNCHRONIZE: Action = ("hipStreamSynchronize", |turn| Some(hipStreamSynchronize(turn.stream())));
const LAUNCH: Action = ("hipLaunchKernel", |turn| Some(counting_kernel(turn).on(turn.stream())));
const INSTANTIATE: Action = ("hipGraphInstantiate", |turn| {
    let (graph, slot) = (turn.graph(), turn.slot("executable"));
    create(&mut turn.world.executables[slot], |out| hipGraphInstantiate(out, graph, null_mut(), null_mut(), 0))
});
const LAUNCH_GRAPH: Action = ("hipGraphLaunch", |turn| {
    let (executable, stream) = (turn.executable(), turn.stream());
    // HIP 6.3 would run it, and not capture it.
    (!is_captured(stream)).then(|| hipGraphLaunch(executable, stream))
});
const CLONE: Action = ("hipGraphClone", |turn| {
    let (graph, slot) = (turn.graph(), turn.draw("clone", 0..=1));
    create(&mut turn.world.graphs[slot], |out| hipGraphClone(out, graph))
});
const CREATE_GRAPH: Action = ("hipGraphCreate", |turn| {
    let (slot, flags) = (turn.slot("graph"), turn.choose("flags", &[0, 0, 0, 1]));
    create(&mut turn.world.graphs[slot], |out| hipGraphCreate(out, flags))
});
const DESTROY_GRAPH: Action = ("hipGraphDestroy", |turn| {
    let slot = turn.draw("graph", 0..=1);
    turn.world.nodes[slot].fill(null_mut());
    destroy(&mut turn.world.graphs[slot], hipGraphDestroy).inspect(|_| note_destructors(turn))
});
const DESTROY_EXECUTABLE: Action = ("hipGraphExecDestroy", |turn| {
    let slot = turn.slot("executable");
    destroy(&mut turn.world.executables[slot], hipGraphExecDestroy).inspect(|_| note_destructors(turn))
});

const STREAMS: &[Action] = &[
    RECORD,
    WAIT,
    SYNCHRONIZE,
    LAUNCH,
    ("hipStreamQuery", |turn| Some(hipStreamQuery(turn.stream()))),
    ("hipDeviceSynchronize", |_| Some(hipDeviceSynchronize())),
    // None is created afterwards: AMD's pools would take it for the old one if it got the same address.
    ("hipStreamDestroy", |turn| {
        let slot = turn.draw("stream", 0..=2);
        destroy(&mut turn.world.streams[slot], hipStreamDestroy)
    }),
    ("hipStreamGetFlags", |turn| {
        let stream = turn.stream();
        Some(turn.output("flags", |flags| hipStreamGetFlags(stream, flags)))
    }),
    ("hipLaunchHostFunc", |turn| Some(hipLaunchHostFunc(turn.stream(), Some(count_host_call), null_mut()))),
    ("hipEventCreateWithFlags", |turn| {
        let (slot, flags) = (turn.draw("event", 0..=2), turn.choose("flags", &[0, 1, 2, 3, 4, 8]));
        create(&mut turn.world.events[slot], |out| hipEventCreateWithFlags(out, flags))
    }),
    ("hipEventDestroy", |turn| {
        let slot = turn.draw("event", 0..=2);
        destroy(&mut turn.world.events[slot], hipEventDestroy)
    }),
    ("hipEventQuery", |turn| Some(hipEventQuery(turn.event()))),
    ("hipEventSynchronize", |turn| Some(hipEventSynchronize(turn.event()))),
    ("hipEventElapsedTime", |turn| Some(hipEventElapsedTime(&mut 0.0, turn.event(), turn.event()))),
];

/// No two blocks have the same size, so the pool's figures tell which one was reused.
const ALLOCATE: Action = ("hipMallocFromPoolAsync", |turn| {
    let (slot, pool, stream) = (turn.draw("block", 0..=3), turn.pool(), turn.stream());
    let bytes = turn.choose("KiB", &[15, 16, 17, 18, 32, 64]) * 1024 + turn.position;
    // A capture's block is not the sequence's to free.
    let call = |out| hipMallocFromPoolAsync(out, bytes, pool, stream);
    (!is_captured(stream)).then(|| create(&mut turn.world.blocks[slot], call))?.inspect(|_| note_pool(turn))
});
const FREE: Action = ("hipFreeAsync", |turn| {
    let (slot, stream) = (turn.draw("block", 0..=3), turn.stream());
    destroy(&mut turn.world.blocks[slot], |block| hipFreeAsync(block, stream)).inspect(|_| note_pool(turn))
});

const POOLS: &[Action] = &[
    ALLOCATE,
    ALLOCATE,
    ALLOCATE,
    ALLOCATE,
    ALLOCATE,
    FREE,
    FREE,
    FREE,
    FREE,
    RECORD,
    WAIT,
    SYNCHRONIZE,
    ("hipFree", |turn| {
        let slot = turn.draw("block", 0..=3);
        destroy(&mut turn.world.blocks[slot], hipFree).inspect(|_| note_pool(turn))
    }),
    ("hipMemPoolCreate", |turn| {
        let limit = turn.choose("maxSize", &[0, 70 << 10]);
        let properties = hipMemPoolProps { maxSize: limit, ..pool_properties(turn.choose("device", &[0, 0, 0, 1])) };
        // A destroyed pool lives on in its blocks.
        turn.world.blocks.iter().all(|block| block.is_null()).then_some(())?;
        create(&mut turn.world.pool, |out| hipMemPoolCreate(out, &properties))
    }),
    ("hipMemPoolDestroy", |turn| match turn.choose("null", &[false, true, true]) {
        true => Some(hipMemPoolDestroy(null_mut())),
        false => destroy(&mut turn.world.pool, hipMemPoolDestroy),
    }),
    ("hipMemPoolTrimTo", |turn| {
        Some(hipMemPoolTrimTo(turn.pool(), turn.choose("keep", &[0, 20 << 10, 50 << 10]))).inspect(|_| note_pool(turn))
    }),
    ("hipMemPoolSetAttribute", |turn| {
        let (pool, attribute) = (Pool(turn.pool()), hipMemPoolAttr(turn.draw("attribute", 1..=8) as u32));
        Some(pool.set(attribute, turn.choose("value", &[0_u64, 0, 1, 40_001]))).inspect(|_| note_pool(turn))
    }),
    ("hipMemPoolSetAttribute", |turn| Some(Pool(turn.pool()).set(hipMemPoolReuseAllowOpportunistic, 0))),
];

const COPIES: &[Action] = &[
    LAUNCH,
    ("hipMemcpy", |turn| {
        let (to, from, bytes, kind) = copy(turn);
        Some(hipMemcpy(to, from, bytes, kind))
    }),
    ("hipMemcpyAsync", |turn| {
        let (to, from, bytes, kind) = copy(turn);
        Some(hipMemcpyAsync(to, from, bytes, kind, turn.stream()))
    }),
    ("hipMemcpy2DAsync", |turn| {
        let ((to, from, width, kind), pitches) = (copy(turn), ["pitch"; 2].map(|it| turn.choose(it, &[0, 2, 4, 4, 4])));
        let (height, stream) = (turn.draw("height", 0..=1), turn.stream());
        // In a capture AMD's runtime applies the looser rules of a node.
        let is_comparable = !is_captured(stream) || pitches == [4, 4] && kind == hipMemcpyDefault;
        is_comparable.then(|| hipMemcpy2DAsync(to, pitches[0], from, pitches[1], width, height, kind, stream))
    }),
    ("hipMemset", |turn| Some(hipMemset(destination(turn), 5, turn.choose("bytes", &[0, 1, 4])))),
    ("hipMemsetAsync", |turn| {
        Some(hipMemsetAsync(destination(turn), 5, turn.choose("bytes", &[0, 1, 4]), turn.stream()))
    }),
    ("hipMemsetD32Async", |turn| {
        Some(hipMemsetD32Async(destination(turn), 5, turn.draw("count", 0..=1), turn.stream()))
    }),
];

const BEGIN: Action = ("hipStreamBeginCapture", |turn| {
    Some(hipStreamBeginCapture(turn.stream(), hipStreamCaptureMode(turn.choose("mode", &[0, 1, 2, 2, 2, 3]))))
});
const END: Action = ("hipStreamEndCapture", |turn| {
    let (stream, slot) = (turn.stream(), turn.draw("graph", 0..=1));
    if turn.world.nodes[slot].iter().all(|node| node.is_null()) {
        destroy(&mut turn.world.graphs[slot], hipGraphDestroy);
    }
    let status = create(&mut turn.world.graphs[slot], |out| hipStreamEndCapture(stream, out))?;
    // AMD's runtime leaves the streams of such a capture unusable.
    turn.world.is_over = [hipErrorStreamCaptureInvalidated, hipErrorStreamCaptureUnjoined].contains(&status);
    note_graph(turn, slot);
    Some(status)
});

const CAPTURE: &[Action] = &[
    BEGIN,
    END,
    END,
    RECORD,
    RECORD,
    WAIT,
    WAIT,
    LAUNCH,
    LAUNCH,
    INSTANTIATE,
    LAUNCH_GRAPH,
    ("hipStreamIsCapturing", |turn| {
        let stream = turn.stream();
        Some(turn.output("status", |status: *mut u32| hipStreamIsCapturing(stream, status.cast())))
    }),
    ("hipThreadExchangeStreamCaptureMode", |turn| {
        let mut mode = hipStreamCaptureMode(turn.draw("mode", 0..=3) as u32);
        Some(hipThreadExchangeStreamCaptureMode(&mut mode)).inspect(|_| turn.note("mode", mode.0))
    }),
];

const GRAPHS: &[Action] = &[
    CREATE_GRAPH,
    DESTROY_GRAPH,
    CLONE,
    INSTANTIATE,
    INSTANTIATE,
    LAUNCH_GRAPH,
    LAUNCH_GRAPH,
    DESTROY_EXECUTABLE,
    ("hipGraphAddEmptyNode", |turn| add_node(turn, hipGraphAddEmptyNode)),
    ("hipGraphAddKernelNode", |turn| {
        let parameters = counting_kernel(turn).parameters();
        add_node(turn, |out, graph, after, count| hipGraphAddKernelNode(out, graph, after, count, &parameters))
    }),
    ("hipGraphAddHostNode", |turn| {
        let parameters = hipHostNodeParams { fn_: Some(count_host_call), userData: null_mut() };
        add_node(turn, |out, graph, after, count| hipGraphAddHostNode(out, graph, after, count, &parameters))
    }),
    ("hipGraphAddMemcpyNode1D", |turn| {
        let (to, from, bytes, kind) = copy(turn);
        add_node(turn, |out, graph, after, count| {
            hipGraphAddMemcpyNode1D(out, graph, after, count, to, from, bytes, kind)
        })
    }),
    ("hipGraphAddEventRecordNode", |turn| {
        // A node must not outlive its event.
        let event = turn.choose("null", &[false, false, true]).then(null_mut).unwrap_or_else(event);
        add_node(turn, |out, graph, after, count| hipGraphAddEventRecordNode(out, graph, after, count, event))
    }),
    ("hipGraphAddDependencies", |turn| change_edge(turn, hipGraphAddDependencies)),
    ("hipGraphAddDependencies", |turn| change_edge(turn, hipGraphAddDependencies)),
    ("hipGraphRemoveDependencies", |turn| change_edge(turn, hipGraphRemoveDependencies)),
    ("hipGraphDestroyNode", |turn| {
        let (graph, node) = (turn.slot("graph"), turn.draw("node", 0..=3));
        destroy(&mut turn.world.nodes[graph][node], hipGraphDestroyNode).inspect(|_| note_graph(turn, graph))
    }),
];

const USER_OBJECTS: &[Action] = &[
    CREATE_GRAPH,
    DESTROY_GRAPH,
    CLONE,
    INSTANTIATE,
    DESTROY_EXECUTABLE,
    CREATE_OBJECT,
    CREATE_OBJECT,
    ("hipUserObjectRetain", |turn| change_references(turn, 1, hipUserObjectRetain)),
    ("hipUserObjectRelease", |turn| change_references(turn, -1, hipUserObjectRelease)),
    ("hipUserObjectRelease", |turn| change_references(turn, -1, hipUserObjectRelease)),
    ("hipGraphRetainUserObject", |turn| {
        let (graph, flags) = (turn.graph(), turn.choose("flags", &[0, 0, 1, 1, 2]));
        let gain = -i32::from(flags == hipGraphUserObjectMove.0);
        change_references(turn, gain, |object, count| hipGraphRetainUserObject(graph, object, count, flags))
    }),
    ("hipGraphReleaseUserObject", |turn| {
        let graph = turn.graph();
        let status = change_references(turn, 0, |object, count| hipGraphReleaseUserObject(graph, object, count));
        // HIP 6.3 does not count a graph's references, and so forgets this.
        turn.world.is_over = status == Some(hipSuccess);
        status
    }),
];

const CREATE_OBJECT: Action = ("hipUserObjectCreate", |turn| {
    let (slot, count, flags) =
        (turn.slot("object"), turn.draw("count", 0..=3) as u32, turn.choose("flags", &[1, 1, 1, 0]));
    let (object, held) = &mut turn.world.objects[slot];
    let status = create(object, |out| hipUserObjectCreate(out, null_mut(), Some(count_destructor_call), count, flags))?;
    *held = if status == hipSuccess { count } else { 0 };
    Some(status)
});

extern "C" fn count_host_call(_: *mut c_void) {
    HOST_CALLS.fetch_add(1, SeqCst);
}

extern "C" fn count_destructor_call(_: *mut c_void) {
    DESTRUCTOR_CALLS.fetch_add(1, SeqCst);
}

fn counting_kernel(turn: &mut Turn) -> Launch {
    let threads = turn.choose("threads", &[1, 1, 1, 1, 1, 1, 2, 3, 64, 65, 1025]);
    Launch::of("rendezvous").block([threads, 1, 1]).arg(turn.world.memory.launches.address).arg(0)
}

fn destination(turn: &mut Turn) -> *mut c_void {
    turn.cell("to", turn.world.memory.destinations)
}

fn copy(turn: &mut Turn) -> (*mut c_void, *mut c_void, usize, hipMemcpyKind) {
    let (to, from) = (destination(turn), turn.cell("from", turn.world.memory.sources));
    (to, from, turn.choose("bytes", &[0, 4, 4, 4]), hipMemcpyKind(turn.choose("kind", &[0, 1, 2, 3, 4, 4, 4, 4, 5])))
}

fn add_node(
    turn: &mut Turn,
    add: impl FnOnce(*mut hipGraphNode_t, hipGraph_t, *const hipGraphNode_t, usize) -> hipError_t,
) -> Option<hipError_t> {
    let (slot, node, count) = (turn.slot("graph"), turn.draw("node", 0..=3), turn.choose("edges", &[0, 0, 0, 1, 1, 2]));
    let (graph, nodes) = (turn.world.graphs[slot], turn.world.nodes[slot]);
    let after = Vec::from_iter((0..count).map(|_| nodes[turn.draw("after", 0..=3)]));
    // AMD's runtime refuses a bad dependency, but keeps the node.
    if after.contains(&null_mut()) || after.len() == 2 && after[0] == after[1] {
        return None;
    }
    let list = if after.is_empty() { null() } else { after.as_ptr() };
    create(&mut turn.world.nodes[slot][node], |out| add(out, graph, list, count)).inspect(|_| note_graph(turn, slot))
}

fn change_edge(
    turn: &mut Turn,
    change: fn(hipGraph_t, *const hipGraphNode_t, *const hipGraphNode_t, usize) -> hipError_t,
) -> Option<hipError_t> {
    let (slot, from, to) = (turn.slot("graph"), turn.draw("from", 0..=3), turn.draw("to", 0..=3));
    let nodes = &turn.world.nodes[slot];
    let status = (!nodes[from].is_null() && !nodes[to].is_null())
        .then(|| change(turn.world.graphs[slot], &nodes[from], &nodes[to], 1));
    status.inspect(|_| note_graph(turn, slot))
}

/// For each reference that it names, the call gives the sequence `gain`. It never gives up more than it holds.
fn change_references(
    turn: &mut Turn,
    gain: i32,
    call: impl FnOnce(hipUserObject_t, u32) -> hipError_t,
) -> Option<hipError_t> {
    let (slot, count) = (turn.slot("object"), turn.choose("count", &[0, 1, 1, 1, 2]));
    let (object, held) = turn.world.objects[slot];
    let left = held.checked_add_signed(gain * count as i32)?;
    let status = call(object, count);
    if status == hipSuccess && !object.is_null() {
        turn.world.objects[slot] = (if left > 0 { object } else { null_mut() }, left);
    }
    note_destructors(turn);
    Some(status)
}

fn note_destructors(turn: &mut Turn) {
    turn.note("destructors", DESTRUCTOR_CALLS.load(SeqCst));
}

fn note_pool(turn: &mut Turn) {
    if let Some(pool) = Some(Pool(turn.world.pool)).filter(|pool| !pool.0.is_null()) {
        turn.note("used", pool.used());
        turn.note("reserved", pool.reserved());
        turn.note("most used", pool.get::<usize>(hipMemPoolAttrUsedMemHigh));
        turn.note("most reserved", pool.get::<usize>(hipMemPoolAttrReservedMemHigh));
    }
}

fn note_graph(turn: &mut Turn, slot: usize) {
    if let graph @ Graph(handle) = Graph(turn.world.graphs[slot])
        && !handle.is_null()
    {
        let mut nodes = 0;
        turn.note("nodes", (hipGraphGetNodes(handle, null_mut(), &mut nodes) == hipSuccess).then_some(nodes));
        turn.note("roots", get(|count| hipGraphGetRootNodes(handle, null_mut(), count)));
        turn.note("edges", graph.edge_count());
    }
}
