//! Reserved addresses, and the physical memory that is mapped into them.

use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use emu_core::{Access, Allocation, MemoryKind, PhysicalMemory};

use crate::boundary;
use crate::pool::Pool;
use crate::prelude::*;

/// Each with how often the program holds it. A handle outlives its last release for as long as the memory is mapped.
static HANDLES: Table<(Arc<PhysicalMemory>, u32)> = Table::new(Status::ERROR_INVALID_ALLOCATION);

/// Reservations that are usable as they are. HIP 7 makes managed memory of them.
static PLAIN_RANGES: Table<Allocation> = Table::new(Status::ERROR_INVALID_ALLOCATION);

/// `hsa_access_permission_t` has a bit for reading and one for writing.
const PERMISSIONS: [Option<Access>; 4] = [None, Some(Access::Read), Some(Access::Write), Some(Access::Write)];

#[derive(Clone, Copy)]
#[repr(C)]
struct Grant {
    permission: u32,
    agent: Agent,
}

/// The note of our physical memory.
struct Handle(u64);

impl Handle {
    const MAX_BYTES: u64 = 1 << 40;

    /// AMD's runtime takes a handle for an address, with the whole allocation behind it. No pointer looks like these.
    fn new(size: u64) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1 << 60);
        Self(NEXT.fetch_add(size.min(Self::MAX_BYTES), Relaxed))
    }
}

fn retain(physical: Arc<PhysicalMemory>) -> Result<u64> {
    let &Handle(handle) = physical.note().ok_or(Status::ERROR_INVALID_ALLOCATION)?;
    HANDLES.with(handle, |(_, count)| *count += 1).unwrap_or_else(|_| _ = HANDLES.add_as(handle, (physical, 1)));
    Ok(handle)
}

#[hsa_api]
fn hsa_amd_vmem_address_reserve(address: Out<u64>, size: u64, wish: u64, flags: u64) -> Result {
    hsa_amd_vmem_address_reserve_align(address, size, wish, 0, flags)
}

#[hsa_api]
fn hsa_amd_vmem_address_reserve_align(address: Out<u64>, size: u64, wish: u64, alignment: u64, flags: u64) -> Result {
    const NO_REGISTER: u64 = 1;
    if flags & NO_REGISTER != 0 {
        let allocation = runtime()?.device(0)?.allocate(MemoryKind::Managed, size, 0)?;
        return address.set_with(|| Ok(PLAIN_RANGES.add_as(allocation.address(), allocation)));
    }
    address.set_with(|| Ok(runtime()?.memory().reserve(size, alignment, wish)?))
}

#[hsa_api]
fn hsa_amd_vmem_address_free(address: u64, _size: u64) -> Result {
    PLAIN_RANGES.remove(address).map(drop).or_else(|_| Ok(runtime()?.memory().end_reservation(address).map(drop)?))
}

#[hsa_api]
fn hsa_amd_vmem_handle_create(pool: Pool, size: u64, _kind: u32, _flags: u64, handle: Out<u64>) -> Result {
    let (device, kind) = pool.source()?;
    handle.set_with(|| retain(PhysicalMemory::new(device, kind, size, Handle::new(size))?))
}

#[hsa_api]
fn hsa_amd_vmem_retain_alloc_handle(handle: Out<u64>, address: u64) -> Result {
    handle.set_with(|| retain(runtime()?.memory().physical_at(address)?))
}

#[hsa_api]
fn hsa_amd_vmem_handle_release(handle: u64) -> Result {
    let was_last = HANDLES.with(handle, |(_, count)| std::mem::replace(count, *count - 1) == 1)?;
    if was_last { HANDLES.remove(handle).map(drop) } else { Ok(()) }
}

#[hsa_api]
fn hsa_amd_vmem_map(address: u64, size: u64, offset: u64, handle: u64, _flags: u64) -> Result {
    if offset != 0 {
        return Err(crate::unsupported::refuse("hsa_amd_vmem_map with an offset"));
    }
    Ok(runtime()?.memory().map(address, size, &HANDLES.get(handle)?.0)?)
}

#[hsa_api]
fn hsa_amd_vmem_unmap(address: u64, size: u64) -> Result {
    Ok(runtime()?.memory().unmap(address, size).map(drop)?)
}

/// The host always has access.
#[hsa_api]
fn hsa_amd_vmem_set_access(address: u64, size: u64, grants: Array<Grant>, count: usize) -> Result {
    for Grant { permission, agent } in grants.first(count)? {
        let access = *PERMISSIONS.get(permission as usize).ok_or(Status::ERROR_INVALID_ARGUMENT)?;
        runtime()?.memory().set_access(address, size, agent.device()?.map(|device| (device, access)).as_slice())?;
    }
    Ok(())
}

#[hsa_api]
fn hsa_amd_vmem_get_access(address: u64, permission: Out<u32>, agent: Agent) -> Result {
    permission.set(runtime()?.memory().access(address, agent.gpu()?)?.map_or(0, |access| access as u32))
}

#[hsa_api]
fn hsa_amd_vmem_export_shareable_handle(descriptor: Out<i32>, handle: u64, _flags: u64) -> Result {
    descriptor.set_with(|| Ok(HANDLES.get(handle)?.0.export()?.into_raw_fd()))
}

#[hsa_api]
fn hsa_amd_vmem_import_shareable_handle(descriptor: i32, handle: Out<u64>) -> Result {
    let (file, note) = (boundary::descriptor(descriptor)?, Handle::new(Handle::MAX_BYTES));
    handle.set_with(|| retain(PhysicalMemory::import(runtime()?.device(0)?, file, note)?))
}
