//! The few ranges of global memory that a block has lately been allowed, as a TLB remembers pages.

use std::ops::Range;

use emu_core::Access;

use crate::launch::Launch;

const CAPACITY: usize = 8;

#[derive(Default)]
pub(crate) struct Windows {
    /// For reading, and for writing.
    known: [[Range<u64>; CAPACITY]; 2],
    added: [usize; 2],
}

impl Windows {
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    /// A range that holds `address` and allows the access.
    #[inline(always)]
    pub fn around(&mut self, launch: &Launch, address: u64, access: Access) -> Option<Range<u64>> {
        let known = &self.known[usize::from(access == Access::Write)];
        let holds = |window: &&Range<u64>| address.wrapping_sub(window.start) < window.end - window.start;
        known.iter().find(holds).cloned().or_else(|| self.add(launch, address, access))
    }

    #[cold]
    fn add(&mut self, launch: &Launch, address: u64, access: Access) -> Option<Range<u64>> {
        let (kind, window) = (usize::from(access == Access::Write), launch.window(address, access)?);
        self.known[kind][self.added[kind] % CAPACITY] = window.clone();
        self.added[kind] += 1;
        Some(window)
    }
}
