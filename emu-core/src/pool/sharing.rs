//! Pools that other processes use. Exporting a pool passes on its device and access list; each allocation is then
//! exported by itself.

use std::os::fd::OwnedFd;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Block, MemPool};
use crate::error::require;
use crate::memory::MemoryFile;
use crate::{Access, Device, MemoryTicket, Result, Runtime};

/// An exported pool is a byte for each slot of the machine, since ordinals differ between processes.
const SLOTS: usize = 64;
const OWNER: u8 = u8::MAX;

impl MemPool {
    pub fn exportable(device: &'static Device, max_bytes: Option<u64>) -> Arc<Self> {
        Arc::new(Self { device, max_bytes, is_exportable: true, heap: Mutex::default() })
    }

    pub fn export(&self) -> Result<OwnedFd> {
        require(self.is_exportable, "the pool was not created for export")?;
        let file = MemoryFile::filled(SLOTS as u64, |_, roles| {
            for device in self.device.runtime().devices() {
                roles[device.slot()] = self.access(device).map_or(0, |access| access as u8);
            }
            roles[self.device.slot()] = OWNER;
            Ok(())
        })?;
        file.export()
    }

    /// If this process cannot see the exporter's device, its first stands in.
    pub fn import(runtime: &'static Runtime, descriptor: OwnedFd) -> Result<Arc<Self>> {
        let (file, mut roles) = (MemoryFile::adopt(descriptor)?, [0; SLOTS]);
        require(file.size() == SLOTS as u64, "the file descriptor is not one for a pool")?;
        file.read(0, &mut roles)?;
        let with_role = |role| runtime.devices().iter().filter(move |device| roles[device.slot()] == role);
        let pool = Self::new(with_role(OWNER).next().map_or_else(|| runtime.device(0), Ok)?, None);
        for access in [Access::Read, Access::Write] {
            with_role(access as u8).for_each(|guest| pool.open_to(guest, access));
        }
        Ok(pool)
    }

    /// Makes another process's allocation one of this pool's, until it is freed.
    pub fn import_allocation(self: &Arc<Self>, ticket: &MemoryTicket) -> Result<u64> {
        let allocation = self.device.import_memory(ticket)?;
        let mut heap = self.heap.lock();
        heap.usage.reserved += allocation.size();
        Ok(self.lend(heap, Block { allocation, entitled_streams: Vec::new(), freed_at: None, is_imported: true }))
    }
}
