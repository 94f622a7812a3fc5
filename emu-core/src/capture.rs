//! Stream capture: operations go into a graph instead of running, and some calls are forbidden meanwhile.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::stream::StreamId;
use crate::{Error, Graph, NodeId, Operation, Result, Stream, StreamKind};

/// Whose calls to `hipMalloc` and its like a capture forbids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaptureMode {
    Global,
    ThreadLocal,
    Relaxed,
}

thread_local! {
    static THREAD_MODE: Cell<CaptureMode> = const { Cell::new(CaptureMode::Global) };
    /// Stands in for `thread::current`, which panics in a thread's last destructors.
    static THREAD: u64 = THREADS.fetch_add(1, Ordering::Relaxed);
}

static THREADS: AtomicU64 = AtomicU64::new(0);

fn this_thread() -> u64 {
    THREAD.with(|&thread| thread)
}

impl CaptureMode {
    /// Makes this the calling thread's mode, and returns the one before. Beginning a capture does not change it.
    pub fn exchange_for_thread(self) -> Self {
        THREAD_MODE.replace(self)
    }
}

/// A capture as one of its streams sees it.
pub struct CaptureInfo {
    pub id: u64,
    pub is_invalidated: bool,
    pub graph: Arc<Graph>,
    /// Whether the capture made the graph, or was given it.
    pub owns_graph: bool,
    /// The nodes that the stream's next operation will depend on.
    pub dependencies: Vec<NodeId>,
}

/// What an event stands for when it is recorded during a capture.
#[derive(Clone)]
pub(crate) struct CapturePosition {
    capture: u64,
    nodes: Vec<NodeId>,
}

struct Capture {
    id: u64,
    mode: CaptureMode,
    thread: u64,
    origin: StreamId,
    graph: Arc<Graph>,
    owns_graph: bool,
    is_invalidated: bool,
    has_blocking_stream: bool,
    /// For each stream that takes part, the nodes that its next operation will depend on.
    frontiers: HashMap<StreamId, Vec<NodeId>>,
}

const NOT_CAPTURING: Error = Error::IllegalState("the stream is not being captured");

/// The captures under way in the process.
#[derive(Default)]
pub struct Captures {
    active: Mutex<Vec<Capture>>,
    begun: AtomicU64,
}

impl Captures {
    /// Guards a call that a graph cannot replay, such as `hipMalloc`.
    pub fn forbid_unsafe_call(&self) -> Result<()> {
        let own_mode = THREAD_MODE.get();
        let objects = |capture: &Capture| match (own_mode, capture.mode) {
            (CaptureMode::Relaxed, _) | (_, CaptureMode::Relaxed) => false,
            (CaptureMode::Global, CaptureMode::Global) => true,
            _ => capture.thread == this_thread(),
        };
        self.forbid(objects, Error::CaptureUnsupported)
    }

    /// Guards a call that uses the null stream without naming it, such as `hipMemcpy`.
    pub fn forbid_implicit_stream(&self) -> Result<()> {
        self.forbid(|_| true, Error::CaptureImplicit)
    }

    /// Guards a call that waits for a whole device.
    pub fn forbid_device_wait(&self) -> Result<()> {
        self.forbid(|_| true, Error::CaptureUnsupported)
    }

    /// Whether a global capture is under way, or a thread-local one of the calling thread.
    pub fn concern_this_thread(&self) -> bool {
        let is_ours = |capture: &Capture| capture.mode == CaptureMode::ThreadLocal && capture.thread == this_thread();
        self.active.lock().iter().any(|capture| capture.mode == CaptureMode::Global || is_ours(capture))
    }

    /// Whether the null stream would have to wait for a stream that is being captured.
    pub fn block_null_stream(&self) -> bool {
        self.active.lock().iter().any(|capture| capture.has_blocking_stream && !capture.is_invalidated)
    }

    pub(crate) fn includes(&self, stream: StreamId) -> bool {
        self.active.lock().iter().any(|capture| capture.includes(stream))
    }

    pub(crate) fn forbid_on(&self, stream: StreamId) -> Result<()> {
        self.forbid(|capture| capture.includes(stream), Error::CaptureUnsupported)
    }

    pub(crate) fn forbid_event(&self, position: &CapturePosition) -> Result<()> {
        self.forbid(|capture| capture.id == position.capture, Error::CapturedEvent)
    }

    /// Invalidates the captures that object to a call, and fails if there were any.
    fn forbid(&self, objects: impl Fn(&Capture) -> bool, error: Error) -> Result<()> {
        let mut outcome = Ok(());
        for capture in self.active.lock().iter_mut().filter(|capture| objects(capture)) {
            capture.is_invalidated = true;
            outcome = Err(error.clone());
        }
        outcome
    }

