//! Contexts. As in AMD's runtime, a context is only another name for a device, which has exactly one.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use emu_core::Device;
use smallvec::SmallVec;

use super::device::hipGetDevice;
use super::settings::hipDeviceGetSharedMemConfig;
use crate::boundary::error::Error;
use crate::boundary::handle::{Identity, object};
use crate::prelude::*;
use crate::thread::set_current_device;

struct Context(&'static Device);

object!(Context, "context", null: hipErrorInvalidContext, stale: hipErrorInvalidContext,
    fn identity(&self) -> Identity {
        (self.0.ordinal() as u64, 0)
    }
);

thread_local! {
    /// It has no destructor, so that destructors can use it. The current device need not be the one on top.
    static STACK: RefCell<ManuallyDrop<SmallVec<[&'static Device; 4]>>> =
        const { RefCell::new(ManuallyDrop::new(SmallVec::new_const())) };
}

fn context_of(device: &'static Device) -> Handle<Context> {
    Handle::of(Arc::new(Context(device)))
}

/// The context is pushed, but its device does not become current.
#[hip_api]
fn hipCtxCreate(context: Out<Handle<Context>>, flags: u32, device: Ordinal) -> Result<()> {
    let device = device.get().or_status(hipErrorInvalidValue)?;
    context.set(context_of(device))?;
    device.settings().flags = flags;
    STACK.with_borrow_mut(|stack| stack.push(device));
    Ok(())
}

/// The handle stays valid, since the device lives on.
#[hip_api]
fn hipCtxDestroy(context: Handle<Context>) -> Result<()> {
    let device = context.get().or_status(hipErrorInvalidValue)?.0;
    STACK.with_borrow_mut(|stack| {
        if stack.last().is_some_and(|&top| std::ptr::eq(top, device)) {
            stack.pop();
        }
    });
    Ok(())
}

#[hip_api]
fn hipCtxPushCurrent(context: Handle<Context>) -> Result<()> {
    let device = context.get()?.0;
    set_current_device(device);
    STACK.with_borrow_mut(|stack| stack.push(device));
    Ok(())
}

/// The current device stays as it is.
#[hip_api]
fn hipCtxPopCurrent(context: Out<Handle<Context>>) -> Result<()> {
    let top = STACK.with_borrow_mut(|stack| stack.pop());
    context.set_if_given(context_of(top.ok_or(hipErrorInvalidContext.because("the thread's stack is empty"))?));
    Ok(())
}

/// Replaces the top of the stack, or with null only removes it.
#[hip_api]
fn hipCtxSetCurrent(context: Handle<Context>) -> Result<()> {
    let replacement = (!context.is_null()).then(|| context.get()).transpose()?;
    STACK.with_borrow_mut(|stack| stack.pop());
    replacement.map_or(Ok(()), |_| hipCtxPushCurrent(context))
}

#[hip_api]
fn hipCtxGetCurrent(context: Out<Handle<Context>>) -> Result<()> {
    context.set(context_of(current_device()))
}

#[hip_api]
fn hipCtxGetDevice(device: Out<Ordinal>) -> Result<()> {
    hipGetDevice(device)
}

#[hip_api]
fn hipCtxGetSharedMemConfig(config: Out<hipSharedMemConfig>) -> Result<()> {
    hipDeviceGetSharedMemConfig(config)
}

#[hip_api]
fn hipCtxSetCacheConfig(config: hipFuncCache_t) -> Result<()> {
    require(config.name().is_some(), "the configuration is unknown")?;
    Err(unsupported())
}

/// AMD's runtime refuses each of these without reading its arguments.
#[hip_api(
    alias = "hipCtxGetApiVersion",
    alias = "hipCtxGetCacheConfig",
    alias = "hipCtxGetFlags",
    alias = "hipCtxSetSharedMemConfig"
)]
fn hipCtxSynchronize() -> Result<()> {
    Err(unsupported())
}

fn unsupported() -> Error {
    hipErrorNotSupported.because("AMD's runtime does not support this call either").announced()
}

#[hip_api]
fn hipDevicePrimaryCtxRetain(context: Out<Handle<Context>>, device: Ordinal) -> Result<()> {
    context.set(context_of(device.get()?))
}

/// Nothing is counted, since the context cannot end.
#[hip_api]
fn hipDevicePrimaryCtxRelease(device: Ordinal) -> Result<()> {
    device.get().map(drop)
}

#[hip_api]
fn hipDevicePrimaryCtxGetState(device: Ordinal, flags: Out<u32>, is_active: Out<i32>) -> Result<()> {
    is_active.set_if_given(device.get()?.has_been_used().into());
    flags.set_if_given(0);
    Ok(())
}

#[hip_api]
fn hipDevicePrimaryCtxSetFlags(device: Ordinal, _flags: u32) -> Result<()> {
    device.get().and(Err(hipErrorContextAlreadyInUse.because("a primary context is always in use")))
}

/// In AMD's runtime each of these succeeds, without reading its arguments, and has no effect. Giving them one would
/// pass programs that fail on a GPU, or free memory that they go on using.
#[hip_api(alias = "hipCtxEnablePeerAccess", alias = "hipCtxDisablePeerAccess")]
fn hipDevicePrimaryCtxReset() -> Result<()> {
    Ok(())
}
