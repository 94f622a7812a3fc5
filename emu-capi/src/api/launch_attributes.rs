//! The launches of HIP 7 that take a list of attributes.

use emu_engine::GridKind;

use super::launch::{hipLaunchKernel, launch_stream};
use super::launch_cooperative::hipLaunchCooperativeKernel;
use crate::code::registry::KernelAddress;
use crate::code::{Function, Geometry, Launch};
use crate::prelude::*;

#[hip_api]
fn hipLaunchKernelExC(config: In<hipLaunchConfig_t>, kernel: KernelAddress, arguments: In<In<u8>>) -> Result<()> {
    kernel.0.check().or_status(hipErrorInvalidDeviceFunction)?;
    let config = config.get().or_status(hipErrorInvalidConfiguration)?;
    let hipLaunchConfig_t { gridDim: grid, blockDim: block, dynamicSmemBytes: shared_bytes, stream, .. } = config;
    if grid_kind(config.attrs, config.numAttrs)?.is_cooperative() {
        hipLaunchCooperativeKernel(kernel, grid, block, arguments, shared_bytes.try_into().unwrap_or(u32::MAX), stream)
    } else {
        hipLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream)
    }
}

#[hip_api]
fn hipDrvLaunchKernelEx(
    config: In<HIP_LAUNCH_CONFIG>,
    function: Handle<Function>,
    arguments: In<In<u8>>,
    extra: In<In<u8>>,
) -> Result<()> {
    function.check()?;
    let config = config.get()?;
    let grid = [config.gridDimX, config.gridDimY, config.gridDimZ];
    let geometry = Geometry::new(grid, [config.blockDimX, config.blockDimY, config.blockDimZ], config.sharedMemBytes);
    let (kind, stream) = (grid_kind(config.attrs, config.numAttrs)?, launch_stream(config.hStream)?);
    Launch::by_handle(function, geometry, arguments, extra)?.with_grid(kind).enqueue(&stream, [None, None])
}

/// The other attributes are hints, which change no result.
fn grid_kind(attributes: In<hipLaunchAttribute>, count: u32) -> Result<GridKind> {
    let mut kind = GridKind::Plain;
    for index in 0..count as usize {
        let attribute = attributes.at(index)?;
        match attribute.id {
            hipLaunchAttributeCooperative if attribute.val[0] != 0 => kind = GridKind::Cooperative,
            hipLaunchAttributeCooperative
            | hipLaunchAttributeAccessPolicyWindow
            | hipLaunchAttributeSynchronizationPolicy
            | hipLaunchAttributePriority
            | hipLaunchAttributeMemSyncDomainMap
            | hipLaunchAttributeMemSyncDomain => {}
            _ => return Err(hipErrorInvalidConfiguration.because("an attribute is unknown")),
        }
    }
    Ok(kind)
}
