//! Enumeration, properties, attributes and settings of devices.

use conformance::*;

const CACHE_CONFIGS: [hipFuncCache_t; 4] =
    [hipFuncCachePreferShared, hipFuncCachePreferL1, hipFuncCachePreferEqual, hipFuncCachePreferNone];

fn cache_config() -> hipFuncCache_t {
    get(hipDeviceGetCacheConfig)
}

fn arch_flags(device: i32) -> i32 {
    properties(device).arch._bitfield_1.get(0, 17) as i32
}

#[hip_test]
fn initialisation_takes_no_flags() {
    hipInit(0).unwrap();
    assert_eq!(hipInit(1), hipErrorInvalidValue);
}

#[hip_test]
fn runtime_and_driver_report_the_same_version_6() {
    let runtime = get(hipRuntimeGetVersion);
    assert_eq!(runtime / 10_000_000, 6);
    assert_eq!(get(hipDriverGetVersion), runtime);
}

#[hip_test]
fn the_first_device_is_current_at_first() {
    assert_eq!(get(hipGetDevice), 0);
}

#[hip_test]
fn a_device_handle_is_its_ordinal() {
    for device in devices() {
        assert_eq!(get(|handle| hipDeviceGet(handle, device)), device);
    }
}

#[hip_test]
fn ordinals_out_of_range_are_invalid_devices() {
    for device in [-1, devices().end] {
        assert_eq!(hipSetDevice(device), hipErrorInvalidDevice);
        assert_eq!(hipDeviceGet(somewhere(), device), hipErrorInvalidDevice);
        assert_eq!(hipGetDevicePropertiesR0600(somewhere(), device), hipErrorInvalidDevice);
        assert_eq!(hipDeviceGetAttribute(somewhere(), hipDeviceAttributeWarpSize, device), hipErrorInvalidDevice);
        assert_eq!(hipDeviceTotalMem(somewhere(), device), hipErrorInvalidDevice);
        assert_eq!(hipDeviceGetName(somewhere(), 1, device), hipErrorInvalidDevice);
    }
}

#[hip_test]
fn queries_need_somewhere_to_write() {
    assert_eq!(hipGetDeviceCount(null_mut()), hipErrorInvalidValue);
    assert_eq!(hipGetDevice(null_mut()), hipErrorInvalidValue);
    assert_eq!(hipGetDevicePropertiesR0600(null_mut(), 0), hipErrorInvalidValue);
    assert_eq!(hipDeviceGetAttribute(null_mut(), hipDeviceAttributeWarpSize, 0), hipErrorInvalidValue);
    assert_eq!(hipDeviceGetCacheConfig(null_mut()), hipErrorInvalidValue);
    assert_eq!(hipRuntimeGetVersion(null_mut()), hipErrorInvalidValue);
}

#[hip_test]
fn an_unknown_attribute_is_an_invalid_value() {
    assert_eq!(hipDeviceGetAttribute(somewhere(), hipDeviceAttribute_t(54321), 0), hipErrorInvalidValue);
}

