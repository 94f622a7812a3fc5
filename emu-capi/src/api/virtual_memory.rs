//! Virtual memory management: the program reserves addresses, and maps physical memory into them.

use emu_core::{Device, MemoryKind, PAGE, PhysicalMemory};
use parking_lot::Mutex;

use super::interprocess::{give_descriptor, take_descriptor};
use super::pool::{access_flags, access_of, device_at};
use crate::boundary::handle::object;
use crate::prelude::*;

object!(PhysicalMemory, "allocation", null: hipErrorInvalidValue, stale: hipErrorInvalidValue);

/// What the C interface keeps with physical memory.
struct Note {
    properties: hipMemAllocationProp,
    /// The handle lasts while there are any, or the memory is mapped.
    references: Mutex<usize>,
}

#[hip_api]
fn hipMemGetAllocationGranularity(
    granularity: Out<u64>,
    properties: In<hipMemAllocationProp>,
    option: hipMemAllocationGranularity_flags,
) -> Result<()> {
    home_of(properties.get()?).or_status(hipErrorInvalidValue)?;
    require(option.name().is_some(), "the option is unknown")?;
    granularity.set(PAGE)
}

#[hip_api]
fn hipMemAddressReserve(address: Out<Address>, bytes: u64, alignment: u64, wish: Address, flags: u64) -> Result<()> {
    require(flags == 0, "the flags must be 0")?;
    address.set_with(|| match runtime().memory().reserve(bytes, alignment, wish.0) {
        Err(emu_core::Error::InvalidValue(problem)) => Err(RELEASE.bad_reservation.because(problem)),
        start => Ok(Address(start?)),
    })
}

#[hip_api]
fn hipMemAddressFree(address: Address, bytes: u64) -> Result<()> {
    require(bytes > 0, "the range is empty")?;
    runtime().memory().end_reservation(address.0)?.iter().try_for_each(|memory| release(memory, 0))
}

#[hip_api]
fn hipMemCreate(
    allocation: Out<Handle<PhysicalMemory>>,
    bytes: u64,
    properties: In<hipMemAllocationProp>,
    flags: u64,
) -> Result<()> {
    require(flags == 0, "the flags must be 0")?;
    let properties = properties.get()?;
    let (device, kind) = home_of(properties)?;
    // Any other value only rules out an export: AMD's own tests leave this field uninitialised.
    if matches!(properties.requestedHandleType, hipMemHandleTypeWin32 | hipMemHandleTypeWin32Kmt) {
        return Err(emu_core::Error::NotSupported("a Windows handle").into());
    }
    allocation.set_with(|| retain(PhysicalMemory::new(device, kind, bytes, Note::new(properties))?))
}

#[hip_api]
fn hipMemRetainAllocationHandle(allocation: Out<Handle<PhysicalMemory>>, address: Address) -> Result<()> {
    allocation.set_with(|| retain(runtime().memory().physical_at(address.0)?))
}

#[hip_api]
fn hipMemRelease(allocation: Handle<PhysicalMemory>) -> Result<()> {
    release(&allocation.get()?, 1)
}

#[hip_api]
fn hipMemGetAllocationPropertiesFromHandle(
    properties: Out<hipMemAllocationProp>,
    allocation: Handle<PhysicalMemory>,
) -> Result<()> {
    properties.set(Note::of(&*allocation.get()?)?.properties)
}

#[hip_api]
fn hipMemMap(address: Address, bytes: u64, offset: u64, allocation: Handle<PhysicalMemory>, flags: u64) -> Result<()> {
    require(offset == 0 && flags == 0, "the offset and the flags must be 0")?;
    Ok(runtime().memory().map(address.0, bytes, &allocation.get()?)?)
}

#[hip_api]
fn hipMemUnmap(address: Address, bytes: u64) -> Result<()> {
    runtime().memory().unmap(address.0, bytes)?.iter().try_for_each(|memory| release(memory, 0))
}

/// Only a sparse array could be mapped, and HIP has no way to create one.
#[hip_api]
fn hipMemMapArrayAsync(_mappings: Address, _count: u32, _stream: StreamHandle) -> Result<()> {
    Err(invalid("no array is sparse").announced())
}

