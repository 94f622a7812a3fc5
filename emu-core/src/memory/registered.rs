//! The program's own memory, lent to the devices. It lies outside the reserved range, so it takes a slower path.

use super::{AllocationInfo, Memory, MemoryKind, is_mapped};
use crate::error::require;
use crate::{Error, Result};

impl Memory {
    /// Makes a range count as pinned memory, which every device sees.
    ///
    /// # Safety
    /// The range must stay mapped and writable until it is unregistered, and no Rust reference may conflict with a
    /// kernel's use of its pages.
    pub unsafe fn register(&self, device: usize, address: u64, size: u64, flags: u32) -> Result<()> {
        let end = address.saturating_add(size);
        require(size > 0 && is_mapped(address..end), "the range is not the process's own memory")?;
        require(end <= self.range.start || address >= self.range.end, "the range is device-visible already")?;
        let mut ledger = self.ledger.write();
        if ledger.live.range(..end).next_back().is_some_and(|(_, before)| before.end() > address) {
            return Err(Error::AlreadyRegistered);
        }
        ledger.allocated += 1;
        let info = AllocationInfo { address, size, kind: MemoryKind::Pinned, device, flags, id: ledger.allocated };
        ledger.live.insert(address, info);
        self.permissions.iter().for_each(|table| table.register(address..end));
        Ok(())
    }

    /// The registered range that contains `address`.
    pub(crate) fn find_registered(&self, address: u64) -> Option<AllocationInfo> {
        self.find(address).filter(|_| !self.range.contains(&address))
    }

    pub(crate) fn unregister(&self, start: u64) {
        let mut ledger = self.ledger.write();
        ledger.live.remove(&start);
        self.permissions.iter().for_each(|table| table.unregister(start));
    }

    pub(crate) fn unregister_all(&self, device: usize) {
        let is_doomed = |info: &&AllocationInfo| info.device == device && !self.range.contains(&info.address);
        let doomed: Vec<_> = self.ledger.read().live.values().filter(is_doomed).map(|info| info.address).collect();
        doomed.into_iter().for_each(|start| self.unregister(start));
    }
}
