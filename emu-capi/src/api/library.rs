//! The libraries of HIP 7: modules that load on each device at their first use there. A kernel is a function.

use super::tools::lasting;
use crate::boundary::handle::{Identity, object};
use crate::code::{Function, Kernels, Program, Source};
use crate::prelude::*;

struct Library(Kernels);

object!(Library, "library", null: hipErrorInvalidValue, stale: hipErrorInvalidHandle,
    // A kernel knows only its program, and finds its library by that.
    fn identity(&self) -> Identity {
        (Arc::as_ptr(self.0.program()) as u64, 0)
    }
);

/// Since the image is copied, the library options change nothing.
#[hip_api]
fn hipLibraryLoadData(
    library: Out<Handle<Library>>,
    image: Address,
    _jit_options: Address,
    _jit_values: Address,
    jit_option_count: u32,
) -> Result<()> {
    library.set_with(|| load(Program::image_at(image)?.into(), jit_option_count))
}

#[hip_api]
fn hipLibraryLoadFromFile(
    library: Out<Handle<Library>>,
    path: Text,
    _jit_options: Address,
    _jit_values: Address,
    jit_option_count: u32,
) -> Result<()> {
    let unreadable = |error: std::io::Error| hipErrorInvalidValue.because(error.to_string()).about(path);
    library.set_with(|| load(std::fs::read(path.as_path()?).map_err(unreadable)?, jit_option_count))
}

fn load(image: Vec<u8>, jit_option_count: u32) -> Result<Handle<Library>> {
    require(jit_option_count == 0, "AMD's runtime takes no options for a compiler")?;
    Ok(Handle::of(Arc::new(Library(Kernels::new(Program::new(Source::Copied(image)))))))
}

#[hip_api]
fn hipLibraryUnload(library: Handle<Library>) -> Result<()> {
    library.destroy()?.0.unload()
}

#[hip_api]
fn hipLibraryGetKernel(kernel: Out<Handle<Function>>, library: Handle<Library>, name: Text) -> Result<()> {
    kernel.set_with(|| library.get()?.0.named(&name.get()?, current_device()))
}

#[hip_api]
fn hipLibraryGetKernelCount(count: Out<u32>, library: Handle<Library>) -> Result<()> {
    count.set_with(|| Ok(library.get()?.0.names(current_device())?.len() as u32))
}

#[hip_api]
fn hipLibraryEnumerateKernels(kernels: OutArray<Handle<Function>>, room: u32, library: Handle<Library>) -> Result<()> {
    kernels.check()?;
    let (library, device) = (library.get()?, current_device());
    let names = library.0.names(device)?;
    let found = names.iter().take(room as usize).map(|name| library.0.named(name, device));
    kernels.fill_from(found.collect::<Result<Vec<_>>>()?)
}

#[hip_api]
fn hipKernelGetLibrary(library: Out<Handle<Library>>, kernel: Handle<Function>) -> Result<()> {
    library.set_with(|| library_of(kernel))
}

#[hip_api]
fn hipKernelGetName(name: Out<Text>, kernel: Handle<Function>) -> Result<()> {
    name.set_with(|| library_of(kernel).and_then(|_| Ok(lasting(kernel.get()?.name()))))
}

fn library_of(kernel: Handle<Function>) -> Result<Handle<Library>> {
    require(!kernel.is_null(), "the kernel is null")?;
    let alike = Library(Kernels::new(kernel.get()?.program().clone()));
    Handle::find(&alike).ok_or(hipErrorInvalidHandle.because("the kernel belongs to no library"))
}
