//! The lives of allocations. A pool gives one address to many, while work that uses the earlier ones is still queued,
//! so a task sees the life that there was when the host asked for it.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use emu_core::{AllocationInfo, Check, Holder, MemoryKind};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use super::pieces::{Piece, Pieces};
use super::shadow::{PAGE, Shadow};
use super::{Kind, Stamp};
use crate::Checker;
use crate::call::Call;
use crate::order::{Clock, Task};
use crate::report::{Finding, Note, Place};

/// How many freed allocations are remembered, to word a late use.
const REMEMBERED: usize = 1 << 16;
/// An address this close to an allocation was probably meant for it.
const NEAR: u64 = 4 * PAGE;

/// When the host asked for something, and if that takes effect in a stream's order, where.
#[derive(Clone)]
pub(crate) struct Point {
    pub sequence: u64,
    pub call: Arc<Call>,
    task: Option<Arc<Task>>,
}

pub(crate) struct Region {
    pub addresses: Range<u64>,
    /// The end of the pages behind it, which the hardware would let a kernel reach.
    reach: u64,
    holder: Holder,
    pub born: Point,
    died: OnceLock<Point>,
    /// Not so if the host or another process can write to it unseen.
    tracks_writing: AtomicBool,
    /// Until the free has passed.
    shadow: Mutex<Option<Arc<Shadow>>>,
    /// The last witness of each chain that has used it.
    users: Mutex<FxHashMap<u32, u32>>,
    pieces: RwLock<Pieces>,
}

#[derive(Default)]
pub(crate) struct Regions {
    /// By start, then birth.
    all: RwLock<BTreeMap<(u64, u64), Arc<Region>>>,
    dead: Mutex<VecDeque<(u64, u64)>>,
}

/// What one task may touch around an address.
#[derive(Clone)]
pub(crate) struct View {
    pub addresses: Range<u64>,
    pub region: Arc<Region>,
    pub shadow: Arc<Shadow>,
    piece: Option<Arc<Piece>>,
}

pub(crate) enum Lookup {
    /// The runtime's own memory, or the host's, or none.
    Untracked,
    Allowed(View),
    Refused(Problem),
}

pub(crate) enum Problem {
    Outside(Arc<Region>),
    OutsidePiece(Arc<Region>, Option<Arc<Piece>>),
    TooEarly(Arc<Region>),
    TooLate(Arc<Region>),
    /// The access was asked for first, but the free has overtaken it.
    Overtaken(Arc<Region>),
}

impl Regions {
    pub fn held_by_program(&self) -> Vec<Arc<Region>> {
        self.all.read().values().filter(|it| it.holder == Holder::Program && it.died.get().is_none()).cloned().collect()
    }

    /// The life that starts nearest below `address`, as of `sequence`.
    fn below(&self, address: u64, sequence: u64) -> Option<Arc<Region>> {
        let all = self.all.read();
        let (&(start, _), _) = all.range(..=(address, u64::MAX)).next_back()?;
        all.range((start, 0)..(start, sequence)).next_back().map(|(_, region)| region.clone())
    }

    fn live(&self, address: u64) -> Option<Arc<Region>> {
        self.below(address, u64::MAX)
            .filter(|region| region.addresses.contains(&address) && region.died.get().is_none())
    }

    /// For an address that the device may not reach at all.
    pub fn near(&self, address: u64) -> Option<Arc<Region>> {
        let distance = |it: &Arc<Region>| it.addresses.start.abs_diff(address).min(it.addresses.end.abs_diff(address));
        let around = [address, address.saturating_add(NEAR)].into_iter().filter_map(|it| self.below(it, u64::MAX));
        around
            .filter(|it| !it.addresses.contains(&address))
            .min_by_key(distance)
            .filter(|it| distance(it) <= NEAR + PAGE)
    }

    pub fn forget(&self, addresses: Range<u64>) {
        let mut all = self.all.write();
        let before = all.range(..(addresses.start, 0)).next_back().filter(|(_, it)| it.reach > addresses.start);
        let first = before.map_or(addresses.start, |(&(start, _), _)| start);
        all.extract_if((first, 0)..(addresses.end, 0), |_, _| true).for_each(drop);
    }

    pub fn note_for(&self, address: u64) -> Option<Note> {
        self.live(address).map(|region| region.note())
    }

    pub fn stop_tracking_writes(&self, address: u64) {
        let all = self.all.read();
        let start = all.range(..=(address, u64::MAX)).next_back().map_or(0, |(&(start, _), _)| start);
        let lives = all.range((start, 0)..=(start, u64::MAX)).rev().map(|(_, region)| region);
        let current = lives.take_while(|it| it.shadow.lock().is_some()).filter(|it| it.addresses.contains(&address));
        current.for_each(|region| region.tracks_writing.store(false, Relaxed));
    }
}

