//! One unit of device code: a fat binary that the program registered, or a module or a library that it loaded.

use std::collections::HashMap;

use emu_core::{Allocation, Device, MemoryKind, PAGE};
use emu_engine::{LoadError, Module, Variable};
use emu_isa::Image;
use emu_isa::demangle;
use parking_lot::Mutex;

use super::{Archived, PerDevice};
use crate::boundary::error::Error;
use crate::boundary::foreign;
use crate::prelude::*;

/// Ends the name of the symbol that holds a managed variable's initial value. The variable's own symbol is a pointer.
const INITIAL_VALUE: &str = ".managed";

pub struct Program {
    source: Source,
    modules: PerDevice<Arc<Module>>,
    managed: Mutex<HashMap<String, Managed>>,
}

/// Where the code is, for a device that has not used it yet.
pub enum Source {
    /// A fat binary in the process.
    Linked(Address),
    Archived(Archived),
    /// The copy that a library keeps.
    Copied(Vec<u8>),
    /// A module is loaded at once, for one device.
    Gone,
}

/// A `__managed__` variable: one piece of memory, to which each device's code points.
struct Managed {
    variable: Variable,
    _storage: Allocation,
}

impl Program {
    pub fn new(source: Source) -> Arc<Self> {
        Arc::new(Self { source, modules: PerDevice::new(), managed: Mutex::default() })
    }

    pub fn loaded(device: &'static Device, image: &[u8]) -> Result<Arc<Self>> {
        let program = Self::new(Source::Gone);
        program.modules.get_or_make(device, || program.load(device, image))?;
        Ok(program)
    }

    /// The targets of a registered program, as far as any model can use them.
    pub fn targets(&self) -> Vec<String> {
        match self.source {
            Source::Linked(start) => Self::image_at(start).map(targets_of).unwrap_or_default(),
            Source::Archived(archived) => archived.targets().unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    /// The image that starts at an address. C gives no length: the headers do.
    pub fn image_at(start: Address) -> Result<&'static [u8]> {
        start.check()?;
        let size = Image::measure(|size| foreign::bytes_at(start, size).ok()).map_err(LoadError::from)?;
        foreign::bytes_at(start, size)
    }

    pub fn module(&self, device: &'static Device) -> Result<&Arc<Module>> {
        self.modules.get_or_make(device, || match &self.source {
            Source::Linked(start) => self.load(device, Self::image_at(*start)?),
            Source::Archived(archived) => self.load(device, &archived.code_for(device.model().target_id)?),
            Source::Copied(image) => self.load(device, image),
            Source::Gone => Err(hipErrorInvalidDevice.because("the module was loaded for another device")),
        })
    }

    /// Runs the destructors of its device variables, on each device that has loaded it.
    pub fn destruct(&self) -> Result<()> {
        Ok(self.modules.made().try_for_each(Module::destruct)?)
    }

    pub fn variable(&self, device: &'static Device, name: &str) -> Result<Variable> {
        let module = self.module(device)?;
        let found = self.managed.lock().get(name).map(|managed| managed.variable).or(module.variable(name));
        found.ok_or_else(|| hipErrorNotFound.because(format!("the code has no variable {:?}", demangle(name))))
    }

    /// Gives a managed variable its memory and its initial value, and returns its address.
    pub fn add_managed(&self, name: &str, initial: Address, size: u64, alignment: u64) -> Result<Address> {
        crate::process::check_devices()?;
        let alignment = alignment.max(PAGE);
        let mut storage = current_device().allocate(MemoryKind::Managed, size.max(1) + (alignment - PAGE), 0)?;
        let address = storage.address().next_multiple_of(alignment);
        let offset = (address - storage.address()) as usize;
        storage.bytes_mut()[offset..][..size as usize].copy_from_slice(foreign::bytes_at(initial, size as usize)?);
        self.managed.lock().insert(name.into(), Managed { variable: Variable { address, size }, _storage: storage });
        Ok(Address(address))
    }

    /// Lets the managed variables outlive this program: static destructors run after unregistration, and use them.
    pub fn leak_managed(&self) {
        self.managed.lock().drain().for_each(|(_, managed)| std::mem::forget(managed));
    }

    fn load(&self, device: &'static Device, image: &[u8]) -> Result<Arc<Module>> {
        let module = Module::load(device, image)?;
        // Only a fat binary's managed variables have been registered.
        for symbol in module.variable_names() {
            if let Some((name, initial)) = symbol.strip_suffix(INITIAL_VALUE).zip(module.variable(symbol))
                && !self.managed.lock().contains_key(name)
            {
                self.add_managed(name, Address(initial.address), initial.size, PAGE)?;
            }
        }
        for (name, managed) in self.managed.lock().iter() {
            if let Some(slot) = module.variable(name) {
                foreign::store_pointer(slot, Address(managed.variable.address))?;
            }
        }
        module.construct()?;
        Ok(module)
    }
}

/// None, if the image is damaged.
pub fn targets_of(image: &[u8]) -> Vec<String> {
    Image::parse(image).map(|image| image.targets()).unwrap_or_default()
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        let status = match error {
            LoadError::Runtime(error) => return error.into(),
            LoadError::NoCodeForDevice { .. } => hipErrorNoBinaryForGpu,
            LoadError::Format(_) => hipErrorInvalidImage,
        };
        status.because(error.to_string()).announced()
    }
}
