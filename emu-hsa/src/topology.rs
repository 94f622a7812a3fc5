//! The files in which Linux's driver describes the GPUs. Node 0 is the host.

use std::fmt::Write;

use emu_core::DeviceModel;

use crate::agent::{COPY_ENGINES, Units};

pub fn host_cores() -> u32 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32)
}

pub fn host_bytes() -> u64 {
    let machine = rustix::system::sysinfo();
    machine.totalram * u64::from(machine.mem_unit)
}

/// What lies under `/sys/class/kfd/kfd` on a machine with these devices, as paths and contents.
pub fn driver_files(models: &[DeviceModel]) -> Vec<(String, String)> {
    let host = [
        ("cpu_cores_count", host_cores().into()),
        ("simd_count", 0),
        ("mem_banks_count", 1),
        ("gfx_target_version", 0),
    ];
    let gpus =
        models.iter().enumerate().map(|(slot, model)| (properties(slot, model), model.memory_bytes, model.processor()));
    let mut files = vec![("topology/generation_id".into(), "1\n".into())];
    for (node, (properties, bytes, name)) in [(table(&host), host_bytes(), "")].into_iter().chain(gpus).enumerate() {
        let bank = table(&[("heap_type", node.min(1) as u64), ("size_in_bytes", bytes)]);
        let contents = [
            ("properties", properties),
            ("gpu_id", format!("{node}\n")),
            ("name", format!("{name}\n")),
            ("mem_banks/0/properties", bank),
        ];
        files.extend(contents.map(|(file, text)| (format!("topology/nodes/{node}/{file}"), text)));
    }
    files
}

fn properties(slot: usize, model: &DeviceModel) -> String {
    const AMD: u64 = 0x1002;
    let (units, (major, minor)) = (Units::of(model), model.version);
    table(&[
        ("cpu_cores_count", 0),
        ("simd_count", (units.count * units.simds_each).into()),
        ("mem_banks_count", 1),
        ("max_waves_per_simd", (units.waves_each / units.simds_each).into()),
        ("lds_size_in_kb", (model.shared_bytes_per_block >> 10).into()),
        ("wave_front_size", model.wave_size.into()),
        ("simd_per_cu", units.simds_each.into()),
        ("gfx_target_version", (major * 10_000 + minor * 100 + model.stepping()).into()),
        ("vendor_id", AMD),
        ("location_id", (DeviceModel::pci_bus(slot) << 8).into()),
        ("domain", 0),
        ("num_sdma_engines", COPY_ENGINES.into()),
        ("max_engine_clk_fcompute", (model.clock_khz / 1000).into()),
        ("unique_id", DeviceModel::unique_id(slot)),
        ("num_xcc", model.dies.into()),
    ])
}

fn table(rows: &[(&str, u64)]) -> String {
    rows.iter().fold(String::new(), |mut text, (name, value)| {
        let _ = writeln!(text, "{name} {value}");
        text
    })
}
