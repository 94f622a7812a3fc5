//! Creating, describing and freeing arrays, with or without mipmaps.

#![allow(non_snake_case)]

use emu_core::{Array, ArrayShape, Device, TexelFormat};

use crate::boundary::handle::{for_ever, object};
use crate::prelude::*;

/// The levels of a mipmapped array, largest first.
pub struct Mipmap(pub Vec<Arc<Array>>);

object!(Array, "array", null: hipErrorInvalidHandle, stale: hipErrorInvalidHandle,
    fn address(&self) -> Option<Address> {
        RELEASE.shows_array_fields.then(|| for_ever(array_fields(self)))
    }
);

object!(Mipmap, "mipmapped array", null: hipErrorInvalidHandle, stale: hipErrorInvalidValue,
    fn address(&self) -> Option<Address> {
        let hipArray { data, desc, kind, size: [width, height, depth], Format: format, flags, .. } =
            array_fields(&self.0[0]);
        Some(for_ever(hipMipmappedArray {
            data, desc, kind, width, height, depth, flags, format,
            min_mipmap_level: 0,
            max_mipmap_level: self.0.len() as u32 - 1,
            num_channels: self.0[0].format.channels,
        }))
    }
);

fn array_fields(array: &Array) -> hipArray {
    let Array { shape, format, flags, .. } = *array;
    hipArray {
        data: Address(array.address),
        desc: format.into(),
        kind: 0,
        size: [shape.width, shape.height, shape.depth].map(|size| size as u32),
        Format: format.into(),
        NumChannels: format.channels,
        isDrv: false,
        textureType: 0,
        flags,
    }
}

#[hip_api]
fn hipMallocArray(
    array: Out<Handle<Array>>,
    channels: In<hipChannelFormatDesc>,
    width: u64,
    height: u64,
    flags: u32,
) -> Result<()> {
    hipMalloc3DArray(array, channels, hipExtent { width, height, depth: 0 }, flags)
}

#[hip_api]
fn hipMalloc3DArray(
    array: Out<Handle<Array>>,
    channels: In<hipChannelFormatDesc>,
    size: hipExtent,
    flags: u32,
) -> Result<()> {
    array.set_with(|| Ok(Handle::of(allocate(size, channels.get()?.format()?, 1, flags)?.remove(0))))
}

#[hip_api]
fn hipArrayCreate(array: Out<Handle<Array>>, description: In<HIP_ARRAY_DESCRIPTOR>) -> Result<()> {
    let HIP_ARRAY_DESCRIPTOR { Width, Height, Format, NumChannels } = description.get()?;
    hipArray3DCreate(
        array,
        In::to(&[HIP_ARRAY3D_DESCRIPTOR { Width, Height, Depth: 0, Format, NumChannels, Flags: 0 }]),
    )
}

#[hip_api]
fn hipArray3DCreate(array: Out<Handle<Array>>, description: In<HIP_ARRAY3D_DESCRIPTOR>) -> Result<()> {
    array.set_with(|| Ok(Handle::of(allocate_described(description.get()?, 1)?.remove(0))))
}

#[hip_api]
fn hipMallocMipmappedArray(
    mipmap: Out<Handle<Mipmap>>,
    channels: In<hipChannelFormatDesc>,
    size: hipExtent,
    levels: u32,
    flags: u32,
) -> Result<()> {
    mipmap.set_with(|| Ok(Handle::of(Arc::new(Mipmap(allocate(size, channels.get()?.format()?, levels, flags)?)))))
}

#[hip_api]
fn hipMipmappedArrayCreate(
    mipmap: Out<Handle<Mipmap>>,
    description: In<HIP_ARRAY3D_DESCRIPTOR>,
    levels: u32,
) -> Result<()> {
    mipmap.set_with(|| Ok(Handle::of(Arc::new(Mipmap(allocate_described(description.get()?, levels)?)))))
}

fn allocate_described(description: HIP_ARRAY3D_DESCRIPTOR, levels: u32) -> Result<Vec<Arc<Array>>> {
    let size = hipExtent { width: description.Width, height: description.Height, depth: description.Depth };
    allocate(size, description.Format.with_channels(description.NumChannels)?, levels, description.Flags)
}

