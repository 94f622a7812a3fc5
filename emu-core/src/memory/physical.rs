//! Memory without an address, which the program maps where it likes.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Arena, Charge, MemoryFile, MemoryKind, PAGE};
use crate::error::require;
use crate::{Device, Result};

/// Offsets in the common file are never reused, and this many do not run out.
const COMMON_FILE_BYTES: u64 = 1 << 62;

/// Lives while the program holds it or has it mapped. Its home is never locked before the ledger.
pub struct PhysicalMemory {
    device: &'static Device,
    kind: MemoryKind,
    size: u64,
    /// Imported memory counts against the exporter's device.
    _charge: Option<Charge>,
    home: Mutex<Home>,
    note: Box<dyn Any + Send + Sync>,
}

struct Home {
    file: Arc<MemoryFile>,
    /// Its place in the common file; none once it has a file of its own.
    common_offset: Option<u64>,
    /// The start and end of each mapping.
    views: BTreeMap<u64, u64>,
}

/// Holds all physical memory that has not been exported, since a process may have few file descriptors.
#[derive(Default)]
pub(super) struct CommonFile {
    file: Option<Arc<MemoryFile>>,
    used: u64,
}

impl PhysicalMemory {
    /// The note is the caller's own: it is only handed back.
    pub fn new(
        device: &'static Device,
        kind: MemoryKind,
        size: u64,
        note: impl Any + Send + Sync,
    ) -> Result<Arc<Self>> {
        require(size > 0 && size.is_multiple_of(PAGE), "the size must be a multiple of the granularity")?;
        device.note_use();
        let charge = Some(device.runtime().memory().charge(device.ordinal(), kind, size)?);
        let mut ledger = device.runtime().memory().ledger.write();
        let file = ledger.common_file.get()?;
        let home = Home { file, common_offset: Some(ledger.common_file.used), views: BTreeMap::new() };
        ledger.common_file.used += size;
        Ok(Arc::new(Self { device, kind, size, _charge: charge, home: Mutex::new(home), note: Box::new(note) }))
    }

    /// The memory that some process has exported as `descriptor`.
    pub fn import(device: &'static Device, descriptor: OwnedFd, note: impl Any + Send + Sync) -> Result<Arc<Self>> {
        let file = Arc::new(MemoryFile::adopt(descriptor)?);
        let size = file.size();
        require(size.is_multiple_of(PAGE), "the file descriptor is not one for memory")?;
        let home = Mutex::new(Home { file, common_offset: None, views: BTreeMap::new() });
        Ok(Arc::new(Self { device, kind: MemoryKind::Device, size, _charge: None, home, note: Box::new(note) }))
    }

    /// The first export moves the memory, with all of its mappings, into a file of its own.
    pub fn export(&self) -> Result<OwnedFd> {
        let runtime = self.device.runtime();
        runtime.scheduler.while_paused(|| {
            let (ledger, mut home) = (runtime.memory().ledger.write(), self.home.lock());
            if let Some(start) = home.common_offset {
                let own = MemoryFile::filled(self.size, |offset, bytes| home.file.read(start + offset, bytes))?;
                home.views.iter().try_for_each(|(&start, &end)| ledger.arena.overlay(start..end, &own, 0))?;
                home.file.discard(start, self.size);
                (home.file, home.common_offset) = (Arc::new(own), None);
            }
            home.file.export()
        })
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    pub fn kind(&self) -> MemoryKind {
        self.kind
    }

    pub fn is_mapped(&self) -> bool {
        !self.home.lock().views.is_empty()
    }

    pub fn note<T: Any>(&self) -> Option<&T> {
        self.note.downcast_ref()
    }

    pub(super) fn show_at(&self, arena: &Arena, pages: Range<u64>) -> Result<()> {
        require(pages.end - pages.start <= self.size, "the range is larger than the memory")?;
        let mut home = self.home.lock();
        arena.overlay(pages.clone(), &home.file, home.common_offset.unwrap_or(0))?;
        home.views.insert(pages.start, pages.end);
        Ok(())
    }

    pub(super) fn forget_view(&self, start: u64) {
        self.home.lock().views.remove(&start);
    }
}

impl Drop for PhysicalMemory {
    fn drop(&mut self) {
        let home = self.home.get_mut();
        home.common_offset.inspect(|&offset| home.file.discard(offset, self.size));
    }
}

impl CommonFile {
    fn get(&mut self) -> Result<Arc<MemoryFile>> {
        match &self.file {
            Some(file) => Ok(file.clone()),
            None => Ok(self.file.insert(Arc::new(MemoryFile::new(COMMON_FILE_BYTES)?)).clone()),
        }
    }
}
