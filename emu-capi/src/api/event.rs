//! Events.

use emu_core::Event;

use super::pool::forbid_in_capture;
use crate::prelude::*;

#[hip_api]
fn hipEventCreate(event: Out<Handle<Event>>) -> Result<()> {
    hipEventCreateWithFlags(event, 0)
}

#[hip_api]
fn hipEventCreateWithFlags(event: Out<Handle<Event>>, flags: u32) -> Result<()> {
    const SCOPES: u32 = hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
    const KNOWN: u32 = SCOPES | hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess;
    let is_timed = flags & hipEventDisableTiming == 0;
    require(flags & !KNOWN == 0, "a flag is unknown")?;
    require((flags & SCOPES).count_ones() <= 1, "the release scopes exclude one another")?;
    require(flags & hipEventInterprocess == 0 || !is_timed, "an interprocess event cannot be timed")?;
    event.set_with(|| match flags & hipEventInterprocess {
        0 => Ok(Handle::created(Event::new(current_device(), is_timed))),
        _ => Ok(Handle::created(Event::interprocess(current_device()))),
    })
}

#[hip_api]
fn hipEventDestroy(event: Handle<Event>) -> Result<()> {
    event.check()?;
    event.destroy().or_status(hipErrorContextIsDestroyed).map(drop)
}

#[hip_api(per_thread_twin)]
fn hipEventRecord(event: Handle<Event>, stream: StreamHandle) -> Result<()> {
    let event = event.get()?;
    Ok(stream.get()?.record(&event)?)
}

#[hip_api]
fn hipEventRecordWithFlags(event: Handle<Event>, stream: StreamHandle, flags: u32) -> Result<()> {
    match flags {
        hipEventRecordDefault => hipEventRecord(event, stream),
        hipEventRecordExternal => {
            let event = event.get()?;
            Ok(stream.get()?.record_externally(&event)?)
        }
        _ => Err(invalid("the flags are unknown")),
    }
}

#[hip_api]
fn hipEventSynchronize(event: Handle<Event>) -> Result<()> {
    Ok(awaitable(event)?.synchronize()?)
}

#[hip_api]
fn hipEventQuery(event: Handle<Event>) -> Result<()> {
    Ok(awaitable(event)?.query()?)
}

fn awaitable(event: Handle<Event>) -> Result<Arc<Event>> {
    let event = event.get()?;
    (!event.is_captured()).then(forbid_in_capture).transpose().and(Ok(event))
}

#[hip_api]
fn hipEventElapsedTime(milliseconds: Out<f32>, start: Handle<Event>, stop: Handle<Event>) -> Result<()> {
    milliseconds.set_with(|| Ok(stop.get()?.milliseconds_since(&*start.get()?)? as f32))
}
