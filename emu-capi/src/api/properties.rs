//! What a device says about itself. A feature that the emulator lacks reads 0, so that programs take their fallback.

use bytemuck::Zeroable;
use emu_core::{ArrayShape, Device, DeviceModel};

use crate::prelude::*;

/// Of pitched rows and of textures.
pub const PITCH_ALIGNMENT: u64 = 256;
pub const MAX_PITCH: u64 = i32::MAX as u64;
pub const MAX_GRID: [i32; 3] = [i32::MAX, 1 << 16, 1 << 16];

/// The bits of `hipDeviceArch_t`, which match the `__HIP_ARCH_HAS_*` macros of every target.
const ARCH_FEATURES: u32 = 0x97ff;

#[hip_api]
fn hipGetDevicePropertiesR0600(out: Out<hipDeviceProp_tR0600>, device: Ordinal) -> Result<()> {
    out.set_with(|| device.get().map(properties))
}

#[hip_api(alias = "hipGetDeviceProperties")]
fn hipGetDevicePropertiesR0000(out: Out<hipDeviceProp_tR0000>, device: Ordinal) -> Result<()> {
    out.set_with(|| device.get().map(old_properties))
}

/// The fields that `hipChooseDevice` compares, which both layouts have.
macro_rules! criteria {
    ($properties:expr) => {
        criteria!($properties; major minor totalGlobalMem sharedMemPerBlock maxThreadsPerBlock totalConstMem
            multiProcessorCount maxThreadsPerMultiProcessor memoryClockRate memoryBusWidth l2CacheSize regsPerBlock
            maxSharedMemoryPerMultiProcessor warpSize)
    };
    ($properties:expr; $($field:ident)*) => {{
        let properties = $properties;
        [$(i128::from(properties.$field)),*]
    }};
}

#[hip_api]
fn hipChooseDeviceR0600(device: Out<Ordinal>, wanted: In<hipDeviceProp_tR0600>) -> Result<()> {
    device.set(first_device_with(&criteria!(wanted.get()?)))
}

#[hip_api(alias = "hipChooseDevice")]
fn hipChooseDeviceR0000(device: Out<Ordinal>, wanted: In<hipDeviceProp_tR0000>) -> Result<()> {
    device.set(first_device_with(&criteria!(wanted.get()?)))
}

fn first_device_with(wanted: &[i128]) -> Ordinal {
    let suffices = |device: &&Device| criteria!(properties(device)).iter().zip(wanted).all(|(has, needs)| has >= needs);
    runtime().devices().iter().find(suffices).map_or(Ordinal(0), Ordinal::of)
}

/// Domain, bus, device and function.
pub fn pci_address(device: &Device) -> [i32; 4] {
    [0, DeviceModel::pci_bus(device.slot()) as i32, 0, 0]
}

pub fn uuid(device: &Device) -> hipUUID {
    hipUUID { bytes: padded(&device.uuid()) }
}

