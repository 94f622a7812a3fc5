//! Hints about where memory should live. Here it has one home, so they are remembered and move nothing.

use emu_core::{Advice, AllocationInfo, Coherence, Error, MemoryKind, Operation, Place};

use super::pointer::NO_DEVICE;
use super::pool::{device_at, forbid_in_capture};
use crate::prelude::*;

/// `hipCpuDeviceId`.
const HOST: Ordinal = Ordinal(-1);

#[hip_api]
fn hipMemPrefetchAsync(address: Address, bytes: u64, device: Ordinal, stream: StreamHandle) -> Result<()> {
    hipMemPrefetchAsync_v2(address, bytes, location_of(device), 0, stream)
}

#[hip_api]
fn hipMemPrefetchAsync_v2(
    address: Address,
    bytes: u64,
    location: hipMemLocation,
    flags: u32,
    stream: StreamHandle,
) -> Result<()> {
    forbid_in_capture()?;
    require(flags == 0, "the flags must be 0")?;
    let allocation = locate(address, bytes)?;
    let mut queue = stream.get()?;
    let place = place_at(location)?;
    if let Place::Device(ordinal) = place {
        let device = runtime().device(ordinal)?;
        if allocation.is_none() && !device.model().has_xnack() {
            return Err(Error::NotSupported("without HSA_XNACK=1, prefetching pageable memory to a device").into());
        }
        if stream.is_null_stream() {
            queue = device.null_stream().clone();
        }
    }
    runtime().memory().note_prefetch(address.0, bytes, place);
    // It still orders the null stream and the blocking streams, as any command does. AMD's runtime never captures it.
    if queue.is_capturing() { Ok(()) } else { Ok(queue.enqueue(Operation::Empty)?) }
}

#[hip_api]
fn hipMemAdvise(address: Address, bytes: u64, advice: hipMemoryAdvise, device: Ordinal) -> Result<()> {
    hipMemAdvise_v2(address, bytes, advice, location_of(device))
}

#[hip_api]
fn hipMemAdvise_v2(address: Address, bytes: u64, advice: hipMemoryAdvise, location: hipMemLocation) -> Result<()> {
    forbid_in_capture()?;
    let advice = match (advice, place_at(location)) {
        (hipMemAdviseSetReadMostly, _) => Advice::ReadMostly(true),
        (hipMemAdviseUnsetReadMostly, _) => Advice::ReadMostly(false),
        (_, Err(nowhere)) => return Err(nowhere),
        (hipMemAdviseSetPreferredLocation, Ok(place)) => Advice::PreferredPlace(Some(place)),
        (hipMemAdviseUnsetPreferredLocation, _) => Advice::PreferredPlace(None),
        (hipMemAdviseSetAccessedBy, Ok(place)) => Advice::AccessedBy(place, true),
        (hipMemAdviseUnsetAccessedBy, Ok(place)) => Advice::AccessedBy(place, false),
        (hipMemAdviseSetCoarseGrain, _) => Advice::CoarseGrain(true),
        (hipMemAdviseUnsetCoarseGrain, _) => Advice::CoarseGrain(false),
        _ => return Err(invalid("the advice is unknown")),
    };
    Ok(runtime().memory().advise(address.0, bytes, advice)?)
}

