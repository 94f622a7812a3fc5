//! Streams: ordered, asynchronous queues of operations.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, MutexGuard};

use crate::event::Record;
use crate::scheduler::{Completion, Submission, Work};
use crate::{CaptureInfo, CaptureMode, Captures, Device, Error, Event, Graph, GraphExec, NodeId, Operation, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamKind {
    /// Waits for the earlier work of the device's blocking streams, as they wait for its.
    Null,
    Blocking,
    NonBlocking,
}

/// How the program would like the host to wait for a stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WaitPolicy {
    #[default]
    Auto,
    Spin,
    Yield,
    Block,
}

/// What a program can set on a stream. It is remembered, and changes nothing.
#[derive(Default)]
pub struct StreamSettings {
    pub wait_policy: WaitPolicy,
    /// A bit for each compute unit that its kernels may use. If none is set, they may use all.
    pub compute_unit_mask: Vec<u32>,
}

/// Never reused, unlike an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StreamId {
    pub device: usize,
    pub serial: u64,
}

/// Dropping a stream does not wait for its work, which goes on.
pub struct Stream {
    id: StreamId,
    device: &'static Device,
    kind: StreamKind,
    priority: i32,
    settings: Mutex<StreamSettings>,
}

impl Stream {
    /// `priority` is only reported back. Each device makes its own null stream.
    pub fn new(device: &'static Device, kind: StreamKind, priority: i32) -> Arc<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let id = StreamId { device: device.ordinal(), serial: SERIAL.fetch_add(1, Ordering::Relaxed) };
        Arc::new(Self { id, device, kind, priority, settings: Mutex::default() })
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    pub fn kind(&self) -> StreamKind {
        self.kind
    }

    pub fn priority(&self) -> i32 {
        self.priority
    }

    pub fn settings(&self) -> MutexGuard<'_, StreamSettings> {
        self.settings.lock()
    }

    /// No other stream of the process has it, or ever will.
    pub fn serial(&self) -> u64 {
        self.id.serial
    }

    /// Runs `operation` after the stream's earlier work, or adds it to the graph being captured. It waits only for
    /// a kernel under `HIP_LAUNCH_BLOCKING`.
    pub fn enqueue(&self, operation: Operation) -> Result<()> {
        if matches!(operation, Operation::Kernel(_)) && self.device.runtime().options().rocm.launches_block {
            return self.run(operation);
        }
        if let Some(operation) = self.captures().intercept(self.id, operation)? {
            self.enqueue_uncaptured(operation);
        }
        Ok(())
    }

    /// Runs `operation` after the stream's earlier work, even if the stream is being captured.
    pub fn enqueue_uncaptured(&self, operation: Operation) {
        self.submit(|tasks, after| operation.submit(tasks, &after));
    }

    /// Like [`enqueue`](Self::enqueue), but waits for the operation unless it was captured.
    pub fn run(&self, operation: Operation) -> Result<()> {
        let Some(operation) = self.captures().intercept(self.id, operation)? else { return Ok(()) };
        let done = self.submit(|tasks, after| {
            tasks.leave_to_caller();
            operation.submit(tasks, &after)
        });
        self.device.runtime().scheduler.wait_for_all(&[done]);
        self.take_fault()
    }

    /// Runs a whole graph as one command of this stream, or as one node of the graph being captured. It waits for the
    /// nodes that copy to pageable memory.
    pub fn launch(&self, graph: &GraphExec) -> Result<()> {
        if self.is_capturing() {
            return self.enqueue(Operation::Graph(graph.snapshot()));
        }
        graph.lend_memory()?;
        let mut downloads = Vec::new();
        self.submit(|tasks, after| graph.submit(tasks, after, &mut downloads));
        self.device.runtime().scheduler.wait_for_all(&downloads);
        Ok(())
    }

    /// Makes `event` stand for the work that is in this stream now.
    pub fn record(&self, event: &Event) -> Result<()> {
        let record = match self.captures().position(self.id)? {
            Some(position) => Record::Captured(position),
            None if event.device().ordinal() != self.id.device => {
                return Err(Error::InvalidHandle("the event belongs to another device"));
            }
            None => Record::Submitted(self.submit(|tasks, after| tasks.add(event.arrival(), &after))),
        };
        event.set_record(record);
        Ok(())
    }

    /// Like [`record`](Self::record), but a capture also gets a node that records the event at each launch.
    pub fn record_externally(&self, event: &Arc<Event>) -> Result<()> {
        self.record(event)?;
        if self.is_capturing() { self.enqueue(Operation::Record(event.clone())) } else { Ok(()) }
    }

