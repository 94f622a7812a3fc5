//! What a program can set on the current device.

use emu_core::CacheConfig;

use crate::prelude::*;
use crate::thread::chosen_device;

const MAX_STACK_BYTES: u64 = (128 << 10) - STACK_ALIGNMENT;
const STACK_ALIGNMENT: u64 = 16;

#[hip_api]
fn hipGetDeviceFlags(flags: Out<u32>) -> Result<()> {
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
fn hipDeviceGetCacheConfig(config: Out<hipFuncCache_t>) -> Result<()> {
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
fn hipDeviceSetCacheConfig(config: hipFuncCache_t) -> Result<()> {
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
    value.set_with(|| match limit {
        hipLimitStackSize => Ok(settings.stack_bytes.into()),
        hipLimitMallocHeapSize => Ok(settings.heap_bytes),
        _ => refuse(limit),
    })
}

#[hip_api]
fn hipDeviceSetLimit(limit: hipLimit_t, value: u64) -> Result<()> {
    let device = current_device();
    match limit {
        hipLimitStackSize => {
            require(value <= MAX_STACK_BYTES, "a stack must be smaller than 128 KiB")?;
            device.settings().stack_bytes = value.next_multiple_of(STACK_ALIGNMENT) as u32;
        }
        hipLimitMallocHeapSize => {
            require(value < device.model().memory_bytes, "the heap must be smaller than the device's memory")?;
            device.settings().heap_bytes = value;
        }
        _ => refuse(limit)?,
    }
    Ok(())
}

fn refuse<T>(limit: hipLimit_t) -> Result<T> {
    require(limit.name().is_some(), "the limit is unknown")?;
    Err(hipErrorUnsupportedLimit.because("AMD's GPUs have no such limit"))
}
