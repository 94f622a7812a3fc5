//! When a copy or a fill makes the host wait. That follows the call's name only loosely.

use std::sync::Arc;

use crate::{AllocationInfo, Fill, MemoryKind, Operation, Result, Stream, Transfer};

/// An upload from pageable memory of up to this size is read at once, and the call returns.
const MAX_STAGED_BYTES: u64 = 1 << 20;

/// The form of call that asked for a copy or a fill: `hipMemcpy`, say, or `hipMemcpyAsync`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallForm {
    Plain,
    Async,
}

impl Stream {
    /// A plain copy waits unless it stays within one device. An asynchronous one waits only for pageable memory.
    pub fn copy(&self, mut transfer: Transfer, form: CallForm) -> Result<()> {
        let is_small = transfer.source_span() <= MAX_STAGED_BYTES;
        let host_waits = match (form, transfer.source_allocation, transfer.destination_allocation) {
            (CallForm::Plain, Some(from), Some(to)) => !(is_device(from) && is_device(to) && from.device == to.device),
            (CallForm::Async, Some(_), Some(_)) => false,
            // A graph reads its source each time that it runs.
            (CallForm::Async, None, Some(_)) if is_small && !self.is_capturing() => {
                transfer.stage();
                false
            }
            _ => true,
        };
        self.issue(Operation::Transfer(Arc::new(transfer)), host_waits)
    }

    /// A plain fill waits unless it starts at the base of a device allocation.
    pub fn fill(&self, fill: Fill, form: CallForm) -> Result<()> {
        let is_at_device_base = is_device(fill.allocation) && fill.destination.address == fill.allocation.address;
        self.issue(Operation::Fill(Arc::new(fill)), form == CallForm::Plain && !is_at_device_base)
    }

    fn issue(&self, operation: Operation, host_waits: bool) -> Result<()> {
        if host_waits { self.run(operation) } else { self.enqueue(operation) }
    }
}

fn is_device(allocation: AllocationInfo) -> bool {
    allocation.kind == MemoryKind::Device
}
