//! Allocating and freeing device, pinned and managed memory, and registering the program's own.

use emu_core::MemoryKind;

use super::properties::PITCH_ALIGNMENT;
use crate::boundary::foreign;
use crate::prelude::*;

#[hip_api]
fn hipMalloc(address: Out<Address>, bytes: u64) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    allocate(address, MemoryKind::Device, bytes, 0)
}

/// The host's caches are coherent, so the kinds of device memory differ only in the flags that they report.
#[hip_api]
fn hipExtMallocWithFlags(address: Out<Address>, bytes: u64, flags: u32) -> Result<()> {
    let kind = match flags {
        hipDeviceMallocDefault | hipDeviceMallocFinegrained | hipDeviceMallocUncached | hipDeviceMallocContiguous => {
            MemoryKind::Device
        }
        hipMallocSignalMemory => require(bytes == 8, "a signal has 8 bytes").and(Ok(MemoryKind::Pinned))?,
        _ => return Err(invalid("the flags are unknown")),
    };
    allocate(address, kind, bytes, flags)
}

#[hip_api]
fn hipHostMalloc(address: Out<Address>, bytes: u64, flags: u32) -> Result<()> {
    const BOTH: u32 = hipHostMallocCoherent | hipHostMallocNonCoherent;
    runtime().captures().forbid_unsafe_call()?;
    address.set(Address::NULL)?;
    require(bytes == 0 || flags & BOTH != BOTH, "memory cannot be both coherent and non-coherent")?;
    allocate(address, MemoryKind::Pinned, bytes, flags)
}

#[hip_api]
fn hipHostAlloc(address: Out<Address>, bytes: u64, flags: u32) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    let known = hipHostMallocPortable | hipHostMallocMapped | hipHostMallocWriteCombined | hipHostMallocUncached;
    require(flags & !known == 0, "a flag is unknown")?;
    allocate(address, MemoryKind::Pinned, bytes, flags)
}

#[hip_api(alias = "hipMemAllocHost")]
fn hipMallocHost(address: Out<Address>, bytes: u64) -> Result<()> {
    hipHostMalloc(address, bytes, 0)
}

#[hip_api]
fn hipMallocManaged(address: Out<Address>, bytes: u64, flags: u32) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    require(bytes > 0, "managed memory cannot be empty")?;
    require(matches!(flags, hipMemAttachGlobal | hipMemAttachHost), "memory attaches globally or to the host")?;
    allocate(address, MemoryKind::Managed, bytes, 0)
}

#[hip_api]
fn hipMallocPitch(address: Out<Address>, pitch: Out<u64>, width: u64, height: u64) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    address.check().and(pitch.check())?;
    let pitched = allocate_pitched(hipExtent { width, height, depth: 1 })?;
    address.set(pitched.ptr).and(pitch.set(pitched.pitch))
}

#[hip_api]
fn hipMemAllocPitch(address: Out<Address>, pitch: Out<u64>, width: u64, height: u64, element_bytes: u32) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    require(width > 0 && height > 0, "the allocation cannot be empty")?;
    require(matches!(element_bytes, 4 | 8 | 16), "an element has 4, 8 or 16 bytes")?;
    hipMallocPitch(address, pitch, width, height)
}

#[hip_api]
fn hipMalloc3D(pitched: Out<hipPitchedPtr>, extent: hipExtent) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    pitched.set_with(|| allocate_pitched(extent))
}

/// Each of these frees any kind of memory, as in AMD's runtime.
#[hip_api(alias = "hipHostFree", alias = "hipFreeHost")]
fn hipFree(address: Address) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    match address {
        Address::NULL => Ok(()),
        _ if RELEASE.waits_to_free_pool_memory => Ok(runtime().free(address.0)?),
        _ => Ok(runtime().free_eagerly(address.0)?),
    }
}

#[hip_api]
fn hipHostRegister(address: Address, bytes: u64, flags: u32) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    let known = hipHostRegisterPortable | hipHostRegisterMapped | hipHostRegisterIoMemory | hipHostRegisterReadOnly;
    require(flags & !(known | hipExtHostRegisterUncached) == 0, "a flag is unknown")?;
    foreign::register(current_device(), address, bytes, flags)
}

#[hip_api]
fn hipHostUnregister(address: Address) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    address.check()?;
    Ok(runtime().unregister(address.0)?)
}

fn allocate(address: Out<Address>, kind: MemoryKind, bytes: u64, flags: u32) -> Result<()> {
    // Programs test the pointer for null rather than the status.
    address.set(Address::NULL)?;
    address.set(lend(kind, bytes, flags)?)
}

fn allocate_pitched(hipExtent { width, height, depth }: hipExtent) -> Result<hipPitchedPtr> {
    let used_width = if height == 0 || depth == 0 { 0 } else { width };
    let pitch = used_width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(invalid("the rows are too wide"))?;
    let ptr = lend(MemoryKind::Device, pitch.saturating_mul(height).saturating_mul(depth), 0)?;
    Ok(hipPitchedPtr { ptr, pitch, xsize: width, ysize: height })
}

/// No bytes are at null.
fn lend(kind: MemoryKind, bytes: u64, flags: u32) -> Result<Address> {
    if bytes == 0 {
        return Ok(Address::NULL);
    }
    Ok(Address(runtime().lend(current_device().allocate(kind, bytes, flags)?)))
}
