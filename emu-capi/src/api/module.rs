//! Device code that the program loads itself.

use std::collections::HashMap;

use emu_core::Device;
use parking_lot::Mutex;

use crate::boundary::handle::object;
use crate::code::{Function, Program};
use crate::prelude::*;

struct Module {
    program: Arc<Program>,
    device: &'static Device,
    /// The kernels that have been asked for.
    functions: Mutex<HashMap<String, Handle<Function>>>,
}

object!(Module, "module", null: hipErrorInvalidHandle, stale: hipErrorNotFound);

#[hip_api]
fn hipModuleLoad(module: Out<Handle<Module>>, path: Text) -> Result<()> {
    module.set_with(|| {
        let file = path.as_path()?;
        require(!file.as_os_str().is_empty(), "the path is empty")?;
        let image = std::fs::read(file).map_err(|error| hipErrorFileNotFound.because(error.to_string()));
        image.and_then(|image| load(&image)).map_err(|error| error.about(path))
    })
}

#[hip_api]
fn hipModuleLoadData(module: Out<Handle<Module>>, image: Address) -> Result<()> {
    module.set_with(|| load(Program::image_at(image)?))
}

/// The options are for a compiler of PTX. AMD's runtime ignores them too.
#[hip_api]
fn hipModuleLoadDataEx(
    module: Out<Handle<Module>>,
    image: Address,
    _count: u32,
    _options: Address,
    _values: Address,
) -> Result<()> {
    hipModuleLoadData(module, image)
}

fn load(image: &[u8]) -> Result<Handle<Module>> {
    let device = current_device();
    let program = Arc::new(Program::loaded(device, image)?);
    Ok(Handle::of(Arc::new(Module { program, device, functions: Mutex::default() })))
}

/// Launches that are under way keep their code.
#[hip_api]
fn hipModuleUnload(module: Handle<Module>) -> Result<()> {
    module.destroy()?.functions.lock().drain().try_for_each(|(_, function)| function.destroy().map(drop))
}

#[hip_api]
fn hipModuleGetFunction(function: Out<Handle<Function>>, module: Handle<Module>, name: Text) -> Result<()> {
    function.set_with(|| {
        let (name, module) = (symbol_name(name)?, module.get()?);
        let mut functions = module.functions.lock();
        if let Some(&known) = functions.get(&name) {
            return Ok(known);
        }
        let found = Function::new(module.program.clone(), name.clone());
        found.on(module.device).or_status(hipErrorNotFound)?;
        Ok(*functions.entry(name).or_insert(Handle::of(found)))
    })
}

#[hip_api]
fn hipModuleGetGlobal(address: Out<Address>, bytes: Out<u64>, module: Handle<Module>, name: Text) -> Result<()> {
    address.check().or(bytes.check())?;
    let (name, module) = (symbol_name(name)?, module.get()?);
    let variable = module.program.variable(module.device, &name)?;
    address.set_if_given(Address(variable.address));
    bytes.set_if_given(variable.size);
    Ok(())
}

fn symbol_name(name: Text) -> Result<String> {
    let name = name.get()?;
    require(!name.is_empty(), "the name is empty").and(Ok(name.into_owned()))
}
