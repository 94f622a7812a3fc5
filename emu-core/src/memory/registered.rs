//! The program's own memory, lent to the devices. It lies outside the reserved range, so it takes a slower path.

use std::ops::Range;

use super::{AllocationInfo, Backing, Entry, Ledger, Memory, MemoryKind, is_mapped};
use crate::Result;
use crate::error::require;

impl Memory {
    /// Makes a range count as pinned memory, which every device sees. As in AMD's runtime it may overlap others, and
    /// two that start together are one.
    ///
    /// # Safety
    /// The range must stay mapped and writable until it is unregistered, and no Rust reference may conflict with a
    /// kernel's use of its pages.
    pub unsafe fn register(&self, device: usize, address: u64, size: u64, flags: u32) -> Result<()> {
        let end = address.saturating_add(size);
        require(size > 0 && is_mapped(address..end), "the range is not the process's own memory")?;
        require(end <= self.range.start || address >= self.range.end, "the range is device-visible already")?;
        let mut ledger = self.ledger.write();
        if ledger.live.get(&address).is_none_or(|earlier| earlier.info.size < size) {
            ledger.add(address..end, MemoryKind::Pinned, device, flags, Backing::Registered);
            self.show_registered(&mut ledger, address..end);
        }
        Ok(())
    }

    /// The registered range that contains `address`.
    pub(crate) fn find_registered(&self, address: u64) -> Option<AllocationInfo> {
        self.find(address).filter(|_| !self.is_reserved(address))
    }

    /// Hides the registered range that starts here, if there is one.
    pub fn unregister(&self, start: u64) {
        let mut ledger = self.ledger.write();
        if let Some(Entry { info, .. }) = (!self.is_reserved(start)).then(|| ledger.live.remove(&start)).flatten() {
            self.permissions.iter().for_each(|table| table.unregister(start));
            self.show_registered(&mut ledger, start..info.end());
        }
    }

    pub(crate) fn unregister_all(&self, device: usize) {
        let is_doomed = |entry: &&Entry| entry.info.device == device && matches!(entry.backing, Backing::Registered);
        let doomed: Vec<_> = self.ledger.read().live.values().filter(is_doomed).map(|it| it.info.address).collect();
        doomed.into_iter().for_each(|start| self.unregister(start));
    }

    fn show_registered(&self, ledger: &mut Ledger, starts: Range<u64>) {
        for (&start, entry) in ledger.live.range(starts) {
            self.permissions.iter().for_each(|table| table.register(start..entry.info.end()));
        }
    }
}
