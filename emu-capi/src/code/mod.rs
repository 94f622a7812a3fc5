//! The program's device code, and what its kernels and variables are on each device. Nothing loads until it is used.

mod archived;
mod function;
mod kernels;
mod launch;
mod program;
pub mod registry;
pub mod stand_ins;

use std::sync::OnceLock;

use emu_core::Device;
use parking_lot::Mutex;

pub use self::archived::Archived;
pub use self::function::{Function, LoadedFunction};
pub use self::kernels::Kernels;
pub use self::launch::{Geometry, KernelNode, Launch};
pub use self::program::{Program, Source};
use crate::prelude::*;

/// A value for each device, made on first use. A failure is not kept, since memory may be freed meanwhile.
struct PerDevice<T> {
    slots: OnceLock<Box<[OnceLock<T>]>>,
    /// Loading code runs its constructors, so two threads must not both do it.
    making: Mutex<()>,
}

impl<T> PerDevice<T> {
    fn new() -> Self {
        Self { slots: OnceLock::new(), making: Mutex::new(()) }
    }

    fn get_or_make(&self, device: &Device, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let slots = self.slots.get_or_init(|| runtime().devices().iter().map(|_| OnceLock::new()).collect());
        let slot = &slots[device.ordinal()];
        let _alone = slot.get().is_none().then(|| self.making.lock());
        match slot.get() {
            Some(value) => Ok(value),
            None => make().map(|value| slot.get_or_init(|| value)),
        }
    }

    fn made(&self) -> impl Iterator<Item = &T> {
        self.slots.get().into_iter().flatten().filter_map(OnceLock::get)
    }
}
