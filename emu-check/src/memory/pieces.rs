//! The pieces that a program says it has cut an allocation into. They narrow what may be touched, and nothing else.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use super::regions::Point;

/// How many freed pieces are remembered, to word a late use.
const REMEMBERED: usize = 1024;

pub(crate) struct Piece {
    pub addresses: Range<u64>,
    pub born: Point,
    pub died: Option<Point>,
}

/// A task sees the pieces that there were when the host asked for it.
#[derive(Default)]
pub(super) struct Pieces {
    /// By start, then birth.
    all: BTreeMap<(u64, u64), Arc<Piece>>,
    dead: VecDeque<(u64, u64)>,
    first_birth: Option<u64>,
}

impl Piece {
    pub fn is_alive_at(&self, sequence: u64) -> bool {
        self.born.sequence < sequence && self.died.as_ref().is_none_or(|died| died.sequence > sequence)
    }
}

impl Pieces {
    pub fn add(&mut self, addresses: Range<u64>, born: Point) {
        self.first_birth.get_or_insert(born.sequence);
        self.all.insert((addresses.start, born.sequence), Arc::new(Piece { addresses, born, died: None }));
    }

    /// Returns whether a live piece starts there.
    pub fn remove(&mut self, start: u64, died: Point, oldest_unfinished: u64) -> bool {
        let latest = self.all.range_mut((start, 0)..=(start, u64::MAX)).next_back();
        let Some((&key, piece)) = latest.filter(|(_, piece)| piece.died.is_none()) else { return false };
        *piece = Arc::new(Piece { addresses: piece.addresses.clone(), born: piece.born.clone(), died: Some(died) });
        self.dead.push_back(key);
        while self.dead.len() > REMEMBERED
            && !self.all[&self.dead[0]].is_alive_at(oldest_unfinished)
            && self.dead[0].1 < oldest_unfinished
        {
            self.dead.pop_front().map(|key| self.all.remove(&key));
        }
        true
    }

    pub fn apply_at(&self, sequence: u64) -> bool {
        self.first_birth.is_some_and(|first| first < sequence)
    }

    /// The live piece that holds `address`. Failing that a freed one that did, or else the nearest live one before it.
    pub fn find(&self, address: u64, sequence: u64) -> Option<Arc<Piece>> {
        let mut freed = None;
        for piece in self.all.range(..=(address, u64::MAX)).rev().map(|(_, piece)| piece) {
            match (piece.is_alive_at(sequence), piece.addresses.contains(&address)) {
                (true, true) => return Some(piece.clone()),
                (true, false) => return freed.or(Some(piece)).cloned(),
                (false, true) if piece.born.sequence < sequence => _ = freed.get_or_insert(piece),
                (false, _) => {}
            }
        }
        freed.cloned()
    }
}
