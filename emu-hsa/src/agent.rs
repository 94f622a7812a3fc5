//! The processors: the host's, and one agent for each device. A GPU's instruction set has the same handle as it has.

use bytemuck::{Pod, Zeroable};
use emu_core::{ArrayShape, Device, DeviceModel, Place};

use crate::boundary::Visitor;
use crate::prelude::*;
use crate::queue::QUEUE_SIZES;
use crate::system::{extensions, require_started};

pub const CACHE_LINE: u32 = 64;
pub const COPY_ENGINES: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Agent(pub u64);

/// A device's figures as the driver counts them, where HIP counts a Radeon's compute units in pairs.
pub struct Units {
    pub count: u32,
    pub simds_each: u32,
    pub waves_each: u32,
}

impl Units {
    pub fn of(model: &DeviceModel) -> Self {
        let pair = if model.version.0 >= 10 { 2 } else { 1 };
        Self {
            count: model.compute_units * pair,
            simds_each: 4 / pair,
            waves_each: model.waves_per_compute_unit / pair,
        }
    }
}

impl Agent {
    pub const HOST: Self = Self(0x100);

    pub fn of(place: Place) -> Self {
        match place {
            Place::Host => Self::HOST,
            Place::Device(ordinal) => Self(Self::HOST.0 + 1 + ordinal as u64),
        }
    }

    /// None for the host.
    pub fn device(self) -> Result<Option<&'static Device>> {
        let devices = runtime()?.devices();
        let find = || devices.get(self.0.wrapping_sub(Self::HOST.0 + 1) as usize).ok_or(Status::ERROR_INVALID_AGENT);
        (self != Self::HOST).then(find).transpose()
    }

    pub fn gpu(self) -> Result<&'static Device> {
        self.device()?.ok_or(Status::ERROR_INVALID_AGENT)
    }

    pub fn place(self) -> Result<Place> {
        Ok(self.device()?.map_or(Place::Host, |device| Place::Device(device.ordinal())))
    }
}

#[hsa_api]
fn hsa_iterate_agents(visit: Visitor<Agent>, data: Data) -> Result {
    require_started()?;
    let gpus = (0..runtime()?.devices().len()).map(Place::Device);
    each([Place::Host].into_iter().chain(gpus).map(Agent::of), visit, data)
}

#[hsa_api]
fn hsa_agent_get_info(agent: Agent, attribute: u32, value: Value) -> Result {
    match (attribute, agent.device()?) {
        (3, _) => value.set(1u32),             // MACHINE_MODEL: large
        (5, _) => value.set(2u32),             // DEFAULT_FLOAT_ROUNDING_MODE: to nearest
        (21 | 22, _) => value.set(1u16),       // VERSION_MAJOR, VERSION_MINOR
        (23, _) => value.set(6u32),            // BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES
        (0xA001, _) => value.set(CACHE_LINE),  // CACHELINE_SIZE
        (0xA00E, _) => value.set([0u64; 2]),   // HDP_FLUSH
        (0xA113, _) => value.set(Agent::HOST), // NEAREST_CPU
        (0xA115, _) => value.set(0u64),        // AQL_EXTENSIONS
        // CHIP_ID, MAX_ADDRESS_WATCH_POINTS, DOMAIN, ASIC_REVISION, the family, firmware, XGMI engines and IOMMU
        (0xA000 | 0xA005 | 0xA00F | 0xA012 | 0xA107..=0xA109 | 0xA10B | 0xA110, _) => value.set(0u32),
        (_, Some(device)) => describe_gpu(device, attribute, &value),
        (_, None) => describe_host(attribute, &value),
    }
}

