//! Launches whose blocks may wait for one another, and launches on several devices at once.

use bytemuck::Zeroable;
use emu_core::Stream;
use emu_engine::{GridGroup, GridKind};

use super::launch::launch_stream;
use crate::code::registry::KernelAddress;
use crate::code::{Function, Geometry, Launch};
use crate::prelude::*;

/// One device's share of a launch on several.
type Part = (Launch, Arc<Stream>);

#[hip_api(per_thread_twin)]
pub fn hipLaunchCooperativeKernel(
    kernel: KernelAddress,
    grid: dim3,
    block: dim3,
    arguments: In<In<u8>>,
    shared_bytes: u32,
    stream: StreamHandle,
) -> Result<()> {
    let stream = stream.get()?;
    let launch = Launch::by_address(kernel, Geometry::new(grid, block, shared_bytes), arguments)?;
    let has_room = shared_bytes <= stream.device().model().shared_bytes_per_block;
    require(has_room, "a block needs too much shared memory").or_status(hipErrorCooperativeLaunchTooLarge)?;
    launch.shape().validate(stream.device().model())?;
    launch.with_grid(GridKind::Cooperative).enqueue(&stream, [None, None])
}

#[hip_api]
fn hipModuleLaunchCooperativeKernel(
    function: Handle<Function>,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared_bytes: u32,
    stream: StreamHandle,
    arguments: In<In<u8>>,
) -> Result<()> {
    let stream = launch_stream(stream)?;
    let geometry = Geometry::new([grid_x, grid_y, grid_z], [block_x, block_y, block_z], shared_bytes);
    let launch = Launch::by_handle(function, geometry, arguments, In::zeroed())?;
    launch.with_grid(GridKind::Cooperative).enqueue(&stream, [None, None])
}

#[hip_api]
fn hipLaunchCooperativeKernelMultiDevice(launches: In<hipLaunchParams>, count: u32, flags: u32) -> Result<()> {
    launch_together(&cooperating(parts(launches, count, flags, part_by_address)?)?, flags)
}

#[hip_api]
fn hipModuleLaunchCooperativeKernelMultiDevice(
    launches: In<hipFunctionLaunchParams>,
    count: u32,
    flags: u32,
) -> Result<()> {
    launch_together(&cooperating(parts(launches, count, flags, part_by_handle)?)?, flags)
}

#[hip_api]
fn hipExtLaunchMultiKernelMultiDevice(launches: In<hipLaunchParams>, count: u32, flags: u32) -> Result<()> {
    launch_together(&parts(launches, count, flags, part_by_address)?, flags)
}

fn part_by_address(given: hipLaunchParams) -> Result<Part> {
    let (stream, geometry) = (own_stream(given.stream)?, Geometry::new(given.gridDim, given.blockDim, given.sharedMem));
    Ok((Launch::by_address(given.func, geometry, given.args)?, stream))
}

fn part_by_handle(given: hipFunctionLaunchParams) -> Result<Part> {
    let (stream, grid) = (own_stream(given.hStream)?, [given.gridDimX, given.gridDimY, given.gridDimZ]);
    let geometry = Geometry::new(grid, [given.blockDimX, given.blockDimY, given.blockDimZ], given.sharedMemBytes);
    Ok((Launch::by_handle(given.function, geometry, given.kernelParams, In::zeroed())?, stream))
}

/// Only its stream says which device a part is for.
fn own_stream(stream: StreamHandle) -> Result<Arc<Stream>> {
    stream.0.check().and_then(|()| launch_stream(stream))
}

fn parts<T: Copy>(launches: In<T>, count: u32, flags: u32, read: fn(T) -> Result<Part>) -> Result<Vec<Part>> {
    require((1..=runtime().devices().len()).contains(&(count as usize)), "there are not that many devices")?;
    let known_flags = hipCooperativeLaunchMultiDeviceNoPreSync | hipCooperativeLaunchMultiDeviceNoPostSync;
    require(flags & !known_flags == 0, "a flag is unknown")?;
    let mut parts = Vec::<Part>::new();
    for index in 0..count as usize {
        let (launch, stream) = read(launches.at(index)?)?;
        require(launch.shape().block.volume() > 0, "a block is empty").or_status(hipErrorInvalidConfiguration)?;
        for (other, its_stream) in &parts {
            require(its_stream.device().ordinal() != stream.device().ordinal(), "two launches are for one device")?;
            let is_matched = other.function().name() == launch.function().name();
            require(is_matched || RELEASE.launches_unmatched_kernels, "the devices must run the same kernel")?;
        }
        parts.push((launch, stream));
    }
    Ok(parts)
}

fn cooperating(parts: Vec<Part>) -> Result<Vec<Part>> {
    let threads =
        parts.iter().map(|(launch, _)| launch.shape()).map(|it| it.grid.volume().saturating_mul(it.block.volume()));
    let group = GridGroup::new(current_device(), threads.collect())?;
    let join =
        |(index, (launch, stream)): (_, Part)| (launch.with_grid(GridKind::Member(group.clone(), index)), stream);
    Ok(parts.into_iter().enumerate().map(join).collect())
}

/// Starts all parts or none, since the others would wait for ever for one that was refused.
fn launch_together(parts: &[Part], flags: u32) -> Result<()> {
    let operations = parts.iter().map(|(launch, stream)| launch.operation(stream.device()));
    let operations: Vec<_> = operations.collect::<Result<_>>()?;
    let streams = || parts.iter().map(|(_, stream)| stream);
    if flags & hipCooperativeLaunchMultiDeviceNoPreSync == 0 {
        streams().for_each(|stream| stream.wait_until_idle());
    }
    // As graph nodes, the parts do not block one by one under `HIP_LAUNCH_BLOCKING`.
    streams().zip(operations).try_for_each(|(stream, operation)| stream.enqueue(operation))?;
    if flags & hipCooperativeLaunchMultiDeviceNoPostSync == 0 || runtime().options().rocm.launches_block {
        streams().for_each(|stream| stream.wait_until_idle());
    }
    Ok(())
}
