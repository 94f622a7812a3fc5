//! What a program can set on the current device.

use emu_core::{CacheConfig, DeviceModel};

use crate::boundary::error::Error;
use crate::prelude::*;
use crate::thread::chosen_device;

const STACK_ALIGNMENT: u64 = 16;

#[hip_api]
pub fn hipGetDeviceFlags(flags: Out<u32>) -> Result<()> {
    flags.set(current_device().settings().flags)
}

#[hip_api]
fn hipSetDeviceFlags(flags: u32) -> Result<()> {
    let schedule = flags & hipDeviceScheduleMask;
    require(schedule.count_ones() <= 1, "the ways of scheduling exclude one another")?;
    require(flags & !(schedule | hipDeviceMapHost | hipDeviceLmemResizeToMax) == 0, "a flag is unknown")?;
    current_device().settings().flags = schedule;
    Ok(())
}

#[hip_api]
pub fn hipDeviceGetCacheConfig(config: Out<hipFuncCache_t>) -> Result<()> {
    config.set(match current_device().settings().cache_config {
        CacheConfig::PreferNone => hipFuncCachePreferNone,
        CacheConfig::PreferShared => hipFuncCachePreferShared,
        CacheConfig::PreferL1 => hipFuncCachePreferL1,
        CacheConfig::PreferEqual => hipFuncCachePreferEqual,
    })
}

/// AMD's tests expect an unknown value to restore the default, and a thread that has chosen no device to be heard by
/// one that has. With several devices they pass only if both of these reach every device.
#[hip_api]
pub fn hipDeviceSetCacheConfig(config: hipFuncCache_t) -> Result<()> {
    if RELEASE.guards_configuration_in_capture && runtime().captures().concern_this_thread() {
        return Err(emu_core::Error::CaptureUnsupported.into());
    }
    let preference = match config {
        hipFuncCachePreferShared => CacheConfig::PreferShared,
        hipFuncCachePreferL1 => CacheConfig::PreferL1,
        hipFuncCachePreferEqual => CacheConfig::PreferEqual,
        _ => CacheConfig::PreferNone,
    };
    let own = chosen_device().filter(|_| config.name().is_some());
    for device in own.map_or(runtime().devices(), std::slice::from_ref) {
        device.settings().cache_config = preference;
    }
    Ok(())
}

#[hip_api]
pub fn hipDeviceGetSharedMemConfig(config: Out<hipSharedMemConfig>) -> Result<()> {
    config.set(hipSharedMemBankSizeFourByte)
}

/// The banks of AMD's GPUs have one size, so their runtime too only checks the value.
#[hip_api]
pub fn hipDeviceSetSharedMemConfig(config: hipSharedMemConfig) -> Result<()> {
    require(config.name().is_some(), "the bank size is unknown")
}

#[hip_api]
fn hipDeviceGetLimit(value: Out<u64>, limit: hipLimit_t) -> Result<()> {
    let settings = *current_device().settings();
    value.check().and(check_range(limit))?;
    value.set_with(|| match limit {
        hipLimitStackSize => Ok(settings.stack_bytes().into()),
        hipLimitMallocHeapSize => Ok(settings.heap_bytes),
        hipExtLimitScratchMin => Ok(0),
        hipExtLimitScratchMax => Ok(current_device().model().max_scratch_bytes()),
        hipExtLimitScratchCurrent => Ok(settings.kept_scratch_bytes.min(current_device().model().max_scratch_bytes())),
        _ => Err(unsupported_limit()),
    })
}

#[hip_api]
fn hipDeviceSetLimit(limit: hipLimit_t, value: u64) -> Result<()> {
    let device = current_device();
    check_range(limit)?;
    match limit {
        hipLimitStackSize => {
            require(value <= DeviceModel::MAX_STACK_BYTES, "a stack must be smaller than 128 KiB")?;
            device.settings().stack_limit = Some(value.next_multiple_of(STACK_ALIGNMENT) as u32);
        }
        hipLimitMallocHeapSize => {
            require(value < device.model().memory_bytes, "the heap must be smaller than the device's memory")?;
            device.settings().heap_bytes = value;
        }
        hipExtLimitScratchCurrent => {
            require(value <= device.model().max_scratch_bytes(), "the limit is above its maximum")?;
            device.settings().kept_scratch_bytes = value;
        }
        _ => return Err(unsupported_limit()),
    }
    Ok(())
}

fn check_range(limit: hipLimit_t) -> Result<()> {
    require(limit.0 < RELEASE.limit_range, "the limit is unknown")
}

fn unsupported_limit() -> Error {
    hipErrorUnsupportedLimit.because("AMD's GPUs have no such limit")
}
