//! Hands out pieces of the reserved address range, and recycles them without system calls.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{HUGE_PAGE, Mapping, PAGE};
use crate::Result;

/// How much freed memory a zone keeps for reuse before it returns all of it to the system.
const MAX_IDLE_BYTES: u64 = 512 << 20;

pub(super) struct Arena {
    mapping: Mapping,
    small: Zone,
    /// Backed by huge pages.
    large: Zone,
}

/// A best-fit allocator of addresses.
struct Zone {
    unit: u64,
    holes_by_start: BTreeMap<u64, u64>,
    holes_by_size: BTreeSet<(u64, u64)>,
    /// Nothing from here on has ever been handed out.
    frontier: u64,
    /// An estimate of the memory that lies behind holes.
    idle_bytes: u64,
}

impl Arena {
    /// Makes room for `capacity` bytes of allocations of any size.
    pub fn reserve(capacity: u64) -> Result<Self> {
        let capacity = capacity.next_multiple_of(HUGE_PAGE);
        // Rounding to huge pages can double a large allocation.
        let mapping = Mapping::reserve(3 * capacity)?;
        let Range { start, end } = mapping.range();
        let middle = start + capacity;
        mapping.prefer_huge_pages(middle..end);
        Ok(Self { mapping, small: Zone::new(start..middle, PAGE), large: Zone::new(middle..end, HUGE_PAGE) })
    }

    pub fn range(&self) -> Range<u64> {
        self.mapping.range()
    }

    pub fn take(&mut self, size: u64) -> Option<u64> {
        if size < HUGE_PAGE { self.small.take(size) } else { self.large.take(size) }
    }

    pub fn give_back(&mut self, address: u64, size: u64) {
        let zone = if size < HUGE_PAGE { &mut self.small } else { &mut self.large };
        zone.give_back(address, size);
        if zone.idle_bytes > MAX_IDLE_BYTES {
            zone.idle_bytes = 0;
            for (&start, &size) in zone.holes_by_start.range(..zone.frontier) {
                self.mapping.discard(start..zone.frontier.min(start + size));
            }
        }
    }
}

impl Zone {
    fn new(range: Range<u64>, unit: u64) -> Self {
        let (holes_by_start, holes_by_size) = Default::default();
        let mut zone = Self { unit, holes_by_start, holes_by_size, frontier: range.start, idle_bytes: 0 };
        zone.add_hole(range.start, range.end - range.start);
        zone
    }

    fn take(&mut self, size: u64) -> Option<u64> {
        let size = size.next_multiple_of(self.unit);
        let &(hole_size, start) = self.holes_by_size.range((size, 0)..).next()?;
        self.remove_hole(start, hole_size);
        if hole_size > size {
            self.add_hole(start + size, hole_size - size);
        }
        self.idle_bytes = self.idle_bytes.saturating_sub(size.min(self.frontier - start));
        self.frontier = self.frontier.max(start + size);
        Some(start)
    }

    fn give_back(&mut self, mut start: u64, size: u64) {
        let mut end = start + size.next_multiple_of(self.unit);
        self.idle_bytes += end - start;
        if let Some(&size) = self.holes_by_start.get(&end) {
            self.remove_hole(end, size);
            end += size;
        }
        if let Some((&before, &size)) = self.holes_by_start.range(..start).next_back()
            && before + size == start
        {
            self.remove_hole(before, size);
            start = before;
        }
        self.add_hole(start, end - start);
    }

    fn add_hole(&mut self, start: u64, size: u64) {
        self.holes_by_start.insert(start, size);
        self.holes_by_size.insert((size, start));
    }

    fn remove_hole(&mut self, start: u64, size: u64) {
        self.holes_by_start.remove(&start);
        self.holes_by_size.remove(&(size, start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_holes_merge_and_the_best_fit_wins() {
        let mut zone = Zone::new(0..100, 10);
        let pieces = [20, 5, 30, 10, 10].map(|size| zone.take(size).unwrap());
        assert_eq!(pieces, [0, 20, 30, 60, 70]);
        zone.give_back(0, 20);
        zone.give_back(60, 10);
        assert_eq!(zone.take(10), Some(60));
        zone.give_back(30, 30);
        assert_eq!(zone.take(60), None);
        zone.give_back(20, 5);
        assert_eq!(zone.take(60), Some(0));
    }
}
