//! What a kernel needs, and the hints that a program can give about it.

use super::settings::hipDeviceSetSharedMemConfig;
use crate::code::Function;
use crate::code::registry::KernelAddress;
use crate::prelude::*;

#[hip_api]
fn hipGetFuncBySymbol(function: Out<Handle<Function>>, kernel: KernelAddress) -> Result<()> {
    function.set_with(|| kernel.get().map(Handle::of))
}

#[hip_api]
fn hipFuncGetAttributes(attributes: Out<hipFuncAttributes>, kernel: KernelAddress) -> Result<()> {
    attributes.set_with(|| Ok(kernel.get().or_status(hipErrorInvalidSymbol)?.on(current_device())?.attributes()))
}

#[hip_api]
fn hipFuncGetAttribute(value: Out<i32>, attribute: hipFunction_attribute, function: Handle<Function>) -> Result<()> {
    value.check()?;
    let function = function.get()?;
    let function = function.on(current_device())?;
    let has = function.attributes();
    value.set(match attribute {
        HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => has.maxThreadsPerBlock,
        HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => has.sharedSizeBytes as i32,
        HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES => has.constSizeBytes as i32,
        HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => has.localSizeBytes as i32,
        HIP_FUNC_ATTRIBUTE_NUM_REGS => has.numRegs,
        HIP_FUNC_ATTRIBUTE_PTX_VERSION => has.ptxVersion,
        HIP_FUNC_ATTRIBUTE_BINARY_VERSION => has.binaryVersion,
        HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA => has.cacheModeCA,
        HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => function.spare_shared_bytes() as i32,
        HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => has.preferredShmemCarveout,
        _ => return Err(invalid("the attribute is unknown")),
    })
}

#[hip_api]
fn hipFuncSetAttribute(kernel: KernelAddress, attribute: hipFuncAttribute, value: i32) -> Result<()> {
    check_given(kernel)?;
    require(attribute.name().is_some(), "the attribute is unknown")?;
    let function = kernel.get_or_handle().or_status(hipErrorInvalidSymbol)?;
    let function = function.on(current_device())?;
    match attribute {
        hipFuncAttributeMaxDynamicSharedMemorySize => function.set_dynamic_shared_limit(value as u32),
        _ => require((-1..=100).contains(&value), "a carve-out is a percentage, or -1"),
    }
}

/// Cache and shared memory are separate on AMD's GPUs, so their runtime too only checks the arguments.
#[hip_api]
fn hipFuncSetCacheConfig(kernel: KernelAddress, config: hipFuncCache_t) -> Result<()> {
    check_given(kernel).and(require(config.name().is_some(), "the preference is unknown"))
}

#[hip_api]
fn hipFuncSetSharedMemConfig(kernel: KernelAddress, config: hipSharedMemConfig) -> Result<()> {
    check_given(kernel).and(hipDeviceSetSharedMemConfig(config))
}

fn check_given(kernel: KernelAddress) -> Result<()> {
    kernel.0.check().or_status(hipErrorInvalidDeviceFunction)
}
