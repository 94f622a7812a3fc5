//! Streams, and host functions in them.

use std::ops::RangeInclusive;

use emu_core::{Event, Operation, Stream, StreamKind};

use super::graph::host_operation;
use crate::prelude::*;
use crate::process::check_devices;

/// A lower number is more urgent.
const GREATEST_PRIORITY: i32 = -1;
const LEAST_PRIORITY: i32 = 1;
pub const PRIORITIES: RangeInclusive<i32> = GREATEST_PRIORITY..=LEAST_PRIORITY;

#[hip_api]
fn hipStreamCreate(stream: Out<Handle<Stream>>) -> Result<()> {
    hipStreamCreateWithFlags(stream, hipStreamDefault)
}

#[hip_api]
fn hipStreamCreateWithFlags(stream: Out<Handle<Stream>>, flags: u32) -> Result<()> {
    hipStreamCreateWithPriority(stream, flags, 0)
}

#[hip_api]
fn hipStreamCreateWithPriority(stream: Out<Handle<Stream>>, flags: u32, priority: i32) -> Result<()> {
    let kind = match flags {
        hipStreamDefault => StreamKind::Blocking,
        hipStreamNonBlocking => StreamKind::NonBlocking,
        _ => return Err(invalid("the flags are unknown")),
    };
    let priority = priority.clamp(GREATEST_PRIORITY, LEAST_PRIORITY);
    stream.set_with(|| Ok(Handle::created(Stream::new(current_device(), kind, priority))))
}

#[hip_api]
fn hipStreamDestroy(stream: StreamHandle) -> Result<()> {
    require(*stream.0 != hipStreamPerThread, "this stream ends with its thread").or_status(hipErrorInvalidHandle)?;
    stream.0.destroy()?.wait_until_idle();
    Ok(())
}

#[hip_api]
fn hipDeviceGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) -> Result<()> {
    least.set_if_given(LEAST_PRIORITY);
    greatest.set_if_given(GREATEST_PRIORITY);
    Ok(())
}

#[hip_api(per_thread_twin)]
fn hipStreamGetPriority(stream: StreamHandle, priority: Out<i32>) -> Result<()> {
    priority.set_with(|| Ok(stream.get()?.priority()))
}

#[hip_api(per_thread_twin)]
fn hipStreamGetFlags(stream: StreamHandle, flags: Out<u32>) -> Result<()> {
    require(!stream.0.is_null(), "the null stream has no flags")?;
    flags.set_with(|| match stream.get()?.kind() {
        StreamKind::NonBlocking => Ok(hipStreamNonBlocking),
        StreamKind::Null | StreamKind::Blocking => Ok(hipStreamDefault),
    })
}

#[hip_api]
fn hipStreamGetDevice(stream: StreamHandle, device: Out<Ordinal>) -> Result<()> {
    device.set_with(|| Ok(Ordinal::of(stream.get()?.device())))
}

#[hip_api]
fn hipGetStreamDeviceId(stream: StreamHandle) -> i32 {
    check_devices().and_then(|()| stream.get()).map_or(-1, |stream| Ordinal::of(stream.device()).0)
}

#[hip_api(per_thread_twin)]
fn hipStreamSynchronize(stream: StreamHandle) -> Result<()> {
    Ok(stream.get()?.synchronize()?)
}

#[hip_api(per_thread_twin)]
fn hipStreamQuery(stream: StreamHandle) -> Result<()> {
    Ok(stream.get()?.query()?)
}

#[hip_api(per_thread_twin)]
fn hipStreamWaitEvent(stream: StreamHandle, event: Handle<Event>, flags: u32) -> Result<()> {
    let (event, stream) = (event.get()?, stream.get().or_status(hipErrorInvalidHandle)?);
    match flags {
        hipEventWaitExternal if stream.is_capturing() => Ok(stream.enqueue(Operation::Wait(event))?),
        hipEventWaitExternal => Err(hipErrorInvalidHandle.because("an external wait needs a capture")),
        hipEventWaitDefault => Ok(stream.wait_for(&event)?),
        _ => Err(invalid("the flags are unknown")),
    }
}

#[hip_api(per_thread_twin)]
fn hipLaunchHostFunc(stream: StreamHandle, function: hipHostFn_t, data: Address) -> Result<()> {
    let operation = host_operation(hipHostNodeParams { function, userData: data })?;
    Ok(stream.get()?.enqueue(operation)?)
}

#[hip_api(per_thread_twin)]
fn hipStreamAddCallback(stream: StreamHandle, callback: hipStreamCallback_t, data: Address, flags: u32) -> Result<()> {
    let callback = callback.ok_or(invalid("the callback is null"))?;
    require(flags == 0, "the flags must be 0")?;
    let queue = stream.get()?;
    if RELEASE.refuses_callback_in_capture {
        queue.forbid_capture()?;
    }
    queue.enqueue_uncaptured(Operation::Host(Arc::new(move || callback(stream, hipSuccess, data))));
    Ok(())
}
