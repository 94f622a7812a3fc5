//! Contexts. As in AMD's runtime, a context is only another name for a device, which has exactly one.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use emu_core::Device;
use smallvec::SmallVec;

use super::device::{hipDeviceSynchronize, hipGetDevice};
use super::settings::{
    hipDeviceGetCacheConfig, hipDeviceGetSharedMemConfig, hipDeviceSetCacheConfig, hipDeviceSetSharedMemConfig,
    hipGetDeviceFlags,
};
use crate::boundary::handle::{Identity, object};
use crate::prelude::*;
use crate::thread::set_current_device;

/// The version that HIP's header promises.
const API_VERSION: i32 = 4;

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
fn hipCtxSetSharedMemConfig(config: hipSharedMemConfig) -> Result<()> {
    hipDeviceSetSharedMemConfig(config)
}

#[hip_api]
fn hipCtxGetCacheConfig(config: Out<hipFuncCache_t>) -> Result<()> {
    hipDeviceGetCacheConfig(config)
}

#[hip_api]
fn hipCtxSetCacheConfig(config: hipFuncCache_t) -> Result<()> {
    require(config.name().is_some(), "the configuration is unknown")?;
    hipDeviceSetCacheConfig(config)
}

#[hip_api]
fn hipCtxGetFlags(flags: Out<u32>) -> Result<()> {
    hipGetDeviceFlags(flags)
}

/// Null stands for the current context.
#[hip_api]
fn hipCtxGetApiVersion(context: Handle<Context>, version: Out<i32>) -> Result<()> {
    if !context.is_null() {
        context.get()?;
    }
    version.set(API_VERSION)
}

#[hip_api]
fn hipCtxSynchronize() -> Result<()> {
    hipDeviceSynchronize()
}

/// As in AMD's runtime, it is no error to repeat this, or to name the current context.
#[hip_api]
fn hipCtxEnablePeerAccess(peer: Handle<Context>, flags: u32) -> Result<()> {
    require(flags == 0, "the flags must be 0")?;
    set_peer_access(peer, true)
}

#[hip_api]
fn hipCtxDisablePeerAccess(peer: Handle<Context>) -> Result<()> {
    set_peer_access(peer, false)
}

fn set_peer_access(peer: Handle<Context>, is_enabled: bool) -> Result<()> {
    let (device, peer) = (current_device(), peer.get()?.0);
    if !std::ptr::eq(device, peer) {
        device.set_peer_access(peer, is_enabled);
    }
    Ok(())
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

/// AMD's runtime resets nothing either, so its programs go on using their memory.
#[hip_api]
fn hipDevicePrimaryCtxReset(device: Ordinal) -> Result<()> {
    device.get().map(drop)
}
