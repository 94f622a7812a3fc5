//! What the compiler's own constructors and destructors call. Only a managed variable starts the runtime, and nothing
//! here starts a thread: programs fork before their first HIP call.

use std::sync::Once;

use crate::boundary::{foreign, log};
use crate::code::registry::FatBinary;
use crate::code::{Archived, Source};
use crate::prelude::*;
use crate::process::{check_no_fault, or_exit, started_runtime};

const WRAPS_BUNDLE: u32 = u32::from_be_bytes(*b"HIPF");
const WRAPS_REFERENCE: u32 = u32::from_le_bytes(*b"HIPK");

/// The compiler's wrapper around a bundle. Splitting a build makes it point to a reference, and numbers it.
#[derive(Clone, Copy)]
#[repr(C)]
struct Wrapper {
    magic: u32,
    version: u32,
    image: Address,
    unit: u32,
}

#[hip_api]
fn __hipRegisterFatBinary(wrapper: In<Wrapper>) -> Handle<FatBinary> {
    match wrapper.get() {
        Ok(Wrapper { magic: WRAPS_BUNDLE, version: 1, image, .. }) => Handle::of(FatBinary::new(Source::Linked(image))),
        Ok(Wrapper { magic: WRAPS_REFERENCE, version: 1, image: reference, unit }) => {
            Handle::of(FatBinary::new(Source::Archived(Archived { reference, unit })))
        }
        _ => {
            log::print(
                "device code in a wrapper other than HIPF or HIPK is not supported: its kernels will not launch",
            );
            Handle::default()
        }
    }
}

/// The compiler passes six more arguments, which are always null.
#[hip_api]
fn __hipRegisterFunction(binary: Handle<FatBinary>, host_address: Address, _stub_name: Address, name: Text) {
    if let (Ok(binary), Ok(name)) = (binary.get(), name.get()) {
        binary.add_function(host_address, &name);
    }
}

/// The compiler passes more arguments, which the code object repeats. Textures and surfaces are variables too.
#[hip_api(alias = "__hipRegisterTexture", alias = "__hipRegisterSurface")]
fn __hipRegisterVar(binary: Handle<FatBinary>, host_address: Address, name: Text) {
    if let (Ok(binary), Ok(name)) = (binary.get(), name.get()) {
        binary.add_variable(host_address, &name);
    }
}

/// Host code reaches the variable through `pointer` without any further call, so there is no other way to fail.
#[hip_api]
fn __hipRegisterManagedVar(
    binary: Handle<FatBinary>,
    pointer: Out<Address>,
    initial_value: Address,
    name: Text,
    bytes: u64,
    alignment: u32,
) {
    let added =
        pointer.set_with(|| binary.get()?.program.add_managed(&name.get()?, initial_value, bytes, alignment.into()));
    or_exit(added.map_err(|error| format!("cannot create the managed variable {name:?}: {}", error.reason)));
}

/// The first of these is usually the start of the process's exit, which must not cut work short or lose its faults.
#[hip_api]
fn __hipUnregisterFatBinary(binary: Handle<FatBinary>) {
    static FIRST: Once = Once::new();
    FIRST.call_once(|| {
        finish_work();
        // It may have been a `dlclose` instead.
        foreign::at_exit(finish_work);
    });
    if let Ok(binary) = binary.destroy() {
        // A fault in a destructor has been printed, and there is no caller to tell.
        let _ = can_wait().then(|| binary.program.destruct());
        binary.withdraw();
    }
}

extern "C" fn finish_work() {
    if let Some(runtime) = started_runtime().filter(|_| can_wait()) {
        runtime.devices().iter().for_each(emu_core::Device::wait_until_idle);
    }
}

/// After a fault, other work may be waiting for the kernel that died. A host function would wait for itself.
fn can_wait() -> bool {
    check_no_fault().is_ok() && !emu_core::is_in_host_function()
}
