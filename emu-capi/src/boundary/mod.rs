//! Where C meets Rust. The types here carry the caller's promises, so that entry points need no `unsafe`.

pub mod compiler;
mod dlopen;
pub mod entry;
pub mod error;
pub mod foreign;
pub mod handle;
pub mod loader;
pub mod log;
pub mod pointer;
