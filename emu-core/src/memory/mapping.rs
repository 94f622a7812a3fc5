//! The system calls behind device memory.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::AtomicU8;

use rustix::mm::{self, Advice, MapFlags, MsyncFlags, ProtFlags};

use super::{HUGE_PAGE, PAGE};
use crate::{Error, Result};

/// Private, zero-filled address space that takes memory only where it is touched. It is never unmapped.
pub(super) struct Mapping(Range<u64>);

impl Mapping {
    /// Starts on a huge page.
    pub fn reserve(size: u64) -> Result<Self> {
        let (protection, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::NORESERVE);
        // SAFETY: the system chooses the address, so nothing is replaced.
        let start = unsafe { mm::mmap_anonymous(std::ptr::null_mut(), (size + HUGE_PAGE) as usize, protection, flags) };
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

    fn advise(&self, part: Range<u64>, advice: Advice) {
        assert!(self.0.start <= part.start && part.end <= self.0.end);
        // SAFETY: the part is ours and stays mapped. Advice that the system declines costs only speed or space.
        let _ = unsafe { mm::madvise(part.start as *mut c_void, (part.end - part.start) as usize, advice) };
    }
}

/// Whether the process has mapped every page of `range`.
pub fn is_mapped(range: Range<u64>) -> bool {
    let start = range.start / PAGE * PAGE;
    // SAFETY: an asynchronous `msync` changes nothing; it only fails where there is a hole.
    unsafe { mm::msync(start as *mut c_void, (range.end - start) as usize, MsyncFlags::ASYNC) }.is_ok()
}