fn allocate(size: hipExtent, format: TexelFormat, levels: u32, flags: u32) -> Result<Vec<Arc<Array>>> {
    runtime().captures().forbid_unsafe_call()?;
    require(flags & hipArrayCubemap == 0, "AMD's runtime has no cube maps")?;
    let hipExtent { width, height, depth } = size;
    let shape = ArrayShape { width, height, depth, is_layered: flags & hipArrayLayered != 0 };
    Ok(current_device().allocate_array(shape, format, levels, flags)?)
}

#[hip_api(alias = "hipArrayDestroy")]
fn hipFreeArray(array: Handle<Array>) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    array.check().or_status(hipErrorInvalidValue)?;
    array.destroy().or_status(hipErrorContextIsDestroyed)?.device.wait_until_idle();
    Ok(())
}

#[hip_api(alias = "hipMipmappedArrayDestroy")]
fn hipFreeMipmappedArray(mipmap: Handle<Mipmap>) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    mipmap.check().or_status(hipErrorInvalidValue)?;
    let Mipmap(levels) = &*mipmap.destroy().or_status(hipErrorContextIsDestroyed)?;
    levels.iter().filter_map(|level| Handle::find(&**level)).for_each(|level| drop(level.destroy()));
    levels[0].device.wait_until_idle();
    Ok(())
}

pub fn destroy_arrays_of(device: &Device) {
    Handle::destroy_all(|array: &Array| std::ptr::eq(array.device, device));
    Handle::destroy_all(|Mipmap(levels): &Mipmap| std::ptr::eq(levels[0].device, device));
}

#[hip_api(alias = "hipMipmappedArrayGetLevel")]
fn hipGetMipmappedArrayLevel(array: Out<Handle<Array>>, mipmap: Handle<Mipmap>, level: u32) -> Result<()> {
    array.set_with(|| {
        let found = mipmap.get()?.0.get(level as usize).cloned();
        found.map(Handle::of).ok_or(invalid("the array has no such level"))
    })
}

#[hip_api]
fn hipArrayGetInfo(
    channels: Out<hipChannelFormatDesc>,
    size: Out<hipExtent>,
    flags: Out<u32>,
    array: Handle<Array>,
) -> Result<()> {
    runtime().captures().forbid_unsafe_call()?;
    let array = array.get()?;
    let ArrayShape { width, height, depth, .. } = array.shape;
    channels.set_if_given(array.format.into());
    size.set_if_given(hipExtent { width, height, depth });
    flags.set_if_given(array.flags);
    Ok(())
}

#[hip_api]
fn hipArrayGetDescriptor(description: Out<HIP_ARRAY_DESCRIPTOR>, array: Handle<Array>) -> Result<()> {
    let HIP_ARRAY3D_DESCRIPTOR { Width, Height, Format, NumChannels, .. } = describe(array, description.check())?;
    description.set(HIP_ARRAY_DESCRIPTOR { Width, Height, Format, NumChannels })
}

#[hip_api]
fn hipArray3DGetDescriptor(description: Out<HIP_ARRAY3D_DESCRIPTOR>, array: Handle<Array>) -> Result<()> {
    description.set(describe(array, description.check())?)
}

/// A null array outranks a null `output`, which outranks a stale array.
fn describe(array: Handle<Array>, output: Result<()>) -> Result<HIP_ARRAY3D_DESCRIPTOR> {
    runtime().captures().forbid_unsafe_call()?;
    array.check().and(output)?;
    let Array { shape, format, flags, .. } = *array.get()?;
    Ok(HIP_ARRAY3D_DESCRIPTOR {
        Width: shape.width,
        Height: shape.height,
        Depth: shape.depth,
        Format: format.into(),
        NumChannels: format.channels,
        Flags: flags,
    })
}

#[hip_api]
fn hipGetChannelDesc(channels: Out<hipChannelFormatDesc>, array: Handle<Array>) -> Result<()> {
    channels.set_with(|| Ok(array.get()?.format.into()))
}
