//! Copies as the driver's interface describes them, with a type of memory for each end.

#![allow(non_snake_case)]

use bytemuck::Zeroable;
use emu_core::{CallForm, Extent};

use super::memcpy::{End, Memcpy, texel_bytes};
use crate::prelude::*;

#[hip_api]
fn hipDrvMemcpy3D(params: DriverCopy) -> Result<()> {
    runtime().captures().forbid_implicit_stream()?;
    Memcpy::driver(params.get()?)?.issue(current_device().null_stream(), CallForm::Plain)
}

#[hip_api]
fn hipDrvMemcpy3DAsync(params: DriverCopy, stream: StreamHandle) -> Result<()> {
    let (params, stream) = (params.get()?, stream.get()?);
    Memcpy::driver(params)?.issue(&stream, CallForm::Async)
}

#[hip_api(alias = "hipDrvMemcpy2DUnaligned")]
fn hipMemcpyParam2D(params: In<hip_Memcpy2D>) -> Result<()> {
    runtime().captures().forbid_implicit_stream()?;
    Memcpy::driver(params.get()?.into())?.issue(current_device().null_stream(), CallForm::Plain)
}

#[hip_api]
fn hipMemcpyParam2DAsync(params: In<hip_Memcpy2D>, stream: StreamHandle) -> Result<()> {
    let (params, stream) = (params.get()?, stream.get()?);
    Memcpy::driver(params.into())?.issue(&stream, CallForm::Async)
}

/// A pointer to a `HIP_MEMCPY3D`, in the layout of the program's release.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct DriverCopy(Untyped);

impl DriverCopy {
    pub fn get(self) -> Result<HIP_MEMCPY3D> {
        if RELEASE.has_narrow_driver_copies { self.0.get::<NarrowMemcpy3D>().map(Into::into) } else { self.0.get() }
    }
}

impl Memcpy {
    pub fn driver(params: HIP_MEMCPY3D) -> Result<Self> {
        let extent = hipExtent { width: params.WidthInBytes, height: params.Height, depth: params.Depth };
        if Extent::from(extent).bytes() == 0 {
            return Ok(Self(Zeroable::zeroed()));
        }
        let end = |given: hipMemoryType, [host, device, array]: [Address; 3], [x, y, z]: [u64; 3], pitch, ysize| {
            let at = |ptr| End {
                position: hipPos { x, y, z },
                ..End::in_memory(hipPitchedPtr { ptr, pitch, xsize: extent.width, ysize })
            };
            let is = |kind| given == (RELEASE.memory_type)(kind);
            if is(hipMemoryTypeArray) {
                return End::in_array(array, [x, y, z]).map(|end| (end, Some(true)));
            }
            require(pitch == 0 || pitch >= extent.width, "a row is wider than its pitch")?;
            if is(hipMemoryTypeHost) {
                Ok((at(host), Some(false)))
            } else if is(hipMemoryTypeDevice) {
                require(runtime().memory().find(device.0).is_some(), "the address is not device memory")?;
                Ok((at(device), Some(true)))
            } else {
                require(is(hipMemoryTypeUnified), "the type of memory is unknown").and(Ok((at(device), None)))
            }
        };
        let (to, is_to_device) = end(
            params.dstMemoryType,
            [params.dstHost, params.dstDevice, params.dstArray],
            [params.dstXInBytes, params.dstY, params.dstZ],
            params.dstPitch,
            params.dstHeight,
        )?;
        let (from, is_from_device) = end(
            params.srcMemoryType,
            [params.srcHost, params.srcDevice, params.srcArray],
            [params.srcXInBytes, params.srcY, params.srcZ],
            params.srcPitch,
            params.srcHeight,
        )?;
        let kind = match is_from_device.zip(is_to_device) {
            Some((false, false)) => hipMemcpyHostToHost,
            Some((false, true)) => hipMemcpyHostToDevice,
            Some((true, false)) => hipMemcpyDeviceToHost,
            Some((true, true)) => hipMemcpyDeviceToDevice,
            None => hipMemcpyDefault,
        };
        require(extent.width >= texel_bytes(to, from)?, "the rows are narrower than a texel")?;
        Self::in_bytes(to, from, extent, kind)
    }
}

impl From<hip_Memcpy2D> for HIP_MEMCPY3D {
    fn from(flat: hip_Memcpy2D) -> Self {
        macro_rules! with_fields_of_flat {
            ($($field:ident)*) => { Self { Depth: 1, $($field: flat.$field,)* ..Self::zeroed() } };
        }
        with_fields_of_flat!(
            srcXInBytes srcY srcMemoryType srcHost srcDevice srcArray srcPitch
            dstXInBytes dstY dstMemoryType dstHost dstDevice dstArray dstPitch WidthInBytes Height
        )
    }
}

impl From<NarrowMemcpy3D> for HIP_MEMCPY3D {
    fn from(NarrowMemcpy3D { src, dst, size }: NarrowMemcpy3D) -> Self {
        let [[srcXInBytes, srcY, srcZ], [dstXInBytes, dstY, dstZ], [WidthInBytes, Height, Depth]] =
            [src.position, dst.position, size].map(|numbers| numbers.map(u64::from));
        Self {
            srcXInBytes,
            srcY,
            srcZ,
            srcLOD: src.level.into(),
            srcMemoryType: src.memoryType,
            srcHost: src.host,
            srcDevice: src.device,
            srcArray: src.array,
            srcPitch: src.pitch.into(),
            srcHeight: src.height.into(),
            dstXInBytes,
            dstY,
            dstZ,
            dstLOD: dst.level.into(),
            dstMemoryType: dst.memoryType,
            dstHost: dst.host,
            dstDevice: dst.device,
            dstArray: dst.array,
            dstPitch: dst.pitch.into(),
            dstHeight: dst.height.into(),
            WidthInBytes,
            Height,
            Depth,
        }
    }
}
