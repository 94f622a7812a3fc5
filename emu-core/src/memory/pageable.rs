//! The process's ordinary memory, which a device with XNACK may use as far as the host may.

use std::ops::Range;

use parking_lot::RwLock;
use procfs_core::FromRead;
use procfs_core::process::{MMPermissions, MemoryMaps};
use rangemap::RangeSet;

use super::Access;

pub(super) struct PageableMemory {
    /// Device-visible memory, which has permissions of its own.
    excluded: Range<u64>,
    /// Read when a kernel first needs it.
    layout: RwLock<Layout>,
}

#[derive(Default)]
struct Layout {
    readable: RangeSet<u64>,
    writable: RangeSet<u64>,
}

impl PageableMemory {
    pub fn outside(excluded: Range<u64>) -> Self {
        Self { excluded, layout: RwLock::default() }
    }

    /// The widest range around `address` that allows the access.
    pub fn window(&self, address: u64, access: Access) -> Option<Range<u64>> {
        if self.excluded.contains(&address) {
            return None;
        }
        let known = self.layout.read().window(address, access);
        known.or_else(|| {
            let mut layout = self.layout.write();
            *layout = Layout::read(&self.excluded)?;
            layout.window(address, access)
        })
    }

    pub fn forget(&self) {
        *self.layout.write() = Layout::default();
    }
}

impl Layout {
    fn read(excluded: &Range<u64>) -> Option<Self> {
        // The names of mapped files need not be text.
        let bytes = std::fs::read("/proc/self/maps").ok()?;
        let maps = MemoryMaps::from_read(String::from_utf8_lossy(&bytes).as_bytes()).ok()?;
        let allowing = |needed| {
            let maps = maps.iter().filter(|map| map.perms.contains(needed));
            let mut ranges: RangeSet<_> = maps.map(|map| map.address.0..map.address.1).collect();
            ranges.remove(excluded.clone());
            ranges
        };
        let (read, write) = (MMPermissions::READ, MMPermissions::WRITE);
        Some(Self { readable: allowing(read), writable: allowing(read | write) })
    }

    fn window(&self, address: u64, access: Access) -> Option<Range<u64>> {
        if access == Access::Write { &self.writable } else { &self.readable }.get(&address).cloned()
    }
}
