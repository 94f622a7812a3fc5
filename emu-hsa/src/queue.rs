//! Queues of packets. Each has a thread that runs its packets one after the other.

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use emu_core::{Allocation, PAGE, Stream, StreamKind};
use emu_isa::ir::{PRIVATE_APERTURE, SHARED_APERTURE};

use crate::packet::{self, Packet};
use crate::prelude::*;
use crate::signal::Signal;

pub const QUEUE_SIZES: RangeInclusive<u32> = 64..=128 << 10;
const COOPERATIVE: u32 = 2;

/// Words of an `amd_queue_t`.
const WRITE_INDEX: usize = 7;
const APERTURES: usize = 8;
const READ_INDEX: usize = 16;

static QUEUES: Table<Arc<Queue>> = Table::new(Status::ERROR_INVALID_QUEUE);

struct Queue {
    /// Its `amd_queue_t`, whose address is its handle.
    header: Allocation,
    ring: Allocation,
    doorbell: Signal,
    stream: Arc<Stream>,
    is_cooperative: bool,
    is_destroyed: AtomicBool,
}

impl Queue {
    fn word(&self, index: usize) -> &AtomicU64 {
        &self.header.words()[index]
    }

    /// Ends at the first packet that fails.
    fn serve(&self) -> Result {
        let slots = self.ring.words().as_chunks::<{ packet::WORDS }>().0;
        for index in 0.. {
            let slot = &slots[index as usize % slots.len()];
            let is_written =
                || index < self.word(WRITE_INDEX).load(SeqCst) && !packet::is_invalid(slot[0].load(SeqCst));
            self.doorbell.bell().sleep_until(|| is_written() || self.is_destroyed.load(SeqCst));
            if !is_written() {
                break;
            }
            let packet = Packet::decode(slot.each_ref().map(|word| word.load(SeqCst)), self.is_cooperative)?;
            slot[0].store(packet::INVALID, SeqCst);
            self.word(READ_INDEX).store(index + 1, SeqCst);
            packet.run(&self.stream)?;
        }
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.doorbell.destroy();
    }
}

#[hsa_api]
fn hsa_queue_create(
    agent: Agent,
    size: u32,
    kind: u32,
    on_error: Option<extern "C" fn(Status, u64, Data)>,
    data: Data,
    _private_bytes: u32,
    _shared_bytes: u32,
    handle: Out<u64>,
) -> Result {
    const DISPATCHES_KERNELS: u64 = 1 << 32;
    require(size.is_power_of_two() && size <= *QUEUE_SIZES.end() && kind <= COOPERATIVE)?;
    let size = u64::from(size.max(*QUEUE_SIZES.start()));
    let queue = Arc::new(Queue {
        stream: Stream::new(agent.gpu()?, StreamKind::NonBlocking, 0),
        header: crate::memory::visible_to_all(PAGE)?,
        ring: crate::memory::visible_to_all(size * 8 * packet::WORDS as u64)?,
        doorbell: Signal::new(0)?,
        is_cooperative: kind == COOPERATIVE,
        is_destroyed: AtomicBool::new(false),
    });
    let fields = [
        u64::from(kind) | DISPATCHES_KERNELS,
        queue.ring.address(),
        queue.doorbell.handle(),
        size,
        queue.stream.serial(),
    ];
    fields.into_iter().enumerate().for_each(|(index, value)| queue.word(index).store(value, SeqCst));
    queue.word(APERTURES).store(u64::from(SHARED_APERTURE) | u64::from(PRIVATE_APERTURE) << 32, SeqCst);
    queue.ring.words().iter().step_by(packet::WORDS).for_each(|header| header.store(packet::INVALID, SeqCst));
    handle.set_with(|| Ok(QUEUES.add_as(queue.header.address(), queue.clone())))?;
    crate::watcher::start_thread(move || match (queue.serve(), on_error) {
        (Ok(()), _) => {}
        (Err(status), Some(on_error)) => on_error(status, queue.header.address(), data),
        // Whoever waits for the queue would wait for ever.
        (Err(_), None) => std::process::abort(),
    });
    Ok(())
}

#[hsa_api]
fn hsa_queue_destroy(handle: u64) -> Result {
    let queue = QUEUES.remove(handle)?;
    queue.is_destroyed.store(true, SeqCst);
    queue.doorbell.bell().ring();
    Ok(())
}

#[hsa_api(in_every_order)]
fn hsa_queue_load_read_index(handle: u64) -> Result<u64> {
    QUEUES.with(handle, |queue| queue.word(READ_INDEX).load(SeqCst))
}

#[hsa_api(in_every_order)]
fn hsa_queue_load_write_index(handle: u64) -> Result<u64> {
    hsa_queue_add_write_index(handle, 0)
}

#[hsa_api(in_every_order)]
fn hsa_queue_add_write_index(handle: u64, count: u64) -> Result<u64> {
    QUEUES.with(handle, |queue| queue.word(WRITE_INDEX).fetch_add(count, SeqCst))
}

#[hsa_api(in_every_order)]
fn hsa_queue_store_write_index(handle: u64, index: u64) -> Result<u64> {
    QUEUES.with(handle, |queue| queue.word(WRITE_INDEX).swap(index, SeqCst))
}

/// As for a stream, these change nothing.
#[hsa_api(alias = "hsa_amd_queue_cu_set_mask")]
fn hsa_amd_queue_set_priority(handle: u64) -> Result {
    QUEUES.with(handle, |_| ())
}

/// A fault goes to its queue's callback, so there is never an event to handle.
#[hsa_api]
fn hsa_amd_register_system_event_handler() -> Result {
    crate::system::require_started()
}
