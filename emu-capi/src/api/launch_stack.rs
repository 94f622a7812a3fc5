//! Launches in steps. `<<<>>>` pushes a configuration, which the kernel's stub pops for `hipLaunchKernel`. An older
//! stub adds its arguments to the configuration, and calls `hipLaunchByPtr`.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use bytemuck::Zeroable;
use emu_isa::MAX_ARGUMENT_BYTES;
use smallvec::SmallVec;

use super::launch::hipLaunchKernel;
use crate::boundary::error::Error;
use crate::code::Geometry;
use crate::code::registry::KernelAddress;
use crate::prelude::*;

struct Configuration {
    geometry: Geometry,
    stream: StreamHandle,
    arguments: Vec<u8>,
}

thread_local! {
    /// A stack, since a launch's arguments may launch too. It has no destructor, so that destructors can use it.
    static CONFIGURATIONS: RefCell<ManuallyDrop<SmallVec<[Configuration; 4]>>> =
        const { RefCell::new(ManuallyDrop::new(SmallVec::new_const())) };
}

#[hip_api(needs_no_device, alias = "hipConfigureCall")]
fn __hipPushCallConfiguration(grid: dim3, block: dim3, shared_bytes: u64, stream: StreamHandle) -> Result<()> {
    let geometry = Geometry { grid, block, shared_bytes };
    CONFIGURATIONS.with_borrow_mut(|stack| stack.push(Configuration { geometry, stream, arguments: Vec::new() }));
    Ok(())
}

#[hip_api(needs_no_device)]
fn __hipPopCallConfiguration(
    grid: Out<dim3>,
    block: Out<dim3>,
    shared_bytes: Out<u64>,
    stream: Out<StreamHandle>,
) -> Result<()> {
    let popped = pop();
    // The stub ignores our status. An empty grid makes its launch fail too.
    let (geometry, on) = popped.as_ref().map_or(Zeroable::zeroed(), |popped| (popped.geometry, popped.stream));
    grid.set(geometry.grid).and(block.set(geometry.block)).and(shared_bytes.set(geometry.shared_bytes))?;
    stream.set(on).and(popped.map(drop))
}

#[hip_api(needs_no_device)]
fn hipSetupArgument(value: In<u8>, size: usize, offset: usize) -> Result<()> {
    let end = offset.saturating_add(size);
    require(end <= MAX_ARGUMENT_BYTES as usize, "the arguments take more than 1 MiB")?;
    CONFIGURATIONS.with_borrow_mut(|stack| {
        let arguments = &mut stack.last_mut().ok_or_else(not_configured)?.arguments;
        arguments.resize(end.max(arguments.len()), 0);
        value.copy_to(&mut arguments[offset..end])
    })
}

#[hip_api]
fn hipLaunchByPtr(kernel: KernelAddress) -> Result<()> {
    let Configuration { geometry: Geometry { grid, block, shared_bytes }, stream, mut arguments } = pop()?;
    let function = kernel.get()?;
    let function = function.on(stream.get()?.device())?;
    arguments.resize(function.parameter_bytes(), 0);
    let pointers: Vec<_> = function.parameters().iter().map(|bytes| In::to(&arguments[bytes.clone()])).collect();
    hipLaunchKernel(kernel, grid, block, In::to(&pointers), shared_bytes, stream)
}

fn pop() -> Result<Configuration> {
    CONFIGURATIONS.with_borrow_mut(|stack| stack.pop()).ok_or_else(not_configured)
}

fn not_configured() -> Error {
    hipErrorMissingConfiguration.because("the kernel was called without <<<>>>")
}
