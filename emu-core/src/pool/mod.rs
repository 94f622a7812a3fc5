//! Stream-ordered memory pools. Reuse is decided inside the allocating call, which never waits for a stream.

mod sharing;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::runtime::Loan;
use crate::scheduler::Completion;
use crate::stream::StreamId;
use crate::{Access, Allocation, Device, Error, GraphMemory, Holder, MemoryKind, Operation, Result, Stream};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolPolicy {
    /// A stream that waits for another's event may reuse what that stream could.
    pub follow_event_dependencies: bool,
    /// Any stream may reuse a block once the freeing stream has passed the free.
    pub opportunistic: bool,
    /// Remembered and never used, as in AMD's runtime.
    pub internal_dependencies: bool,
    /// How many free bytes survive a synchronisation.
    pub release_threshold: u64,
}

impl Default for PoolPolicy {
    fn default() -> Self {
        Self { follow_event_dependencies: true, opportunistic: true, internal_dependencies: true, release_threshold: 0 }
    }
}

/// Byte counts. Used memory is what the program holds; reserved memory adds the pool's free blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoolUsage {
    pub used: u64,
    pub used_high: u64,
    pub reserved: u64,
    pub reserved_high: u64,
}

/// Lives until its last allocation is freed.
pub struct MemPool {
    device: &'static Device,
    max_bytes: Option<u64>,
    is_exportable: bool,
    heap: Mutex<Heap>,
}

#[derive(Default)]
struct Heap {
    policy: PoolPolicy,
    usage: PoolUsage,
    /// The other devices that the pool has been opened to.
    guests: BTreeMap<usize, Access>,
    busy: HashMap<u64, Block>,
    /// By size, then address.
    free: BTreeMap<(u64, u64), Block>,
}

struct Block {
    allocation: Allocation,
    /// The streams that may reuse the block whatever the policy.
    entitled_streams: Vec<StreamId>,
    /// The point in a stream at which it was freed; none after a free that waited.
    freed_at: Option<Completion>,
    /// Another process's memory, which this pool must not hand out again.
    is_imported: bool,
}

