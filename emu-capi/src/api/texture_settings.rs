//! The settings of a texture reference. They take effect when it is next bound.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::texture_binding::Reference;
use super::texture_driver::modes_of;
use crate::prelude::*;

/// By the address of the reference, which has no field for it.
static BORDER_COLORS: Mutex<BTreeMap<u64, [f32; 4]>> = Mutex::new(BTreeMap::new());

/// Declares the two calls of a setting, given each of its fields and what the getter returns once it has answered.
macro_rules! settings {
    ($($set:ident, $get:ident, ($($name:ident = $field:ident: $type:ty),*), $answered:expr;)*) => {$(
        #[hip_api]
        fn $set(reference: Reference, $($name: $type),*) -> Result<()> {
            reference.change(|fields| { $(fields.$field = $name;)* })
        }

        #[hip_api]
        fn $get($($name: Out<$type>,)* reference: Reference) -> Result<()> {
            $($name.check()?;)*
            let fields = reference.get()?;
            $($name.set(fields.$field)?;)*
            $answered
        }
    )*};
}

settings! {
    hipTexRefSetFilterMode, hipTexRefGetFilterMode, (filter = filterMode: hipTextureFilterMode), Ok(());
    hipTexRefSetFormat, hipTexRefGetFormat, (format = format: hipArray_Format, channels = numChannels: u32), Ok(());
    hipTexRefSetMaxAnisotropy, hipTexRefGetMaxAnisotropy, (ratio = maxAnisotropy: u32), fail_anyway();
    hipTexRefSetMipmapFilterMode, hipTexRefGetMipmapFilterMode,
        (filter = mipmapFilterMode: hipTextureFilterMode), fail_anyway();
    hipTexRefSetMipmapLevelBias, hipTexRefGetMipmapLevelBias, (bias = mipmapLevelBias: f32), fail_anyway();
    hipTexRefSetMipmapLevelClamp, hipTexRefGetMipmapLevelClamp,
        (least = minMipmapLevelClamp: f32, most = maxMipmapLevelClamp: f32), fail_anyway();
}

fn fail_anyway() -> Result<()> {
    Err(invalid("AMD's runtime gives this error with the answer"))
}

#[hip_api]
fn hipTexRefSetAddressMode(reference: Reference, axis: u32, mode: hipTextureAddressMode) -> Result<()> {
    require(axis < 3, "there is no such axis")?;
    reference.change(|fields| fields.addressMode[axis as usize] = mode)
}

#[hip_api]
fn hipTexRefGetAddressMode(mode: Out<hipTextureAddressMode>, reference: Reference, axis: u32) -> Result<()> {
    require(axis < 2, "AMD's runtime reports only the first two axes")?;
    mode.set(reference.get()?.addressMode[axis as usize])
}

#[hip_api]
fn hipTexRefSetFlags(reference: Reference, flags: u32) -> Result<()> {
    reference.change(|fields| (fields.readMode, fields.normalized, fields.sRGB) = modes_of(flags))
}

#[hip_api]
fn hipTexRefGetFlags(flags: Out<u32>, reference: Reference) -> Result<()> {
    flags.set(HIP_TEXTURE_DESC::from(hipTextureDesc::from(reference.get()?)).flags)
}

#[hip_api]
fn hipTexRefSetBorderColor(reference: Reference, color: In<[f32; 4]>) -> Result<()> {
    let (color, _) = (color.get()?, reference.get()?);
    BORDER_COLORS.lock().insert(reference.address().0, color);
    Ok(())
}

#[hip_api]
fn hipTexRefGetBorderColor(color: Out<[f32; 4]>, reference: Reference) -> Result<()> {
    reference.get()?;
    color.set(BORDER_COLORS.lock().get(&reference.address().0).copied().unwrap_or_default())
}