fn describe_host(attribute: u32, value: &Value) -> Result {
    match attribute {
        0 | 1 | 0xA009 => value.set_text("CPU", 64), // NAME, VENDOR_NAME, PRODUCT_NAME
        4 => value.set(1u32),                        // PROFILE: full
        7 => value.set([0u16; 3]),                   // WORKGROUP_MAX_DIM
        9 => value.set([0u32; 3]),                   // GRID_MAX_DIM
        18 => value.set([0u32; 4]),                  // CACHE_SIZE
        19 | 0xA114 => value.set(0u64),              // ISA, MEMORY_PROPERTIES
        20 => value.set(extensions(false)),          // EXTENSIONS
        24 | 0xA010 => value.set(0u8),               // FAST_F16_OPERATION, COOPERATIVE_QUEUES
        0xA002 => value.set(crate::topology::host_cores()), // COMPUTE_UNIT_COUNT
        0xA011 => value.set_text("CPU-XX", 7),       // UUID
        // It has no queues, and is node 0.
        2 | 6 | 8 | 10..=17 | 0xA003 | 0xA004 | 0xA006..=0xA008 | 0xA00A..=0xA00D | 0xA10A | 0xA111 | 0xA112 => {
            value.set(0u32)
        }
        _ => Err(Status::ERROR_INVALID_ARGUMENT),
    }
}

fn describe_gpu(device: &Device, attribute: u32, value: &Value) -> Result {
    let (model, units) = (device.model(), Units::of(device.model()));
    let [side, depth] =
        [ArrayShape::MAX_SIDE, ArrayShape::MAX_DEPTH].map(|size| size as u32 * u32::from(model.has_images));
    let threads = DeviceModel::MAX_THREADS_PER_BLOCK;
    match attribute {
        0 => value.set_text(model.processor(), 64),                  // NAME
        1 => value.set_text("AMD", 64),                              // VENDOR_NAME
        2 | 17 => value.set(1u32),                                   // FEATURE: it dispatches kernels. DEVICE: GPU
        4 | 15 => value.set(0u32),                                   // PROFILE: base. QUEUE_TYPE: multi
        6 => value.set(model.wave_size),                             // WAVEFRONT_SIZE
        7 => value.set([threads as u16; 3]),                         // WORKGROUP_MAX_DIM
        8 => value.set(threads),                                     // WORKGROUP_MAX_SIZE
        9 => value.set([u32::MAX; 3]),                               // GRID_MAX_DIM
        10 => value.set(u32::MAX),                                   // GRID_MAX_SIZE
        11 => value.set(32u32),                                      // FBARRIER_MAX_SIZE
        12 => value.set(128u32),                                     // QUEUES_MAX
        13 => value.set(*QUEUE_SIZES.start()),                       // QUEUE_MIN_SIZE
        14 => value.set(*QUEUE_SIZES.end()),                         // QUEUE_MAX_SIZE
        16 | 0xA004 | 0xA112 => value.set(device.slot() as u32 + 1), // NODE, DRIVER_NODE_ID, DRIVER_UID
        18 => value.set([16 << 10, model.l2_cache_bytes, 0, 0]),     // CACHE_SIZE
        19 => value.set(Agent::of(Place::Device(device.ordinal()))), // ISA
        20 => value.set(extensions(true)),                           // EXTENSIONS, also where every limit is 0
        24 | 0xA010 => value.set(1u8),                               // FAST_F16_OPERATION, COOPERATIVE_QUEUES
        0x3000 | 0x3001 => value.set(side),                          // IMAGE_1D_MAX_ELEMENTS, IMAGE_1DA_MAX_ELEMENTS
        0x3002 => value.set(u32::MAX * u32::from(model.has_images)), // IMAGE_1DB_MAX_ELEMENTS
        0x3003..=0x3006 => value.set([side; 2]),                     // IMAGE_2D_MAX_ELEMENTS and its relatives
        0x3007 => value.set([side, side, depth]),                    // IMAGE_3D_MAX_ELEMENTS
        0x3008 => value.set(depth),                                  // IMAGE_ARRAY_MAX_LAYERS
        0x3009..=0x300B => value.set([128, 64, 16][attribute as usize - 0x3009] * u32::from(model.has_images)), // handles
        0x300C => value.set(ArrayShape::ALIGNMENT as u32), // IMAGE_LINEAR_ROW_PITCH_ALIGNMENT
        0xA002 | 0xA014 => value.set(units.count),         // COMPUTE_UNIT_COUNT, and the cooperative one
        0xA003 => value.set(model.clock_khz / 1000),       // MAX_CLOCK_FREQUENCY
        0xA006 => value.set(DeviceModel::pci_bus(device.slot()) << 8), // BDFID
        0xA007 => value.set(model.memory_bus_bits),        // MEMORY_WIDTH
        0xA008 => value.set(model.memory_clock_khz / 1000), // MEMORY_MAX_FREQUENCY
        0xA009 => value.set_text(model.product, 64),       // PRODUCT_NAME
        0xA00A => value.set(units.waves_each),             // MAX_WAVES_PER_CU
        0xA00B => value.set(units.simds_each),             // NUM_SIMDS_PER_CU
        0xA00C | 0xA111 => value.set(model.dies),          // NUM_SHADER_ENGINES, NUM_XCC
        0xA00D => value.set(1u32),                         // NUM_SHADER_ARRAYS_PER_SE
        0xA011 => value.set_text(&format!("GPU-{}", device.uuid()), 21), // UUID
        0xA013 => value.set(u8::from(model.is_integrated)), // SVM_DIRECT_HOST_ACCESS
        0xA015 => value.set(device.free_bytes()),          // MEMORY_AVAIL
        0xA016 => value.set(u64::from(model.wall_clock_khz) * 1000), // TIMESTAMP_FREQUENCY
        0xA10A => value.set(COPY_ENGINES),                 // NUM_SDMA_ENG
        0xA114 => value.set(u64::from(model.is_integrated) << 1), // MEMORY_PROPERTIES: bit 1 is AGENT_IS_APU
        0xA116 => value.set(model.max_scratch_bytes()),    // SCRATCH_LIMIT_MAX
        0xA117 => value.set(device.settings().kept_scratch_bytes), // SCRATCH_LIMIT_CURRENT
        _ => Err(Status::ERROR_INVALID_ARGUMENT),
    }
}