impl MemPool {
    pub fn new(device: &'static Device, max_bytes: Option<u64>) -> Arc<Self> {
        Arc::new(Self { device, max_bytes, is_exportable: false, heap: Mutex::default() })
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    pub fn policy(&self) -> PoolPolicy {
        self.heap.lock().policy
    }

    pub fn change_policy(&self, change: impl FnOnce(&mut PoolPolicy)) {
        change(&mut self.heap.lock().policy);
    }

    pub fn usage(&self) -> PoolUsage {
        self.heap.lock().usage
    }

    pub fn reset_used_high(&self) {
        self.heap.lock().usage.used_high = 0;
    }

    pub fn reset_reserved_high(&self) {
        self.heap.lock().usage.reserved_high = 0;
    }

    pub fn access(&self, device: &Device) -> Option<Access> {
        let is_own = device.ordinal() == self.device.ordinal();
        if is_own { Some(Access::Write) } else { self.heap.lock().guests.get(&device.ordinal()).copied() }
    }

    /// Lets another device use the pool's memory. As in AMD's runtime it may write, whatever `access` says.
    pub fn open_to(&self, device: &Device, access: Access) {
        let heap = &mut *self.heap.lock();
        heap.guests.insert(device.ordinal(), access);
        for block in heap.busy.values_mut().chain(heap.free.values_mut()) {
            block.allocation.share_with(device.ordinal());
        }
    }

    /// Takes the smallest free block that `stream` may reuse, whole, or else new memory. In a capture the memory is
    /// the graph's own, and the pool gives only its device and its access list.
    pub fn allocate(self: &Arc<Self>, size: u64, stream: &Stream) -> Result<u64> {
        if stream.is_capturing() {
            let memory = GraphMemory::new(self.device, size, self.heap.lock().guests.keys().copied())?;
            return stream.enqueue(Operation::Allocate(memory.clone())).and(Ok(memory.address()));
        }
        let mut heap = self.heap.lock();
        let reusable = heap.free.range((size, 0)..).find(|(_, block)| heap.can_reuse(block, size, stream.id()));
        let allocation = match reusable.map(|(&key, _)| key).and_then(|key| heap.free.remove(&key)) {
            Some(block) => block.allocation,
            None => self.grow(&mut heap, size)?,
        };
        let (info, entitled_streams) = (*allocation.info(), vec![stream.id()]);
        self.lend(heap, Block { allocation, entitled_streams, freed_at: None, is_imported: false });
        self.device
            .runtime()
            .observer()
            .inspect(|it| it.allocated(&info, size, Holder::Program, stream.mark().record()));
        Ok(info.address)
    }

    /// Releases blocks whose free has been passed, until at most `keep_bytes` are free.
    pub fn trim_to(&self, keep_bytes: u64) {
        self.heap.lock().trim_to(keep_bytes);
    }

    pub(crate) fn has_free_blocks(&self) -> bool {
        !self.heap.lock().free.is_empty()
    }

    /// Restores the policy, the access list and the high marks.
    pub(crate) fn reset(&self) {
        self.change_policy(|policy| *policy = PoolPolicy::default());
        self.heap.lock().guests.clear();
        self.reset_used_high();
        self.reset_reserved_high();
    }

    pub(crate) fn take_back(self: &Arc<Self>, address: u64, freed_at: Option<Completion>) {
        self.device
            .runtime()
            .observer()
            .inspect(|it| it.freed(address, freed_at.as_ref().and_then(Completion::record)));
        let mut heap = self.heap.lock();
        if heap.free_bytes() > heap.usage.used {
            heap.trim_to(0);
        }
        let Some(mut block) = heap.busy.remove(&address) else { return };
        block.entitled_streams.extend(freed_at.as_ref().map(Completion::stream));
        block.freed_at = freed_at;
        heap.usage.used -= block.allocation.size();
        if block.is_imported {
            heap.usage.reserved -= block.allocation.size();
            self.release(block);
            return;
        }
        heap.free.insert((block.allocation.size(), address), block);
        drop(heap);
        self.device.note_free_block(self);
    }

    /// Like AMD's runtime, this does not ask whether the awaited event was recorded after the free.
    pub(crate) fn follow_dependency(&self, awaited: StreamId, waiting: StreamId) {
        let mut heap = self.heap.lock();
        if !heap.policy.follow_event_dependencies {
            return;
        }
        for Block { entitled_streams, .. } in heap.free.values_mut() {
            if entitled_streams.contains(&awaited) && !entitled_streams.contains(&waiting) {
                entitled_streams.push(waiting);
            }
        }
    }

    fn lend(self: &Arc<Self>, mut heap: MutexGuard<Heap>, block: Block) -> u64 {
        let (address, usage) = (block.allocation.address(), &mut heap.usage);
        usage.used += block.allocation.size();
        usage.used_high = usage.used_high.max(usage.used);
        usage.reserved_high = usage.reserved_high.max(usage.reserved);
        heap.busy.insert(address, block);
        drop(heap);
        self.device.runtime().record_loan(address, Loan::Pooled(self.clone()));
        address
    }

    /// Work ahead of the block's free may still be using it.
    fn release(&self, block: Block) {
        if let Some(freed_at) = &block.freed_at {
            self.device.runtime().scheduler.drop_after(freed_at, block.allocation);
        }
    }

    fn grow(&self, heap: &mut Heap, size: u64) -> Result<Allocation> {
        // AMD's runtime counts from the high mark.
        if self.max_bytes.is_some_and(|max| heap.usage.reserved_high.saturating_add(size) > max) {
            return Err(Error::OutOfMemory);
        }
        let mut allocation = self.device.allocate(MemoryKind::Device, size, 0)?;
        heap.guests.keys().for_each(|&guest| allocation.share_with(guest));
        heap.usage.reserved += size;
        Ok(allocation)
    }
}

impl Drop for MemPool {
    fn drop(&mut self) {
        std::mem::take(&mut self.heap.get_mut().free).into_values().for_each(|block| self.release(block));
    }
}

impl Heap {
    fn can_reuse(&self, block: &Block, size: u64, stream: StreamId) -> bool {
        let is_close_fit = block.allocation.size() - size <= size / 8;
        block.freed_at.is_none()
            || block.entitled_streams.contains(&stream)
            || self.policy.opportunistic && is_close_fit && block.is_idle()
    }

    fn free_bytes(&self) -> u64 {
        self.usage.reserved - self.usage.used
    }

    fn trim_to(&mut self, keep_bytes: u64) {
        let mut idle = self.free.extract_if(.., |_, block| block.is_idle());
        while self.usage.reserved - self.usage.used > keep_bytes {
            let Some((_, block)) = idle.next() else { break };
            self.usage.reserved -= block.allocation.size();
        }
    }
}

impl Block {
    fn is_idle(&self) -> bool {
        self.freed_at.as_ref().is_none_or(Completion::is_complete)
    }
}
