//! The structs that describe arrays, and the copies that can reach them.

use super::enums::hipMemoryType;
use super::image_enums::hipArray_Format;
use super::structs::hipChannelFormatDesc;
use crate::boundary::pointer::Address;

c_structs! {
    #[derive(Debug)]
    HIP_ARRAY_DESCRIPTOR {
        Width: u64,
        Height: u64,
        Format: hipArray_Format,
        NumChannels: u32,
    }

    #[derive(Debug)]
    HIP_ARRAY3D_DESCRIPTOR {
        Width: u64,
        Height: u64,
        Depth: u64,
        Format: hipArray_Format,
        NumChannels: u32,
        Flags: u32,
    }

    hipMipmappedArray {
        data: Address,
        desc: hipChannelFormatDesc,
        kind as type: u32,
        width: u32,
        height: u32,
        depth: u32,
        min_mipmap_level: u32,
        max_mipmap_level: u32,
        flags: u32,
        format: hipArray_Format,
        num_channels: u32,
    }

    hip_Memcpy2D {
        srcXInBytes: u64,
        srcY: u64,
        srcMemoryType: hipMemoryType,
        srcHost: Address,
        srcDevice: Address,
        srcArray: Address,
        srcPitch: u64,
        dstXInBytes: u64,
        dstY: u64,
        dstMemoryType: hipMemoryType,
        dstHost: Address,
        dstDevice: Address,
        dstArray: Address,
        dstPitch: u64,
        WidthInBytes: u64,
        Height: u64,
    }

    #[derive(Debug)]
    HIP_MEMCPY3D {
        srcXInBytes: u64,
        srcY: u64,
        srcZ: u64,
        srcLOD: u64,
        srcMemoryType: hipMemoryType,
        srcHost: Address,
        srcDevice: Address,
        srcArray: Address,
        srcPitch: u64,
        srcHeight: u64,
        dstXInBytes: u64,
        dstY: u64,
        dstZ: u64,
        dstLOD: u64,
        dstMemoryType: hipMemoryType,
        dstHost: Address,
        dstDevice: Address,
        dstArray: Address,
        dstPitch: u64,
        dstHeight: u64,
        WidthInBytes: u64,
        Height: u64,
        Depth: u64,
    }
}

/// What a `hipArray_t` points to. Only HIP 5's headers show it.
#[repr(C)]
pub struct hipArray {
    pub data: Address,
    pub desc: hipChannelFormatDesc,
    pub kind: u32,
    pub size: [u32; 3],
    pub Format: hipArray_Format,
    pub NumChannels: u32,
    pub isDrv: bool,
    pub textureType: u32,
    pub flags: u32,
}

/// `HIP_MEMCPY3D` as HIP 5 has it, with sizes of 32 bits.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct NarrowMemcpy3D {
    pub src: NarrowEnd,
    pub dst: NarrowEnd,
    pub size: [u32; 3],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct NarrowEnd {
    pub position: [u32; 3],
    pub level: u32,
    pub memoryType: hipMemoryType,
    pub host: Address,
    pub device: Address,
    pub array: Address,
    pub pitch: u32,
    pub height: u32,
}

/// New in HIP 7. The two members of its union are laid over each other.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C)]
pub struct hipMemcpy3DOperand {
    pub kind: u32,
    /// A pointer or an array.
    pub memory: Address,
    /// In a pointer's memory, the elements in a row and the rows in a slice. In an array, where the box starts.
    pub numbers: [u64; 3],
}
