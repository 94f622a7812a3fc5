//! The system calls behind device memory.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU32};

use rustix::mm::{self, Advice, MapFlags, MsyncFlags, ProtFlags};

use super::{HUGE_PAGE, MemoryFile, PAGE};
use crate::error::require;
use crate::{Error, Result};

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);
const LAZY: MapFlags = MapFlags::PRIVATE.union(MapFlags::NORESERVE);

/// Private, zero-filled address space that takes memory only where it is touched. It is never unmapped.
pub(super) struct Mapping(Range<u64>);

impl Mapping {
    /// Starts on a huge page.
    pub fn reserve(size: u64) -> Result<Self> {
        // SAFETY: the system chooses the address, so nothing is replaced.
        let start = unsafe { mm::mmap_anonymous(std::ptr::null_mut(), (size + HUGE_PAGE) as usize, READ_WRITE, LAZY) };
        let start = start.map_err(|error| {
            Error::Startup(format!(
                "cannot reserve {} GiB of address space for device memory ({error}): \
                 raise `ulimit -v`, or shrink the device, as in mi210:memory=2G",
                size.div_ceil(1 << 30)
            ))
        })?;
        let start = (start as u64).next_multiple_of(HUGE_PAGE);
        let mapping = Self(start..start + size);
        // A core dump would otherwise walk terabytes.
        mapping.advise(mapping.range(), Advice::LinuxDontDump);
        Ok(mapping)
    }

    pub fn range(&self) -> Range<u64> {
        self.0.clone()
    }

    pub fn into_table(self) -> &'static [AtomicU8] {
        // SAFETY: the range is mapped for ever, zero is a valid `AtomicU8`, and nothing else can reach it.
        unsafe { std::slice::from_raw_parts(self.0.start as *const AtomicU8, (self.0.end - self.0.start) as usize) }
    }

    pub fn prefer_huge_pages(&self, part: Range<u64>) {
        self.advise(part, Advice::LinuxHugepage);
    }

    /// Returns the memory behind `unused` to the system.
    pub fn discard(&self, unused: Range<u64>) {
        self.advise(unused, Advice::LinuxDontNeed);
    }

    /// Makes `part` show `file` from `offset` on, in place of its own contents.
    pub fn overlay(&self, part: Range<u64>, file: &MemoryFile, offset: u64) -> Result<()> {
        let (start, length) = self.raw(&part);
        assert!(offset + length as u64 <= file.size());
        // SAFETY: the part is ours, and stays readable and writable, since the file covers it and cannot shrink.
        unsafe { mm::mmap(start, length, READ_WRITE, MapFlags::SHARED | MapFlags::FIXED, file, offset) }
            .map_err(Error::system("map shared memory"))?;
        self.advise(part, Advice::LinuxDontDump);
        Ok(())
    }

    /// Makes `part` private and empty again.
    pub fn remove_overlay(&self, part: Range<u64>) -> Result<()> {
        let (start, length) = self.raw(&part);
        // SAFETY: the part is ours, and stays readable and writable.
        unsafe { mm::mmap_anonymous(start, length, READ_WRITE, LAZY | MapFlags::FIXED) }
            .map_err(Error::system("unmap shared memory"))?;
        self.advise(part, Advice::LinuxDontDump);
        Ok(())
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) {
        let (start, length) = self.raw(&(address..address + bytes.len() as u64));
        // SAFETY: the part is ours and is mapped.
        unsafe { start.cast::<u8>().copy_to(bytes.as_mut_ptr(), length) };
    }

    fn raw(&self, part: &Range<u64>) -> (*mut c_void, usize) {
        assert!(self.0.start <= part.start && part.start <= part.end && part.end <= self.0.end);
        (part.start as *mut c_void, (part.end - part.start) as usize)
    }

    fn advise(&self, part: Range<u64>, advice: Advice) {
        let (start, length) = self.raw(&part);
        // SAFETY: the part is ours and stays mapped. Advice that the system declines costs only speed or space.
        let _ = unsafe { mm::madvise(start, length, advice) };
    }
}

/// A file of `N` counters, which every process that maps it can change.
pub(crate) struct SharedCounters<const N: usize> {
    file: MemoryFile,
    address: usize,
}

impl<const N: usize> SharedCounters<N> {
    pub const BYTES: usize = size_of::<[AtomicU32; N]>();

    pub fn map(file: MemoryFile) -> Result<Self> {
        require(file.size() == Self::BYTES as u64, "the handle stands for something else")?;
        // SAFETY: the system chooses the address, so nothing is replaced.
        let start = unsafe { mm::mmap(std::ptr::null_mut(), Self::BYTES, READ_WRITE, MapFlags::SHARED, &file, 0) };
        Ok(Self { address: start.map_err(Error::system("map shared memory"))? as usize, file })
    }

    pub fn file(&self) -> &MemoryFile {
        &self.file
    }

    pub fn get(&self) -> &[AtomicU32; N] {
        // SAFETY: the counters are mapped while we live, and any bits are valid for them.
        unsafe { &*(self.address as *const _) }
    }
}

impl<const N: usize> Drop for SharedCounters<N> {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and no reference to it outlives us.
        let _ = unsafe { mm::munmap(self.address as *mut c_void, Self::BYTES) };
    }
}

/// Whether the process has mapped every page of `range`.
pub fn is_mapped(range: Range<u64>) -> bool {
    let start = range.start / PAGE * PAGE;
    // SAFETY: an asynchronous `msync` changes nothing; it only fails where there is a hole.
    unsafe { mm::msync(start as *mut c_void, (range.end - start) as usize, MsyncFlags::ASYNC) }.is_ok()
}
