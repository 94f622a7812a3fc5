//! The structs of generic nodes, node attributes, instantiation and stream memory operations.

use super::enums::hipGraphNodeType;
use super::graph_enums::*;
use super::structs::hipMemcpy3DParms;
use crate::boundary::pointer::{Address, In};

c_structs! {
    /// `reserved1` is the largest member of a union of every type's parameters.
    hipGraphNodeParams {
        kind as type: hipGraphNodeType,
        reserved0: [i32; 3],
        reserved1: [i64; 29],
        reserved2: i64,
    }

    hipMemcpyNodeParams {
        flags: i32,
        reserved: [i32; 3],
        copyParams: hipMemcpy3DParms,
    }

    HIP_MEMSET_NODE_PARAMS {
        dst: Address,
        pitch: u64,
        value: u32,
        elementSize: u32,
        width: u64,
        height: u64,
    }

    #[derive(Debug, Default)]
    hipAccessPolicyWindow {
        base_ptr: Address,
        hitProp: hipAccessProperty,
        hitRatio: f32,
        missProp: hipAccessProperty,
        num_bytes: u64,
    }

    #[derive(Debug)]
    hipGraphInstantiateParams {
        errNode_out: Address,
        flags: u64,
        result_out: hipGraphInstantiateResult,
        uploadStream: Address,
    }

    #[derive(Debug)]
    hipBatchMemOpNodeParams {
        ctx: Address,
        count: u32,
        paramArray: In<hipStreamBatchMemOpParams>,
        flags: u32,
    }
}

/// A union of six words in C. Its members for waits and for writes both have this layout.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct hipStreamBatchMemOpParams {
    pub operation: hipStreamBatchMemOpType,
    pub address: Address,
    /// An operation on 32 bits sets only the low half.
    pub value: u64,
    pub flags: u32,
    pub unused: [u64; 2],
}
