//! Hints about where managed memory should live. Here it has one home, so a valid hint is already fulfilled.

use emu_core::{Error, Operation};

use crate::prelude::*;

/// `hipCpuDeviceId`.
const HOST: Ordinal = Ordinal(-1);

#[hip_api]
fn hipMemPrefetchAsync(address: Address, bytes: u64, device: Ordinal, stream: StreamHandle) -> Result<()> {
    check_range(address, bytes)?;
    let stream = stream.get()?;
    check_place(device)?;
    if device != HOST && runtime().memory().find(address.0).is_none() {
        return Err(Error::NotSupported("prefetching pageable memory to a device").into());
    }
    // It still orders the null stream and the blocking streams, as any command does. AMD's runtime never captures it.
    if stream.is_capturing() { Ok(()) } else { Ok(stream.enqueue(Operation::Empty)?) }
}

#[hip_api]
fn hipMemAdvise(address: Address, bytes: u64, advice: hipMemoryAdvise, device: Ordinal) -> Result<()> {
    if !matches!(advice, hipMemAdviseSetReadMostly | hipMemAdviseUnsetReadMostly) {
        check_place(device)?;
    }
    check_range(address, bytes)?;
    require(advice.name().is_some(), "the advice is unknown")
}

fn check_range(address: Address, bytes: u64) -> Result<()> {
    address.check().and(require(bytes > 0, "the range is empty"))?;
    Ok(runtime().memory().locate(address.0, bytes).map(drop)?)
}

fn check_place(device: Ordinal) -> Result<()> {
    if device == HOST { Ok(()) } else { device.get().map(drop) }
}
