//! Hands out pieces of the reserved address range, and recycles them without system calls.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use super::{HUGE_PAGE, Mapping, MemoryFile, PAGE};
use crate::Result;

/// How much freed memory a zone keeps for reuse before it returns all of it to the system.
const MAX_IDLE_BYTES: u64 = 512 << 20;
/// Programs reserve several times a device's size, and sometimes a fixed amount whatever the device.
const RESERVABLE_BYTES: std::ops::RangeInclusive<u64> = 256 << 30..=1 << 40;

/// How many freed allocations, and how many bytes of them, keep their addresses so that stale pointers lead nowhere.
const QUARANTINE: (usize, u64) = (1 << 16, 16 << 30);

pub(super) struct Arena {
    mapping: Mapping,
    small: Zone,
    /// Backed by huge pages.
    large: Zone,
    /// For the addresses that programs reserve, and map themselves.
    reservable: Zone,
    /// What is left closed after each allocation, for the memory check.
    gap: u64,
    /// Starts and sizes, the oldest first.
    quarantine: VecDeque<(u64, u64)>,
    quarantined_bytes: u64,
}

/// A best-fit allocator of addresses.
struct Zone {
    range: Range<u64>,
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
    pub fn reserve(capacity: u64, is_guarded: bool) -> Result<Self> {
        let capacity = capacity.next_multiple_of(HUGE_PAGE);
        // Rounding to huge pages can double a large allocation.
        let essential = 3 * capacity;
        let reservable = (4 * capacity).clamp(*RESERVABLE_BYTES.start(), *RESERVABLE_BYTES.end());
        let mapping = Mapping::reserve(essential + reservable).or_else(|_| Mapping::reserve(essential))?;
        let Range { start, end } = mapping.range();
        let large = start + capacity..start + essential;
        mapping.prefer_huge_pages(large.clone());
        let (small, reservable) = (Zone::new(start..large.start, PAGE), Zone::new(large.end..end, PAGE));
        let (large, gap) = (Zone::new(large, HUGE_PAGE), if is_guarded { 4 * PAGE } else { 0 });
        Ok(Self { mapping, small, large, reservable, gap, quarantine: VecDeque::new(), quarantined_bytes: 0 })
    }

    pub fn range(&self) -> Range<u64> {
        self.mapping.range()
    }

    pub fn take(&mut self, size: u64) -> Option<u64> {
        let size = size.checked_add(self.gap)?;
        loop {
            let address = if size < HUGE_PAGE { self.small.take(size) } else { self.large.take(size) };
            if address.is_some() || !self.release_oldest() {
                return address;
            }
        }
    }

    pub fn give_back(&mut self, address: u64, size: u64) {
        if self.gap == 0 {
            return self.recycle(address, size);
        }
        self.mapping.discard(address..address + size);
        self.quarantine.push_back((address, size + self.gap));
        self.quarantined_bytes += size + self.gap;
        while (self.quarantine.len() > QUARANTINE.0 || self.quarantined_bytes > QUARANTINE.1) && self.release_oldest() {
        }
    }

    /// Returns whether there was one in quarantine.
    fn release_oldest(&mut self) -> bool {
        let Some((address, size)) = self.quarantine.pop_front() else { return false };
        self.quarantined_bytes -= size;
        self.recycle(address, size);
        true
    }

    fn recycle(&mut self, address: u64, size: u64) {
        let zone = if size < HUGE_PAGE { &mut self.small } else { &mut self.large };
        zone.give_back(address, size);
        if zone.idle_bytes > MAX_IDLE_BYTES {
            zone.idle_bytes = 0;
            for (&start, &size) in zone.holes_by_start.range(..zone.frontier) {
                self.mapping.discard(start..zone.frontier.min(start + size));
            }
        }
    }

    pub fn discard(&self, pages: Range<u64>) {
        self.mapping.discard(pages);
    }

    /// Takes addresses alone: at `wish` if they are free there, or else anywhere.
    pub fn take_addresses(&mut self, size: u64, alignment: u64, wish: u64) -> Option<u64> {
        let zone = &mut self.reservable;
        let alignment = alignment.max(PAGE);
        let wished = wish.is_multiple_of(alignment).then(|| zone.take_at(wish, size)).flatten();
        wished.or_else(|| {
            let alignment = if size < HUGE_PAGE { alignment } else { alignment.max(HUGE_PAGE) };
            let start = zone.best_hole(size.checked_add(alignment - PAGE)?)?;
            zone.take_at(start.next_multiple_of(alignment), size)
        })
    }

    pub fn give_back_addresses(&mut self, address: u64, size: u64) {
        self.reservable.give_back(address, size);
    }

    /// A new file with the contents of `pages`.
    pub fn copy_to_file(&self, pages: Range<u64>) -> Result<MemoryFile> {
        MemoryFile::filled(pages.end - pages.start, |offset, bytes| {
            self.mapping.read(pages.start + offset, bytes);
            Ok(())
        })
    }

    pub fn overlay(&self, pages: Range<u64>, file: &MemoryFile, offset: u64) -> Result<()> {
        self.mapping.overlay(pages, file, offset)
    }

    pub fn remove_overlay(&self, pages: Range<u64>) -> Result<()> {
        self.mapping.remove_overlay(pages.clone())?;
        if self.large.range.contains(&pages.start) {
            self.mapping.prefer_huge_pages(pages);
        }
        Ok(())
    }
}

impl Zone {
    fn new(range: Range<u64>, unit: u64) -> Self {
        let (holes_by_start, holes_by_size) = Default::default();
        let Range { start, end } = range;
        let mut zone = Self { range, unit, holes_by_start, holes_by_size, frontier: start, idle_bytes: 0 };
        zone.add_hole(start, end - start);
        zone
    }

    fn take(&mut self, size: u64) -> Option<u64> {
        let size = size.checked_next_multiple_of(self.unit)?;
        self.take_at(self.best_hole(size)?, size)
    }

    fn best_hole(&self, size: u64) -> Option<u64> {
        self.holes_by_size.range((size, 0)..).next().map(|&(_, start)| start)
    }

    fn take_at(&mut self, start: u64, size: u64) -> Option<u64> {
        let (&hole, &hole_size) = self.holes_by_start.range(..=start).next_back()?;
        let end = start.checked_add(size).filter(|&end| end <= hole + hole_size)?;
        self.remove_hole(hole, hole_size);
        self.add_hole(hole, start - hole);
        self.add_hole(end, hole + hole_size - end);
        self.idle_bytes = self.idle_bytes.saturating_sub(size.min(self.frontier.saturating_sub(start)));
        self.frontier = self.frontier.max(end);
        Some(start)
    }

    fn give_back(&mut self, mut start: u64, size: u64) {
        let mut end = start + size.next_multiple_of(self.unit);
        self.idle_bytes = self.idle_bytes.saturating_add(end - start);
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
        if size > 0 {
            self.holes_by_start.insert(start, size);
            self.holes_by_size.insert((size, start));
        }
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
