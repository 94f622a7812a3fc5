//! The shadow of 64 bytes: which have been written, and the accesses that a later one could race with.

use smallvec::SmallVec;

pub(crate) const LINE: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Write,
    /// An atomic, or a store that is meant to be seen as it happens.
    Update,
    Read,
    /// A read that expects others to be writing. It makes its bytes a synchronisation variable.
    Poll,
    /// The same of an atomic that may take a lock, which a plain store releases. It excuses no plain read of atomics.
    Exchange,
}

/// Who made an access, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    /// The number of a witness.
    pub task: u32,
    pub block: u32,
    /// How many barriers the wave had reached, and how often it had waited for its stores.
    pub phase: u32,
    pub epoch: u32,
    /// The offset of the instruction.
    pub site: u32,
    pub wave: u8,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub bytes: u64,
    pub stamp: Stamp,
}

#[derive(Default)]
pub(crate) struct Line {
    pub written: u64,
    entries: SmallVec<[Entry; 2]>,
}

impl Stamp {
    /// In entries that were merged for want of room.
    pub const MANY_BLOCKS: u32 = u32::MAX;
    pub const MANY_WAVES: u8 = u8::MAX;

    /// For a task that is not made of waves.
    pub fn of_whole(task: u32, kind: Kind) -> Self {
        Self { task, block: Self::MANY_BLOCKS, phase: 0, epoch: 0, site: 0, wave: Self::MANY_WAVES, kind }
    }

    /// Within one task, by program order and barriers. Where the old access has lost its details, it is trusted.
    #[inline]
    pub fn follows_in_task(&self, old: &Self) -> bool {
        let is_in_order = old.wave == self.wave || old.phase < self.phase || old.wave == Self::MANY_WAVES;
        old.block == self.block && is_in_order || old.block == Self::MANY_BLOCKS
    }

    /// How much of the two is the same, from nothing to all but the instruction.
    fn likeness(&self, other: &Self) -> usize {
        let parts =
            [self.task == other.task && self.kind == other.kind, self.block == other.block, self.wave == other.wave];
        parts.into_iter().take_while(|&is_same| is_same).count()
    }
}

impl Line {
    pub fn clear(&mut self) {
        self.written = 0;
        self.entries.clear();
    }

    /// The writes whose value a read of these bytes may see.
    pub fn writers(&self, bytes: u64) -> impl Iterator<Item = Stamp> {
        self.entries.iter().filter(move |it| it.bytes & bytes != 0 && it.stamp.kind <= Kind::Update).map(|it| it.stamp)
    }

    /// For shared memory, where nothing can race with what came before a barrier.
    #[inline]
    pub fn forget_phases_before(&mut self, phase: u32) {
        if self.entries.first().is_some_and(|entry| entry.stamp.phase < phase) {
            self.entries.retain(|entry| entry.stamp.phase >= phase);
        }
    }

    /// Adds to `conflicts` the accesses that this one conflicts with, unless it `follows_task` or its own barriers
    /// order them. Keeps at most `room` entries.
    #[inline]
    pub fn record(
        &mut self,
        new: Entry,
        room: usize,
        mut follows_task: impl FnMut(u32) -> bool,
        conflicts: &mut Vec<Entry>,
    ) {
        let (Entry { bytes, stamp }, first_conflict) = (new, conflicts.len());
        let (mut polled, mut exchanged) = (0, 0);
        let (mut twin, mut peers, mut last_peer, mut own_peer) = (None, 0, 0, None);
        for (index, old) in self.entries.iter_mut().enumerate() {
            let (common, is_own_task) = (old.bytes & bytes, old.stamp.task == stamp.task);
            let is_alike = is_own_task && old.stamp.kind == stamp.kind;
            if is_alike && (old.stamp == stamp || stamp.kind >= Kind::Poll) {
                twin = Some(index);
                continue;
            } else if common == 0 {
                continue;
            }
            let is_ordered = if is_own_task { stamp.follows_in_task(&old.stamp) } else { follows_task(old.stamp.task) };
            match (old.stamp.kind, stamp.kind) {
                (Kind::Poll | Kind::Exchange, _) if is_ordered && !is_own_task => old.bytes &= !bytes,
                (Kind::Poll, _) => polled |= common,
                (Kind::Exchange, _) => exchanged |= common,
                (_, Kind::Poll | Kind::Exchange) => {}
                (Kind::Read, Kind::Read) | (Kind::Update, Kind::Update) => {
                    if is_alike && old.stamp.block == Stamp::MANY_BLOCKS && common == bytes {
                        twin = Some(index);
                    } else if is_ordered {
                        old.bytes &= !bytes;
                    } else if is_alike && common == bytes {
                        // Two readers are enough: whoever writes cannot be both. They had best be of two blocks.
                        (peers, last_peer) = (peers + 1, index);
                        own_peer = if old.stamp.block == stamp.block { Some(index) } else { own_peer };
                    }
                }
                _ => {
                    conflicts.extend((!is_ordered).then_some(Entry { bytes: common, ..*old }));
                    old.bytes &= if stamp.kind == Kind::Write { !bytes } else { u64::MAX };
                }
            }
        }
        if polled | exchanged != 0 {
            for conflict in &mut conflicts[first_conflict..] {
                let has_plain_write = [conflict.stamp.kind, stamp.kind].contains(&Kind::Write);
                conflict.bytes &= !polled & if has_plain_write { !exchanged } else { u64::MAX };
            }
            conflicts.retain(|conflict| conflict.bytes != 0);
        }
        match twin {
            Some(index) => self.entries[index].bytes |= bytes,
            None if peers >= 2 => {
                self.entries[own_peer.unwrap_or(last_peer)].bytes &= !bytes;
                self.add(new, room);
            }
            None => self.add(new, room),
        }
    }

    #[inline]
    fn add(&mut self, new: Entry, room: usize) {
        if let Some(empty) = self.entries.iter_mut().find(|entry| entry.bytes == 0) {
            *empty = new;
        } else if self.entries.len() < room {
            if self.entries.len() == self.entries.capacity() {
                self.entries.grow(room);
            }
            self.entries.push(new);
        } else {
            self.make_room(new);
        }
    }

    /// Merges two neighbours that are most alike, which keeps what tells them from other tasks or blocks.
    fn make_room(&mut self, new: Entry) {
        let entries = &mut self.entries[..];
        let likeness = |index: &usize| entries[*index].stamp.likeness(&entries[index + 1].stamp);
        let index = (0..entries.len() - 1).rev().max_by_key(likeness).unwrap_or(0);
        let (alike, Entry { bytes, stamp: gone }) = (likeness(&index), entries[index]);
        let kept = &mut entries[index + 1];
        if alike > 0 {
            kept.bytes |= bytes;
            (kept.stamp.phase, kept.stamp.epoch) = (kept.stamp.phase.min(gone.phase), kept.stamp.epoch.min(gone.epoch));
            kept.stamp.wave = if alike < 3 { Stamp::MANY_WAVES } else { gone.wave };
            kept.stamp.block = if alike < 2 { Stamp::MANY_BLOCKS } else { gone.block };
        }
        entries.copy_within(index + 1.., index);
        entries[entries.len() - 1] = new;
    }
}
