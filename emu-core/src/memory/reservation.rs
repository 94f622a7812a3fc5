//! Addresses that the program reserves, and the physical memory that it maps into them.

use std::ops::Range;
use std::sync::Arc;

use super::{Access, Backing, Entry, Ledger, Memory, PAGE, PhysicalMemory};
use crate::error::require;
use crate::{Device, Error, Result};

const NOT_MAPPED: Error = Error::InvalidValue("nothing is mapped at some of these addresses");

impl Memory {
    /// Reserves addresses at `wish` if they are free there, or else anywhere.
    pub fn reserve(&self, size: u64, alignment: u64, wish: u64) -> Result<u64> {
        require(size > 0 && size.is_multiple_of(PAGE), "the size must be a multiple of the granularity")?;
        require(alignment.count_ones() <= 1, "the alignment must be a power of two")?;
        let mut ledger = self.ledger.write();
        let start = ledger.arena.take_addresses(size, alignment, wish).ok_or(Error::OutOfMemory)?;
        ledger.reservations.insert(start, start + size);
        Ok(start)
    }

    /// Ends a whole reservation, and returns what was still mapped in it.
    pub fn end_reservation(&self, start: u64) -> Result<Vec<Arc<PhysicalMemory>>> {
        let mut ledger = self.ledger.write();
        let end = *ledger.reservations.get(&start).ok_or(Error::InvalidValue("no reservation starts here"))?;
        let straddles = |edge| ledger.entry(edge).is_ok_and(|mapping| mapping.info.address < edge);
        require(!straddles(start) && !straddles(end), "a mapping runs on into another reservation")?;
        let unmapped = self.remove_mappings(&mut ledger, start..end)?;
        ledger.reservations.remove(&start);
        ledger.arena.give_back_addresses(start, end - start);
        Ok(unmapped)
    }

    /// Shows the start of `physical` at reserved addresses. No device may use them until it is given access.
    pub fn map(&self, address: u64, size: u64, physical: &Arc<PhysicalMemory>) -> Result<()> {
        let pages = whole_pages(address, size)?;
        let mut ledger = self.ledger.write();
        require(ledger.is_reserved(pages.clone()), "the addresses are not reserved")?;
        let before = ledger.live.range(..pages.end).next_back();
        require(before.is_none_or(|(_, entry)| entry.info.end() <= address), "the addresses are mapped already")?;
        physical.show_at(&ledger.arena, pages.clone())?;
        ledger.add(pages, physical.kind(), physical.device().ordinal(), 0, Backing::Physical(physical.clone()));
        Ok(())
    }

    /// Removes a run of whole mappings, once the null stream of the first one's device has finished, and returns
    /// what they showed.
    pub fn unmap(&self, address: u64, size: u64) -> Result<Vec<Arc<PhysicalMemory>>> {
        let pages = whole_pages(address, size)?;
        self.physical_at(address)?.device().null_stream().wait_until_idle();
        let mut ledger = self.ledger.write();
        ledger.check_whole_mappings(pages.clone())?;
        self.remove_mappings(&mut ledger, pages)
    }

    pub fn physical_at(&self, address: u64) -> Result<Arc<PhysicalMemory>> {
        self.ledger.read().entry(address).ok().and_then(Entry::physical).cloned().ok_or(NOT_MAPPED)
    }

    /// Sets what each of some devices may do in a run of whole mappings.
    pub fn set_access(&self, address: u64, size: u64, grants: &[(&Device, Option<Access>)]) -> Result<()> {
        let pages = whole_pages(address, size)?;
        let ledger = self.ledger.write();
        ledger.check_whole_mappings(pages.clone())?;
        grants.iter().for_each(|(device, access)| device.permissions().set(pages.clone(), *access));
        Ok(())
    }

    /// What `device` may do in the mapping at `address`.
    pub fn access(&self, address: u64, device: &Device) -> Result<Option<Access>> {
        self.physical_at(address)?;
        Ok([Access::Write, Access::Read].into_iter().find(|&access| device.permissions().allows(address, 1, access)))
    }

    /// A copy runs on some device, so it cannot use mappings that are closed to all of them.
    pub(super) fn check_mappings_allow(&self, bytes: Range<u64>, access: Access) -> Result<()> {
        let is_open = |address| self.permissions.iter().any(|table| table.allows(address, 1, access));
        let ledger = self.ledger.read();
        let mappings = ledger.mappings_over(bytes).unwrap_or_default();
        require(
            mappings.iter().all(|it| is_open(it.info.address)),
            "no device has been given this access to the mapping",
        )
    }

    fn remove_mappings(&self, ledger: &mut Ledger, pages: Range<u64>) -> Result<Vec<Arc<PhysicalMemory>>> {
        ledger.arena.remove_overlay(pages.clone())?;
        let removed = ledger.live.extract_if(pages, |_, _| true).filter_map(|(start, entry)| {
            self.permissions.iter().for_each(|table| table.set(entry.info.pages(), None));
            entry.physical().inspect(|physical| physical.forget_view(start)).cloned()
        });
        Ok(removed.collect())
    }
}

impl Ledger {
    /// The mappings that together hold all of `bytes`.
    pub(super) fn mappings_over(&self, bytes: Range<u64>) -> Result<Vec<&Entry>> {
        let (mut mappings, mut next) = (Vec::new(), bytes.start);
        while next < bytes.end {
            let mapping = self.entry(next).ok().filter(|entry| entry.physical().is_some()).ok_or(NOT_MAPPED)?;
            next = mapping.info.end();
            mappings.push(mapping);
        }
        Ok(mappings)
    }

    fn check_whole_mappings(&self, pages: Range<u64>) -> Result<()> {
        let mapped_bytes: u64 = self.mappings_over(pages.clone())?.iter().map(|mapping| mapping.info.size).sum();
        require(mapped_bytes == pages.end - pages.start, "the range holds only a part of some mapping")
    }

    /// The pages may run on through neighbouring reservations, which is how a program grows one.
    fn is_reserved(&self, mut pages: Range<u64>) -> bool {
        while !pages.is_empty() {
            match self.reservations.range(..=pages.start).next_back() {
                Some((_, &end)) if end > pages.start => pages.start = end,
                _ => return false,
            }
        }
        true
    }
}

fn whole_pages(address: u64, size: u64) -> Result<Range<u64>> {
    let end = address.checked_add(size).filter(|_| size > 0 && (address | size).is_multiple_of(PAGE));
    Ok(address..end.ok_or(Error::InvalidValue("the address and the size must be multiples of the granularity"))?)
}
