//! Reaching into the program: its memory, named by bare addresses, and its libraries.

use std::os::fd::{FromRawFd, OwnedFd};
use std::path::Path;

use emu_core::{Device, Extent, Fill, Pitched, Signal, SignalAction, Transfer};
use emu_engine::Variable;
use emu_kernels::{StandInError, StandIns};

use super::error::{Result, require};
use super::pointer::Address;
use crate::process::runtime;

/// A copy that the program asked for.
pub fn transfer(destination: Pitched, source: Pitched, extent: Extent) -> Result<Transfer> {
    // SAFETY: HIP makes the program keep both ends valid, and untouched, until the copy has run.
    Ok(unsafe { Transfer::new(runtime().memory(), destination, source, extent) }?)
}

/// A fill that the program asked for.
pub fn fill(destination: Pitched, extent: Extent, value: u32, element_bytes: u32) -> Result<Fill> {
    // SAFETY: HIP makes the program leave the destination untouched until the fill has run.
    Ok(unsafe { Fill::new(runtime().memory(), destination, extent, value, element_bytes) }?)
}

/// A write or a wait that the program asked for.
pub fn signal(word: Address, bytes: u64, value: u64, action: SignalAction) -> Result<Signal> {
    // SAFETY: the word is the program's, which expects a device to use it.
    Ok(unsafe { Signal::new(runtime().memory(), word.0, bytes, value, action) }?)
}

/// Shows the program's own memory to the devices.
pub fn register(device: &Device, start: Address, size: u64, flags: u32) -> Result<()> {
    // SAFETY: HIP makes the program keep the range until it unregisters it.
    Ok(unsafe { runtime().memory().register(device.ordinal(), start.0, size, flags) }?)
}

/// Device code or an initial value, which the program keeps unchanged for as long as we use it.
pub fn bytes_at(start: Address, size: usize) -> Result<&'static [u8]> {
    let end = start.0.checked_add(size as u64).filter(|_| !start.is_null());
    require(end.is_some_and(|end| emu_core::is_mapped(start.0..end)), "the memory is not the process's")?;
    // SAFETY: the range is mapped, and the program vouches that it is readable and stays so.
    Ok(unsafe { std::slice::from_raw_parts(start.0 as *const u8, size) })
}

/// Sets a pointer variable of a module whose kernels have not yet run.
pub fn store_pointer(slot: Variable, value: Address) -> Result<()> {
    let is_allocated = runtime().memory().locate(slot.address, slot.size)?.is_some();
    require(is_allocated && slot.size == size_of::<Address>() as u64, "a managed variable's symbol is no pointer")?;
    // SAFETY: the slot is in device memory, which is mapped in the host and to which no reference points.
    unsafe { (slot.address as *mut Address).write_unaligned(value) };
    Ok(())
}

/// Our own copy of one of the program's file descriptors.
pub fn descriptor(number: i32) -> Result<OwnedFd> {
    // SAFETY: the call refuses a number that is not open.
    let copy = unsafe { libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) };
    require(copy >= 0, "the file descriptor is not open, or the process has too many")?;
    // SAFETY: the copy is new, so nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(copy) })
}

pub fn open_stand_ins(library: &Path) -> std::result::Result<StandIns, StandInError> {
    // SAFETY: the user named this library so that it would run as a part of the program.
    unsafe { StandIns::open(library) }
}

pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler stays loaded, since this library is never unloaded.
    unsafe { libc::atexit(handler) };
}

pub fn are_core_dumps_on() -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call writes one `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_CORE, &mut limit) };
    limit.rlim_cur > 0
}

/// Ends the process without its exit handlers, which would call us again. What it has printed is not lost.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: null asks for every stream to be flushed, and `_exit` has no precondition.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(status)
    }
}
