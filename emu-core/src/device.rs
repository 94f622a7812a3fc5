//! One emulated GPU.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::{Mutex, MutexGuard};

use crate::error::require;
use crate::graph::GraphPool;
use crate::timeline::Timeline;
use crate::{Allocation, DeviceModel, MemPool, MemoryKind, Permissions, Result, Runtime, Stream, StreamKind};

/// The preferred split between L1 cache and shared memory. It is remembered, and changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CacheConfig {
    #[default]
    PreferNone,
    PreferShared,
    PreferL1,
    PreferEqual,
}

/// What a program can set on a device, for all of its threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceSettings {
    pub cache_config: CacheConfig,
    /// As given to `hipSetDeviceFlags`.
    pub flags: u32,
    /// Each thread's stack in kernels that recurse or call through pointers.
    /// None until the program chooses.
    pub stack_limit: Option<u32>,
    /// What is set aside for `malloc` in kernels.
    pub heap_bytes: u64,
    /// How much private memory the device keeps between kernels. It is remembered, and changes nothing.
    pub kept_scratch_bytes: u64,
}

impl DeviceSettings {
    /// The stack that the program is promised.
    pub fn stack_bytes(&self) -> u32 {
        self.stack_limit.unwrap_or(1024)
    }
}

impl Default for DeviceSettings {
    fn default() -> Self {
        const SCHEDULE_SPIN: u32 = 1;
        Self {
            cache_config: CacheConfig::default(),
            flags: SCHEDULE_SPIN,
            stack_limit: None,
            heap_bytes: 8 << 20,
            kept_scratch_bytes: 140 << 20,
        }
    }
}

pub struct Device {
    runtime: &'static Runtime,
    ordinal: usize,
    slot: usize,
    model: DeviceModel,
    settings: Mutex<DeviceSettings>,
    has_been_used: AtomicBool,
    null_stream: OnceLock<Arc<Stream>>,
    default_pool: OnceLock<Arc<MemPool>>,
    chosen_pool: Mutex<Weak<MemPool>>,
    /// By address. Synchronisation visits only these, however many pools there are.
    pools_with_free_blocks: Mutex<BTreeMap<usize, Weak<MemPool>>>,
    graph_pool: GraphPool,
    pub(crate) timeline: Mutex<Timeline>,
}

impl Device {
    pub(crate) fn new(runtime: &'static Runtime, ordinal: usize, slot: usize, model: DeviceModel) -> Self {
        Self {
            runtime,
            ordinal,
            slot,
            model,
            settings: Mutex::default(),
            has_been_used: AtomicBool::new(false),
            null_stream: OnceLock::new(),
            default_pool: OnceLock::new(),
            chosen_pool: Mutex::default(),
            pools_with_free_blocks: Mutex::default(),
            graph_pool: GraphPool::default(),
            timeline: Mutex::default(),
        }
    }

