//! The few ranges of global memory that a block has lately been allowed, as a TLB remembers pages.

use std::ops::Range;

use emu_core::Access;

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

    /// A range that holds `address` and allows the access. If none is known it asks `find`.
    #[inline(always)]
    pub fn around(
        &mut self,
        address: u64,
        access: Access,
        find: impl FnOnce() -> Option<Range<u64>>,
    ) -> Option<Range<u64>> {
        let known = &self.known[usize::from(access == Access::Write)];
        let holds = |window: &&Range<u64>| address.wrapping_sub(window.start) < window.end - window.start;
        known.iter().find(holds).cloned().or_else(|| self.add(access, find))
    }

    #[cold]
    fn add(&mut self, access: Access, find: impl FnOnce() -> Option<Range<u64>>) -> Option<Range<u64>> {
        let (kind, window) = (usize::from(access == Access::Write), find()?);
        self.known[kind][self.added[kind] % CAPACITY] = window.clone();
        self.added[kind] += 1;
        Some(window)
    }
}
