//! Signals: counters that agents change and wait for. A handle is the address of an `amd_signal_t`, which kernels and
//! AMD's runtime reach through it.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

use emu_core::{Allocation, PAGE, pause_after};
use parking_lot::{Condvar, RwLock};

use crate::prelude::*;
use crate::system::timestamp;

/// The words of an `amd_signal_t`.
const KIND: usize = 0;
const VALUE: usize = 1;
const TIMES: [usize; 2] = [4, 5];
const WORDS: usize = 8;

/// Pages of signals by their addresses. They are never freed, so a stale handle does no harm.
static PAGES: RwLock<BTreeMap<u64, &Allocation>> = RwLock::new(BTreeMap::new());
static UNUSED: Mutex<Vec<Signal>> = Mutex::new(Vec::new());

/// Signals share these, so that a change wakes few threads in vain.
static BELLS: [Bell; 256] = [const { Bell::new() }; 256];
/// For those who wait for several.
pub static ANY_CHANGE: Bell = Bell::new();

pub struct Bell(Mutex<()>, Condvar);

impl Bell {
    const fn new() -> Self {
        Self(Mutex::new(()), Condvar::new())
    }

    pub fn ring(&self) {
        let _no_test_is_under_way = self.0.lock();
        self.1.notify_all();
    }

    /// Polls too, since kernels and the host may store to a signal without telling us.
    pub fn wait_until(&self, limit: Duration, mut is_over: impl FnMut() -> bool) {
        let (start, mut guard) = (Instant::now(), self.0.lock());
        while !is_over() && start.elapsed() < limit {
            self.1.wait_for(&mut guard, pause_after(start.elapsed()));
        }
    }

    /// For a change that is sure to be rung.
    pub fn sleep_until(&self, mut is_over: impl FnMut() -> bool) {
        self.1.wait_while(&mut self.0.lock(), |()| !is_over());
    }
}

/// `hsa_signal_condition_t`
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Condition(pub u32);

impl Condition {
    pub fn holds(self, value: i64, wanted: i64) -> bool {
        match self.0 {
            0 => value == wanted,
            1 => value != wanted,
            2 => value < wanted,
            _ => value >= wanted,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Signal(&'static [AtomicU64; WORDS]);

impl Signal {
    pub fn new(value: i64) -> Result<Self> {
        let mut unused = UNUSED.lock();
        if unused.is_empty() {
            let page: &Allocation = Box::leak(Box::new(crate::memory::visible_to_all(PAGE)?));
            PAGES.write().insert(page.address(), page);
            unused.extend(page.words().as_chunks().0.iter().map(Self));
        }
        let signal = unused.pop().expect("there is a page of them");
        signal.0.iter().for_each(|word| word.store(0, Relaxed));
        signal.0[VALUE].store(value as u64, SeqCst);
        signal.0[KIND].store(1, SeqCst);
        Ok(signal)
    }

    pub fn at(handle: u64) -> Result<Self> {
        let page = *PAGES.read().get(&(handle / PAGE * PAGE)).ok_or(Status::ERROR_INVALID_SIGNAL)?;
        let signal = Self(&page.words().as_chunks().0[(handle % PAGE) as usize / 8 / WORDS]);
        let is_live = signal.handle() == handle && signal.0[KIND].load(Relaxed) != 0;
        is_live.then_some(signal).ok_or(Status::ERROR_INVALID_SIGNAL)
    }

    pub fn optional(handle: u64) -> Result<Option<Self>> {
        (handle != 0).then(|| Self::at(handle)).transpose()
    }

    /// Leaves out null handles.
    pub fn all(handles: impl IntoIterator<Item = u64>) -> Result<Vec<Self>> {
        handles.into_iter().filter(|&handle| handle != 0).map(Self::at).collect()
    }

    pub fn handle(self) -> u64 {
        self.0.as_ptr() as u64
    }

    pub fn value(self) -> i64 {
        self.0[VALUE].load(SeqCst) as i64
    }

    pub fn bell(self) -> &'static Bell {
        &BELLS[self.handle() as usize / 8 / WORDS % BELLS.len()]
    }

    /// Returns the old value.
    pub fn change(self, change: impl Fn(i64) -> i64) -> i64 {
        let (Ok(old) | Err(old)) = self.0[VALUE].fetch_update(SeqCst, SeqCst, |old| Some(change(old as i64) as u64));
        self.bell().ring();
        ANY_CHANGE.ring();
        old as i64
    }

    /// For work that began at `start`.
    pub fn complete(self, start: u64) {
        self.0[TIMES[0]].store(start, Relaxed);
        self.0[TIMES[1]].store(timestamp(), Relaxed);
        self.change(|value| value.wrapping_sub(1));
    }

    pub fn destroy(self) {
        if self.0[KIND].swap(0, SeqCst) != 0 {
            UNUSED.lock().push(self);
        }
    }
}

#[hsa_api]
fn hsa_signal_create(value: i64, _count: u32, _consumers: Data, handle: Out<u64>) -> Result {
    handle.set_with(|| Signal::new(value).map(Signal::handle))
}

#[hsa_api]
fn hsa_amd_signal_create(value: i64, count: u32, consumers: Data, _attributes: u64, handle: Out<u64>) -> Result {
    hsa_signal_create(value, count, consumers, handle)
}

#[hsa_api]
fn hsa_signal_destroy(handle: u64) -> Result {
    Signal::at(handle).map(Signal::destroy)
}

#[hsa_api]
fn hsa_amd_signal_value_pointer(handle: u64, pointer: Out<&AtomicU64>) -> Result {
    pointer.set(&Signal::at(handle)?.0[VALUE])
}

#[hsa_api(in_every_order)]
fn hsa_signal_load(handle: u64) -> Result<i64> {
    Signal::at(handle).map(Signal::value)
}

#[hsa_api(in_every_order, alias = "hsa_signal_store", alias = "hsa_signal_silent_store")]
fn hsa_signal_exchange(handle: u64, value: i64) -> Result<i64> {
    Ok(Signal::at(handle)?.change(|_| value))
}

#[hsa_api(in_every_order)]
fn hsa_signal_add(handle: u64, value: i64) -> Result<i64> {
    Ok(Signal::at(handle)?.change(|old| old.wrapping_add(value)))
}

#[hsa_api(in_every_order)]
fn hsa_signal_subtract(handle: u64, value: i64) -> Result<i64> {
    hsa_signal_add(handle, value.wrapping_neg())
}

#[hsa_api(in_every_order)]
fn hsa_signal_wait(handle: u64, condition: Condition, wanted: i64, nanoseconds: u64, _how: u32) -> Result<i64> {
    let (signal, mut seen) = (Signal::at(handle)?, 0);
    signal.bell().wait_until(Duration::from_nanos(nanoseconds), || {
        seen = signal.value();
        condition.holds(seen, wanted)
    });
    Ok(seen)
}

#[hsa_api]
fn hsa_amd_profiling_get_async_copy_time(handle: u64, times: Out<[u64; 2]>) -> Result {
    let signal = Signal::at(handle)?;
    times.set(TIMES.map(|word| signal.0[word].load(Relaxed)))
}

#[hsa_api]
fn hsa_amd_profiling_get_dispatch_time(_agent: Agent, handle: u64, times: Out<[u64; 2]>) -> Result {
    hsa_amd_profiling_get_async_copy_time(handle, times)
}

/// Times are always taken.
#[hsa_api(alias = "hsa_amd_profiling_set_profiler_enabled")]
fn hsa_amd_profiling_async_copy_enable() -> Result {
    crate::system::require_started()
}
