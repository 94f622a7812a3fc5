//! The program's device code, and what its kernels and variables are on each device. Nothing loads until it is used.

mod function;
mod launch;
mod program;
pub mod registry;
pub mod stand_ins;

use std::sync::OnceLock;

use emu_core::Device;

pub use self::function::{Function, LoadedFunction};
pub use self::launch::{Geometry, KernelNode, Launch};
pub use self::program::Program;
use crate::prelude::*;

/// A value for each device, made on first use. A failure is not kept, since memory may be freed meanwhile.
struct PerDevice<T>(OnceLock<Box<[OnceLock<T>]>>);

impl<T> PerDevice<T> {
    fn new() -> Self {
        Self(OnceLock::new())
    }

    fn get_or_make(&self, device: &Device, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let slots = self.0.get_or_init(|| runtime().devices().iter().map(|_| OnceLock::new()).collect());
        let slot = &slots[device.ordinal()];
        match slot.get() {
            Some(value) => Ok(value),
            None => make().map(|value| slot.get_or_init(|| value)),
        }
    }
}
