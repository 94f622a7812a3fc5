//! Streams and events.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use emu_core::{CaptureMode, StreamKind};

use crate::error::require;
use crate::{Buffer, Element, Gpu, Graph, GraphExec, Launch, Result};

/// A queue whose work runs in order, beside the caller and other streams.
///
/// A failed launch is reported once, by the next call that waits for this stream; the launches after it still run.
/// Other streams do not hear of it, so tests that each make their own stream can share a process. Like a stream from
/// `hipStreamCreate`, it waits for what C++ code has put on the null stream.
#[derive(Clone)]
pub struct Stream(Arc<emu_core::Stream>);

/// A point in a stream.
#[derive(Clone)]
pub struct Event(Arc<emu_core::Event>);

impl Gpu {
    /// Makes a new stream.
    pub fn stream(&self) -> Stream {
        Stream(emu_core::Stream::new(self.device, StreamKind::Blocking, 0))
    }
}

impl Stream {
    /// Queues `launch` and returns. It fails at once if the grid, the bindings and the device do not fit together.
    pub fn launch(&self, launch: &Launch) -> Result<()> {
        Ok(self.0.enqueue(launch.prepare(self.0.device())?)?)
    }

    /// Queues a whole graph.
    pub fn launch_graph(&self, graph: &GraphExec) -> Result<()> {
        let (ours, theirs) = (self.0.device().ordinal(), graph.gpu.ordinal());
        require(ours == theirs, || format!("a graph of device {theirs} cannot run on a stream of device {ours}"))?;
        Ok(self.0.launch(&graph.executable)?)
    }

    /// Waits for the stream's work, and reports the first launch that has failed since the last report.
    pub fn synchronize(&self) -> Result<()> {
        Ok(self.0.synchronize()?)
    }

    /// [Synchronises](Self::synchronize), and then copies a buffer to the host.
    pub fn download<T: Element>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        self.synchronize()?;
        buffer.to_vec()
    }

    /// An event that is reached when the work queued so far is done.
    pub fn record(&self) -> Result<Event> {
        let event = emu_core::Event::new(self.0.device(), true);
        self.0.record(&event)?;
        Ok(Event(event))
    }

    /// Makes later work of this stream wait for `event`.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        Ok(self.0.wait_for(&event.0)?)
    }

    /// Makes a graph of what `queue` puts on this stream, and runs none of it. Other streams of the device join the
    /// capture by waiting for its events.
    ///
    /// ```
    /// # use emu_kernels::{Gpu, Grid};
    /// # let gpu = Gpu::open(0)?;
    /// # let stream = gpu.stream();
    /// let value = gpu.upload(&[1])?;
    /// let double = Grid::new(1, 1).per_thread(value.each(), |_, value| *value *= 2);
    /// let graph = stream.capture(|| (0..3).try_for_each(|_| stream.launch(&double)))?.instantiate()?;
    /// stream.launch_graph(&graph)?;
    /// stream.launch_graph(&graph)?;
    /// assert_eq!(stream.download(&value)?, [64]);
    /// # Ok::<(), emu_kernels::Error>(())
    /// ```
    pub fn capture(&self, queue: impl FnOnce() -> Result<()>) -> Result<Graph> {
        // The stricter modes would fail unrelated calls of other tests in the process.
        self.0.begin_capture(CaptureMode::Relaxed)?;
        let queued = catch_unwind(AssertUnwindSafe(queue));
        let graph = self.0.end_capture();
        queued.unwrap_or_else(|panic| resume_unwind(panic))?;
        Ok(Graph { gpu: Gpu { device: self.0.device() }, graph: graph? })
    }
}

impl Event {
    /// Waits until it is reached, and reports a failed launch of its stream.
    pub fn synchronize(&self) -> Result<()> {
        Ok(self.0.synchronize()?)
    }

    /// Like [`synchronize`](Self::synchronize), but answers false instead of waiting.
    pub fn is_reached(&self) -> Result<bool> {
        match self.0.query() {
            Err(emu_core::Error::NotReady) => Ok(false),
            outcome => Ok(outcome.map(|()| true)?),
        }
    }

    /// The time from `start` to this event, or zero if this came first. Both must have been reached.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        Ok(Duration::from_secs_f64(self.0.milliseconds_since(&start.0)?.max(0.0) / 1e3))
    }
}