#[hip_api]
fn hipMemRangeGetAttribute(
    value: Untyped,
    value_bytes: usize,
    attribute: hipMemRangeAttribute,
    address: Address,
    bytes: u64,
) -> Result<()> {
    let count = value_bytes / size_of::<i32>();
    let has_room = count == 1 || count > 1 && attribute == hipMemRangeAttributeAccessedBy;
    require(has_room && value_bytes.is_multiple_of(size_of::<i32>()), "the size does not suit the attribute")?;
    let allocation = locate(address, bytes)?;
    let attributes = runtime().memory().range_attributes(address.0, bytes);
    match attribute {
        hipMemRangeAttributeReadMostly => value.set(i32::from(attributes?.is_read_mostly)),
        hipMemRangeAttributePreferredLocation => value.set(ordinal_of(attributes?.preferred_place)),
        hipMemRangeAttributeLastPrefetchLocation => value.set(ordinal_of(attributes?.last_prefetch)),
        hipMemRangeAttributeAccessedBy => {
            let places = attributes?.accessed_by;
            OutArray::from(value).fill_from((0..count).map(|index| ordinal_of(places.get(index).copied())))
        }
        hipMemRangeAttributeCoherencyMode => {
            let advised = attributes.map(|attributes| attributes.coherence);
            value.set(match advised.or_else(|error| allocation.map(fixed_coherence).ok_or(error))? {
                Coherence::FineGrain => hipMemRangeCoherencyModeFineGrain,
                Coherence::CoarseGrain => hipMemRangeCoherencyModeCoarseGrain,
                Coherence::Mixed => hipMemRangeCoherencyModeIndeterminate,
            })
        }
        _ => Err(invalid("the attribute is unknown")),
    }
}

#[hip_api]
fn hipMemRangeGetAttributes(
    values: In<Untyped>,
    sizes: In<usize>,
    attributes: In<hipMemRangeAttribute>,
    count: usize,
    address: Address,
    bytes: u64,
) -> Result<()> {
    require(count > 0, "no attribute was asked for")?;
    let is_on_host = locate(address, bytes)?.is_some_and(|allocation| allocation.kind != MemoryKind::Device);
    require(is_on_host, "the range is neither managed nor pinned memory")?;
    (0..count).try_for_each(|index| {
        hipMemRangeGetAttribute(values.at(index)?, sizes.at(index)?, attributes.at(index)?, address, bytes)
    })
}

/// The host and every stream can use managed memory at any time, which is all that any attachment promises.
#[hip_api]
fn hipStreamAttachMemAsync(stream: StreamHandle, address: Address, bytes: u64, flags: u32) -> Result<()> {
    address.check()?;
    let device = stream.get()?.device();
    require(matches!(flags, hipMemAttachGlobal | hipMemAttachHost | hipMemAttachSingle), "the flags are unknown")?;
    require(flags != hipMemAttachSingle || !stream.0.is_null(), "memory cannot belong to the null stream alone")?;
    match runtime().memory().find(address.0) {
        Some(allocation) if allocation.kind == MemoryKind::Device => Ok(()),
        Some(allocation) => require(bytes == 0 || bytes == allocation.size, "an allocation is attached whole"),
        None => require(device.model().has_xnack() && bytes > 0, "pageable memory needs a size, and HSA_XNACK=1"),
    }
}

/// Of memory that advice cannot change.
fn fixed_coherence(allocation: AllocationInfo) -> Coherence {
    let is_fine = match allocation.kind {
        MemoryKind::Device => matches!(allocation.flags, hipDeviceMallocFinegrained | hipDeviceMallocUncached),
        MemoryKind::Pinned | MemoryKind::Managed => allocation.flags & hipHostMallocNonCoherent == 0,
    };
    if is_fine { Coherence::FineGrain } else { Coherence::CoarseGrain }
}

fn locate(address: Address, bytes: u64) -> Result<Option<AllocationInfo>> {
    address.check().and(require(bytes > 0, "the range is empty"))?;
    Ok(runtime().memory().locate(address.0, bytes)?)
}

fn location_of(id: Ordinal) -> hipMemLocation {
    hipMemLocation { kind: if id == HOST { hipMemLocationTypeHost } else { hipMemLocationTypeDevice }, id }
}

fn place_at(location: hipMemLocation) -> Result<Place> {
    match location.kind {
        hipMemLocationTypeHost | hipMemLocationTypeHostNuma | hipMemLocationTypeHostNumaCurrent => Ok(Place::Host),
        _ => Ok(Place::Device(device_at(location)?.ordinal())),
    }
}

fn ordinal_of(place: Option<Place>) -> Ordinal {
    match place {
        Some(Place::Device(ordinal)) => Ordinal(ordinal as i32),
        Some(Place::Host) => HOST,
        None => NO_DEVICE,
    }
}
