//! A device's page table: what its kernels may do at each address.

use std::collections::BTreeMap;
use std::iter::successors;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use parking_lot::RwLock;

use super::{HUGE_PAGE, Mapping, PAGE, PageableMemory};
use crate::Result;

/// Whoever may write may read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Access {
    Read = 0b01,
    Write = 0b11,
}

/// In place of an [`Access`]: the pages of this huge page differ.
const MIXED: u8 = 0b100;
const PAGES_PER_HUGE_PAGE: u64 = HUGE_PAGE / PAGE;
/// How many pages or huge pages a window extends in each direction, which bounds the time to find it.
const WINDOW_REACH: usize = 256;

/// Has two levels, so that a large allocation costs one byte per huge page.
pub struct Permissions {
    base: u64,
    huge_pages: &'static [AtomicU8],
    pages: &'static [AtomicU8],
    /// The start of each range of the program's own memory that it has registered, and the furthest end of that range
    /// and those before it.
    registered: RwLock<BTreeMap<u64, u64>>,
    has_registered: AtomicBool,
    revision: AtomicU64,
    /// Only on a device with XNACK.
    pageable: Option<PageableMemory>,
}

impl Permissions {
    pub(super) fn new(range: Range<u64>, has_xnack: bool) -> Result<Self> {
        let table = |unit| Mapping::reserve((range.end - range.start) / unit).map(Mapping::into_table);
        Ok(Self {
            base: range.start,
            huge_pages: table(HUGE_PAGE)?,
            pages: table(PAGE)?,
            registered: RwLock::default(),
            has_registered: AtomicBool::new(false),
            revision: AtomicU64::new(0),
            pageable: has_xnack.then(|| PageableMemory::outside(range.clone())),
        })
    }

    /// Whether all `size` bytes at `address` may be accessed. If so they are mapped in the host too, and stay so
    /// unless they are the program's own and it unregisters or unmaps them.
    #[inline]
    pub fn allows(&self, address: u64, size: u64, access: Access) -> bool {
        let end = address.saturating_add(size);
        let mut next = self.unit_allowing(address, access).map(|unit| unit.end);
        while let Some(address) = next.filter(|&next| next < end) {
            next = self.unit_allowing(address, access).map(|unit| unit.end);
        }
        next.is_some() || self.pageable_window(address, access).is_some_and(|window| end <= window.end)
    }

    /// Changes after a permission has been taken away. Until then every [`window`](Self::window) holds.
    pub fn revision(&self) -> u64 {
        self.revision.load(Acquire)
    }

    /// A range around `address` that may be accessed, so that nearby accesses need no look-up of their own.
    pub fn window(&self, address: u64, access: Access) -> Option<Range<u64>> {
        let Some(own) = self.unit_allowing(address, access) else { return self.pageable_window(address, access) };
        let furthest = |neighbour: fn(&Range<u64>) -> u64| {
            let units = successors(Some(own.clone()), |unit| self.unit_allowing(neighbour(unit), access));
            units.take(WINDOW_REACH).last()
        };
        Some(furthest(|unit| unit.start - 1)?.start..furthest(|unit| unit.end)?.end)
    }

    /// The page, huge page or registered range that holds `address`, if it allows the access.
    #[inline]
    fn unit_allowing(&self, address: u64, access: Access) -> Option<Range<u64>> {
        let offset = address.wrapping_sub(self.base);
        let Some(entry) = self.huge_pages.get((offset / HUGE_PAGE) as usize) else {
            return self.registered_pages(address);
        };
        let (granted, size) = match entry.load(Acquire) {
            MIXED => (self.pages[(offset / PAGE) as usize].load(Relaxed), PAGE),
            granted => (granted, HUGE_PAGE),
        };
        let start = address & !(size - 1);
        (granted & access as u8 == access as u8).then_some(start..start + size)
    }

    /// Registration opens whole pages. They may be shared by neighbouring ranges, of which the last reaches furthest.
    #[cold]
    fn registered_pages(&self, address: u64) -> Option<Range<u64>> {
        let registered = self.has_registered.load(Relaxed).then(|| self.registered.read())?;
        let (start, end) = registered.range(..=address | (PAGE - 1)).next_back()?;
        Some(start / PAGE * PAGE..end.next_multiple_of(PAGE)).filter(|pages| pages.contains(&address))
    }

