//! What profilers and debuggers ask of the runtime.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString};

use parking_lot::Mutex;

use crate::boundary::log;
use crate::code::Function;
use crate::code::registry::KernelAddress;
use crate::prelude::*;

/// The calls in the order of their `hip_api_id_t`, from 1, as HIP 6 numbers them. Those of HIP 7 follow.
const CALLS: &str = include_str!("call_ids.txt");

/// AMD's names for the commands of OpenCL, which number them from `FIRST_COMMAND`.
const COMMANDS: &str = "KernelExecution Task NativeKernel CopyDeviceToHost CopyHostToDevice CopyDeviceToDevice \
    ReadImage WriteImage CopyImage CopyImageToBuffer CopyBufferToImage MapBuffer MapImage UnmapMemObject Marker \
    AcquireGLObjects ReleaseGLObjects CopyDeviceToHost2D CopyHostToDevice2D CopyDeviceToDevice2D User Barrier \
    MigrateMemObjects FillBuffer FillImage SvmFree SvmMemcpy SvmMemFill SvmMap SvmUnmap";
const FIRST_COMMAND: u32 = 0x11f0;

#[hip_api]
fn hipApiName(id: u32) -> Text {
    lasting(word_at(CALLS, 1, (RELEASE.call_id_in_hip_6)(id)).unwrap_or("unknown"))
}

#[hip_api]
fn hipGetCmdName(command: u32) -> Text {
    lasting(match command {
        0 => "InternalMarker",
        0x4501 => "StreamWait",
        0x4502 => "StreamWrite",
        _ => word_at(COMMANDS, FIRST_COMMAND, command).unwrap_or("Unknown command kind"),
    })
}

#[hip_api]
fn hipKernelNameRef(function: Handle<Function>) -> Text {
    function.get().map(|function| lasting(function.name())).unwrap_or_default()
}

#[hip_api]
fn hipKernelNameRefByPtr(kernel: KernelAddress, _stream: StreamHandle) -> Text {
    kernel.get().map(|function| lasting(function.name())).unwrap_or_default()
}

/// AMD's runtime refuses both too.
#[hip_api(alias = "hipProfilerStop")]
fn hipProfilerStart() -> Result<()> {
    Err(emu_core::Error::NotSupported("starting or stopping a profiler").into())
}

/// This is roctracer's way in. Its records have the layout of one build of AMD's runtime, and times from a GPU.
#[hip_api]
fn hipRegisterTracerCallback(callback: Address) {
    if !callback.is_null() {
        let refusal = hipErrorNotSupported.because("a tracer is never called: HIPEMU_LOG=1 prints each call instead");
        log::announce("hipRegisterTracerCallback", &refusal.announced());
    }
}

#[hip_api]
fn amd_dbgapi_get_build_name() -> Text {
    lasting(concat!("hipemu ", env!("CARGO_PKG_VERSION")))
}

/// Empty, like `HIP_VERSION_GITHASH` in a build from a source archive.
#[hip_api]
fn amd_dbgapi_get_git_hash() -> Text {
    c"".into()
}

/// Zero, like `HIP_VERSION_BUILD_ID` in such a build.
#[hip_api]
fn amd_dbgapi_get_build_id() -> usize {
    0
}

/// The word that has `number` in a list that counts from `first`. A dash stands for a number without one.
fn word_at(list: &str, first: u32, number: u32) -> Option<&str> {
    list.split_whitespace().nth(number.checked_sub(first)? as usize).filter(|&word| word != "-")
}

/// A C string that is never freed, since tools keep names for longer than kernels live. Each text is stored once.
pub fn lasting(text: &str) -> Text {
    static STORED: Mutex<BTreeSet<&CStr>> = Mutex::new(BTreeSet::new());
    let (text, mut stored) = (CString::new(text).unwrap_or_default(), STORED.lock());
    let kept = stored.get(&*text).copied().unwrap_or_else(|| Box::leak(text.into()));
    stored.insert(kept);
    kept.into()
}
