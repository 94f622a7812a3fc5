//! The layer below HIP: `hsa_*` functions on the devices of `emu-core`. AMD's own HIP runtime runs on top of it, and
//! programs that look for GPUs behind HIP's back find them through it.
//!
//! There is no Rust interface to the calls: linking this crate exports them. Start reading at `queue`, which runs packets.

mod agent;
mod boundary;
mod copy;
mod executable;
mod image;
mod memory;
mod packet;
mod pool;
mod queue;
mod shared_virtual;
mod signal;
mod system;
mod topology;
mod unsupported;
mod virtual_memory;
mod watcher;

pub use topology::driver_files;

/// What every family of calls uses.
mod prelude {
    pub(crate) use std::sync::Arc;

    pub(crate) use emu_capi_macros::hsa_api;
    pub(crate) use parking_lot::Mutex;

    pub(crate) use crate::agent::Agent;
    pub(crate) use crate::boundary::{Array, Data, Out, Result, Status, Table, Value, each, require};
    pub(crate) use crate::system::runtime;
}
