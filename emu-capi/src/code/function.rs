//! A kernel of the program's: its machine code on each device, or the closure that stands in for it.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use bytemuck::Zeroable;
use emu_core::{Device, DeviceModel, Kernel, LaunchShape};
use emu_engine::GridKind;
use emu_kernels::StandIn;

use super::{PerDevice, Program, stand_ins};
use crate::boundary::handle::object;
use crate::prelude::*;

pub struct Function {
    program: Arc<Program>,
    name: String,
    stand_in: Option<StandIn>,
    loaded: PerDevice<LoadedFunction>,
}

object!(Function, "function", null: hipErrorInvalidHandle, stale: hipErrorInvalidHandle);

/// A kernel that is ready to launch on one device.
pub struct LoadedFunction {
    device: &'static Device,
    body: Body,
    /// The bytes of each argument among the packed ones.
    parameters: Vec<Range<usize>>,
    attributes: hipFuncAttributes,
    /// Only reported back: AMD's runtime does not hold launches to it.
    dynamic_shared_limit: AtomicU32,
}

enum Body {
    Code(emu_engine::Function),
    /// With the code that it replaces, if the program has any for the device.
    StandIn(StandIn, Option<emu_engine::Function>),
}

impl Function {
    pub fn new(program: Arc<Program>, name: String) -> Arc<Self> {
        Arc::new(Self { program, stand_in: stand_ins::find(&name), name, loaded: PerDevice::new() })
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn demangled_name(&self) -> String {
        emu_isa::demangle(&self.name)
    }

    pub fn on(&self, device: &'static Device) -> Result<&LoadedFunction> {
        self.loaded.get_or_make(device, || Ok(LoadedFunction::new(device, self.body(device)?)))
    }

    fn body(&self, device: &'static Device) -> Result<Body> {
        let missing =
            || hipErrorInvalidDeviceFunction.because(format!("there is no kernel {:?}", self.demangled_name()));
        let code = self.program.module(device).and_then(|module| module.function(&self.name).ok_or_else(missing));
        match (self.stand_in.clone(), code) {
            (None, code) => code.map(Body::Code),
            (Some(stand_in), Err(error)) if error.status == hipErrorNoBinaryForGpu => Ok(Body::StandIn(stand_in, None)),
            (Some(stand_in), code) => {
                let code = code?;
                stand_in.check_parameters(parameters_of(&code).map(|bytes| (bytes.start, bytes.len())))?;
                Ok(Body::StandIn(stand_in, Some(code)))
            }
        }
    }
}

impl LoadedFunction {
    fn new(device: &'static Device, body: Body) -> Self {
        let (model, info) = (device.model(), body.code().map(emu_engine::Function::info));
        let shared_bytes = info.map_or(0, |info| info.shared_bytes);
        let dynamic_shared_bytes = model.shared_bytes_per_block.saturating_sub(shared_bytes);
        let version = (model.version.0 * 10 + model.version.1) as i32;
        let attributes = hipFuncAttributes {
            binaryVersion: version,
            ptxVersion: version,
            localSizeBytes: info.map_or(0, |info| info.private_bytes).into(),
            sharedSizeBytes: shared_bytes.into(),
            maxThreadsPerBlock: info.map_or(DeviceModel::MAX_THREADS_PER_BLOCK, |it| it.max_threads_per_block) as i32,
            numRegs: info.map_or(0, |info| info.vector_registers) as i32,
            ..Zeroable::zeroed()
        };
        let parameters = match &body {
            Body::Code(code) => parameters_of(code).collect(),
            Body::StandIn(closure, _) => closure.parameters().iter().map(|it| it.offset..it.offset + it.size).collect(),
        };
        Self { device, body, parameters, attributes, dynamic_shared_limit: dynamic_shared_bytes.into() }
    }

    pub fn parameters(&self) -> &[Range<usize>] {
        &self.parameters
    }

    /// Up to the end of the last argument.
    pub fn parameter_bytes(&self) -> usize {
        self.parameters.iter().map(|bytes| bytes.end).max().unwrap_or(0)
    }

    pub fn attributes(&self) -> hipFuncAttributes {
        let limit = self.dynamic_shared_limit.load(Ordering::Relaxed) as i32;
        hipFuncAttributes { maxDynamicSharedSizeBytes: limit, ..self.attributes }
    }

    /// What the kernel's own `__shared__` variables leave of a block's shared memory.
    pub fn spare_shared_bytes(&self) -> u32 {
        self.device.model().shared_bytes_per_block.saturating_sub(self.attributes.sharedSizeBytes as u32)
    }

    pub fn set_dynamic_shared_limit(&self, bytes: u32) -> Result<()> {
        require(bytes <= self.spare_shared_bytes(), "the device has not that much shared memory")?;
        self.dynamic_shared_limit.store(bytes, Ordering::Relaxed);
        Ok(())
    }

    pub fn blocks_per_compute_unit(&self, threads: u32, dynamic_shared_bytes: u32) -> u32 {
        match self.body.code() {
            Some(code) => code.blocks_per_compute_unit(threads, dynamic_shared_bytes),
            None => self.device.model().blocks_per_compute_unit(threads, dynamic_shared_bytes),
        }
    }

    pub fn check(&self, shape: LaunchShape) -> Result<()> {
        let has_room = shape.dynamic_shared_bytes <= self.spare_shared_bytes();
        require(has_room || shape.overflows(), "a block needs too much shared memory")?;
        let status = if shape.overflows() { hipErrorInvalidConfiguration } else { RELEASE.bad_launch_shape };
        shape.validate(self.device.model()).map_err(Into::into).or_status(status)?;
        let is_within_bounds = shape.block.volume() <= self.attributes.maxThreadsPerBlock as u64;
        require(is_within_bounds, "a block exceeds the kernel's launch bounds").or_status(hipErrorLaunchFailure)
    }

    /// What a kind of grid demands beyond a valid shape.
    pub fn check_grid(&self, shape: LaunchShape, kind: &GridKind) -> Result<()> {
        if kind.is_cooperative() {
            let per_unit = self.blocks_per_compute_unit(shape.block.volume() as u32, shape.dynamic_shared_bytes);
            let fits = shape.grid.volume() <= (per_unit * self.device.model().compute_units).into();
            require(fits, "the device cannot hold all blocks at once").or_status(hipErrorCooperativeLaunchTooLarge)?;
        }
        let needs_whole_blocks = self.body.code().is_some_and(|code| code.info().needs_whole_blocks);
        let is_refused = needs_whole_blocks && matches!(kind, GridKind::Ragged(_));
        require(!is_refused, "the last block is partial, which takes a build with -fno-offload-uniform-block")
    }

    /// The shape must have passed both checks.
    pub fn bind(&self, shape: LaunchShape, kind: &GridKind, arguments: &[u8]) -> Result<Arc<dyn Kernel>> {
        match (&self.body, kind) {
            (Body::Code(code), _) => Ok(code.bind_grid(shape, kind, arguments)),
            (_, GridKind::Ragged(_)) => Err(emu_core::Error::NotSupported("a stand-in with a partial block").into()),
            (Body::StandIn(closure, _), _) => Ok(closure.bind(self.device, shape, arguments)?),
        }
    }
}

impl Body {
    fn code(&self) -> Option<&emu_engine::Function> {
        match self {
            Self::Code(code) => Some(code),
            Self::StandIn(_, code) => code.as_ref(),
        }
    }
}

fn parameters_of(code: &emu_engine::Function) -> impl Iterator<Item = Range<usize>> {
    code.info().parameters.iter().map(|it| it.offset as usize..(it.offset + it.size) as usize)
}
