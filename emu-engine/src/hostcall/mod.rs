//! What kernels ask of the host while they run: `printf`, which `assert` uses too, and memory for `malloc`.
//!
//! A wave pushes a packet onto a stack in shared memory, and sleeps until it is answered. So no thread listens: the
//! one that runs the wave serves the stack when the wave sleeps.

mod buffered;
mod printf;

use std::collections::HashMap;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};

use emu_core::{Allocation, Device, MemoryKind};
use emu_isa::ir::LANES;
use parking_lot::{Mutex, RwLock};

pub(crate) use self::buffered::PrintfBuffer;
pub use self::printf::print as print_message;

/// A wave holds one at a time. This is more than the largest device has resident.
const PACKETS: usize = 1 << 14;
const HEAP_BYTES: u64 = 128 << 10;

/// The buffer, in 64-bit words: six fields, a doorbell that nobody hears, then headers and payloads.
const FREE_STACK: usize = 3;
const READY_STACK: usize = 4;
const DOORBELL: usize = 8;
const HEADERS: usize = 16;
/// The next packet; the active lanes; the service and, above it, the flag that the wave waits on.
const HEADER_WORDS: usize = 3;
const PAYLOADS: usize = HEADERS + PACKETS * HEADER_WORDS;
const LANE_WORDS: usize = 8;

const PRINTF: u32 = 2;
const DEVICE_MEMORY: u32 = 3;

static BY_DEVICE: RwLock<Vec<&'static Hostcalls>> = RwLock::new(Vec::new());

pub(crate) struct Hostcalls {
    device: &'static Device,
    buffer: Allocation,
    heap: Allocation,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Messages too long for one packet, by their ids.
    partial_messages: HashMap<u64, Vec<u64>>,
    messages_begun: u64,
    /// What `malloc` on the device has taken, by address.
    slabs: HashMap<u64, Allocation>,
}

impl Hostcalls {
    /// The device's, set up on first use. None if there is no memory for it.
    pub fn of(device: &'static Device) -> Option<&'static Self> {
        Self::existing(device).or_else(|| {
            let mut all = BY_DEVICE.write();
            if !all.iter().any(|hostcalls| std::ptr::eq(hostcalls.device, device)) {
                all.push(Box::leak(Box::new(Self::new(device).ok()?)));
            }
            drop(all);
            Self::existing(device)
        })
    }

    fn existing(device: &Device) -> Option<&'static Self> {
        BY_DEVICE.read().iter().copied().find(|hostcalls| std::ptr::eq(hostcalls.device, device))
    }

    fn new(device: &'static Device) -> emu_core::Result<Self> {
        let mut heap = device.allocate(MemoryKind::Pinned, HEAP_BYTES, 0)?;
        heap.bytes_mut().fill(0);
        let mut buffer =
            device.allocate(MemoryKind::Pinned, 8 * (PAYLOADS + PACKETS * LANES * LANE_WORDS) as u64, 0)?;
        let (base, mask) = (buffer.address(), PACKETS as u64 - 1);
        let address_of = |word: usize| base + 8 * word as u64;
        let words: &mut [u64] = bytemuck::cast_slice_mut(buffer.bytes_mut());
        words[..PAYLOADS].fill(0);
        words[..6].copy_from_slice(&[address_of(HEADERS), address_of(PAYLOADS), address_of(DOORBELL), 0, 0, mask]);
        // A link is an index below a tag, and zero is null, so packet 0 is left out.
        words[FREE_STACK] = 1;
        for packet in 1..PACKETS - 1 {
            words[HEADERS + packet * HEADER_WORDS] = packet as u64 + 1;
        }
        Ok(Self { device, buffer, heap, state: Mutex::default() })
    }

    pub fn buffer_address(&self) -> u64 {
        self.buffer.address()
    }

    pub fn heap_address(&self) -> u64 {
        self.heap.address()
    }

    /// Answers the packets that are waiting. Returns whether there were any.
    pub fn serve_pending(device: &Device) -> Result<bool, UnknownService> {
        let Some(this) = Self::existing(device).filter(|this| this.buffer.words()[READY_STACK].load(Relaxed) != 0)
        else {
            return Ok(false);
        };
        let (words, mut state) = (this.buffer.words(), this.state.lock());
        let mut link = words[READY_STACK].swap(0, AcqRel);
        // A kernel can scribble on the links, so the walk is bounded.
        for _ in 0..PACKETS {
            if link == 0 {
                break;
            }
            let packet = link as usize % PACKETS;
            let [next, lanes, service] = [0, 1, 2].map(|field| &words[HEADERS + packet * HEADER_WORDS + field]);
            link = next.load(Relaxed);
            for lane in (0..LANES).filter(|lane| lanes.load(Relaxed) >> lane & 1 == 1) {
                let slots = &words[PAYLOADS + (packet * LANES + lane) * LANE_WORDS..];
                let request: [u64; LANE_WORDS] = std::array::from_fn(|slot| slots[slot].load(Relaxed));
                let answer = match service.load(Relaxed) as u32 {
                    PRINTF => state.continue_message(request),
                    DEVICE_MEMORY => state.allocate_or_free(this.device, request[0], request[1]),
                    other => return Err(UnknownService(other)),
                };
                slots[0].store(answer, Relaxed);
            }
            service.fetch_and(!(1 << 32), Release);
        }
        Ok(true)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the host service {0} is not implemented")]
pub(crate) struct UnknownService(u32);

impl State {
    /// The first word has a flag for the beginning and one for the end, at bit 5 a count of words, and at 8 the id.
    fn continue_message(&mut self, [mut control, words @ ..]: [u64; LANE_WORDS]) -> u64 {
        if control & 1 != 0 {
            self.messages_begun += 1;
            control = control & 0xfe | self.messages_begun << 8;
        }
        let id = control >> 8;
        self.partial_messages.entry(id).or_default().extend(&words[..control as usize >> 5 & 7]);
        match (control & 2 != 0).then(|| self.partial_messages.remove(&id)).flatten() {
            Some(message) => printf::print(&message) as u64,
            None => control,
        }
    }

    fn allocate_or_free(&mut self, device: &Device, address: u64, size: u64) -> u64 {
        if address != 0 {
            self.slabs.remove(&address);
            return 0;
        }
        let Ok(slab) = device.allocate(MemoryKind::Device, size, 0) else { return 0 };
        *self.slabs.entry(slab.address()).insert_entry(slab).key()
    }
}
