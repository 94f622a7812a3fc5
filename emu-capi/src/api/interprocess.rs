//! Sharing allocations, pools and events with other processes.

use std::os::fd::{IntoRawFd, OwnedFd};

use bytemuck::Pod;
use emu_core::{Event, MemPool, MemoryTicket, Ticket};

use crate::boundary::foreign;
use crate::prelude::*;

/// No program lies below this address, and by default no process has this many file descriptors.
const FIRST_ADDRESS: u64 = 4 << 20;

#[hip_api]
fn hipIpcGetMemHandle(handle: Out<hipIpcMemHandle_t>, address: Address) -> Result<()> {
    handle.set_with(|| Ok(pack(runtime().export_memory(address.0)?)))
}

#[hip_api]
fn hipIpcOpenMemHandle(address: Out<Address>, handle: hipIpcMemHandle_t, flags: u32) -> Result<()> {
    let ticket: MemoryTicket = unpack(handle);
    address.check().and(require(flags == RELEASE.interprocess_flags, "the flags must enable peer access"))?;
    check_foreign(&ticket.file)?;
    address.set(Address(match current_device().open_memory(&ticket) {
        Err(emu_core::Error::InvalidValue(problem)) => Err(hipErrorInvalidDevicePointer.because(problem))?,
        opened => opened?,
    }))
}

#[hip_api]
fn hipIpcCloseMemHandle(address: Address) -> Result<()> {
    current_device().null_stream().wait_until_idle();
    Ok(runtime().close_memory(address.0)?)
}

#[hip_api]
fn hipIpcGetEventHandle(handle: Out<hipIpcEventHandle_t>, event: Handle<Event>) -> Result<()> {
    handle.set_with(|| Ok(pack(event.get().or_status(hipErrorInvalidValue)?.export()?)))
}

#[hip_api]
fn hipIpcOpenEventHandle(event: Out<Handle<Event>>, handle: hipIpcEventHandle_t) -> Result<()> {
    let ticket = unpack(handle);
    event.check().and(check_foreign(&ticket))?;
    event.set(Handle::created(Event::import(current_device(), &ticket)?))
}

#[hip_api]
fn hipMemPoolExportToShareableHandle(
    descriptor: Out<i32>,
    pool: Handle<MemPool>,
    kind: hipMemAllocationHandleType,
    flags: u32,
) -> Result<()> {
    let pool = pool.get()?;
    require(flags == 0, "the flags must be 0")?;
    give_descriptor(descriptor, kind, || pool.export())
}

#[hip_api]
fn hipMemPoolImportFromShareableHandle(
    pool: Out<Handle<MemPool>>,
    descriptor: Address,
    kind: hipMemAllocationHandleType,
    flags: u32,
) -> Result<()> {
    require(flags == 0, "the flags must be 0")?;
    pool.set_with(|| Ok(Handle::of(MemPool::import(runtime(), take_descriptor(descriptor, kind)?)?)))
}

#[hip_api]
fn hipMemPoolExportPointer(data: Out<hipMemPoolPtrExportData>, address: Address) -> Result<()> {
    hipIpcGetMemHandle(data, address)
}

#[hip_api]
fn hipMemPoolImportPointer(
    address: Out<Address>,
    pool: Handle<MemPool>,
    data: In<hipMemPoolPtrExportData>,
) -> Result<()> {
    address.set_with(|| Ok(Address(pool.get()?.import_allocation(&unpack(data.get()?))?)))
}

/// Hands the program a new file descriptor, which is its to close.
pub fn give_descriptor(
    descriptor: Out<i32>,
    kind: hipMemAllocationHandleType,
    export: impl FnOnce() -> emu_core::Result<OwnedFd>,
) -> Result<()> {
    check_kind(kind)?;
    descriptor.set_with(|| Ok(export()?.into_raw_fd()))
}

/// The program passes the number itself or its address, depending on the call and on the release that it was written
/// for. It keeps its own descriptor.
pub fn take_descriptor(descriptor: Address, kind: hipMemAllocationHandleType) -> Result<OwnedFd> {
    descriptor.check().and(check_kind(kind))?;
    foreign::descriptor(match descriptor.0 {
        number @ ..FIRST_ADDRESS => number as i32,
        _ => bytemuck::pod_read_unaligned(foreign::bytes_at(descriptor, size_of::<i32>())?),
    })
}

fn check_kind(kind: hipMemAllocationHandleType) -> Result<()> {
    require(kind == hipMemHandleTypePosixFileDescriptor, "the handle must be a POSIX file descriptor")
}

fn check_foreign(ticket: &Ticket) -> Result<()> {
    require(!ticket.is_blank(), "the handle is blank")?;
    require(!ticket.is_from_this_process(), "the handle is this process's own").or_status(hipErrorInvalidContext)
}

fn pack<T: Pod>(ticket: T) -> hipIpcMemHandle_t {
    let mut reserved = [0; _];
    reserved[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&ticket));
    hipIpcMemHandle_t { reserved }
}

fn unpack<T: Pod>(handle: hipIpcMemHandle_t) -> T {
    bytemuck::pod_read_unaligned(&handle.reserved[..size_of::<T>()])
}
