//! One launch, however it was asked for: its arguments are gathered and bound to a kernel.

use std::borrow::Borrow;

use bytemuck::Zeroable;
use emu_core::{Device, Event, Kernel, LaunchShape, Operation, Stream};
use emu_engine::GridKind;
use smallvec::{SmallVec, smallvec};

use super::registry::KernelAddress;
use super::{Function, LoadedFunction};
use crate::api::NodeParams;
use crate::prelude::*;

/// Nearly every kernel's arguments fit on the stack.
type Packed = SmallVec<[u8; 256]>;

#[derive(Clone)]
pub struct Launch {
    function: Arc<Function>,
    params: hipKernelNodeParams,
    grid: GridKind,
}

/// A launch's values between `<<<` and `>>>`, but for its stream.
#[derive(Clone, Copy, Zeroable)]
pub struct Geometry {
    pub grid: dim3,
    pub block: dim3,
    pub shared_bytes: u64,
}

/// The parameters of a kernel node. They point to its own copy of the arguments, as the caller's are gone.
pub struct KernelNode {
    pub device: Ordinal,
    launch: Launch,
    _storage: ([Vec<u8>; 2], Vec<In<u8>>),
}

impl Geometry {
    pub fn new(grid: impl Into<dim3>, block: impl Into<dim3>, shared_bytes: impl Into<u64>) -> Self {
        Self { grid: grid.into(), block: block.into(), shared_bytes: shared_bytes.into() }
    }

    pub fn shape(self) -> LaunchShape {
        let dynamic_shared_bytes = self.shared_bytes.try_into().unwrap_or(u32::MAX);
        LaunchShape { grid: self.grid.into(), block: self.block.into(), dynamic_shared_bytes }
    }

    fn params(self, func: Address, arguments: In<In<u8>>, extra: In<In<u8>>) -> hipKernelNodeParams {
        hipKernelNodeParams {
            func,
            gridDim: self.grid,
            blockDim: self.block,
            sharedMemBytes: self.shape().dynamic_shared_bytes,
            kernelParams: arguments,
            extra,
        }
    }
}

impl Launch {
    pub fn by_address(kernel: KernelAddress, geometry: Geometry, arguments: In<In<u8>>) -> Result<Self> {
        let function = if RELEASE.launches_handles_as_addresses { kernel.get_or_handle() } else { kernel.get() }?;
        Ok(Self { function, params: geometry.params(kernel.0, arguments, In::zeroed()), grid: GridKind::Plain })
    }

    pub fn by_handle(
        function: Handle<Function>,
        geometry: Geometry,
        arguments: In<In<u8>>,
        extra: In<In<u8>>,
    ) -> Result<Self> {
        let params = geometry.params(*function, arguments, extra);
        Ok(Self { function: function.get()?, params, grid: GridKind::Plain })
    }

    /// A node names its kernel by host address or by handle.
    pub fn of_node(params: hipKernelNodeParams) -> Result<Self> {
        params.func.check()?;
        Ok(Self { function: KernelAddress(params.func).get_or_handle()?, params, grid: GridKind::Plain })
    }

    pub fn with_grid(self, grid: GridKind) -> Self {
        Self { grid, ..self }
    }

    pub fn function(&self) -> &Arc<Function> {
        &self.function
    }

    pub fn shape(&self) -> LaunchShape {
        Geometry::new(self.params.gridDim, self.params.blockDim, self.params.sharedMemBytes).shape()
    }

    /// Records the first of `events` ahead of the kernel and the second behind it, unless the launch is refused.
    pub fn enqueue(&self, stream: &Stream, events: [Option<Arc<Event>>; 2]) -> Result<()> {
        let operation = match stream.takes_nodes()? {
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
        let node = KernelNode::new(device, self.clone(), function, arguments.into_vec())?;
        Ok(Operation::Kernel(kernel).with_note(NodeParams::Kernel(node)))
    }

    fn bind(&self, function: &LoadedFunction) -> Result<(Arc<dyn Kernel>, Packed)> {
        let shape = self.shape();
        function.check(shape)?;
        function.check_grid(shape, &self.grid)?;
        let arguments = self.pack(function)?;
        Ok((function.bind(shape, &self.grid, &arguments)?, arguments))
    }

    /// Arguments come as an array of pointers, or already packed in a buffer that `extra` names.
    fn pack(&self, function: &LoadedFunction) -> Result<Packed> {
        let hipKernelNodeParams { kernelParams: pointers, extra, .. } = self.params;
        require(pointers.is_null() || extra.is_null(), "the arguments are given in two ways")?;
        let buffer = (!extra.is_null()).then(|| buffer_in(extra)).transpose()?;
        let mut packed = smallvec![0; function.parameter_bytes()];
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
    fn new(device: &Device, mut launch: Launch, function: &LoadedFunction, arguments: Vec<u8>) -> Result<Self> {
        let params = &mut launch.params;
        let (extra, size) = (params.extra, arguments.len().to_ne_bytes().to_vec());
        let pointers: Vec<_> = match extra.is_null() {
            true => function.parameters().iter().map(|bytes| In::to(&arguments[bytes.clone()])).collect(),
            false => vec![extra.at(0)?, In::to(&arguments), extra.at(2)?, In::to(&size), extra.at(4)?],
        };
        for given in [&mut params.kernelParams, &mut params.extra].into_iter().filter(|array| !array.is_null()) {
            *given = In::to(&pointers);
        }
        Ok(Self { device: Ordinal::of(device), launch, _storage: ([arguments, size], pointers) })
    }

    pub fn is_cooperative(&self) -> bool {
        self.launch.grid.is_cooperative()
    }

    /// The same node, as a cooperative launch or as a plain one.
    pub fn with_cooperation(&self, is_cooperative: bool) -> Result<Operation> {
        let grid = if is_cooperative { GridKind::Cooperative } else { GridKind::Plain };
        require(!matches!(self.launch.grid, GridKind::Ragged(_)), "a cooperative grid has no partial block")?;
        self.launch.clone().with_grid(grid).operation(self.device.get()?)
    }
}

impl Borrow<hipKernelNodeParams> for KernelNode {
    fn borrow(&self) -> &hipKernelNodeParams {
        &self.launch.params
    }
}
