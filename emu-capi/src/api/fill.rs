//! Setting memory to a value. Every form becomes a `hipMemsetParams` and a depth.

use bytemuck::Zeroable;
use emu_core::{CallForm, Extent, Fill, Operation};

use super::graph::NodeParams;
use super::memcpy::corner;
use crate::boundary::foreign;
use crate::prelude::*;

/// Declares the two calls that set `count` elements of one size.
macro_rules! linear_fills {
    ($($(#[$twin:ident])? $plain:ident, $asynchronous:ident: $value:ty, $element_bytes:literal;)*) => {$(
        #[hip_api($($twin)?)]
        fn $plain(address: Address, value: $value, count: u64, #[implicit] stream: StreamHandle) -> Result<()> {
            Memset::linear(address, value as u32, $element_bytes, count).issue(stream, CallForm::Plain)
        }

        #[hip_api($($twin)?)]
        fn $asynchronous(address: Address, value: $value, count: u64, stream: StreamHandle) -> Result<()> {
            Memset::linear(address, value as u32, $element_bytes, count).issue(stream, CallForm::Async)
        }
    )*};
}

linear_fills! {
    #[per_thread_twin] hipMemset, hipMemsetAsync: i32, 1;
    hipMemsetD8, hipMemsetD8Async: u8, 1;
    hipMemsetD16, hipMemsetD16Async: u16, 2;
    hipMemsetD32, hipMemsetD32Async: i32, 4;
}

/// Declares the two calls that set rows of elements of one size. Unlike in CUDA, the width is in bytes.
macro_rules! row_fills {
    ($($plain:ident, $asynchronous:ident: $value:ty;)*) => {$(
        #[hip_api]
        fn $plain(address: Address, pitch: u64, value: $value, width: u64, height: u64) -> Result<()> {
            Memset::rows_of(address, pitch, value, width, height)?.issue(StreamHandle::default(), CallForm::Plain)
        }

        #[hip_api]
        fn $asynchronous(
            address: Address,
            pitch: u64,
            value: $value,
            width: u64,
            height: u64,
            stream: StreamHandle,
        ) -> Result<()> {
            Memset::rows_of(address, pitch, value, width, height)?.issue(stream, CallForm::Async)
        }
    )*};
}

row_fills! {
    hipMemsetD2D8, hipMemsetD2D8Async: u8;
    hipMemsetD2D16, hipMemsetD2D16Async: u16;
    hipMemsetD2D32, hipMemsetD2D32Async: u32;
}

#[hip_api(per_thread_twin)]
fn hipMemset2D(
    address: Address,
    pitch: u64,
    value: i32,
    width: u64,
    height: u64,
    #[implicit] stream: StreamHandle,
) -> Result<()> {
    Memset::rows(address, pitch, value, width, height).issue(stream, CallForm::Plain)
}

#[hip_api(per_thread_twin)]
fn hipMemset2DAsync(
    address: Address,
    pitch: u64,
    value: i32,
    width: u64,
    height: u64,
    stream: StreamHandle,
) -> Result<()> {
    Memset::rows(address, pitch, value, width, height).issue(stream, CallForm::Async)
}

#[hip_api(per_thread_twin)]
fn hipMemset3D(memory: hipPitchedPtr, value: i32, extent: hipExtent, #[implicit] stream: StreamHandle) -> Result<()> {
    Memset::boxed(memory, value, extent).issue(stream, CallForm::Plain)
}

#[hip_api(per_thread_twin)]
fn hipMemset3DAsync(memory: hipPitchedPtr, value: i32, extent: hipExtent, stream: StreamHandle) -> Result<()> {
    Memset::boxed(memory, value, extent).issue(stream, CallForm::Async)
}

pub struct Memset {
    params: hipMemsetParams,
    depth: u64,
    rows_per_slice: u64,
}

impl Memset {
    pub fn flat(params: hipMemsetParams) -> Self {
        Self { params, depth: 1, rows_per_slice: params.height }
    }

    fn linear(dst: Address, value: u32, element_bytes: u32, width: u64) -> Self {
        Self::flat(hipMemsetParams { dst, elementSize: element_bytes, height: 1, pitch: 0, value, width })
    }

    fn rows(dst: Address, pitch: u64, value: i32, width: u64, height: u64) -> Self {
        Self::flat(hipMemsetParams { dst, elementSize: 1, height, pitch, value: value as u32, width })
    }

    fn rows_of<T: Into<u32>>(dst: Address, pitch: u64, value: T, row_bytes: u64, height: u64) -> Result<Self> {
        let size = size_of::<T>() as u64;
        require(row_bytes.is_multiple_of(size), "a row holds whole elements")?;
        let (value, width) = (value.into(), row_bytes / size);
        Ok(Self::flat(hipMemsetParams { dst, elementSize: size as u32, height, pitch, value, width }))
    }

    fn boxed(memory: hipPitchedPtr, value: i32, extent: hipExtent) -> Self {
        let slice = Self::rows(memory.ptr, memory.pitch, value, extent.width, extent.height);
        Self { depth: extent.depth, rows_per_slice: memory.ysize, ..slice }
    }

    /// As a graph node.
    pub fn operation(self) -> Result<Operation> {
        require(self.extent().bytes() > 0, "a memset node cannot be empty")?;
        Ok(Operation::Fill(Arc::new(self.fill()?)).with_note(NodeParams::Memset(self.params)))
    }

    fn extent(&self) -> Extent {
        let width = self.params.width.saturating_mul(self.params.elementSize.into());
        Extent { width, height: self.params.height, depth: self.depth }
    }

    fn fill(&self) -> Result<Fill> {
        let hipMemsetParams { dst, pitch, width, value, elementSize: element_bytes, .. } = self.params;
        let memory = hipPitchedPtr { ptr: dst, pitch, xsize: width, ysize: self.rows_per_slice };
        foreign::fill(corner(memory, hipPos::zeroed()), self.extent(), value, element_bytes)
    }

    fn issue(self, stream: StreamHandle, form: CallForm) -> Result<()> {
        if form == CallForm::Plain {
            runtime().captures().forbid_implicit_stream()?;
        }
        let stream = stream.get()?;
        if stream.takes_nodes()? {
            require(self.extent().bytes() > 0, "an empty set cannot be captured")?;
            Ok(stream.enqueue(self.operation()?)?)
        } else if self.extent().bytes() == 0 {
            Ok(())
        } else {
            Ok(stream.fill(self.fill()?, form)?)
        }
    }
}
