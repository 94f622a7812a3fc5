//! The enums of advice, virtual memory and peers.

use super::{hipDeviceAttribute_t, hipLimit_t, hipMemAllocationType, hipMemLocationType};

c_enums! {
    hipMemRangeAttribute {
        hipMemRangeAttributeReadMostly = 1,
        hipMemRangeAttributePreferredLocation = 2,
        hipMemRangeAttributeAccessedBy = 3,
        hipMemRangeAttributeLastPrefetchLocation = 4,
        hipMemRangeAttributeCoherencyMode = 100,
    }

    hipMemRangeCoherencyMode {
        hipMemRangeCoherencyModeFineGrain = 0,
        hipMemRangeCoherencyModeCoarseGrain = 1,
        hipMemRangeCoherencyModeIndeterminate = 2,
    }

    hipMemAllocationHandleType {
        hipMemHandleTypeNone = 0,
        hipMemHandleTypePosixFileDescriptor = 1,
        hipMemHandleTypeWin32 = 2,
        hipMemHandleTypeWin32Kmt = 4,
    }

    hipMemAllocationGranularity_flags {
        hipMemAllocationGranularityMinimum = 0,
        hipMemAllocationGranularityRecommended = 1,
    }

    hipDeviceP2PAttr {
        hipDevP2PAttrPerformanceRank = 0,
        hipDevP2PAttrAccessSupported = 1,
        hipDevP2PAttrNativeAtomicSupported = 2,
        hipDevP2PAttrHipArrayAccessSupported = 3,
    }
}

// The rest are new in HIP 7.
pub const hipMemLocationTypeHost: hipMemLocationType = hipMemLocationType(2);
pub const hipMemLocationTypeHostNuma: hipMemLocationType = hipMemLocationType(3);
pub const hipMemLocationTypeHostNumaCurrent: hipMemLocationType = hipMemLocationType(4);
pub const hipMemAllocationTypeUncached: hipMemAllocationType = hipMemAllocationType(0x4000_0000);
pub const hipMemRangeHandleTypeDmaBufFd: i32 = 1;
pub const hipMemRangeFlagDmaBufMappingTypePcie: u64 = 1;
pub const hipMemcpySrcAccessOrderStream: i32 = 1;
pub const hipMemcpySrcAccessOrderDuringApiCall: i32 = 2;
pub const hipMemcpySrcAccessOrderAny: i32 = 3;
pub const hipHostMallocUncached: u32 = 0x1000_0000;
pub const hipExtHostRegisterUncached: u32 = 0x8000_0000;
pub const hipExtLimitScratchMin: hipLimit_t = hipLimit_t(0x1000);
pub const hipExtLimitScratchMax: hipLimit_t = hipLimit_t(0x1001);
pub const hipExtLimitScratchCurrent: hipLimit_t = hipLimit_t(0x1002);
pub const hipDeviceAttributeHostNumaId: hipDeviceAttribute_t = hipDeviceAttribute_t(92);
pub const hipDeviceAttributeNumberOfXccs: hipDeviceAttribute_t = hipDeviceAttribute_t(10018);
pub const hipDeviceAttributeMaxAvailableVgprsPerThread: hipDeviceAttribute_t = hipDeviceAttribute_t(10019);
