//! What the runtime knows about an address. Host and device see each allocation at the same one.

use bytemuck::Zeroable;
use emu_core::{AllocationInfo, MemoryKind};

use crate::prelude::*;

/// `hipInvalidDeviceId`.
pub const NO_DEVICE: Ordinal = Ordinal(-2);
const NOT_ALLOCATED: &str = "the address is in no live allocation";

#[hip_api]
fn hipPointerGetAttributes(attributes: Out<hipPointerAttribute_t>, address: Address) -> Result<()> {
    require(!address.is_null() || RELEASE.describes_null_pointer, "the address is null")?;
    let Ok(allocation) = allocation_at(address) else {
        require(RELEASE.describes_unknown_pointer, NOT_ALLOCATED)?;
        let kind = hipMemoryTypeUnregistered;
        return attributes.set(hipPointerAttribute_t { kind, device: NO_DEVICE, ..Zeroable::zeroed() });
    };
    attributes.set(hipPointerAttribute_t {
        kind: (RELEASE.memory_type)(match allocation.kind {
            MemoryKind::Device => hipMemoryTypeDevice,
            MemoryKind::Pinned => hipMemoryTypeHost,
            MemoryKind::Managed => hipMemoryTypeManaged,
        }),
        device: Ordinal(allocation.device as i32),
        devicePointer: address,
        hostPointer: if allocation.kind == MemoryKind::Device { Address::NULL } else { address },
        isManaged: (allocation.kind == MemoryKind::Managed).into(),
        allocationFlags: allocation.flags,
    })
}

/// Each answer has the width that AMD's runtime writes, which is not always the documented one. An address in no
/// allocation gets its zero, and an error.
#[hip_api]
fn hipPointerGetAttribute(value: Untyped, attribute: hipPointer_attribute, address: Address) -> Result<()> {
    value.check().and(address.check())?;
    let found = allocation_at(address);
    let allocation = found.as_ref().ok();
    let is_on_host = allocation.map(|allocation| allocation.kind != MemoryKind::Device);
    match attribute {
        HIP_POINTER_ATTRIBUTE_MEMORY_TYPE if Handle::<emu_core::Array>::from(address).get().is_ok() => {
            return value.set((RELEASE.memory_type)(hipMemoryTypeArray));
        }
        HIP_POINTER_ATTRIBUTE_MEMORY_TYPE => value.set((RELEASE.memory_type)(match is_on_host {
            Some(true) => hipMemoryTypeHost,
            Some(false) => hipMemoryTypeDevice,
            None => hipMemoryTypeUnregistered,
        })),
        HIP_POINTER_ATTRIBUTE_DEVICE_POINTER => value.set(allocation.map_or(Address::NULL, |_| address)),
        HIP_POINTER_ATTRIBUTE_HOST_POINTER if is_on_host == Some(true) => value.set(address),
        HIP_POINTER_ATTRIBUTE_HOST_POINTER => {
            value.set(Address::NULL).and(Err(invalid("the memory is not the host's")))
        }
        HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS => value.set(runtime().memory().is_synchronous(address.0)),
        HIP_POINTER_ATTRIBUTE_BUFFER_ID => value.set(allocation.map_or(0, |it| it.id as u32)),
        HIP_POINTER_ATTRIBUTE_IS_MANAGED => value.set(allocation.is_some_and(|it| it.kind == MemoryKind::Managed)),
        HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL => value.set(allocation.map_or(NO_DEVICE, |it| Ordinal(it.device as i32))),
        HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR => value.set(allocation.map_or(0, |it| it.address)),
        HIP_POINTER_ATTRIBUTE_RANGE_SIZE => value.set(allocation.map_or(0, |it| it.size as u32)),
        HIP_POINTER_ATTRIBUTE_MAPPED => value.set(allocation.is_some()),
        HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS => return value.set(allocation.map_or(0, |it| it.flags)),
        _ if attribute.name().is_some() => Err(hipErrorNotSupported.because("AMD's runtime does not report this")),
        _ => Err(invalid("the attribute is unknown")),
    }?;
    found.map(drop)
}

#[hip_api]
fn hipPointerSetAttribute(value: In<u32>, attribute: hipPointer_attribute, address: Address) -> Result<()> {
    address.check().and(require(attribute == HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, "the attribute cannot be set"))?;
    let value = value.get()?;
    require(value <= 1, "the value must be 0 or 1")?;
    allocation_at(address).or_status(hipErrorInvalidDevicePointer)?;
    Ok(runtime().memory().set_synchronous(address.0, value == 1)?)
}

#[hip_api]
fn hipDrvPointerGetAttributes(
    count: u32,
    attributes: In<hipPointer_attribute>,
    values: In<Untyped>,
    address: Address,
) -> Result<()> {
    require(count > 0, "no attribute was asked for").and(address.check())?;
    for index in 0..count as usize {
        // This form answers what it can, and succeeds.
        let _unanswered = hipPointerGetAttribute(values.at(index)?, attributes.at(index)?, address);
    }
    Ok(())
}

#[hip_api]
fn hipMemGetAddressRange(base: Out<Address>, bytes: Out<u64>, address: Address) -> Result<()> {
    let allocation = allocation_at(address).or_status(hipErrorNotFound)?;
    base.set_if_given(Address(allocation.address));
    bytes.set_if_given(allocation.size);
    Ok(())
}

#[hip_api]
fn hipMemPtrGetInfo(address: Address, bytes: Out<u64>) -> Result<()> {
    bytes.set(allocation_at(address)?.size)
}

#[hip_api]
fn hipHostGetDevicePointer(on_device: Out<Address>, on_host: Address, flags: u32) -> Result<()> {
    require(flags == 0, "the flags must be 0")?;
    allocation_at(on_host)?;
    on_device.set(on_host)
}

#[hip_api]
fn hipHostGetFlags(flags: Out<u32>, address: Address) -> Result<()> {
    let allocation = allocation_at(address)?;
    require(allocation.kind != MemoryKind::Device, "the memory is not the host's")?;
    flags.set(allocation.flags)
}

fn allocation_at(address: Address) -> Result<AllocationInfo> {
    runtime().memory().find(address.0).ok_or(invalid(NOT_ALLOCATED))
}
