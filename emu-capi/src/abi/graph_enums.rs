//! The enums of node attributes, instantiation, graph memory and stream memory operations.

c_enums! {
    hipAccessProperty {
        hipAccessPropertyNormal = 0,
        hipAccessPropertyStreaming = 1,
        hipAccessPropertyPersisting = 2,
    }

    hipLaunchAttributeID {
        hipLaunchAttributeAccessPolicyWindow = 1,
        hipLaunchAttributeCooperative = 2,
        hipLaunchAttributePriority = 8,
    }

    hipGraphInstantiateResult {
        hipGraphInstantiateSuccess = 0,
        hipGraphInstantiateError = 1,
    }

    hipGraphMemAttributeType {
        hipGraphMemAttrUsedMemCurrent = 0,
        hipGraphMemAttrUsedMemHigh = 1,
        hipGraphMemAttrReservedMemCurrent = 2,
        hipGraphMemAttrReservedMemHigh = 3,
    }

    hipStreamBatchMemOpType {
        hipStreamMemOpWaitValue32 = 1,
        hipStreamMemOpWriteValue32 = 2,
        hipStreamMemOpWaitValue64 = 4,
        hipStreamMemOpWriteValue64 = 5,
    }
}

// The rest is new in HIP 7.

pub const hipLaunchAttributeSynchronizationPolicy: hipLaunchAttributeID = hipLaunchAttributeID(3);
pub const hipLaunchAttributeMemSyncDomainMap: hipLaunchAttributeID = hipLaunchAttributeID(9);
pub const hipLaunchAttributeMemSyncDomain: hipLaunchAttributeID = hipLaunchAttributeID(10);

pub const hipJitOptionIRtoISAOptExt: i32 = 10000;
pub const hipJitInputSpirv: i32 = 103;

pub const hipSyncPolicyAuto: i32 = 1;
pub const hipSyncPolicySpin: i32 = 2;
pub const hipSyncPolicyYield: i32 = 3;
pub const hipSyncPolicyBlockingSync: i32 = 4;

pub const hipEnableDefault: u64 = 0;
pub const hipEnableLegacyStream: u64 = 1;
pub const hipEnablePerThreadDefaultStream: u64 = 2;
