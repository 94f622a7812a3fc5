//! Where C meets Rust. The types here carry the caller's promises, so that entry points need no `unsafe`.

pub mod compiler;
pub mod entry;
pub mod error;
pub mod foreign;
pub mod handle;
mod interposition;
pub mod loader;
pub mod log;
pub mod pointer;
pub mod rocm;
