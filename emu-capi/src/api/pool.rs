//! Stream-ordered allocation, and the pools behind it.

use emu_core::{Access, Device, MemPool};

use crate::prelude::*;

#[hip_api]
fn hipMallocAsync(address: Out<Address>, bytes: u64, stream: StreamHandle) -> Result<()> {
    allocate(address, bytes, None, stream)
}

#[hip_api]
fn hipMallocFromPoolAsync(
    address: Out<Address>,
    bytes: u64,
    pool: Handle<MemPool>,
    stream: StreamHandle,
) -> Result<()> {
    allocate(address, bytes, Some(pool.get()?), stream)
}

fn allocate(address: Out<Address>, bytes: u64, pool: Option<Arc<MemPool>>, stream: StreamHandle) -> Result<()> {
    address.check()?;
    let stream = stream.get().or_status(hipErrorInvalidHandle)?;
    address.set(Address::NULL)?;
    if bytes == 0 {
        return Ok(());
    }
    let pool = pool.unwrap_or_else(|| stream.device().current_pool());
    address.set(Address(pool.allocate(bytes, &stream)?))
}

#[hip_api]
fn hipFreeAsync(address: Address, stream: StreamHandle) -> Result<()> {
    if address.is_null() {
        return require(RELEASE.accepts_async_free_of_null, "the address is null");
    }
    let stream = stream.get().or_status(hipErrorInvalidHandle)?;
    Ok(runtime().free_async(address.0, &stream)?)
}

#[hip_api]
fn hipMemPoolCreate(pool: Out<Handle<MemPool>>, properties: In<hipMemPoolProps>) -> Result<()> {
    let properties = properties.get()?;
    let device = device_of(properties)?;
    forbid_in_capture()?;
    let max_bytes = (RELEASE.limits_pool_size && properties.maxSize > 0).then_some(properties.maxSize);
    let is_exportable = properties.handleTypes == hipMemHandleTypePosixFileDescriptor;
    let create = if is_exportable { MemPool::exportable } else { MemPool::new };
    pool.set_with(|| Ok(Handle::of(create(device, max_bytes))))
}

#[hip_api]
fn hipMemPoolDestroy(pool: Handle<MemPool>) -> Result<()> {
    let doomed = pool.get()?;
    forbid_in_capture()?;
    doomed.device().retire_pool(&doomed)?;
    pool.destroy().map(drop)
}

#[hip_api]
fn hipDeviceGetDefaultMemPool(pool: Out<Handle<MemPool>>, device: Ordinal) -> Result<()> {
    pool.set_with(|| Ok(Handle::of(device.get()?.default_pool().clone())))
}

#[hip_api]
fn hipDeviceGetMemPool(pool: Out<Handle<MemPool>>, device: Ordinal) -> Result<()> {
    pool.set_with(|| Ok(Handle::of(device.get().or_status(hipErrorInvalidValue)?.current_pool())))
}

#[hip_api]
fn hipDeviceSetMemPool(device: Ordinal, pool: Handle<MemPool>) -> Result<()> {
    let (device, pool) = (device.get().or_status(hipErrorInvalidValue)?, pool.get()?);
    require(std::ptr::eq(pool.device(), device), "the pool is on another device").or_status(hipErrorInvalidDevice)?;
    device.set_current_pool(&pool);
    Ok(())
}

#[hip_api]
fn hipMemPoolTrimTo(pool: Handle<MemPool>, keep_bytes: u64) -> Result<()> {
    pool.get()?.trim_to(keep_bytes);
    Ok(())
}

#[hip_api]
fn hipMemPoolGetAccess(
    flags: Out<hipMemAccessFlags>,
    pool: Handle<MemPool>,
    location: In<hipMemLocation>,
) -> Result<()> {
    flags.set(access_flags(pool.get()?.access(device_at(location.get()?).or_status(hipErrorInvalidValue)?)))
}