#[hip_test]
fn attributes_agree_with_properties() {
    for device in devices() {
        let properties = properties(device);
        for (name, property) in [
            (hipDeviceAttributeWarpSize, properties.warpSize),
            (hipDeviceAttributeMaxThreadsPerBlock, properties.maxThreadsPerBlock),
            (hipDeviceAttributeMaxBlockDimX, properties.maxThreadsDim[0]),
            (hipDeviceAttributeMaxBlockDimZ, properties.maxThreadsDim[2]),
            (hipDeviceAttributeMaxGridDimX, properties.maxGridSize[0]),
            (hipDeviceAttributeMaxGridDimY, properties.maxGridSize[1]),
            (hipDeviceAttributeMaxSharedMemoryPerBlock, properties.sharedMemPerBlock as i32),
            (hipDeviceAttributeMaxRegistersPerBlock, properties.regsPerBlock),
            (hipDeviceAttributeMultiprocessorCount, properties.multiProcessorCount),
            (hipDeviceAttributeMaxThreadsPerMultiProcessor, properties.maxThreadsPerMultiProcessor),
            (hipDeviceAttributeClockRate, properties.clockRate),
            (hipDeviceAttributeMemoryClockRate, properties.memoryClockRate),
            (hipDeviceAttributeMemoryBusWidth, properties.memoryBusWidth),
            (hipDeviceAttributeL2CacheSize, properties.l2CacheSize),
            (hipDeviceAttributeComputeCapabilityMajor, properties.major),
            (hipDeviceAttributeComputeCapabilityMinor, properties.minor),
            (hipDeviceAttributePciBusId, properties.pciBusID),
            (hipDeviceAttributeIntegrated, properties.integrated),
            (hipDeviceAttributeCooperativeLaunch, properties.cooperativeLaunch),
            (hipDeviceAttributeManagedMemory, properties.managedMemory),
            (hipDeviceAttributeConcurrentManagedAccess, properties.concurrentManagedAccess),
            (hipDeviceAttributeDirectManagedMemAccessFromHost, properties.directManagedMemAccessFromHost),
            (hipDeviceAttributePageableMemoryAccess, properties.pageableMemoryAccess),
            (
                hipDeviceAttributePageableMemoryAccessUsesHostPageTables,
                properties.pageableMemoryAccessUsesHostPageTables,
            ),
            (hipDeviceAttributeMemoryPoolsSupported, properties.memoryPoolsSupported),
        ] {
            assert_eq!(attribute(name, device), property, "{name:?}");
        }
    }
}

#[hip_test]
fn every_device_has_the_same_limits_on_launches() {
    for properties in devices().map(properties) {
        assert_eq!(properties.maxThreadsPerBlock, 1024);
        assert_eq!(properties.maxThreadsDim, [1024; 3]);
        assert_eq!(properties.maxGridSize, [i32::MAX, 65536, 65536]);
    }
}

#[hip_test]
fn every_device_has_the_basic_features() {
    for device in devices() {
        for feature in [
            hipDeviceAttributeConcurrentKernels,
            hipDeviceAttributeCanMapHostMemory,
            hipDeviceAttributeStreamPrioritiesSupported,
            hipDeviceAttributeUnifiedAddressing,
            hipDeviceAttributeMemoryPoolsSupported,
        ] {
            assert_eq!(attribute(feature, device), 1, "{feature:?}");
        }
    }
}

#[hip_test]
fn the_compute_capability_spells_the_start_of_the_target() {
    for device in devices() {
        let (mut major, mut minor) = (0, 0);
        hipDeviceComputeCapability(&mut major, &mut minor, device).unwrap();
        let target = text(properties(device).gcnArchName.as_ptr());
        assert!(target.starts_with(&format!("gfx{major}{minor}")), "{target} is not {major}.{minor}");
    }
}

#[hip_test]
fn every_query_gives_the_same_total_memory() {
    for device in each_device() {
        let total = properties(device).totalGlobalMem;
        assert_eq!(get(|bytes| hipDeviceTotalMem(bytes, device)), total);
        assert_eq!(get(|bytes| hipMemGetInfo(somewhere(), bytes)), total);
    }
}

#[hip_test]
fn the_total_memory_attribute_saturates() {
    let total = i32::try_from(properties(0).totalGlobalMem).unwrap_or(i32::MAX);
    assert_eq!(attribute(hipDeviceAttributeTotalGlobalMem, 0), total);
}

#[hip_test]
fn a_name_is_cut_to_fit_its_buffer() {
    let name = text(properties(0).name.as_ptr());
    let mut buffer = [1; 256];
    hipDeviceGetName(buffer.as_mut_ptr(), 256, 0).unwrap();
    assert_eq!(text(buffer.as_ptr()), name);
    hipDeviceGetName(buffer.as_mut_ptr(), 4, 0).unwrap();
    assert_eq!(text(buffer.as_ptr()), name[..3]);
    assert_eq!(hipDeviceGetName(buffer.as_mut_ptr(), 0, 0), hipErrorInvalidValue);
}

