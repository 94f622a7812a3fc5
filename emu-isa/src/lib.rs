//! AMDGPU programs as data: bundles, code objects and machine code. It uses no threads and no operating system.
//!
//! An [`Image`] holds a [`CodeObject`] for each target. [`decode`] reads one instruction of its code, and
//! [`lower_block`] turns a run of them into wave IR, which is all that an engine has to understand. Start at [`ir`].
#![forbid(unsafe_code)]

mod decode;
mod instruction;
pub mod ir;
mod lower;
mod object;

pub use self::decode::{DecodeError, decode};
pub use self::instruction::{Counter, Instruction, Timing};
pub use self::lower::{lower_block, unsupported_in};
pub use self::object::{
    Archive, ArchiveReference, CodeObject, Descriptor, FormatError, Function, Generation, Hidden, Image, KernelInfo,
    MAX_ARGUMENT_BYTES, Parameter, PrintfFormats, Processor, Role, Segment, Symbol, UserRegister, demangle, functions,
    runs_on, targets_for,
};