impl Checker {
    fn now(&self, task: Option<Arc<Task>>) -> Point {
        Point { sequence: self.order.next_sequence(), call: Call::current(), task }
    }

    pub(crate) fn begin_life(&self, memory: &AllocationInfo, size: u64, holder: Holder, at: Option<Arc<Task>>) {
        // A graph may allocate anew what its last launch left.
        if let Some(earlier) = self.regions.live(memory.address) {
            self.end_life(earlier.addresses.start, at.clone());
        }
        let (addresses, mut born) = (memory.address..memory.address + size, self.now(at));
        if holder == Holder::Launch {
            born.sequence = 0;
        }
        let (died, users, pieces) = Default::default();
        let tracks_writing =
            (self.options.has(Check::Uninit) && holder == Holder::Program && memory.kind == MemoryKind::Device).into();
        let (shadow, reach) =
            (Some(Arc::new(Shadow::new(addresses.clone()))).into(), memory.end().next_multiple_of(PAGE));
        let region = Region { addresses, reach, holder, born, died, tracks_writing, shadow, users, pieces };
        self.regions.all.write().insert((memory.address, region.born.sequence), Arc::new(region));
    }

    pub(crate) fn end_life(&self, address: u64, at: Option<Arc<Task>>) {
        let Some(region) = self.regions.live(address) else { return };
        region.died.get_or_init(|| self.now(at.clone()));
        match at.as_ref().map(|task| (task, task.frees.lock())) {
            Some((_, mut frees)) if frees.is_some() => frees.get_or_insert_default().push(region.clone()),
            Some((task, _)) => self.pass_free(&region, &task.clock.read()),
            None => self.pass_free(&region, &self.order.host_clock()),
        }
        let (mut dead, mut all) = (self.regions.dead.lock(), self.regions.all.write());
        dead.push_back((address, region.born.sequence));
        while dead.len() > REMEMBERED && all.get(&dead[0]).is_none_or(|oldest| oldest.shadow.lock().is_none()) {
            dead.pop_front().map(|key| all.remove(&key));
        }
    }

    /// `clock` is that of the free.
    pub(crate) fn pass_free(&self, region: &Arc<Region>, clock: &Clock) {
        let users = {
            let mut users = region.users.lock();
            region.shadow.lock().take();
            std::mem::take(&mut *users).into_values()
        };
        let is_born =
            region.born.task.as_ref().is_none_or(|it| it.position.get().is_some_and(|&at| clock.has_passed(at)));
        if let Some(Point { call, .. }) =
            region.died.get().filter(|_| !is_born && users.len() == 0 && self.options.has(Check::Memory))
        {
            let message = format!("{} frees memory, but is not ordered after its allocation", call.name);
            self.findings.report(Check::Memory, Arc::as_ptr(call), || {
                Finding::new(Check::Memory, message, call.place()).with(region.note())
            });
        }
        let late = users.filter(|&user| !clock.has_passed(self.order.witness(user).position));
        late.min()
            .filter(|_| region.holder == Holder::Program && self.options.has(Check::Memory))
            .inspect(|&user| self.report_overtaken(region, user));
    }

    /// It is worded the same whichever of the two ran first.
    pub(crate) fn report_overtaken(&self, region: &Region, user: u32) {
        let (Some(died), user) = (region.died.get(), self.order.witness(user)) else { return };
        self.findings.report(Check::Memory, (Arc::as_ptr(&died.call), Arc::as_ptr(&user.call)), || {
            let message = format!("{} frees memory, but is not ordered after its last use", died.call.name);
            let kernel = user.place(&Stamp::of_whole(0, Kind::Read)).kernel;
            let usage = Note::new(format!("{} uses it", user.call.name), Place { kernel, ..user.call.place() });
            Finding::new(Check::Memory, message, died.call.place()).with(usage).with(region.note())
        });
    }

