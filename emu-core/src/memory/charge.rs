//! Device memory that is counted and has no addresses.

use super::{Memory, MemoryKind};
use crate::Result;

/// Counts against a device's size until it is dropped.
pub(crate) struct Charge {
    memory: &'static Memory,
    device: usize,
    bytes: u64,
}

impl Memory {
    pub(crate) fn charge(&'static self, device: usize, size: u64) -> Result<Charge> {
        let bytes = self.ledger.write().charge(device, MemoryKind::Device, size)?;
        Ok(Charge { memory: self, device, bytes })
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
        *self.memory.ledger.write().budget(self.device, MemoryKind::Device) += self.bytes;
    }
}
