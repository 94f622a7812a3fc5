//! The flags, and the values of enums, that only HIP 7 has.

use super::{hipDeviceAttribute_t, hipLimit_t, hipMemAllocationType, hipMemLocationType};

c_constants! {
    u32 {
        hipHostMallocUncached = 0x1000_0000,
        hipExtHostRegisterUncached = 0x8000_0000,
        hipMemRangeHandleTypeDmaBufFd = 1,
    }

    u64 {
        hipMemRangeFlagDmaBufMappingTypePcie = 1,
    }

    hipMemLocationType {
        hipMemLocationTypeHost = 2,
        hipMemLocationTypeHostNuma = 3,
        hipMemLocationTypeHostNumaCurrent = 4,
    }

    hipMemAllocationType {
        hipMemAllocationTypeUncached = 0x4000_0000,
    }

    hipLimit_t {
        hipExtLimitScratchMin = 0x1000,
        hipExtLimitScratchMax = 0x1001,
        hipExtLimitScratchCurrent = 0x1002,
    }

    hipDeviceAttribute_t {
        hipDeviceAttributeHostNumaId = 92,
        hipDeviceAttributeNumberOfXccs = 10018,
        hipDeviceAttributeMaxAvailableVgprsPerThread = 10019,
    }
}
