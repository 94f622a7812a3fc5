//! The memory of allocation nodes. Each has one address for all launches, and the program holds it between the launch
//! that allocates it and the node or call that frees it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::require;
use crate::runtime::Loan;
use crate::{Allocation, Device, Error, MemoryKind, Result, Runtime};

/// Lives while a node names it or the program holds it.
pub struct GraphMemory {
    device: &'static Device,
    allocation: Allocation,
    has_free_node: AtomicBool,
}

impl GraphMemory {
    /// `guests` are the ordinals of other devices that may use it.
    pub fn new(device: &'static Device, size: u64, guests: impl IntoIterator<Item = usize>) -> Result<Arc<Self>> {
        let mut allocation = device.allocate(MemoryKind::Device, size, 0)?;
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

    /// Only one free node can be added for an allocation, among all graphs.
    pub fn claim_free_node(&self) -> Result<()> {
        require(!self.has_free_node.swap(true, Ordering::Relaxed), "a node already frees this address")
    }

    pub(crate) fn lend(self: Arc<Self>) {
        self.device.runtime().record_loan(self.address(), Loan::Graph(self));
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.device.runtime().has_loan(self.address())
    }

    pub(crate) fn take_back(&self) {
        self.device.runtime().remove_loan(self.address());
    }
}

impl Drop for GraphMemory {
    fn drop(&mut self) {
        self.device.runtime().graph_memory.lock().remove(&self.address());
    }
}
