//! Launching kernels. `<<<>>>` pushes a configuration, which the kernel's stub pops for `hipLaunchKernel`.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use bytemuck::Zeroable;
use emu_core::Operation;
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
    let stream = stream.get().or_status(hipErrorInvalidValue)?;
    let params = hipKernelNodeParams {
        func: kernel.0,
        gridDim: grid,
        blockDim: block,
        sharedMemBytes: shared_bytes.try_into().unwrap_or(u32::MAX),
        kernelParams: arguments,
        extra: In::zeroed(),
    };
    Launch { function: kernel.get()?, params }.enqueue(&stream)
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
    Launch { function: function.get()?, params }.enqueue(&stream)
}

/// A node names its kernel by host address or by handle, and runs on the device that is current now.
pub fn kernel_operation(params: hipKernelNodeParams) -> Result<Operation> {
    params.func.check()?;
    let function = Handle::from(params.func).get().or_else(|_| KernelAddress(params.func).get())?;
    Launch { function, params }.operation(current_device())
}
