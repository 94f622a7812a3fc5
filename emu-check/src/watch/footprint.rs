//! From the addresses of lanes to runs of neighbouring bytes.

use std::cell::RefCell;
use std::ops::Range;

use emu_isa::ir::LANES;
use smallvec::SmallVec;

use super::Lanes;

const PATTERNS: usize = 256;

pub(super) type Runs = SmallVec<[Range<u64>; 8]>;

/// How the lanes of an instruction lay last time, from its first. They mostly lie the same way again.
#[derive(Clone)]
struct Pattern {
    distances: [u32; LANES],
    active: u64,
    bytes: u8,
    /// Start and length.
    runs: Vec<(i32, u32)>,
}

thread_local! {
    static KNOWN: RefCell<Vec<Pattern>> =
        RefCell::new(vec![Pattern { distances: [0; LANES], active: 0, bytes: 0, runs: Vec::new() }; PATTERNS]);
}

#[inline]
pub(super) fn runs_of(lanes: &Lanes, site: u32) -> Runs {
    let (first, start) = (lanes.offsets[lanes.first()], lanes.address(lanes.first()));
    if lanes.active.is_power_of_two() {
        return Runs::from_iter(Some(start..start.saturating_add(lanes.bytes.into())));
    }
    let from = |pattern: &mut Pattern| {
        pattern.fit(lanes, first);
        let run = |&(distance, length): &(i32, u32)| {
            let start = lanes.base.wrapping_add(first.wrapping_add_signed(distance).into());
            start..start.saturating_add(length.into())
        };
        pattern.runs.iter().map(run).collect()
    };
    let fresh = || from(&mut Pattern { distances: [0; LANES], active: 0, bytes: 0, runs: Vec::new() });
    KNOWN.try_with(|known| from(&mut known.borrow_mut()[site as usize / 4 % PATTERNS])).unwrap_or_else(|_| fresh())
}

impl Pattern {
    #[inline]
    fn fit(&mut self, lanes: &Lanes, first: u32) {
        let used = if lanes.active >> 32 == 0 { LANES / 2 } else { LANES };
        let pairs = self.distances[..used].iter_mut().zip(lanes.offsets);
        let changes = pairs.fold(0, |changes, (known, offset)| {
            changes | std::mem::replace(known, offset.wrapping_sub(first)) ^ offset.wrapping_sub(first)
        });
        if changes == 0 && (self.active, self.bytes) == (lanes.active, lanes.bytes) {
            return;
        }
        (self.active, self.bytes) = (lanes.active, lanes.bytes);
        self.runs.clear();
        let bytes = u32::from(lanes.bytes);
        for start in lanes.each().map(|lane| self.distances[lane] as i32) {
            let reaches = |run: &&mut (i32, u32)| start.wrapping_sub(run.0) as u32 <= run.1;
            match self.runs.iter_mut().rev().take(2).find(reaches) {
                Some(run) => run.1 = run.1.max(start.wrapping_sub(run.0) as u32 + bytes),
                None => self.runs.push((start, bytes)),
            }
        }
    }
}
