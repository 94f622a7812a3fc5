//! Linear and 2-D copies.

use emu_core::CallForm;

use super::memcpy::{Memcpy, check_kind};
use crate::prelude::*;

#[hip_api(per_thread_twin)]
pub fn hipMemcpy(
    to: Address,
    from: Address,
    bytes: u64,
    kind: hipMemcpyKind,
    #[implicit] stream: StreamHandle,
) -> Result<()> {
    runtime().captures().forbid_implicit_stream()?;
    hipMemcpyWithStream(to, from, bytes, kind, stream)
}

#[hip_api]
fn hipMemcpyWithStream(
    to: Address,
    from: Address,
    bytes: u64,
    kind: hipMemcpyKind,
    stream: StreamHandle,
) -> Result<()> {
    Memcpy::linear(to, from, bytes, kind).issue(&*stream.get()?, CallForm::Plain)
}

#[hip_api(per_thread_twin)]
pub fn hipMemcpyAsync(to: Address, from: Address, bytes: u64, kind: hipMemcpyKind, stream: StreamHandle) -> Result<()> {
    check_kind(kind)?;
    Memcpy::linear(to, from, bytes, kind).issue(&*stream.get()?, CallForm::Async)
}

/// Declares the two calls that have a direction in their names.
macro_rules! directed_copies {
    ($($plain:ident, $asynchronous:ident: $kind:ident;)*) => {$(
        #[hip_api]
        fn $plain(to: Address, from: Address, bytes: u64) -> Result<()> {
            hipMemcpy(to, from, bytes, $kind, StreamHandle::default())
        }

        #[hip_api]
        fn $asynchronous(to: Address, from: Address, bytes: u64, stream: StreamHandle) -> Result<()> {
            hipMemcpyAsync(to, from, bytes, $kind, stream)
        }
    )*};
}

directed_copies! {
    hipMemcpyHtoD, hipMemcpyHtoDAsync: hipMemcpyHostToDevice;
    hipMemcpyDtoH, hipMemcpyDtoHAsync: hipMemcpyDeviceToHost;
    hipMemcpyDtoD, hipMemcpyDtoDAsync: hipMemcpyDeviceToDevice;
}

/// The host does not wait, but the destination's null stream does.
#[hip_api]
fn hipMemcpyPeer(to: Address, to_device: Ordinal, from: Address, from_device: Ordinal, bytes: u64) -> Result<()> {
    hipMemcpyPeerAsync(to, to_device, from, from_device, bytes, StreamHandle::default())?;
    Ok(to_device.get()?.null_stream().follow(current_device().null_stream())?)
}

#[hip_api]
fn hipMemcpyPeerAsync(
    to: Address,
    to_device: Ordinal,
    from: Address,
    from_device: Ordinal,
    bytes: u64,
    stream: StreamHandle,
) -> Result<()> {
    to_device.get().and(from_device.get())?;
    hipMemcpyDtoDAsync(to, from, bytes, stream)
}

#[hip_api(per_thread_twin)]
fn hipMemcpy2D(
    to: Address,
    to_pitch: u64,
    from: Address,
    from_pitch: u64,
    width: u64,
    height: u64,
    kind: hipMemcpyKind,
    #[implicit] stream: StreamHandle,
) -> Result<()> {
    runtime().captures().forbid_implicit_stream()?;
    Memcpy::rows((to, to_pitch), (from, from_pitch), width, height, kind)?.issue(&*stream.get()?, CallForm::Plain)
}

#[hip_api(per_thread_twin)]
fn hipMemcpy2DAsync(
    to: Address,
    to_pitch: u64,
    from: Address,
    from_pitch: u64,
    width: u64,
    height: u64,
    kind: hipMemcpyKind,
    stream: StreamHandle,
) -> Result<()> {
    let stream = stream.get().or_status(hipErrorInvalidValue)?;
    Memcpy::rows((to, to_pitch), (from, from_pitch), width, height, kind)?.issue(&stream, CallForm::Async)
}
