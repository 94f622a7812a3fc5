//! Recording a stream's work into a graph.

use std::collections::BTreeMap;

use emu_core::{CaptureInfo, CaptureMode, Error, Graph};
use parking_lot::Mutex;

use super::graph::{Node, hipGraphDestroy};
use crate::prelude::*;

/// The arrays of dependencies that C has been shown, by capture and stream. Each lasts until it is asked for again,
/// or the capture ends.
static SHOWN_DEPENDENCIES: Mutex<BTreeMap<(u64, usize), Nodes>> = Mutex::new(BTreeMap::new());

type Nodes = Vec<Handle<Node>>;

#[hip_api(per_thread_twin)]
fn hipStreamBeginCapture(stream: StreamHandle, mode: hipStreamCaptureMode) -> Result<()> {
    // The null stream is refused whatever the mode.
    let mode = if stream.is_null_stream() { Ok(CaptureMode::Global) } else { to_mode(mode) };
    Ok(stream.get()?.begin_capture(mode?)?)
}

/// No edge is special on an AMD device, so there can be no data about edges.
#[hip_api]
fn hipStreamBeginCaptureToGraph(
    stream: StreamHandle,
    graph: Handle<Graph>,
    dependencies: In<Handle<Node>>,
    edges: Address,
    count: usize,
    mode: hipStreamCaptureMode,
) -> Result<()> {
    if !edges.is_null() {
        return Err(Error::NotSupported("data about edges").into());
    }
    require(dependencies.is_null() || count > 0, "an empty list of dependencies must be null")?;
    let (target, dependencies) = (graph.get()?, graph.node_ids(dependencies, count)?);
    Ok(stream.get()?.begin_capture_to(target, dependencies, to_mode(mode)?)?)
}

#[hip_api(per_thread_twin)]
fn hipStreamEndCapture(stream: StreamHandle, graph: Out<Handle<Graph>>) -> Result<()> {
    graph.check()?;
    let stream = stream.get()?;
    let (capture, ended) = (stream.capture(), stream.end_capture());
    if let Some(capture) = capture.filter(|_| !stream.is_capturing()) {
        SHOWN_DEPENDENCIES.lock().retain(|&(id, _), _| id != capture.id);
        if ended.is_err() {
            graph.set(Handle::default())?;
            Handle::find(&*capture.graph).filter(|_| capture.owns_graph).map(hipGraphDestroy).transpose()?;
        }
    }
    graph.set(Handle::created(ended?))
}

#[hip_api(per_thread_twin)]
fn hipStreamIsCapturing(stream: StreamHandle, status: Out<hipStreamCaptureStatus>) -> Result<()> {
    report(stream, status).map(drop)
}

#[hip_api(per_thread_twin)]
fn hipStreamGetCaptureInfo(stream: StreamHandle, status: Out<hipStreamCaptureStatus>, id: Out<u64>) -> Result<()> {
    report(stream, status)?.inspect(|capture| id.set_if_given(capture.id));
    Ok(())
}

#[hip_api(per_thread_twin)]
fn hipStreamGetCaptureInfo_v2(
    stream: StreamHandle,
    status: Out<hipStreamCaptureStatus>,
    id: Out<u64>,
    graph: Out<Handle<Graph>>,
    dependencies: Out<In<Handle<Node>>>,
    count: Out<usize>,
) -> Result<()> {
    let Some(capture) = report(stream, status)? else { return Ok(()) };
    let handle = Handle::of(capture.graph);
    id.set_if_given(capture.id);
    graph.set_if_given(handle);
    count.set_if_given(capture.dependencies.len());
    if !dependencies.is_null() {
        let nodes: Vec<_> = capture.dependencies.into_iter().map(|node| handle.node(node)).collect();
        dependencies.set(In::to(&nodes))?;
        SHOWN_DEPENDENCIES.lock().insert((capture.id, Arc::as_ptr(&stream.get()?).addr()), nodes);
    }
    Ok(())
}

#[hip_api]
fn hipStreamUpdateCaptureDependencies(
    stream: StreamHandle,
    dependencies: In<Handle<Node>>,
    count: usize,
    flags: u32,
) -> Result<()> {
    let stream = stream.get()?;
    let capture = stream.capture().ok_or(hipErrorIllegalState.because("the stream is not being captured"))?;
    let nodes = Handle::of(capture.graph).node_ids(dependencies, count)?;
    match flags {
        hipStreamAddCaptureDependencies => Ok(stream.change_capture_dependencies(|before| before.extend(nodes))?),
        hipStreamSetCaptureDependencies => Ok(stream.change_capture_dependencies(|before| *before = nodes)?),
        _ => Err(invalid("the flags are unknown")),
    }
}

#[hip_api]
fn hipThreadExchangeStreamCaptureMode(mode: Out<hipStreamCaptureMode>) -> Result<()> {
    mode.set(match to_mode(mode.get()?)?.exchange_for_thread() {
        CaptureMode::Global => hipStreamCaptureModeGlobal,
        CaptureMode::ThreadLocal => hipStreamCaptureModeThreadLocal,
        CaptureMode::Relaxed => hipStreamCaptureModeRelaxed,
    })
}

fn to_mode(mode: hipStreamCaptureMode) -> Result<CaptureMode> {
    match mode {
        hipStreamCaptureModeGlobal => Ok(CaptureMode::Global),
        hipStreamCaptureModeThreadLocal => Ok(CaptureMode::ThreadLocal),
        hipStreamCaptureModeRelaxed => Ok(CaptureMode::Relaxed),
        _ => Err(invalid("the mode is unknown")),
    }
}

/// Writes the stream's status, and returns its capture if that is active.
fn report(stream: StreamHandle, status: Out<hipStreamCaptureStatus>) -> Result<Option<CaptureInfo>> {
    status.check()?;
    if stream.is_null_stream() && runtime().captures().block_null_stream() {
        return Err(Error::CaptureImplicit.into());
    }
    let capture = stream.get()?.capture();
    status.set(match &capture {
        None => hipStreamCaptureStatusNone,
        Some(capture) if capture.is_invalidated => hipStreamCaptureStatusInvalidated,
        Some(_) => hipStreamCaptureStatusActive,
    })?;
    Ok(capture.filter(|capture| !capture.is_invalidated))
}
