//! Launching kernels, by host address or by handle.

use emu_core::{Event, Operation, Stream};
use emu_engine::GridKind;

use super::properties::MAX_GRID;
use crate::code::registry::KernelAddress;
use crate::code::{Function, Geometry, Launch};
use crate::prelude::*;

#[hip_api(per_thread_twin)]
pub fn hipLaunchKernel(
    kernel: KernelAddress,
    grid: dim3,
    block: dim3,
    arguments: In<In<u8>>,
    shared_bytes: u64,
    stream: StreamHandle,
) -> Result<()> {
    hipExtLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream, Handle::default(), Handle::default(), 0)
}

/// The one flag allows a launch to overtake earlier ones, and need not be acted on.
#[hip_api]
fn hipExtLaunchKernel(
    kernel: KernelAddress,
    grid: dim3,
    block: dim3,
    arguments: In<In<u8>>,
    shared_bytes: u64,
    stream: StreamHandle,
    start: Handle<Event>,
    stop: Handle<Event>,
    _flags: u32,
) -> Result<()> {
    let (events, stream) = (timing_events(start, stop)?, launch_stream(stream)?);
    if !RELEASE.launches_on_other_devices && stream.device().ordinal() != current_device().ordinal() {
        return Err(hipErrorInvalidHandle.because("the stream is not the current device's"));
    }
    Launch::by_address(kernel, Geometry { grid, block, shared_bytes }, arguments)?.enqueue(&stream, events)
}

#[hip_api]
fn hipModuleLaunchKernel(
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
    extra: In<In<u8>>,
) -> Result<()> {
    let (stream, grid) = (launch_stream(stream)?, [grid_x, grid_y, grid_z]);
    require(grid.into_iter().zip(MAX_GRID).all(|(blocks, max)| blocks <= max as u32), "the grid is too large")?;
    let geometry = Geometry::new(grid, [block_x, block_y, block_z], shared_bytes);
    Launch::by_handle(function, geometry, arguments, extra)?.enqueue(&stream, [None, None])
}

/// Its grid is in threads. Older headers declare it without `extern "C"`. Its flags need not be read, which makes it the
/// same call as the `Hcc` form.
#[hip_api(
    alias = "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j",
    alias = "hipHccModuleLaunchKernel",
    alias = "_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_"
)]
fn hipExtModuleLaunchKernel(
    function: Handle<Function>,
    threads_x: u32,
    threads_y: u32,
    threads_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared_bytes: u64,
    stream: StreamHandle,
    arguments: In<In<u8>>,
    extra: In<In<u8>>,
    start: Handle<Event>,
    stop: Handle<Event>,
) -> Result<()> {
    let (events, stream, kernel) = (timing_events(start, stop)?, launch_stream(stream)?, function.get()?);
    let (threads, block) = ([threads_x, threads_y, threads_z], [block_x, block_y, block_z]);
    require(!threads.contains(&0), "the grid is empty")?;
    require(!block.contains(&0), "the block is empty").or_status(hipErrorInvalidConfiguration)?;
    // The block must be valid as it was given, even if the grid then cuts it down.
    kernel.on(stream.device())?.check(Geometry::new([1; 3], block, shared_bytes).shape())?;
    let block = [0, 1, 2].map(|axis| block[axis].min(threads[axis]));
    let geometry = Geometry::new([0, 1, 2].map(|axis| threads[axis].div_ceil(block[axis])), block, shared_bytes);
    let grid = match [0, 1, 2].map(|axis| threads[axis] % block[axis]) {
        [0, 0, 0] => GridKind::Plain,
        remainder => GridKind::Ragged(remainder),
    };
    Launch::by_handle(function, geometry, arguments, extra)?.with_grid(grid).enqueue(&stream, events)
}

/// Launches have a status of their own for a stale stream.
pub fn launch_stream(stream: StreamHandle) -> Result<Arc<Stream>> {
    stream.get().or_status(hipErrorInvalidValue)
}

fn timing_events(start: Handle<Event>, stop: Handle<Event>) -> Result<[Option<Arc<Event>>; 2]> {
    let optional =
        |event: Handle<Event>| (!event.is_null()).then(|| event.get()).transpose().or_status(hipErrorInvalidValue);
    Ok([optional(start)?, optional(stop)?])
}

/// A node runs on the device that is current now.
pub fn kernel_operation(params: hipKernelNodeParams) -> Result<Operation> {
    Launch::of_node(params)?.operation(current_device())
}