    /// Makes later work wait for the latest record of `event`. Waiting for a captured event joins its capture.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        if let Some(wait) = event.shared_wait() {
            self.submit(|tasks, after| tasks.add(Work::host(wait), &after));
        }
        match event.record() {
            Record::Never => Ok(()),
            Record::Captured(position) => self.captures().join(self, &position),
            Record::Submitted(reached) if self.captures().includes(reached.stream()) => Err(Error::CaptureIsolation),
            Record::Submitted(reached) => {
                self.submit(|tasks, mut after| {
                    after.push(reached.clone());
                    tasks.add(Work::Marker, &after)
                });
                // As in AMD's runtime, the null stream passes no blocks on and gains none.
                let is_between_named = ![reached.stream(), self.id].contains(&self.device.null_stream().id);
                for pool in self.device.pools_with_free_blocks().iter().filter(|_| is_between_named) {
                    pool.follow_dependency(reached.stream(), self.id);
                }
                Ok(())
            }
        }
    }

    /// Waits for the stream's work, and reports the first of its faults that nobody has heard of.
    pub fn synchronize(&self) -> Result<()> {
        self.check_may_wait()?;
        self.wait_until_idle();
        self.device.release_pool_memory();
        self.take_fault()
    }

    /// Like [`synchronize`](Self::synchronize), but fails with [`Error::NotReady`] instead of waiting.
    pub fn query(&self) -> Result<()> {
        self.check_may_wait()?;
        if self.device.runtime().scheduler.poll(&self.pending()) { self.take_fault() } else { Err(Error::NotReady) }
    }

    /// Waits for the stream's work, and leaves its faults to be reported later.
    pub fn wait_until_idle(&self) {
        self.device.runtime().scheduler.wait_for_all(&self.pending());
    }

    pub fn begin_capture(&self, mode: CaptureMode) -> Result<()> {
        self.captures().begin(self, mode, None, Vec::new())
    }

    /// Begins a capture that adds to `graph`. Its first operation will depend on `dependencies`.
    pub fn begin_capture_to(&self, graph: Arc<Graph>, dependencies: Vec<NodeId>, mode: CaptureMode) -> Result<()> {
        self.captures().begin(self, mode, Some(graph), dependencies)
    }

    pub fn end_capture(&self) -> Result<Arc<Graph>> {
        self.captures().end(self.id)
    }

    /// Describes the capture that this stream is part of, if any.
    pub fn capture(&self) -> Option<CaptureInfo> {
        self.captures().describe(self.id)
    }

    pub fn is_capturing(&self) -> bool {
        self.captures().includes(self.id)
    }

    /// Like [`is_capturing`](Self::is_capturing), but fails if the capture has been invalidated.
    pub fn takes_nodes(&self) -> Result<bool> {
        Ok(self.captures().position(self.id)?.is_some())
    }

    /// Changes which nodes the next captured operation will depend on.
    pub fn change_capture_dependencies(&self, change: impl FnOnce(&mut Vec<NodeId>)) -> Result<()> {
        self.captures().change_frontier(self.id, change)
    }

    /// Fails, and invalidates the capture, if this stream is being captured.
    pub fn forbid_capture(&self) -> Result<()> {
        self.captures().forbid_on(self.id)
    }

    /// Fails, and invalidates the captures concerned, if they forbid this thread to wait for the stream.
    pub fn check_may_wait(&self) -> Result<()> {
        if self.kind == StreamKind::Null {
            return Ok(());
        }
        self.forbid_capture()?;
        self.captures().forbid_unsafe_call()
    }

    pub(crate) fn id(&self) -> StreamId {
        self.id
    }

    /// A point in the stream, complete once the work before it is.
    pub(crate) fn mark(&self) -> Completion {
        self.submit(|tasks, after| tasks.add(Work::Marker, &after))
    }

    /// Appends the tasks that `add` makes. It is given their predecessors, and returns the last of them.
    fn submit(&self, add: impl FnOnce(&mut Submission, Vec<Completion>) -> Completion) -> Completion {
        self.device.note_use();
        let mut timeline = self.device.timeline.lock();
        let last = add(&mut self.device.runtime().scheduler.submit(self.id), timeline.predecessors(self));
        timeline.append(self, &last);
        last
    }

    fn pending(&self) -> Vec<Completion> {
        self.device.timeline.lock().pending(self)
    }

    fn take_fault(&self) -> Result<()> {
        let answers_for_device = self.kind == StreamKind::Null;
        let is_ours = |stream: StreamId| stream == self.id || answers_for_device && stream.device == self.id.device;
        self.device.runtime().scheduler.take_fault(is_ours)
    }

    fn captures(&self) -> &Captures {
        self.device.runtime().captures()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.captures().forget(self.id);
        self.device.timeline.lock().forget_if_idle(self.id);
    }
}
