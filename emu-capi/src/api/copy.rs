//! Copies. Every form becomes a `hipMemcpy3DParms`, which is also what a graph node reports.

use bytemuck::Zeroable;
use emu_core::{CallForm, Extent, Operation, Pitched, Stream, Transfer};

use super::graph_nodes::NodeParams;
use super::properties::MAX_PITCH;
use crate::boundary::foreign;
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

#[hip_api]
fn hipMemcpyPeer(to: Address, to_device: Ordinal, from: Address, from_device: Ordinal, bytes: u64) -> Result<()> {
    to_device.get().and(from_device.get())?;
    hipMemcpyWithStream(to, from, bytes, hipMemcpyDeviceToDevice, StreamHandle::default())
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

#[hip_api(per_thread_twin)]
fn hipMemcpy3D(params: In<hipMemcpy3DParms>, #[implicit] stream: StreamHandle) -> Result<()> {
    runtime().captures().forbid_implicit_stream()?;
    Memcpy::boxed(params.get()?)?.issue(&*stream.get()?, CallForm::Plain)
}

#[hip_api(per_thread_twin)]
fn hipMemcpy3DAsync(params: In<hipMemcpy3DParms>, stream: StreamHandle) -> Result<()> {
    Memcpy::boxed(params.get()?)?.issue(&*stream.get()?, CallForm::Async)
}

/// A copy that has passed the checks particular to its form.
pub struct Memcpy(hipMemcpy3DParms);

impl Memcpy {
    pub fn linear(to: Address, from: Address, bytes: u64, kind: hipMemcpyKind) -> Self {
        Self::flat((to, bytes), (from, bytes), bytes, 1, kind)
    }

    /// Each end is an address and a pitch.
    fn rows(to: (Address, u64), from: (Address, u64), width: u64, height: u64, kind: hipMemcpyKind) -> Result<Self> {
        check_kind(kind)?;
        if width > 0 && height > 0 {
            require(width <= to.1.min(from.1), "a row is wider than its pitch").or_status(hipErrorInvalidPitchValue)?;
            require(to.1.max(from.1) < MAX_PITCH, "the pitch is too large")?;
        }
        Ok(Self::flat(to, from, width, height, kind))
    }

    pub fn boxed(params: hipMemcpy3DParms) -> Result<Self> {
        require(params.srcArray.is_null() && params.dstArray.is_null(), "no such array exists")?;
        for (end, position) in [(params.srcPtr, params.srcPos), (params.dstPtr, params.dstPos)] {
            end.ptr.check()?;
            require(end.xsize <= end.pitch, "a row is wider than its pitch").or_status(hipErrorInvalidPitchValue)?;
            require(end.pitch < MAX_PITCH, "the pitch is too large")?;
            require(position.x.saturating_add(params.extent.width) <= end.pitch, "the box runs past the pitch")?;
        }
        check_kind(params.kind)?;
        Ok(Self(params))
    }

    /// As a graph node.
    pub fn operation(self) -> Result<Operation> {
        Ok(Operation::Transfer(Arc::new(self.transfer()?)).with_note(NodeParams::Memcpy(self.0)))
    }

    /// The addresses decide what is copied where. The kind is checked only when neither end is known to the device.
    pub fn transfer(&self) -> Result<Transfer> {
        let Self(params) = self;
        params.dstPtr.ptr.check().and(params.srcPtr.ptr.check())?;
        check_kind(params.kind)?;
        let (to, from) = (corner(params.dstPtr, params.dstPos), corner(params.srcPtr, params.srcPos));
        let transfer = foreign::transfer(to, from, params.extent.into())?;
        let reaches_device = transfer.source_allocation.or(transfer.destination_allocation).is_some();
        let may_stay_on_host = matches!(params.kind, hipMemcpyHostToHost | hipMemcpyDefault);
        require(reaches_device || may_stay_on_host, "neither end of the copy is device memory")?;
        Ok(transfer)
    }

    fn flat(to: (Address, u64), from: (Address, u64), width: u64, height: u64, kind: hipMemcpyKind) -> Self {
        let end = |(ptr, pitch)| hipPitchedPtr { ptr, pitch, xsize: width, ysize: height };
        let extent = hipExtent { width, height, depth: 1 };
        Self(hipMemcpy3DParms { dstPtr: end(to), srcPtr: end(from), extent, kind, ..Zeroable::zeroed() })
    }

    fn issue(self, stream: &Stream, form: CallForm) -> Result<()> {
        if Extent::from(self.0.extent).bytes() == 0 {
            Ok(())
        } else if stream.is_capturing() {
            Ok(stream.enqueue(self.operation()?)?)
        } else {
            Ok(stream.copy(self.transfer()?, form)?)
        }
    }
}

/// Where the box at `position` starts. An overflow gives an address that no memory has.
pub fn corner(memory: hipPitchedPtr, position: hipPos) -> Pitched {
    let (row_pitch, slice_pitch) = (memory.pitch, memory.pitch.saturating_mul(memory.ysize));
    let offsets = [position.x, position.y.saturating_mul(row_pitch), position.z.saturating_mul(slice_pitch)];
    Pitched { address: offsets.into_iter().fold(memory.ptr.0, u64::saturating_add), row_pitch, slice_pitch }
}

fn check_kind(kind: hipMemcpyKind) -> Result<()> {
    require(kind.name().is_some(), "the direction is unknown").or_status(hipErrorInvalidMemcpyDirection)
}
