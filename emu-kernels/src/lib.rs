//! GPU kernels as Rust closures: launched from Rust, or [standing in](stand_ins) for the kernels of a C++ program.
//!
//! Of the workspace it needs only `emu-core`, and no LLVM or ROCm. Start reading at [`Grid::per_thread`] and
//! [`Grid::per_block`], which make a [`Launch`] of a closure and its [`Bindings`].
//!
//! ```
//! use emu_kernels::{Gpu, Grid};
//!
//! let gpu = Gpu::open(0)?;
//! let x = gpu.upload(&[1.0, 2.0, 3.0])?;
//! let y = gpu.upload(&[10.0, 20.0, 30.0])?;
//! let saxpy = Grid::covering(3, 256).per_thread((x.read(), y.each()), |thread, (x, y)| {
//!     *y += 2.0 * x[thread.index()];
//! });
//!
//! let stream = gpu.stream();
//! stream.launch(&saxpy)?;
//! assert_eq!(stream.download(&y)?, [12.0, 24.0, 36.0]);
//! # Ok::<(), emu_kernels::Error>(())
//! ```

mod atomic;
mod bindings;
mod block;
mod borrows;
mod buffer;
mod error;
mod execute;
mod gpu;
mod graph;
mod grid;
mod launch;
mod stand_in;
mod stream;
mod thread;

pub use atomic::{Atomic, Integer, Number};
pub use bindings::{Atomics, Bindings, Chunks, Each, Read, Tile};
pub use block::{Block, PerThread};
pub use buffer::{Buffer, Element};
pub use emu_core::{Fault, FaultKind, MemoryKind};
pub use error::{Error, Result};
pub use gpu::Gpu;
pub use graph::{Graph, GraphExec, Node};
pub use grid::{Grid, Xyz};
pub use launch::Launch;
#[doc(hidden)]
pub use stand_in::macro_support;
pub use stand_in::{DeviceMemory, Parameter, Pointer, StandIn, StandInError, StandIns};
pub use stream::{Event, Stream};
pub use thread::Thread;