#[hip_api]
fn hipMemPoolSetAccess(pool: Handle<MemPool>, grants: In<hipMemAccessDesc>, count: usize) -> Result<()> {
    let pool = pool.get()?;
    grants.check()?;
    require(count <= runtime().devices().len(), "there are fewer devices").or_status(hipErrorInvalidDevice)?;
    for index in 0..count {
        let grant = grants.at(index)?;
        let device = device_at(grant.location)?;
        pool.open_to(
            device,
            access_of(grant.flags)?.ok_or(hipErrorInvalidDevice.because("access cannot be taken away"))?,
        );
    }
    Ok(())
}

pub fn access_of(flags: hipMemAccessFlags) -> Result<Option<Access>> {
    let known = [None, Some(Access::Read), Some(Access::Write)];
    known.into_iter().find(|&access| access_flags(access) == flags).ok_or(invalid("the flags are unknown"))
}

pub fn access_flags(access: Option<Access>) -> hipMemAccessFlags {
    match access {
        None => hipMemAccessFlagsProtNone,
        Some(Access::Read) => hipMemAccessFlagsProtRead,
        Some(Access::Write) => hipMemAccessFlagsProtReadWrite,
    }
}

/// For the calls that only some releases refuse during a capture.
pub fn forbid_in_capture() -> Result<()> {
    if RELEASE.guards_configuration_in_capture { Ok(runtime().captures().forbid_unsafe_call()?) } else { Ok(()) }
}

pub fn device_of(properties: hipMemPoolProps) -> Result<&'static Device> {
    require(properties.allocType == hipMemAllocationTypePinned, "a pool's memory must be pinned")?;
    device_at(properties.location).or_status(hipErrorInvalidValue)
}

pub fn device_at(location: hipMemLocation) -> Result<&'static Device> {
    require(location.kind == hipMemLocationTypeDevice, "the location must be a device")?;
    location.id.get()
}

/// The three reuse rules are 32-bit values, and the rest 64-bit.
#[hip_api]
fn hipMemPoolGetAttribute(pool: Handle<MemPool>, attribute: hipMemPoolAttr, value: Untyped) -> Result<()> {
    let pool = pool.get()?;
    let (policy, usage) = (pool.policy(), pool.usage());
    match attribute {
        hipMemPoolReuseFollowEventDependencies => value.set(i32::from(policy.follow_event_dependencies)),
        hipMemPoolReuseAllowOpportunistic => value.set(i32::from(policy.opportunistic)),
        hipMemPoolReuseAllowInternalDependencies => value.set(i32::from(policy.internal_dependencies)),
        hipMemPoolAttrReleaseThreshold => value.set(policy.release_threshold),
        hipMemPoolAttrReservedMemCurrent => value.set(usage.reserved),
        hipMemPoolAttrReservedMemHigh => value.set(usage.reserved_high),
        hipMemPoolAttrUsedMemCurrent => value.set(usage.used),
        hipMemPoolAttrUsedMemHigh => value.set(usage.used_high),
        _ => Err(invalid("the attribute is unknown")),
    }
}

#[hip_api]
fn hipMemPoolSetAttribute(pool: Handle<MemPool>, attribute: hipMemPoolAttr, value: Untyped) -> Result<()> {
    let pool = pool.get()?;
    let is_on = || value.get::<i32>().map(|value| value != 0);
    let require_zero = || require(value.get::<u64>()? == 0, "a high mark can only be set to 0");
    match attribute {
        hipMemPoolReuseFollowEventDependencies => {
            is_on().map(|on| pool.change_policy(|policy| policy.follow_event_dependencies = on))
        }
        hipMemPoolReuseAllowOpportunistic => is_on().map(|on| pool.change_policy(|policy| policy.opportunistic = on)),
        hipMemPoolReuseAllowInternalDependencies => {
            is_on().map(|on| pool.change_policy(|policy| policy.internal_dependencies = on))
        }
        hipMemPoolAttrReleaseThreshold => {
            value.get().map(|bytes| pool.change_policy(|policy| policy.release_threshold = bytes))
        }
        hipMemPoolAttrReservedMemHigh => require_zero().map(|()| pool.reset_reserved_high()),
        hipMemPoolAttrUsedMemHigh => require_zero().map(|()| pool.reset_used_high()),
        _ => Err(invalid("the attribute is unknown, or can only be read")),
    }
}
