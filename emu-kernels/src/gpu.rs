//! Choosing a device.

use std::fmt;

use emu_core::{Device, DeviceModel, Runtime};

use crate::Result;

/// One emulated device of the process. `HIPEMU_DEVICES` says which there are; by default there is one.
#[derive(Clone, Copy)]
pub struct Gpu {
    pub(crate) device: &'static Device,
}

impl Gpu {
    /// The device that HIP knows by this number.
    pub fn open(ordinal: usize) -> Result<Self> {
        Ok(Self { device: Runtime::global()?.device(ordinal)? })
    }

    pub fn all() -> Result<Vec<Self>> {
        Ok(Runtime::global()?.devices().iter().map(|device| Self { device }).collect())
    }

    pub fn ordinal(&self) -> usize {
        self.device.ordinal()
    }

    /// Its name, size and limits.
    pub fn model(&self) -> &'static DeviceModel {
        self.device.model()
    }

    /// Waits for every stream of the device, those of C++ code included. Each stream still reports its own failures.
    pub fn wait_until_idle(&self) {
        self.device.wait_until_idle();
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "device {} ({})", self.ordinal(), self.model())
    }
}
