//! What HIP keeps per thread. All of it must work in the destructors that run as a thread or the process ends.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use emu_core::{Device, Stream, StreamKind};

use crate::abi::*;
use crate::boundary::error::Result;
use crate::process::runtime;
use crate::release::RELEASE;

thread_local! {
    pub static LAST_ERROR: Cell<Status> = const { Cell::new(hipSuccess) };
    pub static LATEST_STATUS: Cell<Status> = const { Cell::new(hipSuccess) };
    static DEVICE: Cell<Option<usize>> = const { Cell::new(None) };
    static DEFAULT_DEVICE: Cell<usize> = const { Cell::new(0) };
    static STREAMS: RefCell<BTreeMap<usize, Arc<Stream>>> = const { RefCell::new(BTreeMap::new()) };
}

pub fn record_status(status: Status) {
    LATEST_STATUS.set(status);
    if !(RELEASE.keeps_last_failure && matches!(status, hipSuccess | hipErrorNotReady)) {
        LAST_ERROR.set(status);
    }
}

pub fn current_device() -> &'static Device {
    chosen_device().unwrap_or_else(|| &runtime().devices()[DEFAULT_DEVICE.get()])
}

/// None until the thread has called `hipSetDevice`.
pub fn chosen_device() -> Option<&'static Device> {
    DEVICE.get().map(|ordinal| &runtime().devices()[ordinal])
}

pub fn set_current_device(device: &Device) {
    DEVICE.set(Some(device.ordinal()));
}

/// Chooses the device that the thread uses until it calls `hipSetDevice`.
pub fn set_default_device(device: &Device) {
    DEFAULT_DEVICE.set(device.ordinal());
}

/// This thread's stream on the current device. Once that has been destroyed the null stream stands in, since it
/// follows the same work.
pub fn per_thread_stream() -> Arc<Stream> {
    let device = current_device();
    let create = || Stream::new(device, StreamKind::Blocking, 0);
    let own = STREAMS.try_with(|streams| streams.borrow_mut().entry(device.ordinal()).or_insert_with(create).clone());
    own.unwrap_or_else(|_| device.null_stream().clone())
}

/// A device as C names it.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Ordinal(pub i32);

impl Ordinal {
    pub fn of(device: &Device) -> Self {
        Self(device.ordinal() as i32)
    }

    pub fn get(self) -> Result<&'static Device> {
        let device = usize::try_from(self.0).ok().and_then(|ordinal| runtime().devices().get(ordinal));
        device.ok_or_else(|| hipErrorInvalidDevice.because(format!("there is no device {}", self.0)))
    }
}

impl fmt::Debug for Ordinal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
