//! Allocating, locking and sharing memory, and asking what a pointer is.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use emu_core::{Allocation, AllocationInfo, MemoryKind, MemoryTicket, PAGE, Place};

use crate::boundary;
use crate::pool::{COARSE_GRAINED, FINE_GRAINED, Pool};
use crate::prelude::*;

/// Each with the flags of its pool.
static ALLOCATIONS: Table<(Allocation, u32)> = Table::new(Status::ERROR_INVALID_ALLOCATION);
/// How often the range at each address has been locked.
static LOCKS: Mutex<BTreeMap<u64, u32>> = Mutex::new(BTreeMap::new());

fn core_flags(pool_flags: u32) -> u32 {
    if pool_flags == COARSE_GRAINED { AllocationInfo::NON_COHERENT } else { 0 }
}

/// Memory of our own that the host and every device see. It starts as zeros.
pub fn visible_to_all(size: u64) -> Result<Allocation> {
    let mut allocation = runtime()?.device(0)?.allocate(MemoryKind::Pinned, size, 0)?;
    allocation.bytes_mut().fill(0);
    Ok(allocation)
}

#[hsa_api]
fn hsa_amd_memory_pool_allocate(pool: Pool, size: u64, _flags: u32, address: Out<u64>) -> Result {
    let (device, kind) = pool.source()?;
    let size = size.checked_next_multiple_of(PAGE).ok_or(Status::ERROR_INVALID_ALLOCATION)?;
    address.set_with(|| {
        let allocation = device.allocate(kind, size, core_flags(pool.flags()))?;
        Ok(ALLOCATIONS.add_as(allocation.address(), (allocation, pool.flags())))
    })
}

#[hsa_api]
fn hsa_amd_memory_pool_free(address: u64) -> Result {
    if address == 0 { Ok(()) } else { ALLOCATIONS.remove(address).map(drop) }
}

/// Access is never taken away again.
#[hsa_api]
fn hsa_amd_agents_allow_access(count: u32, agents: Array<Agent>, _flags: Data, address: u64) -> Result {
    require(count > 0)?;
    let memory = runtime()?.memory();
    for agent in agents.first(count)? {
        agent.device()?.map_or(Ok(()), |device| memory.share(address, device.ordinal()))?;
    }
    Ok(())
}

#[hsa_api]
fn hsa_amd_memory_lock(address: u64, size: u64, _agents: Data, _count: i32, on_device: Out<u64>) -> Result {
    on_device.set_with(|| lock(address, size, COARSE_GRAINED).and(Ok(address)))
}

#[hsa_api]
fn hsa_amd_memory_lock_to_pool(
    address: u64,
    size: u64,
    _agents: Data,
    _count: i32,
    pool: Pool,
    _flags: u32,
    on_device: Out<u64>,
) -> Result {
    on_device.set_with(|| pool.source().and_then(|_| lock(address, size, pool.flags())).and(Ok(address)))
}

pub fn lock(address: u64, size: u64, pool_flags: u32) -> Result {
    let (memory, mut locks) = (runtime()?.memory(), LOCKS.lock());
    if !memory.is_reserved(address) {
        boundary::register(memory, address, size, core_flags(pool_flags))?;
    }
    *locks.entry(address).or_default() += 1;
    Ok(())
}

#[hsa_api]
fn hsa_amd_memory_unlock(address: u64) -> Result {
    let (memory, mut locks) = (runtime()?.memory(), LOCKS.lock());
    let count = locks.get_mut(&address).ok_or(Status::ERROR_INVALID_ARGUMENT)?;
    *count -= 1;
    if *count == 0 {
        locks.remove(&address);
        memory.unregister(address);
    }
    Ok(())
}

/// These are only hints.
#[hsa_api(alias = "hsa_memory_deregister")]
fn hsa_memory_register(address: u64, size: u64) -> Result {
    require(address == 0 || size > 0)
}

/// `hsa_amd_pointer_info_t`
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PointerInfo {
    size: u32,
    kind: u32,
    on_device: u64,
    on_host: u64,
    bytes: u64,
    user_data: u64,
    owner: Agent,
    flags: u32,
    padding: u32,
}

/// It knows what HIP has allocated too.
#[hsa_api]
fn hsa_amd_pointer_info(
    address: u64,
    output: Value,
    allocate: Option<extern "C" fn(usize) -> Value>,
    count: Out<u32>,
    agents: Out<Value>,
) -> Result {
    let (runtime, size) = (runtime()?, output.stated_size()?.min(size_of::<PointerInfo>()));
    let is_known =
        |it: &AllocationInfo| it.kind != MemoryKind::Managed && !crate::shared_virtual::starts_at(it.address);
    let found = runtime.memory().find(address).filter(is_known);
    let info = PointerInfo { size: size as u32, ..found.map(describe).transpose()?.unwrap_or(Zeroable::zeroed()) };
    output.set_bytes(&bytemuck::bytes_of(&info)[..size])?;
    let Some(allocate) = allocate.filter(|_| found.is_some()) else { return Ok(()) };
    let viewers = runtime.devices().iter().filter(|it| it.permissions().allows(address, 1, emu_core::Access::Read));
    let viewers = Vec::from_iter(viewers.map(|device| Agent::of(Place::Device(device.ordinal()))));
    let list = allocate(size_of_val(&viewers[..]));
    list.set_bytes(bytemuck::cast_slice(&viewers))?;
    count.set(viewers.len() as u32).and(agents.set(list))
}

fn describe(AllocationInfo { address, size, kind, device, .. }: AllocationInfo) -> Result<PointerInfo> {
    const ALLOCATED: u32 = 1;
    const LOCKED: u32 = 2;
    let (owner, usual_flags) = match kind {
        MemoryKind::Device => (Agent::of(Place::Device(device)), COARSE_GRAINED),
        _ => (Agent::HOST, FINE_GRAINED),
    };
    Ok(PointerInfo {
        kind: if runtime()?.memory().is_reserved(address) { ALLOCATED } else { LOCKED },
        on_device: address,
        on_host: address,
        bytes: size,
        owner,
        flags: ALLOCATIONS.with(address, |(_, flags)| *flags).unwrap_or(usual_flags),
        ..Zeroable::zeroed()
    })
}

#[hsa_api]
fn hsa_amd_ipc_memory_create(address: u64, _size: u64, handle: Value) -> Result {
    handle.set(runtime()?.export_memory(address)?)
}

#[hsa_api]
fn hsa_amd_ipc_memory_attach(
    handle: Array<MemoryTicket>,
    _size: u64,
    count: u32,
    agents: Array<Agent>,
    address: Out<u64>,
) -> Result {
    let first = agents.first(count.min(1))?.first().map_or(Ok(None), |agent| agent.device())?;
    address.set_with(|| Ok(first.map_or(runtime()?.device(0), Ok)?.open_memory(&handle.first(1)?[0])?))
}

#[hsa_api]
fn hsa_amd_ipc_memory_detach(address: u64) -> Result {
    Ok(runtime()?.close_memory(address)?)
}
