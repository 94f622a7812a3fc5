//! The calls of hipRTC, which the runtimes of HIP 5 and 6 export too. AMD's compiler library does the work.

use crate::boundary::{compiler, log};
use crate::prelude::*;

const HIPRTC_ERROR_INTERNAL_ERROR: u64 = 11;

macro_rules! forwarded {
    ($($name:ident($($argument:ident),*);)*) => {$(
        #[hip_api]
        fn $name($($argument: Address),*) -> i32 {
            forward(stringify!($name), &[$($argument.0),*]).unwrap_or(HIPRTC_ERROR_INTERNAL_ERROR) as i32
        }
    )*};
}

forwarded! {
    hiprtcVersion(major, minor);
    hiprtcCreateProgram(program, source, name, header_count, headers, header_names);
    hiprtcDestroyProgram(program);
    hiprtcAddNameExpression(program, expression);
    hiprtcCompileProgram(program, option_count, options);
    hiprtcGetLoweredName(program, expression, name);
    hiprtcGetProgramLog(program, log);
    hiprtcGetProgramLogSize(program, size);
    hiprtcGetCode(program, code);
    hiprtcGetCodeSize(program, size);
    hiprtcGetBitcode(program, bitcode);
    hiprtcGetBitcodeSize(program, size);
    hiprtcLinkCreate(option_count, options, values, state);
    hiprtcLinkAddFile(state, kind, path, option_count, options, values);
    hiprtcLinkAddData(state, kind, image, size, name, option_count, options, values);
    hiprtcLinkComplete(state, code, size);
    hiprtcLinkDestroy(state);
}

#[hip_api]
fn hiprtcGetErrorString(status: u32) -> Address {
    let without_library = c"HIPRTC_ERROR_INTERNAL_ERROR".as_ptr() as u64;
    Address(forward("hiprtcGetErrorString", &[status.into()]).unwrap_or(without_library))
}

/// Only a build of AMD's runtime holds the precompiled header, which suits only its own compiler.
#[hip_api]
fn __hipGetPCH(header: Out<Address>, size: Out<u32>) {
    if compiler::call("__hipGetPCH", &[(*header).0, (*size).0]).is_err() {
        let refusal = hipErrorNotFound.because("there is no precompiled header: include <hip/hip_runtime.h> instead");
        log::announce("__hipGetPCH", &refusal.announced());
        header.set_if_given(Address::NULL);
        size.set_if_given(0);
    }
}

fn forward(name: &str, arguments: &[u64]) -> Option<u64> {
    compiler::call(name, arguments).inspect_err(|error| log::announce(name, error)).ok()
}
