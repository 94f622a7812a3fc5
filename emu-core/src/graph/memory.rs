//! The memory of allocation nodes. Each has one address for all launches, and the program holds it between the launch
//! that allocates it and the node or call that frees it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::require;
use crate::memory::Charge;
use crate::runtime::Loan;
use crate::{Allocation, AllocationInfo, Device, Error, MemoryKind, Result, Runtime};

/// Lives while a node names it or the program holds it.
pub struct GraphMemory {
    device: &'static Device,
    allocation: Allocation,
    has_free_node: AtomicBool,
}

/// A node's memory while the program holds it. Dropping this gives its block back to the pool.
pub(crate) struct Lease {
    pub memory: Arc<GraphMemory>,
    block: Option<Charge>,
}

impl GraphMemory {
    /// Takes only addresses. `guests` are the ordinals of other devices that may use it.
    pub fn new(device: &'static Device, size: u64, guests: impl IntoIterator<Item = usize>) -> Result<Arc<Self>> {
        if size > device.model().memory_bytes {
            return Err(Error::OutOfMemory);
        }
        let mut allocation =
            device.runtime().memory().allocate_uncharged(device.ordinal(), MemoryKind::Device, size, 0)?;
        device.graph_pool().add_addresses(size);
        guests.into_iter().for_each(|guest| allocation.share_with(guest));
        let memory = Arc::new(Self { device, allocation, has_free_node: AtomicBool::new(false) });
        device.runtime().graph_memory.lock().insert(memory.address(), Arc::downgrade(&memory));
        Ok(memory)
    }

    pub fn at(runtime: &Runtime, address: u64) -> Result<Arc<Self>> {
        let memory = runtime.graph_memory.lock().get(&address).and_then(|memory| memory.upgrade());
        memory.ok_or(Error::InvalidValue("no graph allocates this address"))
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    pub fn address(&self) -> u64 {
        self.allocation.address()
    }

    pub fn size(&self) -> u64 {
        self.allocation.size()
    }

    pub(crate) fn info(&self) -> &AllocationInfo {
        self.allocation.info()
    }

    /// Only one free node can be added for an allocation, among all graphs.
    pub fn claim_free_node(&self) -> Result<()> {
        require(!self.has_free_node.swap(true, Ordering::Relaxed), "a node already frees this address")
    }

    pub(super) fn lend(self: &Arc<Self>) -> Result<()> {
        let block = self.device.graph_pool().take(self.device, self.size())?;
        let lease = Lease { memory: self.clone(), block: Some(block) };
        self.device.runtime().record_loan(self.address(), Loan::Graph(lease));
        Ok(())
    }

    pub(super) fn is_lent(&self) -> bool {
        self.device.runtime().has_loan(self.address())
    }

    pub(super) fn take_back(&self) {
        self.device.runtime().remove_loan(self.address());
    }

    /// Runs when the work ahead of a free has finished. Keeping the pages makes the next launch faster.
    pub(crate) fn pass_free(&self) {
        if self.device.graph_pool().is_overbooked() && !self.is_lent() {
            self.allocation.discard();
        }
    }
}

impl Drop for GraphMemory {
    fn drop(&mut self) {
        self.device.runtime().graph_memory.lock().remove(&self.address());
        self.device.graph_pool().remove_addresses(self.size());
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            self.memory.device.graph_pool().give_back(block);
        }
    }
}