    #[cold]
    fn pageable_window(&self, address: u64, access: Access) -> Option<Range<u64>> {
        self.pageable.as_ref()?.window(address, access)
    }

    /// Says that the program has had a chance to unmap some of its own memory.
    pub(crate) fn forget_pageable_memory(&self) {
        if let Some(pageable) = &self.pageable {
            pageable.forget();
            self.revision.fetch_add(1, Release);
        }
    }

    /// Whenever a range comes or goes, those that start within it must be registered anew, in rising order.
    pub(super) fn register(&self, range: Range<u64>) {
        let mut registered = self.registered.write();
        let earlier_end = registered.range(..range.start).next_back().map_or(0, |(_, &end)| end);
        registered.insert(range.start, range.end.max(earlier_end));
        self.has_registered.store(true, Relaxed);
    }

    pub(super) fn unregister(&self, start: u64) {
        self.registered.write().remove(&start);
        self.revision.fetch_add(1, Release);
    }

    pub(super) fn set(&self, pages: Range<u64>, access: Option<Access>) {
        let granted = access.map_or(0, |access| access as u8);
        let (mut page, end) = ((pages.start - self.base) / PAGE, (pages.end - self.base) / PAGE);
        while page < end {
            let entry = &self.huge_pages[(page / PAGES_PER_HUGE_PAGE) as usize];
            let first = page - page % PAGES_PER_HUGE_PAGE;
            let whole = first..first + PAGES_PER_HUGE_PAGE;
            let part = page..end.min(whole.end);
            page = part.end;
            let before = entry.load(Relaxed);
            if before == granted {
                continue;
            }
            if part == whole {
                entry.store(granted, Release);
                continue;
            }
            if before != MIXED {
                self.fill(whole, before);
                entry.store(MIXED, Release);
            }
            self.fill(part, granted);
        }
        if access != Some(Access::Write) {
            self.revision.fetch_add(1, Release);
        }
    }

    fn fill(&self, pages: Range<u64>, granted: u8) {
        self.pages[pages.start as usize..pages.end as usize].iter().for_each(|page| page.store(granted, Relaxed));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: u64 = 1 << 40;

    #[test]
    fn a_range_is_allowed_to_the_byte() {
        let table = Permissions::new(BASE..BASE + 8 * HUGE_PAGE, false).unwrap();
        let (start, end) = (BASE + PAGE, BASE + 3 * HUGE_PAGE + PAGE);
        table.set(start..end, Some(Access::Write));
        assert!(table.allows(start, end - start, Access::Write));
        assert_eq!(table.window(end - 1, Access::Write).map(|window| window.end), Some(end));
        assert_eq!(table.window(start + 9, Access::Read).map(|window| window.start), Some(start));
        for (address, size) in [(start - 1, 2), (start, end - start + 1), (0, 1), (u64::MAX, 8), (start, u64::MAX)] {
            assert!(!table.allows(address, size, Access::Read), "{size} bytes at {address:#x}");
        }
    }

    #[test]
    fn registered_ranges_open_their_pages_until_they_are_unregistered() {
        let table = Permissions::new(BASE..BASE + HUGE_PAGE, false).unwrap();
        table.register(PAGE + 8..2 * PAGE);
        table.register(2 * PAGE..2 * PAGE + 8);
        assert!(table.allows(PAGE, 2 * PAGE, Access::Write));
        assert!(!table.allows(PAGE - 1, 2, Access::Read) && !table.allows(3 * PAGE - 1, 2, Access::Read));
        table.unregister(2 * PAGE);
        assert_eq!([1, 2].map(|page| table.allows(page * PAGE, 4, Access::Read)), [true, false]);
    }

    #[test]
    fn one_page_of_a_huge_page_can_be_read_only() {
        let table = Permissions::new(BASE..BASE + HUGE_PAGE, false).unwrap();
        table.set(BASE..BASE + HUGE_PAGE, Some(Access::Write));
        table.set(BASE + PAGE..BASE + 2 * PAGE, Some(Access::Read));
        assert!(table.allows(BASE, HUGE_PAGE, Access::Read));
        assert_eq!([0, 1, 2].map(|page| table.allows(BASE + page * PAGE, 4, Access::Write)), [true, false, true]);
    }
}
