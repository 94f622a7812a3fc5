//! The structs that only HIP 7 has.

use super::array_structs::hipMemcpy3DOperand;
use super::graph_enums::hipLaunchAttributeID;
use super::hip_7_enums::hipMemcpySrcAccessOrder;
use super::structs::{dim3, hipExtent, hipMemLocation, hipPitchedPtr, hipPos};
use crate::boundary::handle::StreamHandle;
use crate::boundary::pointer::{Address, In};
use crate::thread::Ordinal;

c_structs! {
    hipMemcpy3DPeerParms {
        srcArray: Address,
        srcPos: hipPos,
        srcPtr: hipPitchedPtr,
        srcDevice: Ordinal,
        dstArray: Address,
        dstPos: hipPos,
        dstPtr: hipPitchedPtr,
        dstDevice: Ordinal,
        extent: hipExtent,
    }

    hipMemcpy3DBatchOp {
        src: hipMemcpy3DOperand,
        dst: hipMemcpy3DOperand,
        extent: hipExtent,
        srcAccessOrder: hipMemcpySrcAccessOrder,
        flags: u32,
    }

    hipMemcpyAttributes {
        srcAccessOrder: hipMemcpySrcAccessOrder,
        srcLocHint: hipMemLocation,
        dstLocHint: hipMemLocation,
        flags: u32,
    }

    hipLaunchAttribute {
        id: hipLaunchAttributeID,
        pad: [u8; 4],
        val: [i32; 16],
    }

    hipLaunchConfig_t {
        gridDim: dim3,
        blockDim: dim3,
        dynamicSmemBytes: u64,
        stream: StreamHandle,
        attrs: In<hipLaunchAttribute>,
        numAttrs: u32,
    }

    HIP_LAUNCH_CONFIG {
        gridDimX: u32,
        gridDimY: u32,
        gridDimZ: u32,
        blockDimX: u32,
        blockDimY: u32,
        blockDimZ: u32,
        sharedMemBytes: u32,
        hStream: StreamHandle,
        attrs: In<hipLaunchAttribute>,
        numAttrs: u32,
    }
}
