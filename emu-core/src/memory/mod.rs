//! Device-visible memory: one reserved address range, who owns which part, and which device may touch it.

mod advice;
mod allocation;
mod arena;
mod charge;
mod file;
mod mapping;
mod pageable;
mod permissions;
mod physical;
mod registered;
mod reservation;
mod sharing;
mod transfer;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use self::advice::Hints;
pub use self::advice::{Advice, Coherence, Place, RangeAttributes};
pub use self::allocation::Allocation;
use self::arena::Arena;
use self::charge::Budgets;
pub(crate) use self::charge::Charge;
pub(crate) use self::file::MemoryFile;
pub use self::file::Ticket;
use self::mapping::Mapping;
pub(crate) use self::mapping::SharedCounters;
pub use self::mapping::is_mapped;
use self::pageable::PageableMemory;
pub use self::permissions::{Access, Permissions};
use self::physical::CommonFile;
pub use self::physical::PhysicalMemory;
pub use self::sharing::MemoryTicket;
use self::sharing::Opened;
pub use self::transfer::{Extent, Fill, Pitched, Transfer};
use crate::error::require;
use crate::scheduler::Completion;
use crate::{DeviceModel, Error, Observer, Result};

const NOT_ALLOCATED: Error = Error::InvalidValue("the address is in no live allocation");

/// The unit of allocation and of protection.
pub const PAGE: u64 = 4 << 10;
const HUGE_PAGE: u64 = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// Visible to its own device and that device's peers, and counted against that device's size.
    Device,
    /// Host memory that every device sees.
    Pinned,
    /// Visible to the host and to every device.
    Managed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AllocationInfo {
    pub address: u64,
    /// As asked for, before rounding to pages.
    pub size: u64,
    pub kind: MemoryKind,
    /// The device that it was allocated through.
    pub device: usize,
    pub flags: u32,
    /// Never reused, unlike the address.
    pub id: u64,
}

impl AllocationInfo {
    /// The flag `hipHostMallocNonCoherent`.
    pub const NON_COHERENT: u32 = 0x8000_0000;

    pub fn end(&self) -> u64 {
        self.address + self.size
    }

    fn pages(&self) -> Range<u64> {
        self.address..self.end().next_multiple_of(PAGE)
    }
}

pub struct Memory {
    range: Range<u64>,
    /// One table per device.
    permissions: Vec<Permissions>,
    budgets: Budgets,
    pub(crate) observer: Option<&'static dyn Observer>,
    ledger: RwLock<Ledger>,
    /// What other processes have exported to this one, by the id of its file.
    opened: Mutex<HashMap<u64, Opened>>,
}

/// Its write lock also keeps two changes to a table of permissions apart.
struct Ledger {
    arena: Arena,
    live: BTreeMap<u64, Entry>,
    allocated: u64,
    /// The start and end of each range of addresses that the program has reserved.
    reservations: BTreeMap<u64, u64>,
    common_file: CommonFile,
    hints: Hints,
    /// For a device and another whose memory it has been shown, whether that access is still enabled.
    peers: BTreeMap<(usize, usize), bool>,
}

struct Entry {
    info: AllocationInfo,
    backing: Backing,
    /// Other devices that have been given this allocation alone.
    guests: Vec<usize>,
    /// Unfinished copies and fills of it on other devices, for which freeing it does not wait.
    visits: Vec<Completion>,
    /// Whether a plain copy or fill of it always makes the host wait.
    is_synchronous: bool,
}

/// What lies behind an allocation's addresses.
enum Backing {
    Private,
    /// The program's own memory.
    Registered,
    Exported(MemoryFile),
    Imported(MemoryFile),
    /// Mapped by the program into addresses that it reserved.
    Physical(Arc<PhysicalMemory>),
}

impl Memory {
    pub(crate) fn new(
        models: &[DeviceModel],
        observer: Option<&'static dyn Observer>,
        is_guarded: bool,
    ) -> Result<Self> {
        let budgets = Budgets::new(models);
        let arena = Arena::reserve(budgets.total(), is_guarded)?;
        let range = arena.range();
        let tables = models.iter().map(|model| Permissions::new(range.clone(), model.has_xnack()));
        Ok(Self {
            permissions: tables.collect::<Result<_>>()?,
            range,
            budgets,
            observer,
            ledger: RwLock::new(Ledger {
                arena,
                live: BTreeMap::new(),
                allocated: 0,
                reservations: BTreeMap::new(),
                common_file: CommonFile::default(),
                hints: Hints::default(),
                peers: BTreeMap::new(),
            }),
            opened: Mutex::default(),
        })
    }

    /// The live allocation that contains `address`.
    pub fn find(&self, address: u64) -> Option<AllocationInfo> {
        self.ledger.read().entry(address).ok().map(|entry| entry.info)
    }

