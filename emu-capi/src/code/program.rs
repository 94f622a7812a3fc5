//! One unit of device code: a fat binary that the program registered, or a module that it loaded.

use std::collections::HashMap;

use emu_core::{Allocation, Device, MemoryKind, PAGE};
use emu_engine::{LoadError, Module, Variable, demangle};
use emu_isa::Image;
use parking_lot::Mutex;

use super::PerDevice;
use crate::boundary::error::Error;
use crate::boundary::foreign;
use crate::prelude::*;

/// Ends the name of the symbol that holds a managed variable's initial value. The variable's own symbol is a pointer.
const INITIAL_VALUE: &str = ".managed";

pub struct Program {
    /// Where a fat binary lies in the process. A module has none: it is loaded at once, for one device.
    image: Option<Address>,
    modules: PerDevice<Arc<Module>>,
    managed: Mutex<HashMap<String, Managed>>,
}

/// A `__managed__` variable: one piece of memory, to which each device's code points.
struct Managed {
    variable: Variable,
    _storage: Allocation,
}

impl Program {
    pub fn registered(image: Address) -> Self {
        Self::new(Some(image))
    }

    pub fn loaded(device: &'static Device, image: &[u8]) -> Result<Self> {
        let (program, module) = (Self::new(None), Module::load(device, image)?);
        for symbol in module.variable_names() {
            if let Some((name, initial)) = symbol.strip_suffix(INITIAL_VALUE).zip(module.variable(symbol)) {
                program.add_managed(name, Address(initial.address), initial.size, PAGE)?;
            }
        }
        program.modules.get_or_make(device, || program.link_managed(module))?;
        Ok(program)
    }

    fn new(image: Option<Address>) -> Self {
        Self { image, modules: PerDevice::new(), managed: Mutex::default() }
    }

    /// The bytes of a fat binary.
    pub fn image(&self) -> Result<&'static [u8]> {
        Self::image_at(self.image.ok_or(hipErrorInvalidDevice.because("the module was loaded for another device"))?)
    }

    /// The image that starts at an address. C gives no length: the headers do.
    pub fn image_at(start: Address) -> Result<&'static [u8]> {
        start.check()?;
        let size = Image::measure(|size| foreign::bytes_at(start, size).ok()).map_err(LoadError::from)?;
        foreign::bytes_at(start, size)
    }

    pub fn module(&self, device: &'static Device) -> Result<&Arc<Module>> {
        self.modules.get_or_make(device, || self.link_managed(Module::load(device, self.image()?)?))
    }

    pub fn variable(&self, device: &'static Device, name: &str) -> Result<Variable> {
        let managed = self.managed.lock().get(name).map(|managed| managed.variable);
        let found = managed.or(self.module(device)?.variable(name));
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

    fn link_managed(&self, module: Arc<Module>) -> Result<Arc<Module>> {
        for (name, managed) in self.managed.lock().iter() {
            if let Some(slot) = module.variable(name) {
                foreign::store_pointer(slot, Address(managed.variable.address))?;
            }
        }
        Ok(module)
    }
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