/// The host can use every mapping already, so a grant to it is only checked.
#[hip_api]
fn hipMemSetAccess(address: Address, bytes: u64, grants: In<hipMemAccessDesc>, count: usize) -> Result<()> {
    require(count > 0, "there is no grant")?;
    let is_on_host = runtime().memory().physical_at(address.0)?.kind() == MemoryKind::Pinned;
    let mut to_devices = Vec::new();
    for index in 0..count {
        let hipMemAccessDesc { location, flags } = grants.at(index)?;
        let access = access_of(flags)?;
        if !(is_on_host && location.kind == hipMemLocationTypeHost) {
            to_devices.push((device_at(location).or_status(hipErrorInvalidValue)?, access));
        }
    }
    Ok(runtime().memory().set_access(address.0, bytes, &to_devices)?)
}

#[hip_api]
fn hipMemGetAccess(flags: Out<u64>, location: In<hipMemLocation>, address: Address) -> Result<()> {
    let device = device_at(location.get()?).or_status(hipErrorInvalidValue)?;
    flags.set(access_flags(runtime().memory().access(address.0, device)?).0 as u64)
}

#[hip_api]
fn hipMemExportToShareableHandle(
    descriptor: Out<i32>,
    allocation: Handle<PhysicalMemory>,
    kind: hipMemAllocationHandleType,
    flags: u64,
) -> Result<()> {
    let allocation = allocation.get()?;
    require(flags == 0, "the flags must be 0")?;
    require(kind == Note::of(&allocation)?.properties.requestedHandleType, "the memory was not created for this")?;
    give_descriptor(descriptor, kind, || allocation.export())
}

#[hip_api]
fn hipMemImportFromShareableHandle(
    allocation: Out<Handle<PhysicalMemory>>,
    descriptor: Address,
    kind: hipMemAllocationHandleType,
) -> Result<()> {
    let device = current_device();
    let properties = hipMemAllocationProp {
        kind: hipMemAllocationTypePinned,
        requestedHandleType: kind,
        location: hipMemLocation { kind: hipMemLocationTypeDevice, id: Ordinal::of(device) },
        ..bytemuck::Zeroable::zeroed()
    };
    allocation
        .set_with(|| retain(PhysicalMemory::import(device, take_descriptor(descriptor, kind)?, Note::new(properties))?))
}

/// The descriptor is not a real dma-buf, but it can be imported as physical memory, or mapped.
#[hip_api]
fn hipMemGetHandleForAddressRange(
    descriptor: Out<i32>,
    address: Address,
    bytes: u64,
    kind: u32,
    flags: u64,
) -> Result<()> {
    require(kind == hipMemRangeHandleTypeDmaBufFd, "the type of handle is unknown")?;
    require(flags & !hipMemRangeFlagDmaBufMappingTypePcie == 0, "a flag is unknown")?;
    give_descriptor(descriptor, hipMemHandleTypePosixFileDescriptor, || runtime().export_range(address.0, bytes))
}

fn retain(memory: Arc<PhysicalMemory>) -> Result<Handle<PhysicalMemory>> {
    let mut references = Note::of(&memory)?.references.lock();
    *references += 1;
    Ok(Handle::of(memory.clone()))
}

/// Gives up `count` references, and ends the handle if nothing keeps it.
fn release(memory: &Arc<PhysicalMemory>, count: usize) -> Result<()> {
    let mut references = Note::of(memory)?.references.lock();
    *references = references.checked_sub(count).ok_or(invalid("the handle has been released already"))?;
    let unused = Handle::find(&**memory).filter(|_| *references == 0 && !memory.is_mapped());
    unused.map_or(Ok(()), |handle| handle.destroy().map(drop))
}

fn home_of(properties: hipMemAllocationProp) -> Result<(&'static Device, MemoryKind)> {
    let is_pinned = matches!(properties.kind, hipMemAllocationTypePinned | hipMemAllocationTypeUncached);
    require(is_pinned, "physical memory must be pinned")?;
    match properties.location.kind {
        hipMemLocationTypeHost => Ok((current_device(), MemoryKind::Pinned)),
        hipMemLocationTypeDevice => {
            Ok((properties.location.id.get().or_status(RELEASE.bad_physical_location)?, MemoryKind::Device))
        }
        _ => Err(invalid("the location must be a device or the host")),
    }
}

impl Note {
    fn new(properties: hipMemAllocationProp) -> Self {
        Self { properties, references: Mutex::new(0) }
    }

    fn of(memory: &PhysicalMemory) -> Result<&Self> {
        memory.note().ok_or(invalid("the memory was not created through HIP"))
    }
}
