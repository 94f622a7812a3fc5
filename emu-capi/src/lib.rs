//! The C interface of the HIP runtime: a replacement for `libamdhip64.so`.
//!
//! An entry point validates its arguments in the order that AMD's runtime does, converts them and calls `emu-core`.
//! Start reading at `api/pool.rs`, a typical family of calls, then at `boundary/entry.rs`, which wraps each of them.
//!
//! | Module | Job |
//! |---|---|
//! | `api` | The entry points, one file per family |
//! | `abi` | The structs and constants of AMD's headers |
//! | `boundary` | Pointers, handles, errors, the loader and the log. All `unsafe` code is here |
//! | `code` | The program's device code, and what its kernels and variables are on each device |
//! | `release` | What differs between major releases of HIP |
//!
//! There is no Rust interface. An executable that says `use amdhip64 as _;` and links with `-rdynamic` shares one
//! runtime with the C++ HIP libraries that it loads.

// Constants keep the names that they have in C.
#![allow(non_upper_case_globals)]

mod abi;
mod api;
mod boundary;
mod code;
mod driver;
mod injection;
mod process;
mod recorder;
mod release;
mod thread;

/// What every family of entry points uses.
mod prelude {
    pub(crate) use std::sync::Arc;

    pub(crate) use emu_capi_macros::hip_api;

    pub(crate) use crate::abi::*;
    pub(crate) use crate::boundary::error::{OrStatus, Result, invalid, require};
    pub(crate) use crate::boundary::handle::{Handle, StreamHandle};
    pub(crate) use crate::boundary::pointer::{Address, In, Out, OutArray, Text, Untyped};
    pub(crate) use crate::process::runtime;
    pub(crate) use crate::release::RELEASE;
    pub(crate) use crate::thread::{Ordinal, current_device};
}