pub fn properties(device: &Device) -> hipDeviceProp_tR0600 {
    let model = device.model();
    let max_threads = DeviceModel::MAX_THREADS_PER_BLOCK as i32;
    let threads_per_compute_unit = (model.waves_per_compute_unit * model.wave_size) as i32;
    // AMD's runtime counts four SIMDs of 64 lanes with 256 registers, whatever the device has.
    let registers = 4 * 64 * 256;
    let shared_bytes = u64::from(model.shared_bytes_per_block);
    let [pci_domain, pci_bus, pci_device, _] = pci_address(device);
    let image_limits = [ArrayShape::MAX_SIDE as i32, ArrayShape::MAX_DEPTH as i32, i32::MAX];
    let [side, depth, linear] = if model.has_images { image_limits } else { [0; 3] };
    let earlier = hipDeviceProp_tR0600 {
        name: padded(model.product),
        gcnArchName: padded(model.target_id),
        major: model.version.0 as i32,
        minor: model.version.1 as i32,
        arch: ARCH_FEATURES,
        uuid: uuid(device),
        pciDomainID: pci_domain,
        pciBusID: pci_bus,
        pciDeviceID: pci_device,

        multiProcessorCount: model.compute_units as i32,
        warpSize: model.wave_size as i32,
        clockRate: model.clock_khz as i32,
        clockInstructionRate: 1_000_000,
        maxThreadsPerBlock: max_threads,
        maxThreadsDim: [max_threads; 3],
        maxGridSize: MAX_GRID,
        maxThreadsPerMultiProcessor: threads_per_compute_unit,
        maxBlocksPerMultiProcessor: threads_per_compute_unit / max_threads,
        regsPerBlock: registers,
        regsPerMultiprocessor: registers,

        totalGlobalMem: model.memory_bytes,
        totalConstMem: model.memory_bytes.min(i32::MAX as u64),
        memoryClockRate: model.memory_clock_khz as i32,
        memoryBusWidth: model.memory_bus_bits as i32,
        l2CacheSize: model.l2_cache_bytes as i32,
        persistingL2CacheMaxSize: model.l2_cache_bytes as i32,
        sharedMemPerBlock: shared_bytes,
        sharedMemPerBlockOptin: shared_bytes,
        maxSharedMemoryPerMultiProcessor: shared_bytes,
        // Despite its name, AMD's runtime reports the whole device's here.
        sharedMemPerMultiprocessor: shared_bytes * u64::from(model.compute_units),
        memPitch: MAX_PITCH,
        textureAlignment: PITCH_ALIGNMENT,
        texturePitchAlignment: PITCH_ALIGNMENT,
        surfaceAlignment: PITCH_ALIGNMENT,

        maxTexture1DLinear: linear,
        maxTexture1DMipmap: linear,
        maxTexture1D: side,
        maxSurface1D: side,
        maxTexture2D: [side, side],
        maxSurface2D: [side, side],
        maxTexture3D: [side, side, depth],
        maxSurface3D: [side, side, depth],
        maxTexture1DLayered: [side, depth],
        maxSurface1DLayered: [side, depth],
        maxTexture2DLayered: [side, side, depth],
        maxSurface2DLayered: [side, side, depth],

        asyncEngineCount: 8,
        canMapHostMemory: 1,
        concurrentKernels: 1,
        concurrentManagedAccess: 1,
        cooperativeLaunch: 1,
        cooperativeMultiDeviceLaunch: 1,
        cooperativeMultiDeviceUnmatchedBlockDim: 1,
        cooperativeMultiDeviceUnmatchedFunc: 1,
        cooperativeMultiDeviceUnmatchedGridDim: 1,
        cooperativeMultiDeviceUnmatchedSharedMem: 1,
        deviceOverlap: 1,
        globalL1CacheSupported: 1,
        hostNativeAtomicSupported: 1,
        hostRegisterSupported: 1,
        integrated: model.is_integrated.into(),
        ipcEventSupported: 1,
        isLargeBar: 1,
        localL1CacheSupported: 1,
        managedMemory: 1,
        memoryPoolsSupported: RELEASE.advertises_pools.into(),
        memoryPoolSupportedHandleTypes: hipMemHandleTypePosixFileDescriptor.0 as u32
            * u32::from(RELEASE.advertises_pools),
        pageableMemoryAccess: model.has_xnack().into(),
        streamPrioritiesSupported: 1,
        // Unlike the attribute, this says whether the host reaches managed memory on the device.
        unifiedAddressing: model.is_integrated.into(),
        ..Zeroable::zeroed()
    };
    let revised = hipDeviceProp_tR0600 {
        maxBlocksPerMultiProcessor: model.waves_per_compute_unit as i32,
        sharedMemPerMultiprocessor: shared_bytes,
        maxTexture2DLinear: [side, side, 16 * side],
        ..earlier
    };
    if RELEASE.has_revised_properties { revised } else { earlier }
}

fn old_properties(device: &Device) -> hipDeviceProp_tR0000 {
    let new = properties(device);
    let version = new.major * 100 + new.minor * 10 + device.model().stepping() as i32;
    macro_rules! with_fields_of_new {
        ($($field:ident)*) => { hipDeviceProp_tR0000 { gcnArch: version, $($field: new.$field),* } };
    }
    with_fields_of_new!(
        name totalGlobalMem sharedMemPerBlock regsPerBlock warpSize maxThreadsPerBlock maxThreadsDim maxGridSize
        clockRate memoryClockRate memoryBusWidth totalConstMem major minor multiProcessorCount l2CacheSize
        maxThreadsPerMultiProcessor computeMode clockInstructionRate arch concurrentKernels pciDomainID pciBusID
        pciDeviceID maxSharedMemoryPerMultiProcessor isMultiGpuBoard canMapHostMemory gcnArchName integrated
        cooperativeLaunch cooperativeMultiDeviceLaunch maxTexture1DLinear maxTexture1D maxTexture2D maxTexture3D
        hdpMemFlushCntl hdpRegFlushCntl memPitch textureAlignment texturePitchAlignment kernelExecTimeoutEnabled
        ECCEnabled tccDriver cooperativeMultiDeviceUnmatchedFunc cooperativeMultiDeviceUnmatchedGridDim
        cooperativeMultiDeviceUnmatchedBlockDim cooperativeMultiDeviceUnmatchedSharedMem isLargeBar asicRevision
        managedMemory directManagedMemAccessFromHost concurrentManagedAccess pageableMemoryAccess
        pageableMemoryAccessUsesHostPageTables
    )
}

fn padded<const N: usize>(text: &str) -> [u8; N] {
    std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0))
}
