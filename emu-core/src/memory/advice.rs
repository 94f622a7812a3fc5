//! Advice and prefetches, remembered by page. Memory has one home here, so they move nothing.

use std::collections::BTreeMap;
use std::ops::Range;

use rangemap::{RangeMap, RangeSet};

use super::{Memory, MemoryKind, PAGE, is_mapped};
use crate::Result;
use crate::error::require;

/// In the order in which AMD's runtime lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Device(usize),
    Host,
}

/// Each can be given and taken back.
#[derive(Clone, Copy, Debug)]
pub enum Advice {
    ReadMostly(bool),
    PreferredPlace(Option<Place>),
    AccessedBy(Place, bool),
    CoarseGrain(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coherence {
    FineGrain,
    CoarseGrain,
    Mixed,
}

/// What holds for every page of a range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangeAttributes {
    pub is_read_mostly: bool,
    pub preferred_place: Option<Place>,
    pub accessed_by: Vec<Place>,
    pub last_prefetch: Option<Place>,
    pub coherence: Coherence,
}

#[derive(Default)]
pub(super) struct Hints {
    read_mostly: RangeSet<u64>,
    preferred_place: RangeMap<u64, Place>,
    accessed_by: BTreeMap<Place, RangeSet<u64>>,
    last_prefetch: RangeMap<u64, Place>,
    coarse_grain: RangeSet<u64>,
}

impl Memory {
    pub fn advise(&self, address: u64, size: u64, advice: Advice) -> Result<()> {
        let pages = self.movable_pages(address, size)?;
        let hints = &mut self.ledger.write().hints;
        let (set, is_given) = match advice {
            Advice::ReadMostly(is_given) => (&mut hints.read_mostly, is_given),
            Advice::AccessedBy(place, is_given) => (hints.accessed_by.entry(place).or_default(), is_given),
            Advice::CoarseGrain(is_given) => (&mut hints.coarse_grain, is_given),
            Advice::PreferredPlace(place) => {
                hints.preferred_place.remove(pages.clone());
                hints.preferred_place.extend(place.map(|place| (pages, place)));
                return Ok(());
            }
        };
        if is_given {
            set.insert(pages)
        } else {
            set.remove(pages)
        }
        Ok(())
    }

    /// Memory that cannot move is left alone.
    pub fn note_prefetch(&self, address: u64, size: u64, place: Place) {
        if let Ok(pages) = self.movable_pages(address, size) {
            self.ledger.write().hints.last_prefetch.insert(pages, place);
        }
    }

    pub fn range_attributes(&self, address: u64, size: u64) -> Result<RangeAttributes> {
        let pages = self.movable_pages(address, size)?;
        let hints = &self.ledger.read().hints;
        // Equal neighbours are merged, so what holds throughout is one entry.
        let covers = |set: &RangeSet<u64>| set.get(&pages.start).is_some_and(|range| pages.end <= range.end);
        let throughout = |map: &RangeMap<u64, Place>| {
            map.get_key_value(&pages.start).filter(|(range, _)| pages.end <= range.end).map(|(_, &place)| place)
        };
        Ok(RangeAttributes {
            is_read_mostly: covers(&hints.read_mostly),
            preferred_place: throughout(&hints.preferred_place),
            accessed_by: hints.accessed_by.iter().filter(|(_, set)| covers(set)).map(|(&place, _)| place).collect(),
            last_prefetch: throughout(&hints.last_prefetch),
            coherence: match &hints.coarse_grain {
                set if covers(set) => Coherence::CoarseGrain,
                set if set.overlaps(&pages) => Coherence::Mixed,
                _ => Coherence::FineGrain,
            },
        })
    }

    /// The pages that a range of managed memory, or of the program's own, touches.
    fn movable_pages(&self, address: u64, size: u64) -> Result<Range<u64>> {
        require(size > 0, "the range is empty")?;
        let is_movable = match self.locate(address, size)? {
            Some(allocation) if self.range.contains(&address) => allocation.kind == MemoryKind::Managed,
            _ => is_mapped(address..address + size),
        };
        require(is_movable, "the range is neither managed memory nor the program's own")?;
        Ok(address / PAGE * PAGE..(address + size).next_multiple_of(PAGE))
    }
}

impl Hints {
    pub fn forget(&mut self, pages: Range<u64>) {
        let sets = self.accessed_by.values_mut().chain([&mut self.read_mostly, &mut self.coarse_grain]);
        sets.for_each(|set| set.remove(pages.clone()));
        self.preferred_place.remove(pages.clone());
        self.last_prefetch.remove(pages);
    }
}
