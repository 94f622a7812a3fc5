//! What a sequence works on. Handles live in numbered slots, and an empty slot gives null.

use std::{
    collections::HashMap,
    ffi::c_void,
    sync::atomic::{AtomicU32, Ordering::SeqCst},
    thread,
};

use conformance::*;
use emu_compare::Observation;

/// One for each step, so that the order of writes does not matter.
const CELLS: usize = 64;

pub static HOST_CALLS: AtomicU32 = AtomicU32::new(0);
pub static DESTRUCTOR_CALLS: AtomicU32 = AtomicU32::new(0);

/// Each array is of device, pinned and pageable memory.
#[derive(Clone, Copy)]
pub struct Memory {
    pub sources: [Buffer; 3],
    pub destinations: [Buffer; 3],
    pub launches: Buffer,
}

impl Memory {
    pub fn new() -> Self {
        let kinds = |value| [Buffer::device, Buffer::pinned, Buffer::pageable].map(|make| make(&[value; CELLS]));
        Self { sources: kinds(7), destinations: kinds(0), launches: Buffer::pinned(&[0]) }
    }
}

pub struct World {
    pub memory: Memory,
    /// The first is a blocking stream.
    pub streams: [hipStream_t; 3],
    pub events: [hipEvent_t; 3],
    pub captures_of_events: HashMap<hipEvent_t, u64>,
    /// With several, a free in AMD's runtime trims those that it happens to search.
    pub pool: hipMemPool_t,
    pub blocks: [*mut c_void; 4],
    pub graphs: [hipGraph_t; 2],
    /// Of each graph, the nodes that were added by hand.
    pub nodes: [[hipGraphNode_t; 4]; 2],
    pub executables: [hipGraphExec_t; 2],
    /// Each with how many references the sequence holds.
    pub objects: [(hipUserObject_t, u32); 2],
    /// Set when AMD's runtime can no longer be relied on to go on.
    pub is_over: bool,
}

impl World {
    pub const END: &str = "the results";

    pub fn new(memory: Memory) -> Self {
        // The host can reach device memory on an emulated GPU.
        memory.destinations.iter().chain([&memory.launches]).for_each(|it| it.with_bytes(|bytes| bytes.fill(0)));
        [&HOST_CALLS, &DESTRUCTOR_CALLS].iter().for_each(|counter| counter.store(0, SeqCst));
        exchange_mode(hipStreamCaptureModeGlobal);
        Self {
            memory,
            streams: [blocking_stream(), stream(), stream()],
            events: [event(), event(), null_mut()],
            captures_of_events: HashMap::new(),
            pool: Pool::create(0).0,
            blocks: [null_mut(); 4],
            graphs: [Graph::create().0, null_mut()],
            nodes: [[null_mut(); 4]; 2],
            executables: [null_mut(); 2],
            objects: [(null_mut(), 0); 2],
            is_over: false,
        }
    }

    /// Lets all work finish, so that the next step does not depend on timing. Polling leaves pools and captures alone.
    pub fn settle(&mut self) {
        let statuses = self.streams.map(capture_status);
        // AMD's runtime invalidates only the stream that began a capture.
        self.is_over |= statuses.contains(&hipStreamCaptureStatusInvalidated)
            && self.streams.into_iter().filter(|&it| is_captured(it)).count() > 1;
        let mode = exchange_mode(hipStreamCaptureModeRelaxed);
        for stream in self.streams.into_iter().filter(|it| !it.is_null()).chain([NULL_STREAM]) {
            while !is_captured(stream) && hipStreamQuery(stream) == hipErrorNotReady {
                thread::yield_now();
            }
        }
        exchange_mode(mode);
    }

    pub fn results(&self) -> Observation {
        let written = |buffer: &Buffer| {
            let cells = buffer.peek().into_iter().enumerate().filter(|&(_, value)| value != 0);
            String::from_iter(cells.map(|(cell, value)| format!(" {cell}:{value:x}")))
        };
        let [device, pinned, pageable] = self.memory.destinations.each_ref().map(written);
        let (launches, host_calls) = (self.memory.launches.peek()[0], HOST_CALLS.load(SeqCst));
        let memory = format!("device{device}, pinned{pinned}, pageable{pageable}");
        Observation::new(Self::END, format!("were, {launches} launches, {host_calls} host calls, {memory}"))
    }

    /// Returns whether the process is fit for another sequence.
    pub fn tear_down(self) -> bool {
        fn each<T>(handles: impl IntoIterator<Item = *mut T>, destroy: fn(*mut T) -> hipError_t) {
            handles.into_iter().filter(|handle| !handle.is_null()).for_each(|handle| _ = destroy(handle));
        }
        each(self.streams, hipStreamDestroy);
        each(self.events, hipEventDestroy);
        each(self.executables, hipGraphExecDestroy);
        each(self.graphs, hipGraphDestroy);
        each(self.blocks, hipFree);
        each([self.pool], hipMemPoolDestroy);
        self.objects
            .into_iter()
            .filter(|it| it.1 > 0)
            .for_each(|(object, held)| _ = hipUserObjectRelease(object, held));
        // No capture may have been left behind.
        exchange_mode(hipStreamCaptureModeGlobal);
        hipFree(null_mut()) == hipSuccess && hipDeviceSynchronize() == hipSuccess
    }
}

fn exchange_mode(mut mode: hipStreamCaptureMode) -> hipStreamCaptureMode {
    hipThreadExchangeStreamCaptureMode(&mut mode).unwrap();
    mode
}

fn capture_status(stream: hipStream_t) -> hipStreamCaptureStatus {
    if stream.is_null() { hipStreamCaptureStatusNone } else { get(|status| hipStreamIsCapturing(stream, status)) }
}

pub fn is_captured(stream: hipStream_t) -> bool {
    capture_status(stream) != hipStreamCaptureStatusNone
}
