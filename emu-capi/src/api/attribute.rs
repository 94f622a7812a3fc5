//! A device's properties, asked for one at a time.

use emu_core::Device;

use super::properties::properties;
use crate::prelude::*;

#[hip_api]
fn hipDeviceGetAttribute(value: Out<i32>, attribute: hipDeviceAttribute_t, device: Ordinal) -> Result<()> {
    value.check()?;
    let device = device.get()?;
    match attribute {
        // These two write a whole pointer where the header promises an `int`.
        hipDeviceAttributeHdpMemFlushCntl => Untyped::from(value).set(properties(device).hdpMemFlushCntl),
        hipDeviceAttributeHdpRegFlushCntl => Untyped::from(value).set(properties(device).hdpRegFlushCntl),
        _ => value.set(integer(device, attribute)?),
    }
}

#[hip_api]
fn hipDeviceGetTexture1DLinearMaxWidth(
    width: Out<usize>,
    format: In<hipChannelFormatDesc>,
    device: Ordinal,
) -> Result<()> {
    width.check()?;
    let (hipChannelFormatDesc { x, y, z, w, .. }, device) = (format.get()?, device.get()?);
    let bytes = [x, y, z, w].into_iter().map(i64::from).sum::<i64>() / 8;
    require(bytes > 0, "an element has no bytes")?;
    width.set(properties(device).maxTexture1DLinear as usize / bytes as usize)
}

