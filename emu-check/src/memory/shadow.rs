//! The shadow of one allocation. A page gets its part when it is first touched.

use std::ops::Range;
use std::sync::OnceLock;

use parking_lot::{Mutex, MutexGuard};

use super::{LINE, Line};

pub(crate) const PAGE: u64 = 4096;
const PAGES_PER_TABLE: u64 = 512;

type Page = Mutex<Box<[Line]>>;

pub(crate) struct Shadow {
    addresses: Range<u64>,
    tables: Box<[OnceLock<Box<[Page]>>]>,
}

impl Shadow {
    /// `addresses` start on a page.
    pub fn new(addresses: Range<u64>) -> Self {
        let count = (addresses.end - addresses.start).div_ceil(PAGE * PAGES_PER_TABLE);
        Self { addresses, tables: (0..count).map(|_| OnceLock::new()).collect() }
    }

    /// The lines of the page that holds `address`, as far as the allocation goes.
    #[inline]
    pub fn page(&self, address: u64) -> MutexGuard<'_, Box<[Line]>> {
        let (page, rest) = ((address - self.addresses.start) / PAGE, self.addresses.end - address / PAGE * PAGE);
        let pages = (self.addresses.end - self.addresses.start).div_ceil(PAGE).min(PAGES_PER_TABLE);
        let table = self.tables[(page / PAGES_PER_TABLE) as usize].get_or_init(|| defaults(pages));
        let mut lines = table[(page % PAGES_PER_TABLE) as usize].lock();
        if lines.is_empty() {
            *lines = defaults(rest.min(PAGE).div_ceil(LINE));
        }
        lines
    }

    /// Calls `visit` with the address of each line in the range, its shadow, and its bytes that are in the range.
    #[inline]
    pub fn visit(&self, addresses: Range<u64>, mut visit: impl FnMut(u64, &mut Line, u64)) {
        let mut start = addresses.start;
        while start < addresses.end {
            let (mut lines, end) = (self.page(start), addresses.end.min((start / PAGE + 1) * PAGE));
            lines_of(start..end)
                .for_each(|(line, bytes)| visit(line, &mut lines[(line % PAGE / LINE) as usize], bytes));
            start = end;
        }
    }
}

fn defaults<T: Default>(count: u64) -> Box<[T]> {
    (0..count).map(|_| T::default()).collect()
}

/// The address of each line that a range overlaps, with a bit for each byte that it does.
#[inline]
pub(crate) fn lines_of(Range { start, end }: Range<u64>) -> impl Iterator<Item = (u64, u64)> {
    (start / LINE..end.div_ceil(LINE)).map(move |index| {
        let line = index * LINE;
        (line, u64::MAX << start.saturating_sub(line) & u64::MAX >> (line + LINE).saturating_sub(end))
    })
}