#[hip_test]
fn a_pci_address_leads_back_to_its_device() {
    for device in devices() {
        let mut address = [0; 16];
        hipDeviceGetPCIBusId(address.as_mut_ptr(), 16, device).unwrap();
        assert_eq!(get(|found| hipDeviceGetByPCIBusId(found, address.as_ptr())), device);
    }
}

#[hip_test]
fn arch_flags_are_the_same_on_every_device() {
    for device in devices() {
        assert_eq!(arch_flags(device), 0x97FF);
    }
}

#[hip_test]
fn arch_flags_equal_the_macros_that_kernels_see() {
    for device in each_device() {
        let macros = Buffer::device(&[0]);
        Launch::of("read_arch_macros").arg(macros.address).run();
        assert_eq!(macros.read(), [arch_flags(device)]);
    }
}

#[hip_test]
fn the_warp_size_is_the_number_of_lanes_in_a_wave() {
    for device in each_device() {
        let lanes = Buffer::device(&[0]);
        Launch::of("count_lanes").block([128, 1, 1]).arg(lanes.address).run();
        assert_eq!(lanes.read(), [properties(device).warpSize]);
    }
}

#[hip_test]
fn the_cache_config_starts_as_no_preference() {
    for _ in each_device() {
        assert_eq!(cache_config(), hipFuncCachePreferNone);
    }
}

#[hip_test]
fn every_cache_config_is_accepted() {
    for _ in each_device() {
        for config in CACHE_CONFIGS {
            assert_eq!(hipDeviceSetCacheConfig(config), hipSuccess);
        }
    }
}

#[hip_test]
fn the_cache_config_reads_back() {
    for _ in each_device() {
        for config in CACHE_CONFIGS {
            hipDeviceSetCacheConfig(config).unwrap();
            assert_eq!(cache_config(), config);
        }
    }
}

#[hip_test]
fn threads_share_the_cache_config() {
    for config in CACHE_CONFIGS {
        on_another_thread(|| hipDeviceSetCacheConfig(config)).unwrap();
        assert_eq!(cache_config(), config);
    }
}

#[hip_test]
fn an_unknown_cache_config_is_accepted_as_no_preference() {
    hipDeviceSetCacheConfig(hipFuncCachePreferEqual).unwrap();
    hipDeviceSetCacheConfig(hipFuncCache_t(u32::MAX)).unwrap();
    assert_eq!(cache_config(), hipFuncCachePreferNone);
}

#[hip_test]
fn the_stack_limit_starts_at_one_kibibyte_and_can_be_raised() {
    let limit = || get(|bytes| hipDeviceGetLimit(bytes, hipLimitStackSize));
    assert_eq!(limit(), 1024);
    hipDeviceSetLimit(hipLimitStackSize, 4096).unwrap();
    assert_eq!(limit(), 4096);
}

#[hip_test]
fn the_printf_limit_is_unsupported() {
    assert_eq!(hipDeviceGetLimit(somewhere(), hipLimitPrintfFifoSize), hipErrorUnsupportedLimit);
}

#[hip_test]
fn a_negative_limit_is_unsupported_and_one_past_the_range_is_invalid() {
    assert_eq!(hipDeviceSetLimit(hipLimit_t(!0), 1024), hipErrorUnsupportedLimit);
    assert_eq!(hipDeviceSetLimit(hipLimitRange, 1024), hipErrorInvalidValue);
}

#[hip_test]
fn a_device_has_one_scheduling_flag() {
    hipSetDeviceFlags(hipDeviceScheduleBlockingSync).unwrap();
    assert_eq!(get(hipGetDeviceFlags), hipDeviceScheduleBlockingSync);
    assert_eq!(hipSetDeviceFlags(hipDeviceScheduleSpin | hipDeviceScheduleYield), hipErrorInvalidValue);
}

#[hip_test]
fn a_reset_destroys_streams_and_allocations() {
    let (stream, buffer) = (stream(), Buffer::device(&[1]));
    hipDeviceReset().unwrap();
    assert_eq!(hipStreamQuery(stream), hipErrorContextIsDestroyed);
    assert_eq!(pointer_attributes(buffer.address).type_, hipMemoryTypeUnregistered);
    assert_eq!(Buffer::device(&[2]).read(), [2]);
}
