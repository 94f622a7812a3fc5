//! What the conformance tests stand on: HIP's C API, a process for each test, and shorthands for common steps.
//!
//! Nothing here knows the emulator except as a library to load. The tests are in `tests/hip`, one file per API family.

mod api;
mod array;
mod buffer;
mod gate;
mod graph;
mod isolation;
mod kernel;
mod partner;
mod pool;
mod record;
mod runtime;
mod shorthand;

pub use array::{Array, channels, extent};
pub use std::ptr::{null, null_mut};

pub use api::*;
pub use buffer::Buffer;
pub use conformance_macros::hip_test;
pub use gate::{Gate, eventually, settle};
pub use graph::Graph;
pub use isolation::{assert_aborts, on_another_thread, run_isolated};
pub use kernel::{Launch, append_digit, kernel, launch_with_chevrons, module_file, variable};
pub use partner::Partner;
pub use pool::Pool;
pub use record::{observe, unobserved};
pub use shorthand::*;
