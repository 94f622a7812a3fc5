//! Allocations whose addresses the runtime chooses.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use super::{Access, AllocationInfo, Backing, Charge, HUGE_PAGE, Ledger, Memory, MemoryFile, MemoryKind, PAGE};
use crate::error::require;
use crate::{Error, Holder, Result};

/// Owns a piece of device-visible memory. Its contents start out undefined, and dropping it frees it at once.
pub struct Allocation {
    memory: &'static Memory,
    info: AllocationInfo,
    _charge: Option<Charge>,
}

impl Memory {
    pub(crate) fn allocate(
        &'static self,
        device: usize,
        kind: MemoryKind,
        size: u64,
        flags: u32,
    ) -> Result<Allocation> {
        let charge = self.charge(device, kind, size)?;
        let mut allocation = self.allocate_uncharged(device, kind, size, flags)?;
        allocation._charge = Some(charge);
        Ok(allocation)
    }

    /// Memory that counts against nothing.
    pub(crate) fn allocate_uncharged(
        &'static self,
        device: usize,
        kind: MemoryKind,
        size: u64,
        flags: u32,
    ) -> Result<Allocation> {
        require(size > 0, "an allocation cannot be empty")?;
        let mut ledger = self.ledger.write();
        let address = size.checked_next_multiple_of(PAGE).and_then(|pages| ledger.arena.take(pages));
        let address = address.ok_or(Error::OutOfMemory)?;
        let info = ledger.add(address..address + size, kind, device, flags, Backing::Private);
        self.observer.inspect(|observer| observer.recycled(info.pages()));
        self.grant(&mut ledger, &info, info.pages(), Access::Write);
        Ok(Allocation { memory: self, info, _charge: None })
    }

    /// Gives addresses to the first `size` bytes of another process's memory, which every device then sees.
    pub(super) fn attach(&'static self, device: usize, file: MemoryFile, size: u64) -> Result<Allocation> {
        let length = file.size();
        require(size > 0 && size.checked_next_multiple_of(PAGE) == Some(length), "the handle is not one for memory")?;
        let mut ledger = self.ledger.write();
        let address = ledger.arena.take(length).ok_or(Error::OutOfMemory)?;
        let overlaid = ledger.arena.overlay(address..address + length, &file, 0);
        overlaid.inspect_err(|_| ledger.arena.give_back(address, length))?;
        let info = ledger.add(address..address + size, MemoryKind::Device, device, 0, Backing::Imported(file));
        drop(ledger);
        self.observer.inspect(|observer| observer.recycled(info.pages()));
        self.observer.inspect(|observer| observer.shared(address));
        let mut allocation = Allocation { memory: self, info, _charge: None };
        (0..self.permissions.len()).for_each(|guest| allocation.share_with(guest));
        Ok(allocation)
    }

    fn grant(&self, ledger: &mut Ledger, info: &AllocationInfo, pages: Range<u64>, access: Access) {
        // AMD's runtime cuts small allocations from blocks that it never closes again, and its tests depend on that.
        let is_open = |&is_enabled: &bool| is_enabled || info.size < HUGE_PAGE;
        for (viewer, table) in self.permissions.iter().enumerate() {
            let is_own = info.kind != MemoryKind::Device || viewer == info.device;
            if is_own || ledger.peers.get(&(viewer, info.device)).is_some_and(is_open) {
                table.set(pages.clone(), Some(access));
            }
        }
    }
}

impl Allocation {
    /// Page-aligned, and valid on the host as well.
    pub fn address(&self) -> u64 {
        self.info.address
    }

    pub fn size(&self) -> u64 {
        self.info.size
    }

    pub fn info(&self) -> &AllocationInfo {
        &self.info
    }

    /// The contents, for filling in before the address is given to anything else.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the arena is always mapped, and this part of it is ours alone while we live.
        unsafe { std::slice::from_raw_parts_mut(self.info.address as *mut u8, self.info.size as usize) }
    }

    /// The contents, for memory that the host shares with running kernels.
    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the part is mapped, aligned and ours while we live, and `bytes_mut` cannot be in use.
        unsafe { std::slice::from_raw_parts(self.info.address as *const AtomicU64, self.info.size as usize / 8) }
    }

    /// Has the checkers watch memory that is filled already, and that the program uses without having allocated it.
    pub fn have_checked(&self, holder: Holder) {
        self.memory.observer.inspect(|observer| observer.allocated(&self.info, self.size(), holder, None));
    }

    pub(crate) fn share_with(&mut self, device: usize) {
        self.memory.share(self.info.address, device).expect("it is allocated");
    }

    /// Gives the contents back to the system, and keeps the addresses.
    pub(crate) fn discard(&self) {
        self.memory.ledger.read().arena.discard(self.info.pages());
    }

    /// Makes kernels fault when they write to the pages that lie wholly within `offsets`.
    pub fn make_read_only(&self, offsets: Range<u64>) {
        let pages = self.info.pages();
        let start = pages.start.saturating_add(offsets.start).min(pages.end).next_multiple_of(PAGE);
        let end = pages.start.saturating_add(offsets.end).min(pages.end) / PAGE * PAGE;
        self.memory.grant(&mut self.memory.ledger.write(), &self.info, start..end, Access::Read);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.memory.observer.inspect(|observer| observer.freed(self.address(), None));
        let pages = self.info.pages();
        let (size, mut ledger) = (pages.end - pages.start, self.memory.ledger.write());
        self.memory.permissions.iter().for_each(|table| table.set(pages.clone(), None));
        let backing = ledger.live.remove(&pages.start).map(|entry| entry.backing);
        if self.info.kind == MemoryKind::Managed {
            ledger.hints.forget(pages.clone());
        }
        // Addresses that still show another process's memory are better lost than handed out.
        let is_private = matches!(backing, Some(Backing::Private));
        if is_private || ledger.arena.remove_overlay(pages.clone()).is_ok() {
            ledger.arena.give_back(pages.start, size);
        }
    }
}
