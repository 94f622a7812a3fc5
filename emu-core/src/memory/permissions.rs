//! A device's page table: what its kernels may do at each address.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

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
}

impl Permissions {
    pub(super) fn new(range: Range<u64>) -> Result<Self> {
        let table = |unit| Mapping::reserve((range.end - range.start) / unit).map(Mapping::into_table);
        Ok(Self { base: range.start, huge_pages: table(HUGE_PAGE)?, pages: table(PAGE)? })
    }

    /// Whether all `size` bytes at `address` may be accessed. If so they are mapped in the host too, and stay so.
    #[inline]
    pub fn allows(&self, address: u64, size: u64, access: Access) -> bool {
        let needed = access as u8;
        let mut offset = address.wrapping_sub(self.base);
        let end = offset.saturating_add(size);
        loop {
            let Some(entry) = self.huge_pages.get((offset / HUGE_PAGE) as usize) else { return false };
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
    fn one_page_of_a_huge_page_can_be_read_only() {
        let table = Permissions::new(BASE..BASE + HUGE_PAGE).unwrap();
        table.set(BASE..BASE + HUGE_PAGE, Some(Access::Write));
        table.set(BASE + PAGE..BASE + 2 * PAGE, Some(Access::Read));
        assert!(table.allows(BASE, HUGE_PAGE, Access::Read));
        assert_eq!([0, 1, 2].map(|page| table.allows(BASE + page * PAGE, 4, Access::Write)), [true, false, true]);
    }
}