    /// `user` is the task's witness.
    pub(crate) fn look_up(&self, task: &Task, user: u32, address: u64) -> Lookup {
        let Some(region) = self.regions.below(address, task.sequence).filter(|it| address < it.reach) else {
            return Lookup::Untracked;
        };
        let refuse =
            |problem| if self.options.has(Check::Memory) { Lookup::Refused(problem) } else { Lookup::Untracked };
        // A free that passes meanwhile must find this use.
        let mut users = region.users.lock();
        let shadow = match (region.shadow.lock().clone(), region.died.get()) {
            (_, Some(died)) if died.sequence < task.sequence => return refuse(Problem::TooLate(region.clone())),
            (None, _) => return refuse(Problem::Overtaken(region.clone())),
            _ if region.born.task.as_ref().is_some_and(|it| !task.follows(it)) => {
                return refuse(Problem::TooEarly(region.clone()));
            }
            _ if address >= region.addresses.end => return refuse(Problem::Outside(region.clone())),
            (Some(shadow), _) => shadow,
        };
        users.insert(self.order.witness(user).position.chain, user);
        drop(users);
        let pieces = region.pieces.read();
        let piece = match pieces.apply_at(task.sequence).then(|| pieces.find(address, task.sequence)) {
            None => None,
            Some(Some(piece)) if piece.is_alive_at(task.sequence) && piece.addresses.contains(&address) => Some(piece),
            Some(piece) => return refuse(Problem::OutsidePiece(region.clone(), piece)),
        };
        let addresses = piece.as_ref().map_or(&region.addresses, |piece| &piece.addresses).clone();
        Lookup::Allowed(View { addresses, region: region.clone(), shadow, piece })
    }

    /// Returns whether the piece lies in one allocation that the checkers watch.
    pub fn add_piece(&self, addresses: Range<u64>) -> bool {
        let region = self.regions.live(addresses.start).filter(|region| addresses.end <= region.addresses.end);
        !self.options.has(Check::Memory) || region.map(|it| it.pieces.write().add(addresses, self.now(None))).is_some()
    }

    /// Returns whether a piece starts there.
    pub fn remove_piece(&self, start: u64) -> bool {
        let remove = |it: Arc<Region>| it.pieces.write().remove(start, self.now(None), self.order.oldest_unfinished());
        !self.options.has(Check::Memory) || self.regions.live(start).is_some_and(remove)
    }
}

impl Region {
    pub fn tracks_writing(&self) -> bool {
        self.tracks_writing.load(Relaxed)
    }

    pub fn size(&self) -> u64 {
        self.addresses.end - self.addresses.start
    }

    /// All of it, whatever its pieces.
    pub fn view(self: &Arc<Self>) -> Option<View> {
        Some(View {
            addresses: self.addresses.clone(),
            region: self.clone(),
            shadow: self.shadow.lock().clone()?,
            piece: None,
        })
    }

    pub fn note(&self) -> Note {
        match self.holder {
            Holder::Program => Note::new(
                format!("{} allocated these {} bytes", self.born.call.name, self.size()),
                self.born.call.place(),
            ),
            Holder::Launch => Note::new("the memory is the counter of a grid's barrier".into(), Place::default()),
            Holder::Owner => {
                Note::new("the memory is a variable of the device code, or a buffer of Rust's".into(), Place::default())
            }
        }
    }
}

impl View {
    /// For an access that starts within it, and ends beyond.
    pub fn overrun(&self) -> Problem {
        match &self.piece {
            Some(piece) => Problem::OutsidePiece(self.region.clone(), Some(piece.clone())),
            None => Problem::Outside(self.region.clone()),
        }
    }
}

impl Problem {
    /// `access` is such as "write of 4 bytes".
    pub fn finding(&self, access: &str, address: u64, place: Place) -> Finding {
        let side = |bounds: &Range<u64>, what| match address.checked_sub(bounds.start) {
            Some(offset) => format!("{access} at offset {offset} of {what} of {} bytes", bounds.end - bounds.start),
            None => format!(
                "{access} at offset -{} of {what} of {} bytes",
                bounds.start - address,
                bounds.end - bounds.start
            ),
        };
        let event = |point: &Point, what| Note::new(format!("{} {what}", point.call.name), point.call.place());
        let (message, notes, region) = match self {
            Self::Outside(region) => (side(&region.addresses, "an allocation"), vec![], region),
            Self::OutsidePiece(region, None) => {
                (format!("{access} outside every piece of an allocation"), vec![], region)
            }
            Self::OutsidePiece(region, Some(piece)) => {
                match piece.died.as_ref().filter(|_| piece.addresses.contains(&address)) {
                    Some(died) => {
                        (format!("{access} in a piece that has been freed"), vec![event(died, "freed it")], region)
                    }
                    None => (side(&piece.addresses, "a piece"), vec![event(&piece.born, "marked it")], region),
                }
            }
            Self::TooEarly(region) => {
                (format!("{access} that is not ordered after its memory's allocation"), vec![], region)
            }
            Self::TooLate(region) | Self::Overtaken(region) => {
                let freed = Vec::from_iter(region.died.get().map(|died| event(died, "freed it")));
                (format!("{access} in memory that has been freed"), freed, region)
            }
        };
        notes.into_iter().fold(Finding::new(Check::Memory, message, place), Finding::with).with(region.note())
    }
}