#[hsa_api]
fn hsa_amd_agent_set_async_scratch_limit(agent: Agent, bytes: u64) -> Result {
    require(bytes <= agent.gpu()?.model().max_scratch_bytes())?;
    agent.gpu().map(|device| device.settings().kept_scratch_bytes = bytes)
}

#[hsa_api]
fn hsa_agent_iterate_isas(agent: Agent, visit: Visitor<Agent>, data: Data) -> Result {
    each(agent.device()?.map(|_| agent), visit, data)
}

#[hsa_api]
fn hsa_isa_get_info_alt(isa: Agent, attribute: u32, value: Value) -> Result {
    let name = format!("amdgcn-amd-amdhsa--{}", isa.gpu()?.model().target_id);
    match attribute {
        0 => value.set(name.len() as u32 + 1),                      // NAME_LENGTH
        1 => value.set_text(&name, name.len() + 1),                 // NAME
        5 => value.set([0u8, 1]),                                   // MACHINE_MODELS: large
        6 => value.set([1u8, 0]),                                   // PROFILES: base
        7 | 8 => value.set([0u8, 0, 1]),                            // The rounding modes: to nearest
        9 => value.set(1u8),                                        // FAST_F16_OPERATION
        12..=14 => describe_gpu(isa.gpu()?, attribute - 5, &value), // The limits that an agent has too
        16 => value.set(u64::MAX),                                  // GRID_MAX_SIZE
        17 => describe_gpu(isa.gpu()?, 11, &value),                 // FBARRIER_MAX_SIZE
        _ => Err(Status::ERROR_INVALID_ARGUMENT),
    }
}
