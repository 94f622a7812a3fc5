//! The kinds of memory that each agent has, and how other agents reach them.

use emu_core::{Device, MemoryKind, PAGE};

use crate::boundary::Visitor;
use crate::prelude::*;

pub const KERNEL_ARGUMENTS: u32 = 1;
pub const FINE_GRAINED: u32 = 2;
pub const COARSE_GRAINED: u32 = 4;
const EXTENDED_SCOPE: u32 = 8;
/// In place of those flags: a block's shared memory.
const GROUP: u32 = 0;

const HOST_POOLS: [u32; 4] = [FINE_GRAINED, KERNEL_ARGUMENTS | FINE_GRAINED, COARSE_GRAINED, EXTENDED_SCOPE];
const GPU_POOLS: [u32; 4] = [COARSE_GRAINED, EXTENDED_SCOPE, FINE_GRAINED, GROUP];

/// Its agent's handle, above a byte of flags.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Pool(u64);

impl Pool {
    fn all_of(agent: Agent) -> Result<[Self; 4]> {
        let flags = if agent.device()?.is_some() { GPU_POOLS } else { HOST_POOLS };
        Ok(flags.map(|flags| Self(agent.0 << 8 | u64::from(flags))))
    }

    pub fn flags(self) -> u32 {
        self.0 as u8 as u32
    }

    fn owner(self) -> Result<Agent> {
        let (owner, is_listed) = (Agent(self.0 >> 8), |all: [Self; 4]| all.iter().any(|pool| pool.0 == self.0));
        Self::all_of(owner).is_ok_and(is_listed).then_some(owner).ok_or(Status::ERROR_INVALID_MEMORY_POOL)
    }

    /// What to ask the core for.
    pub fn source(self) -> Result<(&'static Device, MemoryKind)> {
        match self.owner()?.device()? {
            Some(_) if self.flags() == GROUP => Err(Status::ERROR_INVALID_ALLOCATION),
            Some(device) => Ok((device, MemoryKind::Device)),
            None => Ok((runtime()?.device(0)?, MemoryKind::Pinned)),
        }
    }
}

#[hsa_api]
fn hsa_amd_agent_iterate_memory_pools(agent: Agent, visit: Visitor<Pool>, data: Data) -> Result {
    each(Pool::all_of(agent)?, visit, data)
}

#[hsa_api]
fn hsa_amd_memory_pool_get_info(pool: Pool, attribute: u32, value: Value) -> Result {
    let (device, is_global) = (pool.owner()?.device()?, pool.flags() != GROUP);
    let size = match device.map(Device::model) {
        Some(model) if is_global => model.memory_bytes,
        Some(model) => model.shared_bytes_per_block.into(),
        None => crate::topology::host_bytes(),
    };
    match attribute {
        0 => value.set(if is_global { 0u32 } else { 3 }),     // SEGMENT
        1 => value.set(pool.flags()),                         // GLOBAL_FLAGS
        2 => value.set(size),                                 // SIZE
        5 => value.set(u8::from(is_global)),                  // RUNTIME_ALLOC_ALLOWED
        6 | 7 | 18 => value.set(PAGE * u64::from(is_global)), // The granules and the alignment
        15 => value.set(u8::from(device.is_none())),          // ACCESSIBLE_BY_ALL
        16 => value.set(size * u64::from(is_global)),         // ALLOC_MAX_SIZE
        17 => value.set(u32::from(device.is_some())),         // LOCATION
        _ => Err(Status::ERROR_INVALID_ARGUMENT),
    }
}

#[hsa_api]
fn hsa_amd_agent_memory_pool_get_info(agent: Agent, pool: Pool, attribute: u32, value: Value) -> Result {
    const WITH_ATOMICS_AND_COHERENCE: u32 = 0x01_01_01;
    let (is_own, is_between_gpus) = (agent == pool.owner()?, agent.device()?.and(pool.owner()?.device()?).is_some());
    let is_out_of_reach = !is_own && pool.flags() == GROUP;
    // GPUs are joined by Infinity Fabric, and to the host by PCIe.
    let [link, distance] = if is_between_gpus { [4, 15] } else { [2, 20] };
    match attribute {
        0 if is_out_of_reach => value.set(0u32),                // ACCESS: never
        0 => value.set(if is_own { 1u32 } else { 2 }),          // ACCESS: by default, or on request
        1 => value.set(u32::from(!is_own && !is_out_of_reach)), // NUM_LINK_HOPS
        2 if is_own || is_out_of_reach => Ok(()),               // LINK_INFO, for each hop
        2 => value.set([0, 0, 0, 0, WITH_ATOMICS_AND_COHERENCE, link, distance]),
        _ => Err(Status::ERROR_INVALID_ARGUMENT),
    }
}
