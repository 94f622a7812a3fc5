//! Starting and stopping, and what is true of the whole machine.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use emu_core::Runtime;
use rustix::time::{ClockId, clock_gettime};

use crate::prelude::*;

const NANOSECONDS: u64 = 1_000_000_000;
pub const IMAGES: u16 = 1;
const LOADER: u16 = 0x201;

static USERS: AtomicU32 = AtomicU32::new(0);

pub fn runtime() -> Result<&'static Runtime> {
    Ok(Runtime::global()?)
}

pub fn timestamp() -> u64 {
    let now = clock_gettime(ClockId::Monotonic);
    now.tv_sec as u64 * NANOSECONDS + now.tv_nsec as u64
}

/// One bit for each extension.
pub fn extensions(has_images: bool) -> [u8; 128] {
    std::array::from_fn(|byte| u8::from(byte == 0 && has_images) << IMAGES)
}

pub fn require_started() -> Result {
    if USERS.load(Relaxed) > 0 { Ok(()) } else { Err(Status::ERROR_NOT_INITIALIZED) }
}

#[hsa_api]
fn hsa_init() -> Result {
    runtime().map(|_| _ = USERS.fetch_add(1, Relaxed))
}

/// Nothing is torn down, since HIP may be using the same devices.
#[hsa_api]
fn hsa_shut_down() -> Result {
    USERS.fetch_update(Relaxed, Relaxed, |users| users.checked_sub(1)).map(drop).or(Err(Status::ERROR_NOT_INITIALIZED))
}

#[hsa_api]
fn hsa_status_string(status: Status, text: Out<*const u8>) -> Result {
    text.set(status.name().unwrap_or("an unknown status\0").as_ptr())
}

#[hsa_api]
fn hsa_system_get_info(attribute: u32, value: Value) -> Result {
    require_started()?;
    let has_xnack = runtime()?.devices().iter().all(|device| device.model().has_xnack());
    match attribute {
        0 | 1 => value.set(1u16),                        // VERSION_MAJOR, VERSION_MINOR
        2 => value.set(timestamp()),                     // TIMESTAMP
        3 => value.set(NANOSECONDS),                     // TIMESTAMP_FREQUENCY
        4 => value.set(u64::MAX),                        // SIGNAL_MAX_WAIT
        5 => value.set(0u32),                            // ENDIANNESS: little
        6 => value.set(1u32),                            // MACHINE_MODEL: large
        7 => value.set(extensions(true)),                // EXTENSIONS
        0x200 => value.set(c"hipemu".as_ptr().addr()),   // BUILD_VERSION
        0x201 | 0x205 => value.set(1u8),                 // SVM_SUPPORTED, VIRTUAL_MEM_API_SUPPORTED
        0x202 | 0x206 => value.set(u8::from(has_xnack)), // SVM_ACCESSIBLE_BY_DEFAULT, XNACK_ENABLED
        0x203 | 0x204 => value.set(0u8),                 // MWAITX_ENABLED, DMABUF_SUPPORTED
        0x207 => value.set(1u16),                        // EXT_VERSION_MAJOR
        0x208 => value.set(6u16),                        // EXT_VERSION_MINOR
        _ => Err(Status::ERROR_INVALID_ARGUMENT),
    }
}

#[hsa_api]
fn hsa_system_extension_supported(extension: u16, major: u16, _minor: u16, is_supported: Out<bool>) -> Result {
    is_supported.set([IMAGES, LOADER].contains(&extension) && major == 1)
}

#[hsa_api]
fn hsa_agent_extension_supported(extension: u16, agent: Agent, major: u16, _minor: u16, answer: Out<bool>) -> Result {
    answer.set(extension == IMAGES && major == 1 && agent.device()?.is_some())
}

/// Of the loader's functions there is only the first. The rest of its table is null.
#[hsa_api]
fn hsa_system_get_major_extension_table(extension: u16, major: u16, size: usize, table: Value) -> Result {
    extern "C" fn query_host_address(on_device: u64, on_host: Out<u64>) -> Status {
        crate::boundary::for_status(|| on_host.set(on_device))
    }

    if (extension, major) != (LOADER, 1) {
        return Err(crate::unsupported::refuse(&format!("the table of HSA extension {extension:#x}")));
    }
    let functions = [query_host_address as *const () as usize, 0, 0, 0, 0, 0, 0];
    table.set_bytes(&bytemuck::bytes_of(&functions)[..size.min(size_of_val(&functions))])
}

/// There is no log of this layer to enable.
#[hsa_api]
fn hsa_amd_enable_logging(_flags: Data, _file: Data) -> Result {
    require_started()
}
