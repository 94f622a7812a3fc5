//! A device's page table: what its kernels may do at each address.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};

use parking_lot::RwLock;

use super::{HUGE_PAGE, Mapping, PAGE};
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

/// Has two levels, so that a large allocation costs one byte per huge page.
pub struct Permissions {
    base: u64,
    huge_pages: &'static [AtomicU8],
    pages: &'static [AtomicU8],
    /// The start and end of each range of the program's own memory that it has registered.
    registered: RwLock<BTreeMap<u64, u64>>,
    has_registered: AtomicBool,
}

impl Permissions {
    pub(super) fn new(range: Range<u64>) -> Result<Self> {
        let table = |unit| Mapping::reserve((range.end - range.start) / unit).map(Mapping::into_table);
        Ok(Self {
            base: range.start,
            huge_pages: table(HUGE_PAGE)?,
            pages: table(PAGE)?,
            registered: RwLock::default(),
            has_registered: AtomicBool::new(false),
        })
    }

    /// Whether all `size` bytes at `address` may be accessed. If so they are mapped in the host too, and stay so
    /// unless they are the program's own and it unregisters them.
    #[inline]
    pub fn allows(&self, address: u64, size: u64, access: Access) -> bool {
        let needed = access as u8;
        let mut offset = address.wrapping_sub(self.base);
        let end = offset.saturating_add(size);
        loop {
            let Some(entry) = self.huge_pages.get((offset / HUGE_PAGE) as usize) else {
                return self.has_registered.load(Relaxed) && self.is_registered(address, size);
            };
            let (granted, unit) = match entry.load(Acquire) {
                MIXED => (self.pages[(offset / PAGE) as usize].load(Relaxed), PAGE),
                granted => (granted, HUGE_PAGE),
            };
            if granted & needed != needed {
                return false;
            }
            offset = (offset | (unit - 1)) + 1;
            if offset >= end {
                return true;
            }
        }
    }

    /// Registration opens whole pages. They may be shared by neighbouring ranges, of which the last reaches furthest.
    #[cold]
    fn is_registered(&self, address: u64, size: u64) -> bool {
        let registered = self.registered.read();
        let (mut next, end) = (address, address.saturating_add(size));
        let reach_from = |at: u64| Some(registered.range(..=at | (PAGE - 1)).next_back()?.1.next_multiple_of(PAGE));
        while let Some(reach) = reach_from(next).filter(|&reach| reach > next) {
            next = reach;
            if next >= end {
                return true;
            }
        }
        false
    }

    pub(super) fn register(&self, range: Range<u64>) {
        self.registered.write().insert(range.start, range.end);
        self.has_registered.store(true, Relaxed);
    }

    pub(super) fn unregister(&self, start: u64) {
        self.registered.write().remove(&start);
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
            if part == whole {
                entry.store(granted, Release);
                continue;
            }
            let before = entry.load(Relaxed);
            if before != MIXED {
                self.fill(whole, before);
                entry.store(MIXED, Release);
            }
            self.fill(part, granted);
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
        let table = Permissions::new(BASE..BASE + 8 * HUGE_PAGE).unwrap();
        let (start, end) = (BASE + PAGE, BASE + 3 * HUGE_PAGE + PAGE);
        table.set(start..end, Some(Access::Write));
        assert!(table.allows(start, end - start, Access::Write));
        for (address, size) in [(start - 1, 2), (start, end - start + 1), (0, 1), (u64::MAX, 8), (start, u64::MAX)] {
            assert!(!table.allows(address, size, Access::Read), "{size} bytes at {address:#x}");
        }
    }

    #[test]
    fn registered_ranges_open_their_pages_until_they_are_unregistered() {
        let table = Permissions::new(BASE..BASE + HUGE_PAGE).unwrap();
        table.register(PAGE + 8..2 * PAGE);
        table.register(2 * PAGE..2 * PAGE + 8);
        assert!(table.allows(PAGE, 2 * PAGE, Access::Write));
        assert!(!table.allows(PAGE - 1, 2, Access::Read) && !table.allows(3 * PAGE - 1, 2, Access::Read));
        table.unregister(2 * PAGE);
        assert_eq!([1, 2].map(|page| table.allows(page * PAGE, 4, Access::Read)), [true, false]);
    }

    #[test]
    fn one_page_of_a_huge_page_can_be_read_only() {
        let table = Permissions::new(BASE..BASE + HUGE_PAGE).unwrap();
        table.set(BASE..BASE + HUGE_PAGE, Some(Access::Write));
        table.set(BASE + PAGE..BASE + 2 * PAGE, Some(Access::Read));
        assert!(table.allows(BASE, HUGE_PAGE, Access::Read));
        assert_eq!([0, 1, 2].map(|page| table.allows(BASE + page * PAGE, 4, Access::Write)), [true, false, true]);
    }
}
