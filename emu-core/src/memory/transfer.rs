//! Copies and fills. They run as kernels whose blocks are pieces of rows, so large ones use every core.

use super::{Access, AllocationInfo, Memory, mapping};
use crate::error::require;
use crate::{Batch, Error, Fault, FaultKind, Kernel, Progress, Result, Touch, Usage};

/// The bytes in one block. A multiple of every element size.
const BLOCK_BYTES: u64 = 256 << 10;

/// The size of a box of memory: bytes per row, rows per slice, and slices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub width: u64,
    pub height: u64,
    pub depth: u64,
}

/// Where a box lies: its first byte, and the bytes from one row, and one slice, to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pitched {
    pub address: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Extent {
    pub fn linear(bytes: u64) -> Self {
        Self { width: bytes, height: 1, depth: 1 }
    }

    pub fn bytes(&self) -> u64 {
        self.width.saturating_mul(self.height).saturating_mul(self.depth)
    }

    /// The column, row and slice at which each row starts.
    pub fn rows(self) -> impl Iterator<Item = [u64; 3]> {
        (0..self.depth).flat_map(move |slice| (0..self.height).map(move |row| [0, row, slice]))
    }

    /// Calls `visit` with each run of contiguous bytes in `block`: its column, row and slice, and its length.
    fn for_each_run(&self, block: u64, mut visit: impl FnMut([u64; 3], usize)) {
        let (mut byte, end) = (block * BLOCK_BYTES, self.bytes().min((block + 1) * BLOCK_BYTES));
        while byte < end {
            let (row, column) = (byte / self.width, byte % self.width);
            let length = (self.width - column).min(end - byte);
            visit([column, row % self.height, row / self.height], length as usize);
            byte += length;
        }
    }
}

impl Pitched {
    /// For a box of one row.
    pub fn linear(address: u64) -> Self {
        Self { address, row_pitch: 0, slice_pitch: 0 }
    }

    pub fn address_of(&self, [column, row, slice]: [u64; 3]) -> u64 {
        self.address + slice * self.slice_pitch + row * self.row_pitch + column
    }

    fn at(&self, point: [u64; 3]) -> *mut u8 {
        self.address_of(point) as *mut u8
    }

    /// The bytes from the first of the box to its last, saturating.
    fn span(&self, extent: Extent) -> u64 {
        let rows = self.row_pitch.saturating_mul(extent.height.saturating_sub(1));
        let slices = self.slice_pitch.saturating_mul(extent.depth.saturating_sub(1));
        if extent.bytes() == 0 { 0 } else { extent.width.saturating_add(rows).saturating_add(slices) }
    }

    /// The allocation that holds the box, or none if it is in the host's own memory.
    fn validate(&self, extent: Extent, memory: &Memory, access: Access) -> Result<Option<AllocationInfo>> {
        require(extent.height <= 1 || self.row_pitch >= extent.width, "rows are wider than their pitch")?;
        let slice = self.span(Extent { depth: 1, ..extent });
        require(extent.depth <= 1 || self.slice_pitch >= slice, "slices are larger than their pitch")?;
        let span = self.span(extent);
        let allocation = memory.locate(self.address, span)?;
        let is_readable = allocation.is_some() || span == 0 || mapping::is_mapped(self.address..self.address + span);
        require(is_readable, "the address is in neither device memory nor the process's own")?;
        memory.check_mappings_allow(self.address..self.address + span, access)?;
        Ok(allocation)
    }

    /// A graph can outlive the memory that it copies.
    fn check_still_allocated(&self, extent: Extent, memory: &Memory, kernel: &dyn Kernel) -> Result<(), Fault> {
        memory.locate(self.address, self.span(extent)).map(drop).map_err(|_| Fault {
            kind: FaultKind::IllegalAddress,
            kernel: kernel.name(),
            detail: format!("the memory at {:#x} has been freed", self.address),
        })
    }
}

/// A copy between any two of device, pinned, managed and pageable memory.
pub struct Transfer {
    memory: &'static Memory,
    pub destination: Pitched,
    pub source: Pitched,
    pub extent: Extent,
    /// The allocation at each end; none for pageable memory.
    pub destination_allocation: Option<AllocationInfo>,
    pub source_allocation: Option<AllocationInfo>,
    staging: Vec<u8>,
}

