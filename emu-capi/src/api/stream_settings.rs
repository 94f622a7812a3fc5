//! A stream's id, its attributes and its mask of compute units.

use emu_core::{Device, Stream, StreamKind, WaitPolicy};

use crate::prelude::*;

#[hip_api]
fn hipStreamGetId(stream: StreamHandle, id: Out<u64>) -> Result<()> {
    id.set_with(|| Ok(live(stream)?.serial()))
}

#[hip_api]
fn hipStreamSetAttribute(stream: StreamHandle, attribute: hipLaunchAttributeID, value: Untyped) -> Result<()> {
    let stream = value.check().and(live(stream))?;
    stream.check_may_wait()?;
    require(attribute == hipLaunchAttributeSynchronizationPolicy, "only the synchronisation policy can be set")?;
    stream.settings().wait_policy = match value.get()? {
        hipSyncPolicyAuto => WaitPolicy::Auto,
        hipSyncPolicySpin => WaitPolicy::Spin,
        hipSyncPolicyYield => WaitPolicy::Yield,
        hipSyncPolicyBlockingSync => WaitPolicy::Block,
        _ => return Err(invalid("the policy is unknown")),
    };
    Ok(())
}

#[hip_api]
fn hipStreamGetAttribute(stream: StreamHandle, attribute: hipLaunchAttributeID, value: Untyped) -> Result<()> {
    let stream = value.check().and(live(stream))?;
    value.set(match attribute {
        hipLaunchAttributePriority => stream.priority(),
        hipLaunchAttributeSynchronizationPolicy => match stream.settings().wait_policy {
            WaitPolicy::Auto => hipSyncPolicyAuto,
            WaitPolicy::Spin => hipSyncPolicySpin,
            WaitPolicy::Yield => hipSyncPolicyYield,
            WaitPolicy::Block => hipSyncPolicyBlockingSync,
        },
        _ => return Err(invalid("a stream has no such attribute")),
    })
}

#[hip_api]
fn hipStreamCopyAttributes(to: StreamHandle, from: StreamHandle) -> Result<()> {
    let policy = live(from)?.settings().wait_policy;
    live(to)?.settings().wait_policy = policy;
    Ok(())
}

#[hip_api]
fn hipExtStreamCreateWithCUMask(stream: Out<Handle<Stream>>, words: u32, mask: In<u32>) -> Result<()> {
    stream.check().or_status(hipErrorInvalidHandle)?;
    require(words > 0, "the mask is empty")?;
    let device = current_device();
    let mask = all_units(device).take(words as usize).enumerate().map(|(index, all)| Ok(mask.at(index)? & all));
    let created = Stream::new(device, StreamKind::Blocking, 0);
    created.settings().compute_unit_mask = mask.collect::<Result<_>>()?;
    stream.set(Handle::created(created))
}

/// Writes as many words as the stream was given, or as the device needs if that is fewer.
#[hip_api]
fn hipExtStreamGetCUMask(stream: StreamHandle, words: u32, mask: OutArray<u32>) -> Result<()> {
    let stream = mask.check().and(stream.get())?;
    require(words as usize >= all_units(stream.device()).count(), "the mask has no room for every compute unit")?;
    let own = &stream.settings().compute_unit_mask;
    if own.iter().all(|&word| word == 0) {
        mask.fill_from(all_units(stream.device()))
    } else {
        mask.fill_from(own.iter().copied())
    }
}

/// The words of the mask that has every compute unit.
fn all_units(device: &Device) -> impl Iterator<Item = u32> {
    let units = device.model().compute_units;
    (0..units).step_by(32).map(move |first| u32::MAX >> 32_u32.saturating_sub(units - first))
}

/// The calls that HIP 7 added have a status of their own for a stream that is gone.
fn live(stream: StreamHandle) -> Result<Arc<Stream>> {
    stream.get().or_status(hipErrorInvalidHandle)
}
