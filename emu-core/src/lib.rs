//! The HIP runtime as safe Rust: devices, memory, streams, events, pools, graphs and user objects.
//!
//! It knows a kernel only as the [`Kernel`] trait, and nothing of C or of machine code. Start reading at
//! [`Stream::enqueue`]: an [`Operation`] becomes a task of the scheduler, which runs its blocks on every core.

mod array;
mod blocking;
mod cache;
mod capture;
mod device;
mod error;
mod event;
mod graph;
mod interprocess_event;
mod journal;
mod kernel;
mod memory;
mod model;
mod observer;
mod operation;
mod options;
mod pool;
mod rocm_variables;
mod runtime;
mod scheduler;
mod signal;
mod stream;
mod texture;
mod timeline;

pub use array::{Array, ArrayShape, ChannelKind, TexelFormat};
pub use blocking::CallForm;
pub use cache::private_folder;
pub use capture::{CaptureInfo, CaptureMode, Captures};
pub use device::{CacheConfig, Device, DeviceSettings};
pub use error::{Error, Result, printable};
pub use event::Event;
pub use graph::{Graph, GraphExec, GraphMemory, GraphPool, MayBecome, Mismatch, NodeId, Snapshot, UserObject};
pub use journal::Journal;
pub use kernel::{Dim3, Fault, FaultKind, Kernel, LaunchShape, ParkedBlock, Progress};
pub use memory::{
    Access, Advice, Allocation, AllocationInfo, Coherence, Extent, Fill, Memory, MemoryKind, MemoryTicket, PAGE,
    Permissions, PhysicalMemory, Pitched, Place, RangeAttributes, Ticket, Transfer, is_mapped,
};
pub use model::{DeviceModel, MODELS};
pub use observer::{Activity, Holder, MakeObserver, Observed, Observer, Record, Touch, Usage};
pub use operation::{HostFunction, Operation};
pub use options::{Check, ConfigFile, Implementation, Injection, Jit, Options, Simd, Suppression};
pub use pool::{MemPool, PoolPolicy, PoolUsage};
pub use rocm_variables::RocmVariables;
pub use runtime::{Hooks, Runtime};
pub use scheduler::{Batch, is_in_host_function};
pub use signal::{Condition, Signal, SignalAction, pause_after};
pub use stream::{Stream, StreamKind, StreamSettings, WaitPolicy};
pub use texture::{AddressMode, Reading, Sampling, TextureLayout, TextureView};
