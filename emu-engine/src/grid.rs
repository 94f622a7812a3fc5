//! Grids that are not plain: those whose blocks wait for one another, and those that end in a partial block.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use emu_core::{Allocation, Device, Dim3, Holder, MemoryKind, Result};

#[derive(Clone, Default)]
pub enum GridKind {
    #[default]
    Plain,
    /// Along each axis, the last block has only this many threads, unless it is zero.
    Ragged([u32; 3]),
    /// All of its blocks are resident at once, and may synchronise.
    Cooperative,
    /// It is cooperative, and has this index among grids that may synchronise too.
    Member(Arc<GridGroup>, usize),
}

/// Cooperative grids that are launched together, each on its own device.
pub struct GridGroup {
    /// Their barrier, which the device library works by itself.
    counter: Allocation,
    threads_by_grid: Vec<u64>,
}

/// The hardware's barrier for the blocks of one grid.
#[derive(Default)]
pub(crate) struct GridBarrier {
    arrivals: AtomicU64,
}

impl GridKind {
    pub fn is_cooperative(&self) -> bool {
        matches!(self, Self::Cooperative | Self::Member(..))
    }

    pub(crate) fn remainder(&self) -> [u32; 3] {
        if let Self::Ragged(remainder) = self { *remainder } else { [0; 3] }
    }

    /// The size of a block that is the last along the axes whose bits `edges` has.
    pub(crate) fn cut(&self, block: Dim3, edges: usize) -> Dim3 {
        let (whole, rest) = (block.to_array(), self.remainder());
        let [x, y, z] = [0, 1, 2].map(|axis| if edges >> axis & 1 == 1 && rest[axis] > 0 { rest } else { whole }[axis]);
        Dim3::new(x, y, z)
    }

    /// What the device library reads to synchronise: the group's counter, the grid's index and the number of grids,
    /// the threads ahead of it and in all, its own counter, and its blocks.
    pub(crate) fn record(&self, device: &Device, blocks: u64) -> Result<Allocation> {
        let words = match self {
            Self::Member(group, index) => {
                let grids = &group.threads_by_grid;
                let place = *index as u64 | (grids.len() as u64) << 32;
                [group.counter.address(), place, grids[..*index].iter().sum(), grids.iter().sum(), 0, blocks]
            }
            _ => [0, 0, 0, 0, 0, blocks],
        };
        visible_to_all(device, &words)
    }
}

impl GridGroup {
    pub fn new(first_device: &Device, threads_by_grid: Vec<u64>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { counter: visible_to_all(first_device, &[0])?, threads_by_grid }))
    }
}

impl GridBarrier {
    /// Counts one of `blocks` in, and returns the count at which it may go on.
    pub fn arrive(&self, blocks: u64) -> u64 {
        (self.arrivals.fetch_add(1, Ordering::AcqRel) + 1).next_multiple_of(blocks)
    }

    pub fn has_reached(&self, count: u64) -> bool {
        self.arrivals.load(Ordering::Acquire) >= count
    }
}

fn visible_to_all(device: &Device, words: &[u64]) -> Result<Allocation> {
    let mut memory = device.allocate(MemoryKind::Pinned, size_of_val(words) as u64, 0)?;
    memory.bytes_mut().copy_from_slice(bytemuck::cast_slice(words));
    // The race check follows a barrier by its counter.
    memory.have_checked(Holder::Launch);
    Ok(memory)
}
