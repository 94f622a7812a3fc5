//! Device-visible memory: one reserved address range, who owns which part, and which device may touch it.

mod arena;
mod mapping;
mod permissions;
mod registered;
mod transfer;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use parking_lot::RwLock;

use self::arena::Arena;
use self::mapping::Mapping;
pub use self::mapping::is_mapped;
pub use self::permissions::{Access, Permissions};
pub use self::transfer::{Extent, Fill, Pitched, Transfer};
use crate::error::require;
use crate::{DeviceModel, Error, Result};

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
    pub fn end(&self) -> u64 {
        self.address + self.size
    }

    fn pages(&self) -> Range<u64> {
        self.address..self.end().next_multiple_of(PAGE)
    }
}

/// Owns a piece of device-visible memory. Its contents start out undefined, and dropping it frees it at once.
pub struct Allocation {
    memory: &'static Memory,
    info: AllocationInfo,
    /// Other devices that have been given this allocation alone.
    guests: Vec<usize>,
}

pub struct Memory {
    range: Range<u64>,
    /// One table per device.
    permissions: Vec<Permissions>,
    ledger: RwLock<Ledger>,
}

struct Ledger {
    arena: Arena,
    live: BTreeMap<u64, AllocationInfo>,
    allocated: u64,
    /// Pairs of a device and another whose memory it sees.
    peers: BTreeSet<(usize, usize)>,
    free_device_bytes: Vec<u64>,
    free_pinned_bytes: u64,
    free_managed_bytes: u64,
}

impl Memory {
    pub(crate) fn new(models: &[DeviceModel]) -> Result<Self> {
        let free_device_bytes: Vec<_> = models.iter().map(|model| model.memory_bytes).collect();
        let device_bytes: u64 = free_device_bytes.iter().sum();
        let system = rustix::system::sysinfo();
        let host_bytes = system.totalram * u64::from(system.mem_unit);
        let free_managed_bytes = host_bytes + device_bytes;
        let arena = Arena::reserve(device_bytes + host_bytes + free_managed_bytes)?;
        let range = arena.range();
        Ok(Self {
            permissions: models.iter().map(|_| Permissions::new(range.clone())).collect::<Result<_>>()?,
            range,
            ledger: RwLock::new(Ledger {
                arena,
                live: BTreeMap::new(),
                allocated: 0,
                peers: BTreeSet::new(),
                free_device_bytes,
                free_pinned_bytes: host_bytes,
                free_managed_bytes,
            }),
        })
    }

    /// The live allocation that contains `address`.
    pub fn find(&self, address: u64) -> Option<AllocationInfo> {
        let ledger = self.ledger.read();
        ledger.live.range(..=address).next_back().map(|(_, info)| *info).filter(|info| address < info.end())
    }

    /// The one allocation that holds all `size` bytes at `address`, or none if they are pageable memory.
    pub fn locate(&self, address: u64, size: u64) -> Result<Option<AllocationInfo>> {
        let end = address.checked_add(size).ok_or(Error::InvalidValue("the range wraps around"))?;
        if end <= self.range.start || address >= self.range.end {
            return Ok(self.find(address).filter(|registered| end <= registered.end()));
        }
        let info = self.find(address).ok_or(Error::InvalidValue("the address is in no live allocation"))?;
        require(end <= info.end(), "the range runs past the end of its allocation")?;
        Ok(Some(info))
    }

    pub(crate) fn permissions(&self, device: usize) -> &Permissions {
        &self.permissions[device]
    }

    pub(crate) fn free_bytes(&self, device: usize) -> u64 {
        self.ledger.read().free_device_bytes[device]
    }

