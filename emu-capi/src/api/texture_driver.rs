//! Texture objects as the driver's interface describes them.

use bytemuck::Zeroable;

use super::texture::Texture;
use crate::prelude::*;

#[hip_api]
fn hipTexObjectCreate(
    texture: Out<Handle<Texture>>,
    resource: In<HIP_RESOURCE_DESC>,
    settings: In<HIP_TEXTURE_DESC>,
    view: In<hipResourceViewDesc>,
) -> Result<()> {
    texture.check().or_status(hipErrorNotInitialized)?;
    resource.check().and(settings.check()).or_status(hipErrorInvalidContext)?;
    current_device().require_images()?;
    texture.set(Handle::of(Arc::new(Texture::new(resource.get()?.into(), settings.get()?.into(), view.get().ok())?)))
}

#[hip_api]
fn hipTexObjectGetResourceDesc(resource: Out<HIP_RESOURCE_DESC>, texture: Handle<Texture>) -> Result<()> {
    resource.set(texture.get()?.resource.into())
}

#[hip_api]
fn hipTexObjectGetTextureDesc(settings: Out<HIP_TEXTURE_DESC>, texture: Handle<Texture>) -> Result<()> {
    settings.set(texture.get()?.settings.into())
}

/// An array has no format here, and an unknown one becomes no format.
impl From<HIP_RESOURCE_DESC> for hipResourceDesc {
    fn from(given: HIP_RESOURCE_DESC) -> Self {
        let DriverResource { memory, format, channels, width, height, pitch, .. } = given.res;
        let channels = format.with_channels(channels).map(Into::into).unwrap_or_default();
        Self { resType: given.resType, res: Resource { memory, channels, width, height, pitch } }
    }
}

impl From<hipResourceDesc> for HIP_RESOURCE_DESC {
    fn from(given: hipResourceDesc) -> Self {
        let Resource { memory, channels, width, height, pitch } = given.res;
        let (format, channels) = channels.format().map(|format| (format.into(), format.channels)).unwrap_or_default();
        let res = DriverResource { memory, format, channels, width, height, pitch, ..Zeroable::zeroed() };
        Self { resType: given.resType, res, flags: 0 }
    }
}

/// Makes a `$kind` with the fields that every description of a texture has, and zero for those not listed.
macro_rules! with_settings_of {
    ($given:expr, $kind:ident { $($field:ident: $value:expr),* }) => {
        $kind {
            addressMode: $given.addressMode,
            filterMode: $given.filterMode,
            maxAnisotropy: $given.maxAnisotropy,
            mipmapFilterMode: $given.mipmapFilterMode,
            mipmapLevelBias: $given.mipmapLevelBias,
            minMipmapLevelClamp: $given.minMipmapLevelClamp,
            maxMipmapLevelClamp: $given.maxMipmapLevelClamp,
            $($field: $value,)*
            ..Zeroable::zeroed()
        }
    };
}

impl From<HIP_TEXTURE_DESC> for hipTextureDesc {
    fn from(given: HIP_TEXTURE_DESC) -> Self {
        let mut settings = with_settings_of!(given, Self { borderColor: given.borderColor });
        (settings.readMode, settings.normalizedCoords, settings.sRGB) = modes_of(given.flags);
        settings
    }
}

impl From<hipTextureDesc> for HIP_TEXTURE_DESC {
    fn from(given: hipTextureDesc) -> Self {
        let flags = [
            (given.readMode == hipReadModeElementType, HIP_TRSF_READ_AS_INTEGER),
            (given.normalizedCoords == 1, HIP_TRSF_NORMALIZED_COORDINATES),
            (given.sRGB == 1, HIP_TRSF_SRGB),
        ];
        let flags = flags.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| flag).sum();
        with_settings_of!(given, Self { borderColor: given.borderColor, flags: flags })
    }
}

impl From<textureReference> for hipTextureDesc {
    fn from(given: textureReference) -> Self {
        with_settings_of!(
            given,
            Self { readMode: given.readMode, normalizedCoords: given.normalized, sRGB: given.sRGB }
        )
    }
}

/// The read mode, whether coordinates are normalised, and whether colours are sRGB.
pub fn modes_of(flags: u32) -> (hipTextureReadMode, i32, i32) {
    let has = |flag| flags & flag != 0;
    let read_mode = if has(HIP_TRSF_READ_AS_INTEGER) { hipReadModeElementType } else { hipReadModeNormalizedFloat };
    (read_mode, has(HIP_TRSF_NORMALIZED_COORDINATES).into(), has(HIP_TRSF_SRGB).into())
}
