//! Flags, and pointers with a meaning of their own.

use crate::boundary::pointer::Address;

c_constants! {
    u32 {
        hipDeviceScheduleMask = 0x7,
        hipDeviceMapHost = 0x8,
        hipDeviceLmemResizeToMax = 0x10,

        hipDeviceMallocDefault = 0,
        hipDeviceMallocFinegrained = 1,
        hipMallocSignalMemory = 2,
        hipDeviceMallocUncached = 3,
        hipDeviceMallocContiguous = 4,

        hipHostMallocPortable = 0x1,
        hipHostMallocMapped = 0x2,
        hipHostMallocWriteCombined = 0x4,
        hipHostMallocCoherent = 0x4000_0000,
        hipHostMallocNonCoherent = 0x8000_0000,

        hipHostRegisterPortable = 0x1,
        hipHostRegisterMapped = 0x2,
        hipHostRegisterIoMemory = 0x4,
        hipHostRegisterReadOnly = 0x8,

        hipArrayLayered = 0x1,
        hipArraySurfaceLoadStore = 0x2,
        hipArrayCubemap = 0x4,

        HIP_TRSA_OVERRIDE_FORMAT = 0x1,
        HIP_TRSF_READ_AS_INTEGER = 0x1,
        HIP_TRSF_NORMALIZED_COORDINATES = 0x2,
        HIP_TRSF_SRGB = 0x10,

        hipMemAttachGlobal = 1,
        hipMemAttachHost = 2,
        hipMemAttachSingle = 4,

        hipIpcMemLazyEnablePeerAccess = 1,

        hipStreamDefault = 0,
        hipStreamNonBlocking = 1,
        hipStreamAddCaptureDependencies = 0,
        hipStreamSetCaptureDependencies = 1,
        hipStreamWaitValueGte = 0,
        hipStreamWaitValueEq = 1,
        hipStreamWaitValueAnd = 2,
        hipStreamWaitValueNor = 3,

        hipEventBlockingSync = 0x1,
        hipEventDisableTiming = 0x2,
        hipEventInterprocess = 0x4,
        hipEventDisableSystemFence = 0x2000_0000,
        hipEventReleaseToDevice = 0x4000_0000,
        hipEventReleaseToSystem = 0x8000_0000,
        hipEventRecordDefault = 0,
        hipEventRecordExternal = 1,
        hipEventWaitDefault = 0,
        hipEventWaitExternal = 1,

        hipOccupancyDisableCachingOverride = 1,

        hipCooperativeLaunchMultiDeviceNoPreSync = 0x1,
        hipCooperativeLaunchMultiDeviceNoPostSync = 0x2,

        hipUserObjectNoDestructorSync = 1,
        hipGraphUserObjectMove = 1,

        hipGraphDebugDotFlagsVerbose = 0x1,
        hipGraphDebugDotFlagsKernelNodeParams = 0x4,
        hipGraphDebugDotFlagsMemcpyNodeParams = 0x8,
        hipGraphDebugDotFlagsMemsetNodeParams = 0x10,
        hipGraphDebugDotFlagsHostNodeParams = 0x20,
        hipGraphDebugDotFlagsEventNodeParams = 0x40,
        hipGraphDebugDotFlagsKernelNodeAttributes = 0x200,
        hipGraphDebugDotFlagsHandles = 0x400,
    }

    u64 {
        hipGraphInstantiateFlagAutoFreeOnLaunch = 1,
        hipGraphInstantiateFlagUpload = 2,
        hipGraphInstantiateFlagDeviceLaunch = 4,
        hipGraphInstantiateFlagUseNodePriority = 8,
    }

    Address {
        hipStreamLegacy = 1,
        hipStreamPerThread = 2,

        HIP_LAUNCH_PARAM_BUFFER_POINTER = 1,
        HIP_LAUNCH_PARAM_BUFFER_SIZE = 2,
        HIP_LAUNCH_PARAM_END = 3,
    }
}
