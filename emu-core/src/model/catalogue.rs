//! Every GPU that can be emulated. Figures are from AMD's published specifications, and from its runtime's source.

use super::DeviceModel;

const MI210: DeviceModel = DeviceModel {
    name: "mi210",
    product: "AMD Instinct MI210",
    target_id: "gfx90a:sramecc+:xnack-",
    version: (9, 0),
    compute_units: 104,
    memory_bytes: 64 << 30,
    wave_size: 64,
    waves_per_compute_unit: 32,
    registers_per_simd: 512,
    register_granule: 8,
    shared_bytes_per_block: 64 << 10,
    l2_cache_bytes: 8 << 20,
    clock_khz: 1_700_000,
    wall_clock_khz: 25_000,
    memory_clock_khz: 1_600_000,
    memory_bus_bits: 4096,
    dies: 1,
    has_images: true,
    is_integrated: false,
};

const MI100: DeviceModel = DeviceModel {
    name: "mi100",
    product: "AMD Instinct MI100",
    target_id: "gfx908:sramecc+:xnack-",
    compute_units: 120,
    memory_bytes: 32 << 30,
    waves_per_compute_unit: 40,
    clock_khz: 1_502_000,
    memory_clock_khz: 1_200_000,
    ..MI210
};

const MI300X: DeviceModel = DeviceModel {
    name: "mi300x",
    product: "AMD Instinct MI300X",
    target_id: "gfx942:sramecc+:xnack-",
    version: (9, 4),
    compute_units: 304,
    memory_bytes: 192 << 30,
    l2_cache_bytes: 4 << 20,
    clock_khz: 2_100_000,
    wall_clock_khz: 100_000,
    memory_clock_khz: 1_300_000,
    memory_bus_bits: 8192,
    dies: 8,
    has_images: false,
    ..MI210
};

/// The units are workgroup processors, gibibytes, kibibytes of second-level cache, megahertz twice, and bits.
const fn radeon(name: &'static str, product: &'static str, target_id: &'static str, figures: [u32; 6]) -> DeviceModel {
    let [compute_units, memory, cache, clock, memory_clock, memory_bus_bits] = figures;
    let &[.., tens, units, minor, _] = target_id.as_bytes() else { panic!("a target is named like gfx1100") };
    DeviceModel {
        name,
        product,
        target_id,
        version: (10 * (tens - b'0') as u32 + (units - b'0') as u32, (minor - b'0') as u32),
        compute_units,
        memory_bytes: (memory as u64) << 30,
        wave_size: 32,
        waves_per_compute_unit: 64,
        registers_per_simd: 1024,
        register_granule: 16,
        l2_cache_bytes: cache << 10,
        clock_khz: 1000 * clock,
        wall_clock_khz: 100_000,
        memory_clock_khz: 1000 * memory_clock,
        memory_bus_bits,
        ..MI210
    }
}

impl DeviceModel {
    const fn with_more_registers(self) -> Self {
        Self { registers_per_simd: 1536, register_granule: 24, ..self }
    }

    /// Its memory is a share of the host's.
    const fn integrated(self) -> Self {
        Self { is_integrated: true, ..self }
    }
}

/// The first of each processor is the one that the processor's name selects.
pub const MODELS: &[DeviceModel] = &[
    MI210,
    DeviceModel { name: "mi250x", product: "AMD Instinct MI250X", compute_units: 110, ..MI210 },
    MI300X,
    DeviceModel {
        name: "mi300a",
        product: "AMD Instinct MI300A",
        target_id: "gfx942:sramecc+:xnack+",
        compute_units: 228,
        memory_bytes: 128 << 30,
        dies: 6,
        ..MI300X.integrated()
    },
    DeviceModel {
        name: "mi350x",
        product: "AMD Instinct MI350X",
        target_id: "gfx950:sramecc+:xnack-",
        version: (9, 5),
        compute_units: 256,
        memory_bytes: 288 << 30,
        shared_bytes_per_block: 160 << 10,
        clock_khz: 2_200_000,
        memory_clock_khz: 2_000_000,
        ..MI300X
    },
    radeon("rx7900xtx", "AMD Radeon RX 7900 XTX", "gfx1100", [48, 24, 6144, 2371, 1249, 384]).with_more_registers(),
    radeon("rx7800xt", "AMD Radeon RX 7800 XT", "gfx1101", [30, 16, 4096, 2124, 1219, 256]).with_more_registers(),
    radeon("rx7600", "AMD Radeon RX 7600", "gfx1102", [16, 8, 2048, 2250, 1125, 128]),
    radeon("780m", "AMD Radeon 780M", "gfx1103", [6, 8, 2048, 2700, 2800, 128]).integrated(),
    radeon("890m", "AMD Radeon 890M", "gfx1150", [8, 16, 2048, 2900, 2800, 128]).integrated(),
    radeon("8060s", "AMD Radeon 8060S", "gfx1151", [20, 64, 2048, 2900, 1000, 256]).with_more_registers().integrated(),
    radeon("860m", "AMD Radeon 860M", "gfx1152", [4, 8, 1024, 3000, 2800, 128]).integrated(),
    radeon("820m", "AMD Radeon 820M", "gfx1153", [1, 8, 1024, 2800, 2800, 128]).integrated(),
    radeon("rx9070xt", "AMD Radeon RX 9070 XT", "gfx1201", [32, 16, 8192, 2400, 1258, 256]).with_more_registers(),
    radeon("rx9060xt", "AMD Radeon RX 9060 XT", "gfx1200", [16, 16, 4096, 2530, 1258, 128]).with_more_registers(),
    radeon("rx6900xt", "AMD Radeon RX 6900 XT", "gfx1030", [40, 16, 4096, 2250, 1000, 256]),
    radeon("rx6700xt", "AMD Radeon RX 6700 XT", "gfx1031", [20, 12, 3072, 2581, 1000, 192]),
    radeon("rx6600xt", "AMD Radeon RX 6600 XT", "gfx1032", [16, 8, 2048, 2589, 1000, 128]),
    radeon("vangogh", "AMD Custom GPU 0405", "gfx1033", [4, 8, 1024, 1600, 687, 128]).integrated(),
    radeon("rx6500xt", "AMD Radeon RX 6500 XT", "gfx1034", [8, 4, 1024, 2815, 1124, 64]),
    radeon("680m", "AMD Radeon 680M", "gfx1035", [6, 8, 2048, 2200, 2400, 128]).integrated(),
    radeon("610m", "AMD Radeon 610M", "gfx1036", [1, 8, 256, 2200, 2400, 128]).integrated(),
    MI100,
    DeviceModel {
        name: "mi50",
        product: "AMD Instinct MI50",
        target_id: "gfx906:sramecc+:xnack-",
        compute_units: 60,
        registers_per_simd: 256,
        register_granule: 4,
        l2_cache_bytes: 4 << 20,
        clock_khz: 1_725_000,
        memory_clock_khz: 1_000_000,
        ..MI100
    },
];