fn integer(device: &Device, attribute: hipDeviceAttribute_t) -> Result<i32> {
    let has = properties(device);
    Ok(match attribute {
        hipDeviceAttributeAccessPolicyMaxWindowSize => has.accessPolicyMaxWindowSize,
        hipDeviceAttributeAsicRevision => has.asicRevision,
        hipDeviceAttributeAsyncEngineCount => has.asyncEngineCount,
        hipDeviceAttributeCanMapHostMemory => has.canMapHostMemory,
        hipDeviceAttributeCanUseHostPointerForRegisteredMem => has.canUseHostPointerForRegisteredMem,
        hipDeviceAttributeClockRate => has.clockRate,
        hipDeviceAttributeComputeCapabilityMajor => has.major,
        hipDeviceAttributeComputeCapabilityMinor => has.minor,
        hipDeviceAttributeComputeMode => has.computeMode,
        hipDeviceAttributeComputePreemptionSupported => has.computePreemptionSupported,
        hipDeviceAttributeConcurrentKernels => has.concurrentKernels,
        hipDeviceAttributeConcurrentManagedAccess => has.concurrentManagedAccess,
        hipDeviceAttributeCooperativeLaunch => has.cooperativeLaunch,
        hipDeviceAttributeCooperativeMultiDeviceLaunch => has.cooperativeMultiDeviceLaunch,
        hipDeviceAttributeCooperativeMultiDeviceUnmatchedBlockDim => has.cooperativeMultiDeviceUnmatchedBlockDim,
        hipDeviceAttributeCooperativeMultiDeviceUnmatchedFunc => has.cooperativeMultiDeviceUnmatchedFunc,
        hipDeviceAttributeCooperativeMultiDeviceUnmatchedGridDim => has.cooperativeMultiDeviceUnmatchedGridDim,
        hipDeviceAttributeCooperativeMultiDeviceUnmatchedSharedMem => has.cooperativeMultiDeviceUnmatchedSharedMem,
        hipDeviceAttributeDeviceOverlap => has.deviceOverlap,
        hipDeviceAttributeDirectManagedMemAccessFromHost => has.directManagedMemAccessFromHost,
        hipDeviceAttributeEccEnabled => has.ECCEnabled,
        hipDeviceAttributeFineGrainSupport => 1,
        hipDeviceAttributeGlobalL1CacheSupported => has.globalL1CacheSupported,
        hipDeviceAttributeHostNativeAtomicSupported => has.hostNativeAtomicSupported,
        hipDeviceAttributeHostNumaId => 0,
        hipDeviceAttributeHostRegisterSupported => has.hostRegisterSupported,
        hipDeviceAttributeImageSupport => device.model().has_images.into(),
        hipDeviceAttributeIntegrated => has.integrated,
        hipDeviceAttributeIsLargeBar => has.isLargeBar,
        hipDeviceAttributeIsMultiGpuBoard => has.isMultiGpuBoard,
        hipDeviceAttributeKernelExecTimeout => has.kernelExecTimeoutEnabled,
        hipDeviceAttributeL2CacheSize => has.l2CacheSize,
        hipDeviceAttributeLocalL1CacheSupported => has.localL1CacheSupported,
        hipDeviceAttributeLuidDeviceNodeMask => clamp(has.luidDeviceNodeMask),
        hipDeviceAttributeManagedMemory => has.managedMemory,
        hipDeviceAttributeMaxAvailableVgprsPerThread => clamp(device.model().registers_per_thread()),
        hipDeviceAttributeMaxBlockDimX => has.maxThreadsDim[0],
        hipDeviceAttributeMaxBlockDimY => has.maxThreadsDim[1],
        hipDeviceAttributeMaxBlockDimZ => has.maxThreadsDim[2],
        hipDeviceAttributeMaxBlocksPerMultiProcessor => has.maxBlocksPerMultiProcessor,
        hipDeviceAttributeMaxGridDimX => has.maxGridSize[0],
        hipDeviceAttributeMaxGridDimY => has.maxGridSize[1],
        hipDeviceAttributeMaxGridDimZ => has.maxGridSize[2],
        hipDeviceAttributeMaxPitch => clamp(has.memPitch),
        hipDeviceAttributeMaxRegistersPerBlock => has.regsPerBlock,
        hipDeviceAttributeMaxRegistersPerMultiprocessor => has.regsPerMultiprocessor,
        hipDeviceAttributeMaxSharedMemoryPerBlock => clamp(has.sharedMemPerBlock),
        hipDeviceAttributeMaxSharedMemoryPerMultiprocessor => clamp(has.maxSharedMemoryPerMultiProcessor),
        hipDeviceAttributeMaxSurface1D => has.maxSurface1D,
        hipDeviceAttributeMaxTexture1DLinear => has.maxTexture1DLinear,
        hipDeviceAttributeMaxTexture1DMipmap => has.maxTexture1DMipmap,
        hipDeviceAttributeMaxTexture1DWidth => has.maxTexture1D,
        hipDeviceAttributeMaxTexture2DHeight => has.maxTexture2D[1],
        hipDeviceAttributeMaxTexture2DWidth => has.maxTexture2D[0],
        hipDeviceAttributeMaxTexture3DDepth => has.maxTexture3D[2],
        hipDeviceAttributeMaxTexture3DHeight => has.maxTexture3D[1],
        hipDeviceAttributeMaxTexture3DWidth => has.maxTexture3D[0],
        hipDeviceAttributeMaxTextureCubemap => has.maxTextureCubemap,
        hipDeviceAttributeMaxThreadsPerBlock => has.maxThreadsPerBlock,
        hipDeviceAttributeMaxThreadsPerMultiProcessor => has.maxThreadsPerMultiProcessor,
        hipDeviceAttributeMemoryBusWidth => has.memoryBusWidth,
        hipDeviceAttributeMemoryClockRate => has.memoryClockRate,
        hipDeviceAttributeMemoryPoolSupportedHandleTypes => clamp(has.memoryPoolSupportedHandleTypes),
        hipDeviceAttributeMemoryPoolsSupported => has.memoryPoolsSupported,
        hipDeviceAttributeMultiGpuBoardGroupID => has.multiGpuBoardGroupID,
        hipDeviceAttributeMultiprocessorCount => has.multiProcessorCount,
        hipDeviceAttributeNumberOfXccs => clamp(device.model().dies),
        hipDeviceAttributePageableMemoryAccess => has.pageableMemoryAccess,
        hipDeviceAttributePageableMemoryAccessUsesHostPageTables => has.pageableMemoryAccessUsesHostPageTables,
        hipDeviceAttributePciBusId => has.pciBusID,
        hipDeviceAttributePciDeviceId => has.pciDeviceID,
        hipDeviceAttributePciDomainID => has.pciDomainID,
        hipDeviceAttributePersistingL2CacheMaxSize => has.persistingL2CacheMaxSize,
        hipDeviceAttributePhysicalMultiProcessorCount => clamp(device.model().compute_units),
        hipDeviceAttributeReservedSharedMemPerBlock => clamp(has.reservedSharedMemPerBlock),
        hipDeviceAttributeSharedMemPerBlockOptin => clamp(has.sharedMemPerBlockOptin),
        hipDeviceAttributeSharedMemPerMultiprocessor => clamp(has.sharedMemPerMultiprocessor),
        hipDeviceAttributeStreamPrioritiesSupported => has.streamPrioritiesSupported,
        hipDeviceAttributeSurfaceAlignment => clamp(has.surfaceAlignment),
        hipDeviceAttributeTextureAlignment => clamp(has.textureAlignment),
        hipDeviceAttributeTexturePitchAlignment => clamp(has.texturePitchAlignment),
        hipDeviceAttributeTotalConstantMemory => clamp(has.totalConstMem),
        hipDeviceAttributeTotalGlobalMem => clamp(has.totalGlobalMem),
        hipDeviceAttributeUnifiedAddressing => 1,
        hipDeviceAttributeVirtualMemoryManagementSupported => 1,
        hipDeviceAttributeWallClockRate => clamp(device.model().wall_clock_khz),
        hipDeviceAttributeWarpSize => has.warpSize,
        hipDeviceAttributeCanUseStreamWaitValue => 1,
        _ => return Err(invalid("AMD's runtime does not report this attribute")),
    })
}

fn clamp(value: impl TryInto<i32>) -> i32 {
    value.try_into().unwrap_or(i32::MAX)
}