    pub(crate) fn begin(
        &self,
        stream: &Stream,
        mode: CaptureMode,
        graph: Option<Arc<Graph>>,
        after: Vec<NodeId>,
    ) -> Result<()> {
        if stream.kind() == StreamKind::Null {
            return Err(Error::CaptureUnsupported);
        }
        let mut active = self.active.lock();
        if active.iter().any(|capture| capture.includes(stream.id())) {
            return Err(Error::IllegalState("the stream is already being captured"));
        }
        let mut capture = Capture {
            id: self.begun.fetch_add(1, Ordering::Relaxed) + 1,
            mode,
            thread: this_thread(),
            origin: stream.id(),
            owns_graph: graph.is_none(),
            graph: graph.unwrap_or_else(Graph::new),
            is_invalidated: false,
            has_blocking_stream: stream.kind() == StreamKind::Blocking,
            frontiers: HashMap::new(),
        };
        capture.change_frontier(stream.id(), |frontier| *frontier = after);
        active.push(capture);
        Ok(())
    }

    pub(crate) fn end(&self, stream: StreamId) -> Result<Arc<Graph>> {
        let mut active = self.active.lock();
        let index = active.iter().position(|capture| capture.includes(stream));
        let index = index.ok_or(NOT_CAPTURING)?;
        if active[index].origin != stream {
            return Err(Error::CaptureUnmatched);
        }
        if active[index].mode != CaptureMode::Relaxed && active[index].thread != this_thread() {
            return Err(Error::CaptureWrongThread);
        }
        let capture = active.remove(index);
        drop(active);
        if capture.is_invalidated {
            Err(Error::CaptureInvalidated)
        } else if capture.is_joined() {
            Ok(capture.graph)
        } else {
            Err(Error::CaptureUnjoined)
        }
    }

    /// Takes `operation` as a node if `stream` is being captured, and otherwise hands it back.
    pub(crate) fn intercept(&self, stream: StreamId, operation: Operation) -> Result<Option<Operation>> {
        let mut active = self.active.lock();
        let Some(capture) = valid_capture_of(&mut active, stream)? else { return Ok(Some(operation)) };
        let node = capture.graph.add_node(operation, &capture.frontiers[&stream])?;
        capture.frontiers.insert(stream, vec![node]);
        Ok(None)
    }

    pub(crate) fn position(&self, stream: StreamId) -> Result<Option<CapturePosition>> {
        let mut active = self.active.lock();
        let capture = valid_capture_of(&mut active, stream)?;
        Ok(capture.map(|capture| CapturePosition { capture: capture.id, nodes: capture.frontiers[&stream].clone() }))
    }

    /// Makes the later operations of `stream` part of a capture, after `position`.
    pub(crate) fn join(&self, stream: &Stream, position: &CapturePosition) -> Result<()> {
        let mut active = self.active.lock();
        let is_in_another = valid_capture_of(&mut active, stream.id())?.is_some_and(|own| own.id != position.capture);
        let Some(capture) = active.iter_mut().find(|capture| capture.id == position.capture) else {
            // The capture is over, and nothing that the event stood for was ever submitted.
            return Ok(());
        };
        if stream.kind() == StreamKind::Null {
            return Err(Error::InvalidHandle("the null stream cannot join a capture"));
        }
        if is_in_another {
            capture.is_invalidated = true;
            return Err(Error::CaptureMerge);
        }
        capture.has_blocking_stream |= stream.kind() == StreamKind::Blocking;
        capture.change_frontier(stream.id(), |frontier| frontier.extend(&position.nodes));
        Ok(())
    }

    pub(crate) fn change_frontier(&self, stream: StreamId, change: impl FnOnce(&mut Vec<NodeId>)) -> Result<()> {
        valid_capture_of(&mut self.active.lock(), stream)?.ok_or(NOT_CAPTURING)?.change_frontier(stream, change);
        Ok(())
    }

    pub(crate) fn describe(&self, stream: StreamId) -> Option<CaptureInfo> {
        self.active.lock().iter().find(|capture| capture.includes(stream)).map(|capture| CaptureInfo {
            id: capture.id,
            is_invalidated: capture.is_invalidated,
            graph: capture.graph.clone(),
            owns_graph: capture.owns_graph,
            dependencies: capture.frontiers[&stream].clone(),
        })
    }

    /// Ends the capture that a destroyed stream began, so that it forbids nothing further.
    pub(crate) fn forget(&self, stream: StreamId) {
        // A graph can run user code as it goes, so it is dropped after the lock.
        let abandoned: Vec<_> = self.active.lock().extract_if(.., |capture| capture.origin == stream).collect();
        drop(abandoned);
    }
}

fn valid_capture_of(active: &mut [Capture], stream: StreamId) -> Result<Option<&mut Capture>> {
    match active.iter_mut().find(|capture| capture.includes(stream)) {
        Some(capture) if capture.is_invalidated => Err(Error::CaptureInvalidated),
        capture => Ok(capture),
    }
}

impl Capture {
    fn includes(&self, stream: StreamId) -> bool {
        self.frontiers.contains_key(&stream)
    }

    fn change_frontier(&mut self, stream: StreamId, change: impl FnOnce(&mut Vec<NodeId>)) {
        let frontier = self.frontiers.entry(stream).or_default();
        change(frontier);
        frontier.sort_unstable();
        frontier.dedup();
    }

    /// Whether the origin stream comes after the last work of every stream that forked from it.
    fn is_joined(&self) -> bool {
        let is_last = |node: &&NodeId| self.graph.dependents(**node).is_ok_and(|dependents| dependents.is_empty());
        self.frontiers.values().flatten().filter(is_last).all(|node| self.frontiers[&self.origin].contains(node))
    }
}
