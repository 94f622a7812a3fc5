//! The smaller structs, and the functions that programs hand us.

use emu_core::Dim3;

use super::enums::*;
use super::status::Status;
use crate::boundary::handle::StreamHandle;
use crate::boundary::pointer::{Address, In};
use crate::thread::Ordinal;

pub type hipHostFn_t = Option<extern "C" fn(Address)>;
pub type hipStreamCallback_t = Option<extern "C" fn(StreamHandle, Status, Address)>;

c_structs! {
    dim3 {
        x: u32,
        y: u32,
        z: u32,
    }

    #[derive(Debug)]
    hipPointerAttribute_t {
        kind as type: hipMemoryType,
        device: Ordinal,
        devicePointer: Address,
        hostPointer: Address,
        isManaged: i32,
        allocationFlags: u32,
    }

    #[derive(Debug, Default)]
    hipChannelFormatDesc {
        x: i32,
        y: i32,
        z: i32,
        w: i32,
        f: hipChannelFormatKind,
    }

    #[derive(Debug)]
    hipPitchedPtr {
        ptr: Address,
        pitch: u64,
        xsize: u64,
        ysize: u64,
    }

    #[derive(Debug)]
    hipPos {
        x: u64,
        y: u64,
        z: u64,
    }

    #[derive(Debug)]
    hipExtent {
        width: u64,
        height: u64,
        depth: u64,
    }

    #[derive(Debug)]
    hipMemcpy3DParms {
        srcArray: Address,
        srcPos: hipPos,
        srcPtr: hipPitchedPtr,
        dstArray: Address,
        dstPos: hipPos,
        dstPtr: hipPitchedPtr,
        extent: hipExtent,
        kind: hipMemcpyKind,
    }

    #[derive(Debug)]
    hipMemsetParams {
        dst: Address,
        elementSize: u32,
        height: u64,
        pitch: u64,
        value: u32,
        width: u64,
    }

    #[derive(Debug)]
    hipHostNodeParams {
        function as fn: hipHostFn_t,
        userData: Address,
    }

    #[derive(Debug)]
    hipKernelNodeParams {
        blockDim: dim3,
        extra: In<In<u8>>,
        func: Address,
        gridDim: dim3,
        kernelParams: In<In<u8>>,
        sharedMemBytes: u32,
    }

    #[derive(Debug)]
    hipMemLocation {
        kind as type: hipMemLocationType,
        id: Ordinal,
    }

    hipMemAccessDesc {
        location: hipMemLocation,
        flags: hipMemAccessFlags,
    }

    #[derive(Debug)]
    hipMemPoolProps {
        allocType: hipMemAllocationType,
        handleTypes: super::hipMemAllocationHandleType,
        location: hipMemLocation,
        win32SecurityAttributes: Address,
        maxSize: u64,
        reserved: [u8; 56],
    }

    #[derive(Debug)]
    hipMemAllocNodeParams {
        poolProps: hipMemPoolProps,
        accessDescs: In<hipMemAccessDesc>,
        accessDescCount: usize,
        bytesize: u64,
        dptr: Address,
    }

    #[derive(Debug)]
    hipFuncAttributes {
        binaryVersion: i32,
        cacheModeCA: i32,
        constSizeBytes: u64,
        localSizeBytes: u64,
        maxDynamicSharedSizeBytes: i32,
        maxThreadsPerBlock: i32,
        numRegs: i32,
        preferredShmemCarveout: i32,
        ptxVersion: i32,
        sharedSizeBytes: u64,
    }
}

impl From<dim3> for Dim3 {
    fn from(dim3 { x, y, z }: dim3) -> Self {
        Self { x, y, z }
    }
}

impl From<[u32; 3]> for dim3 {
    fn from([x, y, z]: [u32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl std::fmt::Debug for dim3 {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", Dim3::from(*self))
    }
}

impl From<hipExtent> for emu_core::Extent {
    fn from(hipExtent { width, height, depth }: hipExtent) -> Self {
        Self { width, height, depth }
    }
}