    pub fn runtime(&self) -> &'static Runtime {
        self.runtime
    }

    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// Its place in the machine. Unlike the ordinal, this does not depend on which devices are visible.
    pub fn slot(&self) -> usize {
        self.slot
    }

    pub fn uuid(&self) -> String {
        uuid_in_slot(self.slot)
    }

    pub fn model(&self) -> &DeviceModel {
        &self.model
    }

    pub fn settings(&self) -> MutexGuard<'_, DeviceSettings> {
        self.settings.lock()
    }

    /// Whether it has ever been asked for memory or given work.
    pub fn has_been_used(&self) -> bool {
        self.has_been_used.load(Ordering::Relaxed)
    }

    pub(crate) fn note_use(&self) {
        self.has_been_used.store(true, Ordering::Relaxed);
        self.permissions().forget_pageable_memory();
    }

    /// `flags` are the caller's own: they are only reported back.
    pub fn allocate(&self, kind: MemoryKind, size: u64, flags: u32) -> Result<Allocation> {
        self.note_use();
        self.runtime.memory().allocate(self.ordinal, kind, size, flags)
    }

    pub fn free_bytes(&self) -> u64 {
        self.runtime.memory().free_bytes(self.ordinal)
    }

    /// Which addresses this device's kernels may touch.
    pub fn permissions(&self) -> &'static Permissions {
        self.runtime.memory().permissions(self.ordinal)
    }

    pub fn null_stream(&'static self) -> &'static Arc<Stream> {
        self.null_stream.get_or_init(|| Stream::new(self, StreamKind::Null, 0))
    }

    pub fn default_pool(&'static self) -> &'static Arc<MemPool> {
        self.default_pool.get_or_init(|| MemPool::new(self, None))
    }

    pub fn graph_pool(&self) -> &GraphPool {
        &self.graph_pool
    }

    /// The pool that stream-ordered allocations use when they name none.
    pub fn current_pool(&'static self) -> Arc<MemPool> {
        self.chosen_pool.lock().upgrade().unwrap_or_else(|| self.default_pool().clone())
    }

    pub fn set_current_pool(&self, pool: &Arc<MemPool>) {
        *self.chosen_pool.lock() = Arc::downgrade(pool);
    }

    /// Gives up a pool. It lives until its last allocation is freed.
    pub fn retire_pool(&'static self, pool: &Arc<MemPool>) -> Result<()> {
        require(!Arc::ptr_eq(pool, self.default_pool()), "the default pool cannot be destroyed")?;
        pool.change_policy(|policy| policy.release_threshold = 0);
        pool.trim_to(0);
        let mut chosen = self.chosen_pool.lock();
        if chosen.as_ptr() == Arc::as_ptr(pool) {
            *chosen = Weak::new();
        }
        Ok(())
    }

    /// Decides whether this device's kernels may touch the memory of `peer`. Returns whether that changed anything.
    pub fn set_peer_access(&self, peer: &Self, is_enabled: bool) -> bool {
        self.runtime.memory().set_peer_access(self.ordinal, peer.ordinal, is_enabled)
    }

    /// Waits for every stream, and reports the first fault that nobody has heard of.
    pub fn synchronize(&self) -> Result<()> {
        self.wait_until_idle();
        self.release_pool_memory();
        self.runtime.scheduler.take_fault(|stream| stream.device == self.ordinal)
    }

    /// Waits for every stream, frees the program's memory on this device and restores the settings.
    pub fn reset(&self) {
        let _forgotten_fault = self.synchronize();
        self.runtime.recall_loans(self.ordinal);
        self.graph_pool.trim();
        self.pools_with_free_blocks().iter().for_each(|pool| pool.trim_to(0));
        self.default_pool.get().inspect(|pool| pool.reset());
        for peer in self.runtime.devices() {
            self.set_peer_access(peer, false);
        }
        *self.chosen_pool.lock() = Weak::new();
        *self.settings() = DeviceSettings::default();
    }

    /// Waits for every stream, and leaves their faults to be reported later.
    pub fn wait_until_idle(&self) {
        let pending = self.timeline.lock().all_pending();
        self.runtime.scheduler.wait_for_all(&pending);
    }

    pub(crate) fn note_free_block(&self, pool: &Arc<MemPool>) {
        self.pools_with_free_blocks.lock().insert(Arc::as_ptr(pool).addr(), Arc::downgrade(pool));
    }

    pub(crate) fn pools_with_free_blocks(&self) -> Vec<Arc<MemPool>> {
        let mut pools = self.pools_with_free_blocks.lock();
        pools.retain(|_, pool| pool.upgrade().is_some_and(|pool| pool.has_free_blocks()));
        pools.values().filter_map(Weak::upgrade).collect()
    }

    /// Every synchronisation is the moment at which pools shrink to their release thresholds.
    pub(crate) fn release_pool_memory(&self) {
        self.pools_with_free_blocks().iter().for_each(|pool| pool.trim_to(pool.policy().release_threshold));
        self.graph_pool.trim();
    }
}

/// Sixteen hexadecimal digits, as AMD's are.
pub(crate) fn uuid_in_slot(slot: usize) -> String {
    format!("{:016x}", DeviceModel::unique_id(slot))
}
