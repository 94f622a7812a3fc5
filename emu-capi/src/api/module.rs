//! Device code that the program loads itself.

use emu_core::Device;

use crate::boundary::error::Error;
use crate::boundary::handle::object;
use crate::code::{Function, Kernels, Program};
use crate::prelude::*;

pub struct Module {
    kernels: Kernels,
    device: &'static Device,
}

object!(Module, "module", null: hipErrorInvalidHandle, stale: hipErrorNotFound);

impl Module {
    pub fn variable(&self, name: &str) -> Result<emu_engine::Variable> {
        self.kernels.program().variable(self.device, name)
    }
}

#[hip_api]
fn hipModuleLoad(module: Out<Handle<Module>>, path: Text) -> Result<()> {
    module.set_with(|| {
        let file = path.as_path()?;
        require(!file.as_os_str().is_empty(), "the path is empty")?;
        let image = std::fs::read(file).map_err(|error| hipErrorFileNotFound.because(error.to_string()));
        image.and_then(|image| load(&image)).map_err(|error| error.about(path))
    })
}

#[hip_api(alias = "hipModuleLoadFatBinary")]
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
    let mut program = Program::loaded(device, image);
    if let Err(Error { status: status @ hipErrorNoBinaryForGpu, .. }) = &mut program {
        *status = RELEASE.foreign_module;
    }
    Ok(Handle::of(Arc::new(Module { kernels: Kernels::new(program?), device })))
}

#[hip_api]
fn hipModuleUnload(module: Handle<Module>) -> Result<()> {
    module.destroy()?.kernels.unload()
}

#[hip_api]
fn hipModuleGetFunction(function: Out<Handle<Function>>, module: Handle<Module>, name: Text) -> Result<()> {
    function.set_with(|| {
        let (name, module) = (symbol_name(name)?, module.get()?);
        module.kernels.named(&name, module.device)
    })
}

#[hip_api]
fn hipModuleGetFunctionCount(count: Out<u32>, module: Handle<Module>) -> Result<()> {
    count.set_with(|| {
        let module = module.get()?;
        Ok(module.kernels.names(module.device)?.len() as u32)
    })
}

#[hip_api]
fn hipModuleGetGlobal(address: Out<Address>, bytes: Out<u64>, module: Handle<Module>, name: Text) -> Result<()> {
    address.check().or(bytes.check())?;
    let (name, module) = (symbol_name(name)?, module.get()?);
    let variable = module.variable(&name)?;
    address.set_if_given(Address(variable.address));
    bytes.set_if_given(variable.size);
    Ok(())
}

pub fn symbol_name(name: Text) -> Result<String> {
    let name = name.get()?;
    require(!name.is_empty(), "the name is empty").and(Ok(name.into_owned()))
}
