//! Launches that are described by a struct.

use super::structs::dim3;
use crate::boundary::handle::{Handle, StreamHandle};
use crate::boundary::pointer::In;
use crate::code::Function;
use crate::code::registry::KernelAddress;

c_structs! {
    hipLaunchParams {
        func: KernelAddress,
        gridDim: dim3,
        blockDim: dim3,
        args: In<In<u8>>,
        sharedMem: u64,
        stream: StreamHandle,
    }

    hipFunctionLaunchParams {
        function: Handle<Function>,
        gridDimX: u32,
        gridDimY: u32,
        gridDimZ: u32,
        blockDimX: u32,
        blockDimY: u32,
        blockDimZ: u32,
        sharedMemBytes: u32,
        hStream: StreamHandle,
        kernelParams: In<In<u8>>,
    }
}
