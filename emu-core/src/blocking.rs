//! When a copy or a fill makes the host wait, and which streams it follows. A call's name says so only loosely.

use std::sync::Arc;

use crate::{AllocationInfo, Device, Event, Fill, MemoryKind, Operation, Result, Stream, Transfer};

/// An upload from pageable memory of up to this size is read at once, and the call returns.
const MAX_STAGED_BYTES: u64 = 1 << 20;

/// The form of call that asked for a copy or a fill: `hipMemcpy`, say, or `hipMemcpyAsync`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallForm {
    Plain,
    Async,
    /// A plain copy to or from an array, which always waits.
    WithArray,
}

impl Stream {
    /// A plain copy waits unless it stays within one device. An asynchronous one waits only for pageable memory.
    pub fn copy(&self, mut transfer: Transfer, form: CallForm) -> Result<()> {
        let is_small = transfer.source_span() <= MAX_STAGED_BYTES;
        let ends = [transfer.source_allocation, transfer.destination_allocation];
        let host_waits = match (form, ends) {
            (CallForm::Plain, [Some(from), Some(to)]) => {
                !(from.device == to.device && self.lets_host_go_on(from) && self.lets_host_go_on(to))
            }
            (CallForm::Async, [Some(_), Some(_)]) => false,
            // A graph reads its source each time that it runs.
            (CallForm::Async, [None, Some(_)]) if is_small && !self.is_capturing() => {
                transfer.stage();
                false
            }
            _ => true,
        };
        let carrier = self.other_device_for(&transfer).map(Device::null_stream);
        let operation = Operation::Transfer(Arc::new(transfer));
        let Some(carrier) = carrier else { return self.issue(operation, &ends, host_waits) };
        carrier.follow(self)?;
        carrier.issue(operation, &ends, host_waits)?;
        if host_waits { Ok(()) } else { self.follow(carrier) }
    }

    /// A plain fill waits unless it starts at the base of a device allocation.
    pub fn fill(&self, fill: Fill, form: CallForm) -> Result<()> {
        let (target, is_at_base) = (fill.allocation, fill.destination.address == fill.allocation.address);
        let host_waits = form == CallForm::Plain && !(is_at_base && self.lets_host_go_on(target));
        self.issue(Operation::Fill(Arc::new(fill)), &[Some(target)], host_waits)
    }

    /// Makes later work wait for what is in `leader` now.
    pub fn follow(&self, leader: &Self) -> Result<()> {
        let event = Event::new(leader.device(), false);
        leader.record(&event)?;
        self.wait_for(&event)
    }

    fn lets_host_go_on(&self, allocation: AllocationInfo) -> bool {
        is_device(&allocation) && !self.device().runtime().memory().is_synchronous(allocation.address)
    }

    /// A linear copy that touches the memory of only one device runs there, whichever stream it was given to.
    fn other_device_for(&self, transfer: &Transfer) -> Option<&'static Device> {
        let ends = [transfer.source_allocation, transfer.destination_allocation];
        let mut owners = ends.into_iter().flatten().filter(is_device).map(|end| end.device);
        let owner = owners.next().filter(|&owner| owner != self.device().ordinal() && owners.all(|it| it == owner))?;
        let is_linear = transfer.extent.bytes() == transfer.extent.width;
        self.device().runtime().device(owner).ok().filter(|_| is_linear && !self.is_capturing())
    }

    fn issue(&self, operation: Operation, ends: &[Option<AllocationInfo>], host_waits: bool) -> Result<()> {
        if host_waits {
            return self.run(operation);
        }
        self.enqueue(operation)?;
        for end in ends.iter().flatten().filter(|end| end.device != self.device().ordinal() && !self.is_capturing()) {
            self.device().runtime().memory().note_visit(end.address, &self.mark());
        }
        Ok(())
    }
}

fn is_device(allocation: &AllocationInfo) -> bool {
    allocation.kind == MemoryKind::Device
}
