//! How much of each kind of memory is left.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Memory, MemoryKind, PAGE};
use crate::{DeviceModel, Error, Result};

/// Free bytes.
pub(super) struct Budgets {
    devices: Vec<AtomicU64>,
    pinned: AtomicU64,
    managed: AtomicU64,
}

/// Counts against the memory of one kind until it is dropped.
pub(crate) struct Charge {
    budget: &'static AtomicU64,
    bytes: u64,
}

impl Budgets {
    pub fn new(models: &[DeviceModel]) -> Self {
        let system = rustix::system::sysinfo();
        let host_bytes = system.totalram * u64::from(system.mem_unit);
        let device_bytes = models.iter().map(|model| model.memory_bytes);
        Self {
            devices: device_bytes.clone().map(AtomicU64::new).collect(),
            pinned: host_bytes.into(),
            managed: (host_bytes + device_bytes.sum::<u64>()).into(),
        }
    }

    pub fn total(&self) -> u64 {
        self.devices.iter().chain([&self.pinned, &self.managed]).map(|budget| budget.load(Relaxed)).sum()
    }
}

impl Memory {
    pub(crate) fn free_bytes(&self, device: usize) -> u64 {
        self.budgets.devices[device].load(Relaxed)
    }

    pub(crate) fn charge(&'static self, device: usize, kind: MemoryKind, size: u64) -> Result<Charge> {
        let budget = match kind {
            MemoryKind::Device => &self.budgets.devices[device],
            MemoryKind::Pinned => &self.budgets.pinned,
            MemoryKind::Managed => &self.budgets.managed,
        };
        let bytes = size.checked_next_multiple_of(PAGE).ok_or(Error::OutOfMemory)?;
        budget.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).or(Err(Error::OutOfMemory))?;
        Ok(Charge { budget, bytes })
    }
}

impl Charge {
    /// In whole pages.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.fetch_add(self.bytes, Relaxed);
    }
}
