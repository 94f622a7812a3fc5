//! Runs AMDGPU machine code on the CPU. It depends on `emu-core` for memory and cores, and on `emu-isa` for wave IR.
//!
//! A [`Module`] holds loaded code, and [`Function::bind`] makes a launch that the runtime can schedule. From there,
//! read `slice`, then `workgroup`, which takes turns among a block's waves, then `interpreter`, which runs one wave.
//! A kernel that gets hot moves to `compiled`, which runs the code that `emu-jit` makes of it.

mod abi;
mod compiled;
mod float_atomics;
mod grid;
mod hostcall;
mod interpreter;
mod launch;
mod math;
mod module;
mod program;
mod slice;
mod texel;
mod trouble;
mod workgroup;
mod workspace;

pub use grid::{GridGroup, GridKind};
pub use hostcall::print_message;
pub use launch::SHARED_GRANULE;
pub use module::{Function, LoadError, Module, Variable};
pub use texel::{describe_sampler, describe_view};
