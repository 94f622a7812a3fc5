//! The memory behind allocation nodes. A node has only addresses until a launch takes a block for it from its device's
//! pool, and a block that one node has freed serves the next.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::memory::Charge;
use crate::{Device, MemoryKind, PoolUsage, Result};

/// How far the addresses of a device's nodes may exceed its pool before free nodes give their pages to the system.
const MAX_IDLE_BYTES: u64 = 512 << 20;

/// Like a stream-ordered pool whose release threshold is 0, but its blocks are only counted.
#[derive(Default)]
pub struct GraphPool(Mutex<Blocks>);

#[derive(Default)]
struct Blocks {
    usage: PoolUsage,
    /// By size.
    free: BTreeMap<u64, Vec<Charge>>,
    /// The size of all allocation nodes, launched or not.
    addressed_bytes: u64,
}

impl GraphPool {
    pub fn usage(&self) -> PoolUsage {
        self.0.lock().usage
    }

    pub fn reset_used_high(&self) {
        self.0.lock().usage.used_high = 0;
    }

    pub fn reset_reserved_high(&self) {
        self.0.lock().usage.reserved_high = 0;
    }

    /// Gives every free block back to the device.
    pub fn trim(&self) {
        self.0.lock().trim();
    }

    /// Takes the smallest free block that is large enough, whole, or else new memory.
    pub(super) fn take(&self, device: &Device, size: u64) -> Result<Charge> {
        let blocks = &mut *self.0.lock();
        let block = blocks.reuse(size).map_or_else(|| blocks.grow(device, size), Ok)?;
        let usage = &mut blocks.usage;
        usage.used += block.bytes();
        usage.used_high = usage.used_high.max(usage.used);
        usage.reserved_high = usage.reserved_high.max(usage.reserved);
        Ok(block)
    }

    pub(super) fn give_back(&self, block: Charge) {
        let mut blocks = self.0.lock();
        if blocks.usage.reserved - blocks.usage.used > blocks.usage.used {
            blocks.trim();
        }
        blocks.usage.used -= block.bytes();
        blocks.free.entry(block.bytes()).or_default().push(block);
    }

    pub(super) fn add_addresses(&self, bytes: u64) {
        self.0.lock().addressed_bytes += bytes;
    }

    pub(super) fn remove_addresses(&self, bytes: u64) {
        self.0.lock().addressed_bytes -= bytes;
    }

    /// Whether the process would hold much more than the pool counts if every node kept its pages between launches.
    pub(super) fn is_overbooked(&self) -> bool {
        let blocks = self.0.lock();
        blocks.addressed_bytes > blocks.usage.reserved + MAX_IDLE_BYTES
    }
}

impl Blocks {
    fn reuse(&mut self, size: u64) -> Option<Charge> {
        let (&fit, alike) = self.free.range_mut(size..).next()?;
        let block = alike.pop();
        if alike.is_empty() {
            self.free.remove(&fit);
        }
        block
    }

    fn grow(&mut self, device: &Device, size: u64) -> Result<Charge> {
        let charge = || device.runtime().memory().charge(device.ordinal(), MemoryKind::Device, size);
        let block = charge().or_else(|_| {
            self.trim();
            charge()
        })?;
        self.usage.reserved += block.bytes();
        Ok(block)
    }

    fn trim(&mut self) {
        self.free.clear();
        self.usage.reserved = self.usage.used;
    }
}
