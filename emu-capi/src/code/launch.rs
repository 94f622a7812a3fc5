//! One launch, however it was asked for: its arguments are gathered and bound to a kernel.

use std::borrow::Borrow;

use emu_core::{Device, Event, Kernel, LaunchShape, Operation, Stream};
use smallvec::{SmallVec, smallvec};

use super::{Function, LoadedFunction};
use crate::api::NodeParams;
use crate::prelude::*;

/// Nearly every kernel's arguments fit on the stack.
type Packed = SmallVec<[u8; 256]>;

pub struct Launch {
    pub function: Arc<Function>,
    pub params: hipKernelNodeParams,
}

/// The parameters of a kernel node. They point to its own copy of the arguments, as the caller's are gone.
pub struct KernelNode {
    pub device: Ordinal,
    params: hipKernelNodeParams,
    _storage: ([Vec<u8>; 2], Vec<In<u8>>),
}

impl Launch {
    /// Records the first of `events` ahead of the kernel and the second behind it, unless the launch is refused.
    pub fn enqueue(&self, stream: &Stream, events: [Option<Arc<Event>>; 2]) -> Result<()> {
        let operation = match stream.is_capturing() {
            true => self.operation(stream.device())?,
            false => Operation::Kernel(self.bind(self.function.on(stream.device())?)?.0),
        };
        let [start, stop] = events.map(|event| event.map(Operation::Record));
        Ok([start, Some(operation), stop].into_iter().flatten().try_for_each(|operation| stream.enqueue(operation))?)
    }

    /// As a graph node.
    pub fn operation(&self, device: &'static Device) -> Result<Operation> {
        let function = self.function.on(device)?;
        let (kernel, arguments) = self.bind(function)?;
        let node = KernelNode::new(device, self.params, function, arguments.into_vec())?;
        Ok(Operation::Kernel(kernel).with_note(NodeParams::Kernel(node)))
    }

    fn bind(&self, function: &LoadedFunction) -> Result<(Arc<dyn Kernel>, Packed)> {
        let hipKernelNodeParams { gridDim: grid, blockDim: block, sharedMemBytes: shared_bytes, .. } = self.params;
        let shape = LaunchShape { grid: grid.into(), block: block.into(), dynamic_shared_bytes: shared_bytes };
        function.check(shape)?;
        let arguments = self.pack(function)?;
        Ok((function.bind(shape, &arguments)?, arguments))
    }

    /// Arguments come as an array of pointers, or already packed in a buffer that `extra` names.
    fn pack(&self, function: &LoadedFunction) -> Result<Packed> {
        let hipKernelNodeParams { kernelParams: pointers, extra, .. } = self.params;
        require(pointers.is_null() || extra.is_null(), "the arguments are given in two ways")?;
        let buffer = (!extra.is_null()).then(|| buffer_in(extra)).transpose()?;
        let mut packed = smallvec![0; function.parameters().iter().map(|bytes| bytes.end).max().unwrap_or(0)];
        for (index, bytes) in function.parameters().iter().enumerate() {
            let value = buffer.map_or_else(|| pointers.at(index), |buffer| Ok(buffer.skip(bytes.start)))?;
            value.copy_to(&mut packed[bytes.clone()])?;
        }
        Ok(packed)
    }
}

/// Like AMD's runtime, this ignores the size: the kernel knows how much it takes.
fn buffer_in(extra: In<In<u8>>) -> Result<In<u8>> {
    let markers = [(0, HIP_LAUNCH_PARAM_BUFFER_POINTER), (2, HIP_LAUNCH_PARAM_BUFFER_SIZE), (4, HIP_LAUNCH_PARAM_END)];
    for (index, marker) in markers {
        require(*extra.at(index)? == marker, "`extra` must hold a buffer, its size and the end marker")?;
    }
    let buffer = extra.at(1)?;
    buffer.check()?;
    Ok(buffer)
}

impl KernelNode {
    fn new(
        device: &Device,
        mut params: hipKernelNodeParams,
        function: &LoadedFunction,
        arguments: Vec<u8>,
    ) -> Result<Self> {
        let (extra, size) = (params.extra, arguments.len().to_ne_bytes().to_vec());
        let pointers: Vec<_> = match extra.is_null() {
            true => function.parameters().iter().map(|bytes| In::to(&arguments[bytes.clone()])).collect(),
            false => vec![extra.at(0)?, In::to(&arguments), extra.at(2)?, In::to(&size), extra.at(4)?],
        };
        for given in [&mut params.kernelParams, &mut params.extra].into_iter().filter(|array| !array.is_null()) {
            *given = In::to(&pointers);
        }
        Ok(Self { device: Ordinal::of(device), params, _storage: ([arguments, size], pointers) })
    }
}

impl Borrow<hipKernelNodeParams> for KernelNode {
    fn borrow(&self) -> &hipKernelNodeParams {
        &self.params
    }
}
