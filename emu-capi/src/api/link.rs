//! Turning SPIR-V into a code object. As in AMD's runtime, this is hipRTC's linker under other names and statuses.

use parking_lot::Mutex;

use crate::boundary::compiler;
use crate::boundary::handle::object;
use crate::prelude::*;

/// The linker's own handle, until it is destroyed. The linker is not safe for threads.
struct Link(Mutex<Option<u64>>);

object!(Link, "link", null: hipErrorInvalidValue, stale: hipErrorInvalidValue);

#[hip_api]
fn hipLinkCreate(count: u32, options: In<i32>, values: Address, link: Out<Handle<Link>>) -> Result<()> {
    link.set_with(|| {
        for index in 0..count as usize {
            values.check()?;
            require(options.at(index)? >= hipJitOptionIRtoISAOptExt, "an option is only for NVIDIA's compiler")?;
        }
        let mut state = 0;
        call("hiprtcLinkCreate", &[count.into(), (*options).0, values.0, &raw mut state as u64])?;
        Ok(Handle::of(Arc::new(Link(Mutex::new(Some(state))))))
    })
}

/// The options that follow the name are unused in AMD's runtime too.
#[hip_api]
fn hipLinkAddData(link: Handle<Link>, kind: i32, image: Address, size: u64, name: Address) -> Result<()> {
    require(!image.is_null() && size > 0, "the image is empty").or_status(hipErrorInvalidImage)?;
    let kind = spirv(kind)?;
    link.get().or_status(hipErrorInvalidHandle)?.call("hiprtcLinkAddData", &[kind, image.0, size, name.0])
}

#[hip_api]
fn hipLinkAddFile(link: Handle<Link>, kind: i32, path: Address) -> Result<()> {
    link.check().or_status(hipErrorInvalidHandle)?;
    path.check()?;
    link.get()?.call("hiprtcLinkAddFile", &[spirv(kind)?, path.0])
}

/// The code object lasts as long as the link.
#[hip_api]
fn hipLinkComplete(link: Handle<Link>, code: Out<Address>, size: Out<u64>) -> Result<()> {
    code.check().and(size.check())?;
    link.get()?.call("hiprtcLinkComplete", &[(*code).0, (*size).0])
}

#[hip_api]
fn hipLinkDestroy(link: Handle<Link>) -> Result<()> {
    link.destroy()?.0.lock().take().map_or(Ok(()), |state| call("hiprtcLinkDestroy", &[state]))
}

impl Link {
    fn call(&self, name: &str, arguments: &[u64]) -> Result<()> {
        let state = self.0.lock();
        call(name, &[&[state.ok_or(invalid("the link has been destroyed"))?], arguments].concat())
    }
}

fn call(name: &str, arguments: &[u64]) -> Result<()> {
    match compiler::call(name, arguments)? as i32 {
        0 => Ok(()),
        status => Err(hipErrorInvalidConfiguration.because(format!("{name} failed with status {status}"))),
    }
}

fn spirv(kind: i32) -> Result<u64> {
    require(kind == hipJitInputSpirv, "only SPIR-V can be linked").and(Ok(kind as u64))
}
