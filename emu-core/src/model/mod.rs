//! The GPUs that can be emulated, as data.

mod catalogue;

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use parking_lot::Mutex;

pub use self::catalogue::MODELS;

/// One kind of GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceModel {
    /// The name that users type.
    pub name: &'static str,
    pub product: &'static str,
    /// The processor and its features, as in `gcnArchName`.
    pub target_id: &'static str,
    /// Compute capability, major and minor.
    pub version: (u32, u32),
    /// As HIP counts them: on a Radeon, pairs of what its specification calls so.
    pub compute_units: u32,
    pub memory_bytes: u64,
    pub wave_size: u32,
    pub waves_per_compute_unit: u32,
    /// Vector registers, which its waves take in whole granules. A compute unit has four SIMDs.
    pub registers_per_simd: u32,
    pub register_granule: u32,
    pub shared_bytes_per_block: u32,
    pub l2_cache_bytes: u32,
    pub clock_khz: u32,
    pub wall_clock_khz: u32,
    pub memory_clock_khz: u32,
    pub memory_bus_bits: u32,
    /// The accelerator dies that the compute units are spread over.
    pub dies: u32,
    /// Whether it has arrays, textures and surfaces.
    pub has_images: bool,
    pub is_integrated: bool,
}

const MAX_COMPUTE_UNITS: u32 = 1024;
const MEMORY_BYTES: std::ops::RangeInclusive<u64> = 1 << 20..=1 << 40;

impl DeviceModel {
    pub const MAX_STACK_BYTES: u64 = (128 << 10) - 16;
    pub const MAX_THREADS_PER_BLOCK: u32 = 1024;

    /// The processor alone, such as `gfx90a`.
    pub fn processor(&self) -> &'static str {
        self.target_id.split_once(':').map_or(self.target_id, |(processor, _)| processor)
    }

    /// The last digit of its processor.
    pub fn stepping(&self) -> u32 {
        self.processor().chars().next_back().and_then(|digit| digit.to_digit(16)).unwrap_or(0)
    }

    /// Of the device in this slot of the machine, whichever process asks.
    pub fn unique_id(slot: usize) -> u64 {
        0xe << 60 | slot as u64
    }

    pub fn pci_bus(slot: usize) -> u32 {
        slot as u32 + 1
    }

    /// Whether kernels retry a page fault, which lets them use pageable memory.
    pub fn has_xnack(&self) -> bool {
        self.target_id.contains("xnack+")
    }

    /// The same GPU under `HSA_XNACK=1`. One that cannot retry faults stays as it is.
    pub fn with_xnack(self) -> Self {
        // LeakSanitizer would blame the program for an id that is not kept.
        static IDS: Mutex<BTreeMap<&str, &str>> = Mutex::new(BTreeMap::new());
        let make = || &*self.target_id.replace("xnack-", "xnack+").leak();
        Self { target_id: IDS.lock().entry(self.target_id).or_insert_with(make), ..self }
    }

    /// The most that one thread can have, accumulators included.
    pub fn registers_per_thread(&self) -> u32 {
        if self.wave_size == 64 { self.registers_per_simd } else { 256 }
    }

    /// The largest stack, for each thread that the device can hold.
    pub fn max_scratch_bytes(&self) -> u64 {
        Self::MAX_STACK_BYTES * u64::from(self.compute_units * self.waves_per_compute_unit * self.wave_size)
    }

    /// How many blocks one compute unit holds, as far as their threads and shared memory decide it.
    pub fn blocks_per_compute_unit(&self, threads: u32, shared_bytes: u32) -> u32 {
        let by_waves = self.waves_per_compute_unit / threads.div_ceil(self.wave_size).max(1);
        by_waves.min(self.shared_bytes_per_block / shared_bytes.max(1))
    }

    fn apply(&mut self, setting: &str) -> Result<(), String> {
        match setting.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
            Some(("cus", count)) => {
                self.compute_units = (count.parse().ok())
                    .filter(|count| (1..=MAX_COMPUTE_UNITS).contains(count))
                    .ok_or_else(|| format!("`{setting}`: give a number from 1 to {MAX_COMPUTE_UNITS}"))?;
            }
            Some(("memory", size)) => {
                self.memory_bytes = (parse_size::Config::new().with_binary().parse_size(size).ok())
                    .filter(|bytes| MEMORY_BYTES.contains(bytes))
                    .ok_or_else(|| format!("`{setting}`: give a size from 1M to 1T, such as 512M or 2G"))?;
            }
            _ => return Err(format!("unknown device setting `{setting}`: use cus=COUNT or memory=SIZE")),
        }
        Ok(())
    }
}

/// Parses a model's or a processor's name with optional settings, such as `mi300x:cus=8:memory=2G`.
impl FromStr for DeviceModel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let mut parts = text.split(':').map(str::trim);
        let name = parts.next().unwrap_or_default();
        let mut model =
            *MODELS.iter().find(|model| model.name == name || model.processor() == name).ok_or_else(|| {
                let known: Vec<_> =
                    MODELS.iter().map(|model| format!("{} ({})", model.name, model.processor())).collect();
                format!("unknown device `{name}`: choose from {}", known.join(", "))
            })?;
        parts.try_for_each(|setting| model.apply(setting))?;
        Ok(model)
    }
}

/// Writes the form that [`FromStr`] reads.
impl fmt::Display for DeviceModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        if !MODELS.contains(self) {
            write!(f, ":cus={}:memory={}", self.compute_units, self.memory_bytes)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_shrink_a_model_and_survive_printing() {
        let model: DeviceModel = " MI300X:cus=8: memory=2G\r".parse().unwrap();
        assert_eq!((model.processor(), model.compute_units, model.memory_bytes), ("gfx942", 8, 2 << 30));
        assert_eq!(model.to_string().parse(), Ok(model));
    }

    #[test]
    fn a_processor_selects_its_first_model() {
        assert_eq!("gfx90a".parse::<DeviceModel>().unwrap().name, "mi210");
        assert_eq!("gfx1151".parse::<DeviceModel>().unwrap().version, (11, 5));
    }

    #[test]
    fn mistakes_are_named() {
        for (text, named) in [
            ("mi21o", "`mi21o`"),
            ("mi210:cuz=8", "`cuz=8`"),
            ("mi210:cus=0", "`cus=0`"),
            ("mi210:memory=2Q", "`memory=2q`"),
            ("mi210:memory=2", "`memory=2`"),
        ] {
            let message = text.parse::<DeviceModel>().unwrap_err();
            assert!(message.contains(named), "{message}");
        }
    }
}
