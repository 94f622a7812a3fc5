//! The fat binaries that are linked into the process, and the host addresses that stand for their contents.

use std::collections::hash_map::Entry;
use std::fmt;
use std::fs::File;
use std::sync::LazyLock;

use emu_core::{Device, DeviceModel, MODELS};
use emu_engine::Variable;
use emu_isa::targets_for;
use object::{Object, ObjectSection, ReadCache};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use super::program::targets_of;
use super::{Function, Program, Source};
use crate::boundary::handle::object;
use crate::prelude::*;

/// The device code of one translation unit.
pub struct FatBinary {
    pub program: Arc<Program>,
    /// The host addresses that it has claimed.
    symbols: Mutex<Vec<Address>>,
}

object!(FatBinary, "binary", null: hipErrorInvalidHandle, stale: hipErrorInvalidHandle);

#[derive(Clone)]
enum Symbol {
    Function(Arc<Function>),
    Variable(Arc<Program>, Arc<str>),
}

static SYMBOLS: LazyLock<RwLock<FxHashMap<Address, Symbol>>> = LazyLock::new(RwLock::default);

impl FatBinary {
    pub fn new(source: Source) -> Arc<Self> {
        Arc::new(Self { program: Program::new(source), symbols: Mutex::default() })
    }

    pub fn add_function(&self, host_address: Address, name: &str) {
        self.add(host_address, Symbol::Function(Function::new(self.program.clone(), name.into())));
    }

    pub fn add_variable(&self, host_address: Address, name: &str) {
        self.add(host_address, Symbol::Variable(self.program.clone(), name.into()));
    }

    /// Frees its addresses for the next library that is loaded there.
    pub fn withdraw(&self) {
        self.program.leak_managed();
        for address in std::mem::take(&mut *self.symbols.lock()) {
            if let Some(Symbol::Function(function)) = SYMBOLS.write().remove(&address) {
                drop(Handle::find(&*function).map(Handle::destroy));
            }
        }
    }

    /// Several translation units may instantiate one template. The first wins.
    fn add(&self, host_address: Address, symbol: Symbol) {
        if let Entry::Vacant(entry) = SYMBOLS.write().entry(host_address) {
            entry.insert(symbol);
            self.symbols.lock().push(host_address);
        }
    }
}

/// A kernel as host code names it: by the address that its `__global__` function has there.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct KernelAddress(pub Address);

impl KernelAddress {
    pub fn get(self) -> Result<Arc<Function>> {
        match SYMBOLS.read().get(&self.0) {
            Some(Symbol::Function(function)) => Ok(function.clone()),
            _ => Err(hipErrorInvalidDeviceFunction.because("no registered kernel has this address")),
        }
    }

    /// For the calls that take a `hipFunction_t` too.
    pub fn get_or_handle(self) -> Result<Arc<Function>> {
        self.get().or_else(|error| Handle::from(self.0).get().or(Err(error)))
    }
}

impl fmt::Debug for KernelAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.get() {
            Ok(function) => function.demangled_name().fmt(f),
            Err(_) => self.0.fmt(f),
        }
    }
}

pub fn variable(host_address: Address, device: &'static Device) -> Result<Variable> {
    let symbol = SYMBOLS.read().get(&host_address).cloned();
    match symbol {
        Some(Symbol::Variable(program, name)) => program.variable(device, &name),
        _ => Err(hipErrorInvalidSymbol.because("no registered variable has this address")),
    }
}

/// The first model that the most fat binaries have code for. Libraries have code for many, and the program for few.
pub fn default_device() -> Option<DeviceModel> {
    let binaries = Handle::<FatBinary>::all();
    let unregistered = binaries.is_empty().then(code_of_executable).flatten();
    let programs = binaries.iter().map(|(_, binary)| binary.program.targets());
    let programs: Vec<_> = programs.chain(unregistered.as_deref().map(targets_of)).collect();
    let lacking = |model: &&DeviceModel| {
        let runnable = [model.target_id, model.with_xnack().target_id].map(targets_for).concat();
        programs.iter().filter(|targets| !targets.iter().any(|code| runnable.contains(code))).count()
    };
    MODELS.iter().min_by_key(lacking).copied()
}

/// A file's static constructors run before its code is registered, and may already use the device.
fn code_of_executable() -> Option<Vec<u8>> {
    let file = ReadCache::new(File::open("/proc/self/exe").ok()?);
    Some(object::File::parse(&file).ok()?.section_by_name(".hip_fatbin")?.data().ok()?.to_vec())
}
