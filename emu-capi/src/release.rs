//! What differs between major releases of HIP. Struct layouts that differ have their own names in `abi`.

use std::sync::LazyLock;

use crate::abi::*;
use crate::boundary::{loader, log};

pub struct Release {
    pub soname: &'static str,
    /// As in `HIP_VERSION`.
    pub version: i32,
    /// Whether `hipGetLastError` keeps a failure through later calls, or gives the status of the latest.
    pub keeps_last_failure: bool,
    /// Whether a fault in a kernel ends the process, or only makes later calls fail.
    pub aborts_on_fault: bool,
    /// For an empty launch, or one whose blocks are too large for any kernel.
    pub bad_launch_shape: Status,
    /// Whether a `hipFunction_t` may stand for a kernel's host address in a launch.
    pub launches_handles_as_addresses: bool,
    /// Whether the devices of one launch may each run another kernel.
    pub launches_unmatched_kernels: bool,
    /// Whether a kernel's address may be launched in a stream of another device than the current one.
    pub launches_on_other_devices: bool,
    /// For loading a module that has no code for the device.
    pub foreign_module: Status,
    /// Whether a compute unit's blocks and shared memory are its own, and there are limits for pitched textures.
    pub has_revised_properties: bool,
    /// The number that the release's headers give to a type of memory.
    pub memory_type: fn(hipMemoryType) -> hipMemoryType,
    pub describes_unknown_pointer: bool,
    pub describes_null_pointer: bool,
    /// Whether the sizes in `HIP_MEMCPY3D` have 32 bits.
    pub has_narrow_driver_copies: bool,
    /// Whether a program may read an array's fields through its handle.
    pub shows_array_fields: bool,
    /// Whether each axis of a texture has its own address mode, or all have the first.
    pub addresses_each_axis: bool,
    /// For a texture without a description, or over linear memory that does not suit it.
    pub bad_texture: Status,
    /// For a reservation of addresses with a size or an alignment that cannot be had.
    pub bad_reservation: Status,
    /// For physical memory on a device that does not exist.
    pub bad_physical_location: Status,
    /// `hipLimitRange`: limits from here on are invalid, and unknown ones before it only unsupported.
    pub limit_range: i32,
    /// `hipIpcMemLazyEnablePeerAccess`, the only flags with which another process's memory opens.
    pub interprocess_flags: u32,
    pub advertises_pools: bool,
    /// Whether `hipMemPoolProps` has a `maxSize`, or reserved bytes in its place.
    pub limits_pool_size: bool,
    pub accepts_async_free_of_null: bool,
    pub waits_to_free_pool_memory: bool,
    /// Whether a capture rules out advice, prefetches, making and ending pools, and setting the cache configuration.
    pub guards_configuration_in_capture: bool,
    /// Whether `hipStreamAddCallback` fails on a stream that is being captured, or runs outside the capture.
    pub refuses_callback_in_capture: bool,
    /// Whether the driver's memset nodes take a `HIP_MEMSET_NODE_PARAMS`, or a `hipMemsetParams`.
    pub has_driver_memset_params: bool,
    /// The `hip_api_id_t` that HIP 6 gives to the call that has this one.
    pub call_id_in_hip_6: fn(u32) -> u32,
}

/// The release whose behaviour callers get. No call conveys it, so it is the one that the program was linked against.
pub static RELEASE: LazyLock<&Release> = LazyLock::new(|| {
    let needed = loader::needed_libraries();
    let mut linked = needed.iter().filter_map(|name| [&HIP_5, &HIP_6, &HIP_7].into_iter().find(|it| it.soname == name));
    let first = linked.next().unwrap_or(&HIP_6);
    if let Some(other) = linked.find(|other| other.soname != first.soname) {
        log::print(format_args!("the program needs both {0} and {1}: all of it gets {0}", first.soname, other.soname));
    }
    first
});

const HIP_5: Release = Release {
    soname: "libamdhip64.so.5",
    version: 50_731_921,
    memory_type: |kind| match kind {
        hipMemoryTypeDevice => hipMemoryType(1),
        hipMemoryTypeArray => hipMemoryType(2),
        hipMemoryTypeUnified => hipMemoryType(3),
        hipMemoryTypeManaged => hipMemoryType(4),
        _ => hipMemoryType(0),
    },
    describes_unknown_pointer: false,
    has_narrow_driver_copies: true,
    shows_array_fields: true,
    interprocess_flags: 0,
    advertises_pools: false,
    limits_pool_size: false,
    ..HIP_6
};

const HIP_6: Release = Release {
    soname: "libamdhip64.so.6",
    version: 60_443_484,
    keeps_last_failure: false,
    aborts_on_fault: true,
    bad_launch_shape: hipErrorInvalidValue,
    launches_handles_as_addresses: false,
    launches_unmatched_kernels: true,
    launches_on_other_devices: true,
    foreign_module: hipErrorNoBinaryForGpu,
    has_revised_properties: false,
    memory_type: |kind| kind,
    describes_unknown_pointer: true,
    describes_null_pointer: false,
    has_narrow_driver_copies: false,
    shows_array_fields: false,
    addresses_each_axis: false,
    bad_texture: hipErrorInvalidValue,
    bad_reservation: hipErrorOutOfMemory,
    bad_physical_location: hipErrorInvalidValue,
    limit_range: 3,
    interprocess_flags: hipIpcMemLazyEnablePeerAccess,
    advertises_pools: true,
    limits_pool_size: true,
    accepts_async_free_of_null: false,
    waits_to_free_pool_memory: true,
    guards_configuration_in_capture: false,
    refuses_callback_in_capture: false,
    has_driver_memset_params: true,
    call_id_in_hip_6: |id| id,
};

const HIP_7: Release = Release {
    soname: "libamdhip64.so.7",
    version: 70_253_211,
    keeps_last_failure: true,
    aborts_on_fault: false,
    bad_launch_shape: hipErrorInvalidConfiguration,
    launches_handles_as_addresses: true,
    launches_unmatched_kernels: false,
    launches_on_other_devices: false,
    foreign_module: hipErrorInvalidImage,
    has_revised_properties: true,
    describes_null_pointer: true,
    addresses_each_axis: true,
    bad_texture: hipErrorInvalidChannelDescriptor,
    bad_reservation: hipErrorInvalidValue,
    bad_physical_location: hipErrorInvalidDevice,
    limit_range: 0x1003,
    accepts_async_free_of_null: true,
    waits_to_free_pool_memory: false,
    guards_configuration_in_capture: true,
    refuses_callback_in_capture: true,
    has_driver_memset_params: false,
    call_id_in_hip_6: |id| match id {
        413 => 418,
        414..=418 => id - 1,
        _ => id,
    },
    ..HIP_6
};
