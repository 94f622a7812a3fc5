//! The kernels of a module or a library, which the program asks for by name.

use std::collections::HashMap;

use emu_core::Device;
use emu_isa::Role;
use parking_lot::Mutex;

use super::{Function, Program};
use crate::prelude::*;

pub struct Kernels {
    program: Arc<Program>,
    /// Those that have been asked for.
    handles: Mutex<HashMap<String, Handle<Function>>>,
}

impl Kernels {
    pub fn new(program: Arc<Program>) -> Self {
        Self { program, handles: Mutex::default() }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn names(&self, device: &'static Device) -> Result<Vec<String>> {
        Ok(self.program.module(device)?.functions(Role::Ordinary).map(|function| function.name().into()).collect())
    }

    /// A kernel always has the same handle.
    pub fn named(&self, name: &str, device: &'static Device) -> Result<Handle<Function>> {
        let mut handles = self.handles.lock();
        if let Some(&known) = handles.get(name) {
            return Ok(known);
        }
        self.program.module(device)?;
        let found = Function::new(self.program.clone(), name.into());
        found.on(device).or_status(hipErrorNotFound)?;
        Ok(*handles.entry(name.into()).or_insert(Handle::of(found)))
    }

    /// Makes their handles stale. Launches that are under way keep their code.
    pub fn unload(&self) -> Result<()> {
        self.handles.lock().drain().try_for_each(|(_, function)| function.destroy().map(drop))?;
        self.program.destruct()
    }
}
