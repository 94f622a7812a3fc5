//! How many blocks of a kernel the modelled GPU would hold at once.

use emu_core::DeviceModel;
use emu_engine::SHARED_GRANULE;

use crate::code::Function;
use crate::code::registry::KernelAddress;
use crate::prelude::*;

const MAX_THREADS: u32 = DeviceModel::MAX_THREADS_PER_BLOCK;

#[hip_api]
fn hipOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<u32>,
    kernel: KernelAddress,
    threads: i32,
    shared_bytes: u64,
) -> Result<()> {
    blocks.set_with(|| active_blocks(&*kernel.get()?, threads, shared_bytes))
}

#[hip_api]
fn hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    blocks: Out<u32>,
    kernel: KernelAddress,
    threads: i32,
    shared_bytes: u64,
    flags: u32,
) -> Result<()> {
    check_flags(flags)?;
    hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes)
}

#[hip_api]
fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<u32>,
    function: Handle<Function>,
    threads: i32,
    shared_bytes: u64,
) -> Result<()> {
    blocks.set_with(|| active_blocks(&*function.get().or_status(hipErrorInvalidValue)?, threads, shared_bytes))
}

#[hip_api]
fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    blocks: Out<u32>,
    function: Handle<Function>,
    threads: i32,
    shared_bytes: u64,
    flags: u32,
) -> Result<()> {
    check_flags(flags)?;
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes)
}

#[hip_api]
fn hipOccupancyMaxPotentialBlockSize(
    blocks: Out<u32>,
    threads: Out<u32>,
    kernel: KernelAddress,
    shared_bytes: u64,
    thread_limit: i32,
) -> Result<()> {
    fill_device(blocks, threads, kernel.get(), shared_bytes, thread_limit)
}

#[hip_api]
fn hipModuleOccupancyMaxPotentialBlockSize(
    blocks: Out<u32>,
    threads: Out<u32>,
    function: Handle<Function>,
    shared_bytes: u64,
    thread_limit: i32,
) -> Result<()> {
    fill_device(blocks, threads, function.get().or_status(hipErrorInvalidValue), shared_bytes, thread_limit)
}

#[hip_api]
fn hipModuleOccupancyMaxPotentialBlockSizeWithFlags(
    blocks: Out<u32>,
    threads: Out<u32>,
    function: Handle<Function>,
    shared_bytes: u64,
    thread_limit: i32,
    flags: u32,
) -> Result<()> {
    check_flags(flags)?;
    hipModuleOccupancyMaxPotentialBlockSize(blocks, threads, function, shared_bytes, thread_limit)
}

/// The most that each of `blocks` blocks can have while one compute unit holds as many of them as their threads allow.
#[hip_api]
fn hipOccupancyAvailableDynamicSMemPerBlock(
    bytes: Out<u64>,
    kernel: KernelAddress,
    blocks: i32,
    threads: i32,
) -> Result<()> {
    bytes.set_with(|| {
        let model = current_device().model();
        let capacity = (model.waves_per_compute_unit * model.wave_size) as i32;
        require(blocks > 0 && (1..=capacity).contains(&threads), "no compute unit holds such blocks")?;
        let has = kernel.get()?.on(current_device())?.attributes();
        let share = u64::from(model.shared_bytes_per_block) / blocks.min(capacity / threads) as u64;
        let spare = share.saturating_sub(has.sharedSizeBytes).min(has.maxDynamicSharedSizeBytes as u64);
        Ok(spare - spare % u64::from(SHARED_GRANULE))
    })
}

fn active_blocks(function: &Function, threads: i32, shared_bytes: u64) -> Result<u32> {
    let function = function.on(current_device())?;
    require(threads > 0, "a block cannot be empty")?;
    let shared_bytes = shared_bytes.try_into().unwrap_or(u32::MAX);
    Ok(if threads as u32 > MAX_THREADS { 0 } else { function.blocks_per_compute_unit(threads as u32, shared_bytes) })
}

/// Finds the largest block of whole waves that the kernel's registers allow, and how many of those fill the device.
fn fill_device(
    blocks: Out<u32>,
    threads: Out<u32>,
    function: Result<Arc<Function>>,
    shared_bytes: u64,
    thread_limit: i32,
) -> Result<()> {
    blocks.check().and(threads.check())?;
    let (function, model) = (function?, current_device().model());
    let loaded = function.on(current_device())?;
    let limit = if thread_limit > 0 { MAX_THREADS.min(thread_limit as u32) } else { MAX_THREADS };
    let sizes = (1..=limit.div_ceil(model.wave_size)).map(|waves| waves * model.wave_size);
    let best = sizes.rev().find(|&size| loaded.blocks_per_compute_unit(size, 0) > 0).unwrap_or(model.wave_size);
    threads.set(best)?;
    blocks.set(model.compute_units * active_blocks(&function, best as i32, shared_bytes)?)
}

fn check_flags(flags: u32) -> Result<()> {
    require(matches!(flags, 0 | hipOccupancyDisableCachingOverride), "the flags are unknown")
}
