//! The structs that describe textures and surfaces, for the runtime's interface and for the driver's.

use bytemuck::Zeroable;

use super::image_enums::*;
use super::structs::hipChannelFormatDesc;
use crate::boundary::pointer::Address;

c_structs! {
    #[derive(Debug)]
    hipResourceDesc {
        resType: hipResourceType,
        res: Resource,
    }

    #[derive(Debug)]
    HIP_RESOURCE_DESC {
        resType: hipResourceType,
        res: DriverResource,
        flags: u32,
    }

    #[derive(Debug)]
    hipTextureDesc {
        addressMode: [hipTextureAddressMode; 3],
        filterMode: hipTextureFilterMode,
        readMode: hipTextureReadMode,
        sRGB: i32,
        borderColor: [f32; 4],
        normalizedCoords: i32,
        maxAnisotropy: u32,
        mipmapFilterMode: hipTextureFilterMode,
        mipmapLevelBias: f32,
        minMipmapLevelClamp: f32,
        maxMipmapLevelClamp: f32,
    }

    #[derive(Debug)]
    HIP_TEXTURE_DESC {
        addressMode: [hipTextureAddressMode; 3],
        filterMode: hipTextureFilterMode,
        flags: u32,
        maxAnisotropy: u32,
        mipmapFilterMode: hipTextureFilterMode,
        mipmapLevelBias: f32,
        minMipmapLevelClamp: f32,
        maxMipmapLevelClamp: f32,
        borderColor: [f32; 4],
        reserved: [i32; 12],
    }

    /// `HIP_RESOURCE_VIEW_DESC` is the same, with reserved words after it.
    #[derive(Debug)]
    hipResourceViewDesc {
        format: hipResourceViewFormat,
        width: u64,
        height: u64,
        depth: u64,
        firstMipmapLevel: u32,
        lastMipmapLevel: u32,
        firstLayer: u32,
        lastLayer: u32,
    }

    textureReference {
        normalized: i32,
        readMode: hipTextureReadMode,
        filterMode: hipTextureFilterMode,
        addressMode: [hipTextureAddressMode; 3],
        channelDesc: hipChannelFormatDesc,
        sRGB: i32,
        maxAnisotropy: u32,
        mipmapFilterMode: hipTextureFilterMode,
        mipmapLevelBias: f32,
        minMipmapLevelClamp: f32,
        maxMipmapLevelClamp: f32,
        textureObject: Address,
        numChannels: u32,
        format: hipArray_Format,
    }
}

/// The members of a union, laid over each other. An array has only its handle, and linear memory's width is in bytes.
#[derive(Clone, Copy, Debug, Zeroable)]
#[repr(C)]
pub struct Resource {
    pub memory: Address,
    pub channels: hipChannelFormatDesc,
    pub width: u64,
    pub height: u64,
    pub pitch: u64,
}

/// Likewise.
#[derive(Clone, Copy, Debug, Zeroable)]
#[repr(C)]
pub struct DriverResource {
    pub memory: Address,
    pub format: hipArray_Format,
    pub channels: u32,
    pub width: u64,
    pub height: u64,
    pub pitch: u64,
    pub reserved: [u64; 11],
}