    /// The one allocation that holds all `size` bytes at `address`, or none if they are pageable memory. In reserved
    /// addresses they may run on through neighbouring mappings, and this is the first.
    pub fn locate(&self, address: u64, size: u64) -> Result<Option<AllocationInfo>> {
        let end = address.checked_add(size).ok_or(Error::InvalidValue("the range wraps around"))?;
        if end <= self.range.start || address >= self.range.end {
            return Ok(self.find(address).filter(|registered| end <= registered.end()));
        }
        let ledger = self.ledger.read();
        let info = ledger.entry(address)?.info;
        let is_covered = end <= info.end() || ledger.mappings_over(address..end).is_ok();
        require(is_covered, "the range runs past the end of its allocation").and(Ok(Some(info)))
    }

    /// Whether the address lies in the range that the runtime hands out, rather than in the program's own memory.
    pub fn is_reserved(&self, address: u64) -> bool {
        self.range.contains(&address)
    }

    /// Gives a device the allocation that contains `address`.
    pub fn share(&self, address: u64, device: usize) -> Result<()> {
        let mut ledger = self.ledger.write();
        let entry = ledger.entry_mut(address)?;
        if entry.info.kind == MemoryKind::Device && !entry.guests.contains(&device) {
            self.permissions[device].set(entry.info.pages(), Some(Access::Write));
            entry.guests.push(device);
        }
        Ok(())
    }

    pub fn is_synchronous(&self, address: u64) -> bool {
        self.ledger.read().entry(address).is_ok_and(|entry| entry.is_synchronous)
    }

    /// Decides whether a plain copy or fill of the allocation at `address` always makes the host wait.
    pub fn set_synchronous(&self, address: u64, is_synchronous: bool) -> Result<()> {
        self.ledger.write().entry_mut(address).map(|entry| entry.is_synchronous = is_synchronous)
    }

    pub(crate) fn permissions(&self, device: usize) -> &Permissions {
        &self.permissions[device]
    }

    /// Shows or hides the device memory of `owner`, present and future. Returns whether that changed anything.
    pub(crate) fn set_peer_access(&self, viewer: usize, owner: usize, is_enabled: bool) -> bool {
        let mut ledger = self.ledger.write();
        if is_enabled == (ledger.peers.get(&(viewer, owner)) == Some(&true)) {
            return false;
        }
        ledger.peers.insert((viewer, owner), is_enabled);
        let is_affected = |entry: &&Entry| {
            let has_own_rule = entry.guests.contains(&viewer) || entry.physical().is_some();
            entry.info.kind == MemoryKind::Device && entry.info.device == owner && !has_own_rule
        };
        for entry in ledger.live.values().filter(is_affected) {
            self.permissions[viewer].set(entry.info.pages(), is_enabled.then_some(Access::Write));
        }
        true
    }

    /// Keeps the allocation at `address` from being recycled before `visit` is complete.
    pub(crate) fn note_visit(&self, address: u64, visit: &Completion) {
        if let Ok(Entry { visits, .. }) = self.ledger.write().entry_mut(address) {
            visits.retain(|earlier| !earlier.is_complete() && earlier.stream() != visit.stream());
            visits.push(visit.clone());
        }
    }

    pub(crate) fn take_visits(&self, address: u64) -> Vec<Completion> {
        self.ledger.write().entry_mut(address).map(|entry| std::mem::take(&mut entry.visits)).unwrap_or_default()
    }
}

impl Ledger {
    fn entry(&self, address: u64) -> Result<&Entry> {
        let before = self.live.range(..=address).next_back().map(|(_, entry)| entry);
        before.filter(|entry| address < entry.info.end()).ok_or(NOT_ALLOCATED)
    }

    fn entry_mut(&mut self, address: u64) -> Result<&mut Entry> {
        let before = self.live.range_mut(..=address).next_back().map(|(_, entry)| entry);
        before.filter(|entry| address < entry.info.end()).ok_or(NOT_ALLOCATED)
    }

    fn add(
        &mut self,
        bytes: Range<u64>,
        kind: MemoryKind,
        device: usize,
        flags: u32,
        backing: Backing,
    ) -> AllocationInfo {
        self.allocated += 1;
        let (address, size) = (bytes.start, bytes.end - bytes.start);
        let info = AllocationInfo { address, size, kind, device, flags, id: self.allocated };
        self.live
            .insert(address, Entry { info, backing, guests: Vec::new(), visits: Vec::new(), is_synchronous: false });
        info
    }
}

impl Entry {
    fn physical(&self) -> Option<&Arc<PhysicalMemory>> {
        if let Backing::Physical(physical) = &self.backing { Some(physical) } else { None }
    }
}