    pub(crate) fn allocate(
        &'static self,
        device: usize,
        kind: MemoryKind,
        size: u64,
        flags: u32,
    ) -> Result<Allocation> {
        require(size > 0, "an allocation cannot be empty")?;
        let mut ledger = self.ledger.write();
        let charge = size.checked_next_multiple_of(PAGE).filter(|charge| charge <= ledger.budget(device, kind));
        let charge = charge.ok_or(Error::OutOfMemory)?;
        let address = ledger.arena.take(charge).ok_or(Error::OutOfMemory)?;
        *ledger.budget(device, kind) -= charge;
        ledger.allocated += 1;
        let info = AllocationInfo { address, size, kind, device, flags, id: ledger.allocated };
        ledger.live.insert(address, info);
        self.grant(&mut ledger, &info, info.pages(), Some(Access::Write));
        Ok(Allocation { memory: self, info, guests: Vec::new() })
    }

    /// Shows or hides the device memory of `owner`, present and future. Returns whether that changed anything.
    pub(crate) fn set_peer_access(&self, viewer: usize, owner: usize, is_enabled: bool) -> bool {
        let mut ledger = self.ledger.write();
        let pair = (viewer, owner);
        let has_changed = if is_enabled { ledger.peers.insert(pair) } else { ledger.peers.remove(&pair) };
        let is_affected = |info: &&AllocationInfo| info.kind == MemoryKind::Device && info.device == owner;
        for info in ledger.live.values().take_while(|_| has_changed).filter(is_affected) {
            self.permissions[viewer].set(info.pages(), is_enabled.then_some(Access::Write));
        }
        has_changed
    }

    /// The ledger's write lock keeps two changes to a table apart.
    fn grant(&self, ledger: &mut Ledger, info: &AllocationInfo, pages: Range<u64>, access: Option<Access>) {
        for (viewer, table) in self.permissions.iter().enumerate() {
            if info.kind != MemoryKind::Device || viewer == info.device || ledger.peers.contains(&(viewer, info.device))
            {
                table.set(pages.clone(), access);
            }
        }
    }
}

impl Ledger {
    fn budget(&mut self, device: usize, kind: MemoryKind) -> &mut u64 {
        match kind {
            MemoryKind::Device => &mut self.free_device_bytes[device],
            MemoryKind::Pinned => &mut self.free_pinned_bytes,
            MemoryKind::Managed => &mut self.free_managed_bytes,
        }
    }
}

impl Allocation {
    /// Page-aligned, and valid on the host as well.
    pub fn address(&self) -> u64 {
        self.info.address
    }

    pub fn size(&self) -> u64 {
        self.info.size
    }

    pub fn info(&self) -> &AllocationInfo {
        &self.info
    }

    /// The contents, for filling in before the address is given to anything else.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the arena is always mapped, and this part of it is ours alone while we live.
        unsafe { std::slice::from_raw_parts_mut(self.info.address as *mut u8, self.info.size as usize) }
    }

    pub(crate) fn share_with(&mut self, device: usize) {
        if !self.guests.contains(&device) {
            let _ledger = self.memory.ledger.write();
            self.memory.permissions[device].set(self.info.pages(), Some(Access::Write));
            self.guests.push(device);
        }
    }

    /// Makes kernels fault when they write to the pages that lie wholly within `offsets`.
    pub fn make_read_only(&self, offsets: Range<u64>) {
        let pages = self.info.pages();
        let start = pages.start.saturating_add(offsets.start).min(pages.end).next_multiple_of(PAGE);
        let end = pages.start.saturating_add(offsets.end).min(pages.end) / PAGE * PAGE;
        self.memory.grant(&mut self.memory.ledger.write(), &self.info, start..end, Some(Access::Read));
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let pages = self.info.pages();
        let mut ledger = self.memory.ledger.write();
        self.memory.grant(&mut ledger, &self.info, pages.clone(), None);
        self.guests.iter().for_each(|&guest| self.memory.permissions[guest].set(pages.clone(), None));
        ledger.live.remove(&pages.start);
        *ledger.budget(self.info.device, self.info.kind) += pages.end - pages.start;
        ledger.arena.give_back(pages.start, pages.end - pages.start);
    }
}