impl Transfer {
    /// # Safety
    /// Whenever the copy runs, its pageable ends must be valid, and no Rust reference may conflict with either end.
    pub unsafe fn new(memory: &'static Memory, destination: Pitched, source: Pitched, extent: Extent) -> Result<Self> {
        let destination_allocation = destination.validate(extent, memory, Access::Write)?;
        let source_allocation = source.validate(extent, memory, Access::Read)?;
        Ok(Self { memory, destination, source, extent, destination_allocation, source_allocation, staging: Vec::new() })
    }

    pub(crate) fn source_span(&self) -> u64 {
        self.source.span(self.extent)
    }

    /// Reads the source now, so that the caller may reuse it before the copy runs.
    pub fn stage(&mut self) {
        let span = self.source_span() as usize;
        if span > 0 {
            // SAFETY: `new` found the span mapped, and its caller vouches for reading it.
            self.staging = unsafe { std::slice::from_raw_parts(self.source.at([0; 3]), span) }.to_vec();
            self.source.address = self.staging.as_ptr() as u64;
        }
    }
}

impl Kernel for Transfer {
    fn name(&self) -> String {
        "memcpy".into()
    }

    fn block_count(&self) -> u64 {
        self.extent.bytes().div_ceil(BLOCK_BYTES)
    }

    fn resident_blocks(&self) -> usize {
        usize::MAX
    }

    fn is_preemptible(&self) -> bool {
        true
    }

    fn touches(&self) -> Vec<Touch> {
        vec![Touch::Copy { destination: self.destination, source: self.source, extent: self.extent }]
    }

    fn run(&self, batch: &mut Batch) -> Result<Progress, Fault> {
        self.source.check_still_allocated(self.extent, self.memory, self)?;
        self.destination.check_still_allocated(self.extent, self.memory, self)?;
        for block in batch {
            // SAFETY: both boxes were validated, and the caller of `new` vouches for their use.
            let copy = |at, length| unsafe { std::ptr::copy(self.source.at(at), self.destination.at(at), length) };
            self.extent.for_each_run(block, copy);
        }
        Ok(Progress::Finished)
    }
}

/// Sets every element of a box of device-visible memory to one value.
pub struct Fill {
    memory: &'static Memory,
    pub destination: Pitched,
    pub extent: Extent,
    pub allocation: AllocationInfo,
    pub value: u32,
    /// 1, 2 or 4.
    pub element_bytes: u32,
}

impl Fill {
    /// # Safety
    /// Whenever the fill runs, no Rust reference may point into its destination.
    pub unsafe fn new(
        memory: &'static Memory,
        destination: Pitched,
        extent: Extent,
        value: u32,
        element_bytes: u32,
    ) -> Result<Self> {
        require(matches!(element_bytes, 1 | 2 | 4), "an element has 1, 2 or 4 bytes")?;
        require(extent.width.is_multiple_of(element_bytes.into()), "a row holds whole elements")?;
        let allocation = destination.validate(extent, memory, Access::Write)?;
        let allocation = allocation.ok_or(Error::InvalidValue("the device cannot see pageable memory"))?;
        Ok(Self { memory, destination, extent, allocation, value, element_bytes })
    }
}

impl Kernel for Fill {
    fn name(&self) -> String {
        "memset".into()
    }

    fn block_count(&self) -> u64 {
        self.extent.bytes().div_ceil(BLOCK_BYTES)
    }

    fn resident_blocks(&self) -> usize {
        usize::MAX
    }

    fn is_preemptible(&self) -> bool {
        true
    }

    fn touches(&self) -> Vec<Touch> {
        vec![Touch::Use { place: self.destination, extent: self.extent, usage: Usage::Write }]
    }

    fn run(&self, batch: &mut Batch) -> Result<Progress, Fault> {
        self.destination.check_still_allocated(self.extent, self.memory, self)?;
        for block in batch {
            self.extent.for_each_run(block, |at, length| {
                // SAFETY: the box was validated, blocks do not overlap, and the caller of `new` vouches for its use.
                let run = unsafe { std::slice::from_raw_parts_mut(self.destination.at(at), length) };
                match self.element_bytes {
                    1 => run.fill(self.value as u8),
                    2 => run.as_chunks_mut().0.fill((self.value as u16).to_le_bytes()),
                    _ => run.as_chunks_mut().0.fill(self.value.to_le_bytes()),
                }
            });
        }
        Ok(Progress::Finished)
    }
}
