//! Allocations that other processes use. Exporting one moves it, in place, from private memory into a file.

use std::collections::hash_map::Entry as Slot;
use std::os::fd::OwnedFd;

use bytemuck::{Pod, Zeroable};

use super::{Allocation, Backing, MemoryFile, MemoryKind, Ticket};
use crate::error::require;
use crate::{Device, Error, Result, Runtime};

/// Plain bytes that let another process use a whole allocation.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct MemoryTicket {
    pub file: Ticket,
    size: u64,
}

/// Another process's allocation, which has one address however often it is opened.
pub(super) struct Opened {
    allocation: Allocation,
    count: usize,
}

impl Runtime {
    /// Exports the allocation that contains `address`. The ticket holds until that is freed.
    pub fn export_memory(&'static self, address: u64) -> Result<MemoryTicket> {
        self.with_file_of(address, |file, size| Ok(MemoryTicket { file: file.ticket(), size }))
    }

    /// Exports the allocation or mapping that holds all `size` bytes at `address`, to be imported as physical memory.
    pub fn export_range(&'static self, address: u64, size: u64) -> Result<OwnedFd> {
        let end = self.memory().ledger.read().entry(address)?.info.end();
        require(size > 0 && size <= end - address, "the range is empty, or runs past its allocation or mapping")?;
        match self.memory().physical_at(address) {
            Ok(physical) => physical.export(),
            Err(_) => self.with_file_of(address, |file, _| file.export()),
        }
    }

    /// Undoes one [`Device::open_memory`], once every stream of that device has finished.
    pub fn close_memory(&'static self, address: u64) -> Result<()> {
        const NOT_OPEN: Error = Error::InvalidValue("the address is not in memory opened from another process");
        let (id, info) = match self.memory().ledger.read().entry(address)? {
            super::Entry { backing: Backing::Imported(file), info, .. } => (file.id(), *info),
            _ => return Err(NOT_OPEN),
        };
        self.device(info.device)?.wait_until_idle();
        let mut all_opened = self.memory().opened.lock();
        let Slot::Occupied(mut opened) = all_opened.entry(id) else { return Err(NOT_OPEN) };
        if opened.get().allocation.address() != info.address {
            return Err(NOT_OPEN);
        }
        opened.get_mut().count -= 1;
        if opened.get().count == 0 {
            self.release(opened.remove().allocation);
        }
        Ok(())
    }

    /// Calls `visit` with the file and the size of the allocation at `address`.
    fn with_file_of<T>(&'static self, address: u64, visit: impl FnOnce(&MemoryFile, u64) -> Result<T>) -> Result<T> {
        self.observer().inspect(|observer| observer.shared(address));
        let ledger = &self.memory().ledger;
        let is_private =
            |entry: &super::Entry| matches!(entry.backing, Backing::Private) && entry.info.kind != MemoryKind::Managed;
        if is_private(ledger.read().entry(address)?) {
            // A store between the copy and the new mapping would be lost.
            self.scheduler.while_paused(|| -> Result<()> {
                let mut ledger = ledger.write();
                let Some(entry) = ledger.entry(address).ok().filter(|entry| is_private(entry)) else { return Ok(()) };
                let file = ledger.arena.copy_to_file(entry.info.pages())?;
                ledger.arena.overlay(entry.info.pages(), &file, 0)?;
                ledger.entry_mut(address).map(|entry| entry.backing = Backing::Exported(file))
            })?;
        }
        let ledger = ledger.read();
        let entry = ledger.entry(address)?;
        match &entry.backing {
            Backing::Exported(file) | Backing::Imported(file) => visit(file, entry.info.size),
            _ => Err(Error::InvalidValue("managed, registered and mapped memory cannot be exported in this way")),
        }
    }
}

impl Device {
    /// Gives an address to the start of the allocation that another process has exported.
    pub fn open_memory(&self, ticket: &MemoryTicket) -> Result<u64> {
        let (memory, file) = (self.runtime().memory(), ticket.file.open()?);
        let mut all_opened = memory.opened.lock();
        let opened = match all_opened.entry(file.id()) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => {
                slot.insert(Opened { allocation: memory.attach(self.ordinal(), file, ticket.size)?, count: 0 })
            }
        };
        opened.count += 1;
        Ok(opened.allocation.address())
    }

    /// Like [`open_memory`](Self::open_memory), but at an address of its own, and for the caller to own.
    pub(crate) fn import_memory(&self, ticket: &MemoryTicket) -> Result<Allocation> {
        self.runtime().memory().attach(self.ordinal(), ticket.file.open()?, ticket.size)
    }
}
