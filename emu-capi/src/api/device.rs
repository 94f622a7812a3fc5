//! Starting up, and finding, choosing, awaiting and resetting devices.

use emu_core::{MemPool, Stream};

use super::properties::{pci_address, uuid};
use crate::prelude::*;
use crate::process::check_devices;
use crate::thread::{set_current_device, set_default_device};

#[hip_api]
fn hipInit(flags: u32) -> Result<()> {
    require(flags == 0, "the flags must be 0")
}

#[hip_api(alias = "hipDriverGetVersion", needs_no_device)]
fn hipRuntimeGetVersion(version: Out<i32>) -> Result<()> {
    version.set(RELEASE.version)
}

#[hip_api(needs_no_device)]
fn hipGetDeviceCount(count: Out<i32>) -> Result<()> {
    count.set(runtime().devices().len() as i32)?;
    check_devices()
}

#[hip_api]
pub fn hipGetDevice(device: Out<Ordinal>) -> Result<()> {
    device.set(Ordinal::of(current_device()))
}

#[hip_api]
fn hipSetDevice(device: Ordinal) -> Result<()> {
    device.get().map(set_current_device)
}

/// Every device can be used, so the first of the list is.
#[hip_api]
fn hipSetValidDevices(devices: In<Ordinal>, count: i32) -> Result<()> {
    require((0..=runtime().devices().len() as i32).contains(&count), "there are not so many devices")?;
    let devices = (0..count as usize).map(|index| devices.at(index)?.get()).collect::<Result<Vec<_>>>()?;
    devices.into_iter().take(1).for_each(set_default_device);
    Ok(())
}

#[hip_api]
fn hipDeviceGet(device: Out<Ordinal>, ordinal: Ordinal) -> Result<()> {
    device.set_with(|| ordinal.get().map(Ordinal::of))
}

#[hip_api]
pub fn hipDeviceSynchronize() -> Result<()> {
    runtime().captures().forbid_device_wait()?;
    Ok(current_device().synchronize()?)
}

#[hip_api]
fn hipDeviceReset() -> Result<()> {
    let device = current_device();
    device.reset();
    Handle::destroy_all(|stream: &Stream| std::ptr::eq(stream.device(), device));
    Handle::destroy_all(|pool: &MemPool| std::ptr::eq(pool.device(), device));
    super::array::destroy_arrays_of(device);
    super::texture::destroy_textures_of(device);
    Ok(())
}

#[hip_api]
fn hipDeviceGetName(name: OutArray<u8>, capacity: i32, device: Ordinal) -> Result<()> {
    name.set_text(device.get()?.model().product, capacity)
}

#[hip_api]
fn hipDeviceGetUuid(id: Out<hipUUID>, device: Ordinal) -> Result<()> {
    id.set(uuid(device.get()?))
}

#[hip_api]
fn hipDeviceComputeCapability(major: Out<u32>, minor: Out<u32>, device: Ordinal) -> Result<()> {
    let version = device.get()?.model().version;
    minor.check()?;
    major.set(version.0)?;
    minor.set(version.1)
}

#[hip_api]
fn hipDeviceTotalMem(bytes: Out<u64>, device: Ordinal) -> Result<()> {
    bytes.set(device.get()?.model().memory_bytes)
}

#[hip_api]
fn hipMemGetInfo(free: Out<u64>, total: Out<u64>) -> Result<()> {
    free.set_if_given(current_device().free_bytes());
    total.set_if_given(current_device().model().memory_bytes);
    Ok(())
}

#[hip_api]
fn hipDeviceGetPCIBusId(id: OutArray<u8>, capacity: i32, device: Ordinal) -> Result<()> {
    let [domain, bus, slot, function] = pci_address(device.get()?);
    let text = format!("{domain:04x}:{bus:02x}:{slot:02x}.{function:x}");
    id.set_text(&text, capacity)?;
    require(text.len() < capacity as usize, "the id was cut short")
}

#[hip_api]
fn hipDeviceGetByPCIBusId(device: Out<Ordinal>, id: Text) -> Result<()> {
    device.set_with(|| {
        let text = id.get()?;
        let parts: Vec<_> = text.trim().split([':', '.']).map(|part| i32::from_str_radix(part, 16).ok()).collect();
        let found = runtime().devices().iter().find(|device| parts == pci_address(device).map(Some));
        found.map(Ordinal::of).ok_or(invalid("no device has this id"))
    })
}
