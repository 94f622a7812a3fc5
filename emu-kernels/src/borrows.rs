//! Rust's borrowing rules for buffers, checked while launches run, since streams decide only then what overlaps.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use emu_core::{Access, Allocation, AllocationInfo, Device, Touch, Usage};
use parking_lot::Mutex;

use crate::launch::Name;

/// The memory behind a buffer and its slices, and who is using which part of it.
pub(crate) struct Storage {
    pub device: &'static Device,
    pub info: AllocationInfo,
    /// None if the memory was adopted.
    allocation: Option<Allocation>,
    borrows: Mutex<Vec<Borrow>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
    Atomic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Borrower {
    Host,
    /// One run of a kernel. Its bindings are known not to conflict, and its batches write to disjoint elements.
    Launch {
        id: u64,
        name: Name,
    },
}

#[derive(Clone, PartialEq, Eq)]
struct Borrow {
    addresses: Range<usize>,
    mode: Mode,
    borrower: Borrower,
}

/// A part of a storage, and the way in which it is going to be used.
pub(crate) struct Claim {
    pub storage: Arc<Storage>,
    pub addresses: Range<usize>,
    pub mode: Mode,
}

/// Ends a borrow when it is dropped.
pub(crate) struct Guard<'a>(&'a Storage, Borrow);

impl Storage {
    pub fn new(device: &'static Device, info: AllocationInfo, allocation: Option<Allocation>) -> Arc<Self> {
        Arc::new(Self { device, info, allocation, borrows: Mutex::default() })
    }

    pub fn has_been_freed(&self) -> bool {
        self.allocation.is_none() && self.device.runtime().memory().find(self.info.address) != Some(self.info)
    }
}

/// Whether the kernels of `device` can reach an allocation.
pub(crate) fn is_visible(allocation: &AllocationInfo, device: &Device) -> bool {
    device.permissions().allows(allocation.address, 1, Access::Write)
}

impl Claim {
    /// Borrows the memory, or says what stands in the way. It never waits: an overlap is the program's bug.
    pub fn borrow(&self, borrower: Borrower) -> Result<Guard<'_>, String> {
        if self.storage.has_been_freed() {
            return Err(format!("the adopted memory at {:#x} has been freed", self.addresses.start));
        }
        let wanted = Borrow { addresses: self.addresses.clone(), mode: self.mode, borrower };
        let mut borrows = self.storage.borrows.lock();
        if let Some(held) = borrows.iter().find(|held| held.excludes(&wanted)) {
            return Err(format!(
                "data race on the buffer at {:#x}: {wanted} while {held}; \
                 order the two with one stream, an event or a graph dependency",
                self.storage.info.address
            ));
        }
        borrows.push(wanted.clone());
        Ok(Guard(&self.storage, wanted))
    }

    pub fn touch(&self) -> Touch {
        let usage = match self.mode {
            Mode::Read => Usage::Read,
            Mode::Write => Usage::Write,
            Mode::Atomic => Usage::Atomic,
        };
        Touch::linear(self.addresses.start as u64..self.addresses.end as u64, usage)
    }

    pub fn excludes(&self, other: &Self) -> bool {
        overlap(&self.addresses, &other.addresses) && self.mode.excludes(other.mode)
    }
}

impl Mode {
    fn excludes(self, other: Self) -> bool {
        self != other || self == Self::Write
    }
}

impl Borrow {
    fn excludes(&self, other: &Self) -> bool {
        let is_same_launch = self.borrower == other.borrower && self.borrower != Borrower::Host;
        overlap(&self.addresses, &other.addresses) && self.mode.excludes(other.mode) && !is_same_launch
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

impl fmt::Display for Borrow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.mode {
            Mode::Read => "reads",
            Mode::Write => "writes",
            Mode::Atomic => "atomically updates",
        };
        match &self.borrower {
            Borrower::Host => write!(f, "the host {verb} it"),
            Borrower::Launch { name, .. } => write!(f, "`{name}` {verb} it"),
        }
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        let mut borrows = self.0.borrows.lock();
        let position = borrows.iter().position(|borrow| *borrow == self.1);
        borrows.swap_remove(position.expect("a borrow is listed until its guard goes"));
    }
}
