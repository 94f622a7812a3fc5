//! Launching kernels. `<<<>>>` pushes a configuration, which the kernel's stub pops for `hipLaunchKernel`.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use bytemuck::Zeroable;
use emu_core::{Event, LaunchShape, Operation};
use smallvec::SmallVec;

use super::properties::MAX_GRID;
use crate::code::registry::KernelAddress;
use crate::code::{Function, Launch};
use crate::prelude::*;

type Configuration = (dim3, dim3, u64, StreamHandle);

thread_local! {
    /// A stack, since a launch's arguments may launch too. It has no destructor, so that destructors can use it.
    static CONFIGURATIONS: RefCell<ManuallyDrop<SmallVec<[Configuration; 4]>>> =
        const { RefCell::new(ManuallyDrop::new(SmallVec::new_const())) };
}

#[hip_api(needs_no_device)]
fn __hipPushCallConfiguration(grid: dim3, block: dim3, shared_bytes: u64, stream: StreamHandle) -> Result<()> {
    CONFIGURATIONS.with_borrow_mut(|stack| stack.push((grid, block, shared_bytes, stream)));
    Ok(())
}

#[hip_api(needs_no_device)]
fn __hipPopCallConfiguration(
    grid: Out<dim3>,
    block: Out<dim3>,
    shared_bytes: Out<u64>,
    stream: Out<StreamHandle>,
) -> Result<()> {
    let pushed = CONFIGURATIONS.with_borrow_mut(|stack| stack.pop());
    // The stub ignores our status. An empty grid makes its launch fail too.
    let values = pushed.unwrap_or((dim3::zeroed(), dim3::zeroed(), 0, StreamHandle::default()));
    grid.set(values.0).and(block.set(values.1)).and(shared_bytes.set(values.2)).and(stream.set(values.3))?;
    require(pushed.is_some(), "the kernel was called without <<<>>>").or_status(hipErrorMissingConfiguration)
}

#[hip_api(per_thread_twin)]
fn hipLaunchKernel(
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
    let (events, stream) = (timing_events(start, stop)?, stream.get().or_status(hipErrorInvalidValue)?);
    let params = hipKernelNodeParams {
        func: kernel.0,
        gridDim: grid,
        blockDim: block,
        sharedMemBytes: shared_bytes.try_into().unwrap_or(u32::MAX),
        kernelParams: arguments,
        extra: In::zeroed(),
    };
    Launch { function: kernel.get()?, params }.enqueue(&stream, events)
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
    let stream = stream.get().or_status(hipErrorInvalidValue)?;
    let fits = [grid_x, grid_y, grid_z].into_iter().zip(MAX_GRID).all(|(blocks, max)| blocks <= max as u32);
    require(fits, "the grid is too large")?;
    let params = hipKernelNodeParams {
        func: *function,
        gridDim: dim3 { x: grid_x, y: grid_y, z: grid_z },
        blockDim: dim3 { x: block_x, y: block_y, z: block_z },
        sharedMemBytes: shared_bytes,
        kernelParams: arguments,
        extra,
    };
    Launch { function: function.get()?, params }.enqueue(&stream, [None, None])
}

/// Its grid is in threads. Older headers declare it without `extern "C"`.
#[hip_api(alias = "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j")]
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
    _flags: u32,
) -> Result<()> {
    let (events, stream) = (timing_events(start, stop)?, stream.get().or_status(hipErrorInvalidValue)?);
    let (func, function) = (*function, function.get()?);
    let (threads, block) = ([threads_x, threads_y, threads_z], [block_x, block_y, block_z]);
    require(!threads.contains(&0), "the grid is empty")?;
    require(!block.contains(&0), "the block is empty").or_status(hipErrorInvalidConfiguration)?;
    let shared_bytes = shared_bytes.try_into().unwrap_or(u32::MAX);
    // The block must be valid as it was given, even if the grid then cuts it down.
    let one_block = LaunchShape { grid: 1.into(), block: dim3::from(block).into(), dynamic_shared_bytes: shared_bytes };
    function.on(stream.device())?.check(one_block)?;
    let (grid, block) = whole_blocks(threads, block)?;
    let params = hipKernelNodeParams {
        func,
        gridDim: grid,
        blockDim: block,
        sharedMemBytes: shared_bytes,
        kernelParams: arguments,
        extra,
    };
    Launch { function, params }.enqueue(&stream, events)
}

/// The grid and the block that have exactly `threads`. A block that is larger than the grid shrinks to it.
fn whole_blocks(threads: [u32; 3], block: [u32; 3]) -> Result<(dim3, dim3)> {
    let block = [0, 1, 2].map(|axis| block[axis].min(threads[axis]));
    if (0..3).any(|axis| !threads[axis].is_multiple_of(block[axis])) {
        return Err(emu_core::Error::NotSupported("a grid with a partial last block").into());
    }
    Ok(([0, 1, 2].map(|axis| threads[axis] / block[axis]).into(), block.into()))
}

fn timing_events(start: Handle<Event>, stop: Handle<Event>) -> Result<[Option<Arc<Event>>; 2]> {
    let optional =
        |event: Handle<Event>| (!event.is_null()).then(|| event.get()).transpose().or_status(hipErrorInvalidValue);
    Ok([optional(start)?, optional(stop)?])
}

/// A node names its kernel by host address or by handle, and runs on the device that is current now.
pub fn kernel_operation(params: hipKernelNodeParams) -> Result<Operation> {
    params.func.check()?;
    let function = Handle::from(params.func).get().or_else(|_| KernelAddress(params.func).get())?;
    Launch { function, params }.operation(current_device())
}
