//! Texture and surface objects. The handle of each is the address of its descriptors, which kernels read.

use bytemuck::Zeroable;
use emu_core::{AddressMode, Allocation, Array, Device, MemoryKind, Sampling, TextureLayout, TextureView};
use emu_engine::{describe_sampler, describe_view};

use super::array::Mipmap;
use crate::boundary::handle::{Object, object};
use crate::prelude::*;

pub struct Texture {
    descriptors: Descriptors,
    /// A texture keeps an array's memory after the array is freed.
    _texels: Option<Arc<Allocation>>,
    pub resource: hipResourceDesc,
    pub settings: hipTextureDesc,
    pub view: hipResourceViewDesc,
    /// The texture reference that it was made for, or null.
    pub reference: Address,
    /// How far before the bound address it starts.
    pub offset: u64,
}

struct Surface(Descriptors);

object!(Texture, "texture", null: hipErrorInvalidValue, stale: hipErrorInvalidValue,
    fn address(&self) -> Option<Address> {
        Some(Address(self.descriptors.memory.address()))
    }
);

object!(Surface, "surface", null: hipErrorInvalidValue, stale: hipErrorInvalidValue,
    fn address(&self) -> Option<Address> {
        Some(Address(self.0.memory.address()))
    }
);

/// In memory that every device sees.
struct Descriptors {
    memory: Allocation,
    device: &'static Device,
}

impl Descriptors {
    fn new(words: &[u32]) -> Result<Self> {
        let device = current_device();
        let mut memory = device.allocate(MemoryKind::Pinned, size_of_val(words) as u64, 0)?;
        memory.bytes_mut().copy_from_slice(bytemuck::cast_slice(words));
        Ok(Self { memory, device })
    }
}

#[hip_api]
fn hipCreateTextureObject(
    texture: Out<Handle<Texture>>,
    resource: In<hipResourceDesc>,
    settings: In<hipTextureDesc>,
    view: In<hipResourceViewDesc>,
) -> Result<()> {
    current_device().require_images()?;
    texture.check().and(resource.check()).and(settings.check()).or_status(RELEASE.bad_texture)?;
    texture.set(Handle::of(Arc::new(Texture::new(resource.get()?, settings.get()?, view.get().ok())?)))
}

impl Texture {
    /// Of a view, only the format counts, as in AMD's runtime.
    pub fn new(resource: hipResourceDesc, settings: hipTextureDesc, view: Option<hipResourceViewDesc>) -> Result<Self> {
        let (mut shown, texels) = contents(resource)?;
        if let Some(view) = view {
            require(texels.is_some(), "only an array can have a view")?;
            shown = shown.reinterpreted(view.format.format()?)?;
        }
        let is_mipmap = resource.resType == hipResourceTypeMipmappedArray;
        require(!is_mipmap || settings.normalizedCoords != 0, "a mipmap needs normalised coordinates")?;
        let sampling = sampling(&settings, shown.layout)?;
        let shown = shown.read_as(settings.readMode == hipReadModeNormalizedFloat, settings.sRGB == 1)?;
        let descriptors =
            Descriptors::new(&[&describe_view(current_device(), &shown)[..], &describe_sampler(&sampling)].concat())?;
        let view = view.unwrap_or(Zeroable::zeroed());
        Ok(Self { descriptors, _texels: texels, resource, settings, view, reference: Address::NULL, offset: 0 })
    }
}

/// With the memory of an array.
fn contents(resource: hipResourceDesc) -> Result<(TextureView, Option<Arc<Allocation>>)> {
    let Resource { memory: start, channels, width, height, pitch } = resource.res;
    let of_levels = |all: &[Arc<Array>]| (TextureView::of_array(&all[0], all.len() as u32), Some(all[0].storage()));
    let memory = runtime().memory();
    match resource.resType {
        hipResourceTypeArray => Ok(of_levels(&[Handle::from(start).get().or_status(hipErrorInvalidValue)?])),
        hipResourceTypeMipmappedArray => {
            Ok(of_levels(&Handle::<Mipmap>::from(start).get().or_status(hipErrorInvalidValue)?.0))
        }
        hipResourceTypeLinear => {
            let view = channels.format().and_then(|format| Ok(TextureView::of_linear(memory, start.0, width, format)?));
            Ok((view.or_status(RELEASE.bad_texture)?, None))
        }
        hipResourceTypePitch2D => {
            Ok((TextureView::of_rows(memory, start.0, [width, height], pitch, channels.format()?)?, None))
        }
        _ => Err(invalid("the type of resource is unknown")),
    }
}

fn sampling(settings: &hipTextureDesc, layout: TextureLayout) -> Result<Sampling> {
    let refuse = |what| Err(emu_core::Error::NotSupported(what).into());
    if settings.maxAnisotropy != 0 || settings.mipmapLevelBias != 0. {
        return refuse("on AMD's runtime, a texture with anisotropy or a level bias");
    }
    let TextureLayout::Image { shape, .. } = layout else {
        return Ok(Sampling::new([AddressMode::Clamp; 3], false, false));
    };
    require(settings.filterMode.name().is_some(), "the filter is unknown")?;
    let is_linear = settings.filterMode == hipFilterModeLinear;
    if is_linear && shape.depth > 0 {
        return refuse("on gfx90a, a linear filter for a 3-D or layered array");
    }
    let mode = |axis: usize| match settings.addressMode[if RELEASE.addresses_each_axis { axis } else { 0 }] {
        hipAddressModeWrap => Ok(AddressMode::Wrap),
        hipAddressModeMirror => Ok(AddressMode::Mirror),
        hipAddressModeClamp => Ok(AddressMode::Clamp),
        hipAddressModeBorder => Ok(AddressMode::Border),
        _ => Err(invalid("the address mode is unknown")),
    };
    Ok(Sampling::new([mode(0)?, mode(1)?, mode(2)?], is_linear, settings.normalizedCoords != 0))
}

#[hip_api(alias = "hipTexObjectDestroy")]
pub fn hipDestroyTextureObject(texture: Handle<Texture>) -> Result<()> {
    destroy(texture, |texture| &texture.descriptors)
}

#[hip_api]
fn hipGetTextureObjectResourceDesc(resource: Out<hipResourceDesc>, texture: Handle<Texture>) -> Result<()> {
    resource.set(texture.get()?.resource)
}

#[hip_api]
fn hipGetTextureObjectTextureDesc(settings: Out<hipTextureDesc>, texture: Handle<Texture>) -> Result<()> {
    settings.set(texture.get()?.settings)
}

#[hip_api(alias = "hipTexObjectGetResourceViewDesc")]
fn hipGetTextureObjectResourceViewDesc(view: Out<hipResourceViewDesc>, texture: Handle<Texture>) -> Result<()> {
    view.set(texture.get()?.view)
}

#[hip_api]
fn hipCreateSurfaceObject(surface: Out<Handle<Surface>>, resource: In<hipResourceDesc>) -> Result<()> {
    current_device().require_images()?;
    surface.set_with(|| {
        let resource = resource.get()?;
        require(resource.resType == hipResourceTypeArray, "a surface needs an array")?;
        let array = Handle::<Array>::from(resource.res.memory).get().or_status(hipErrorInvalidValue)?;
        require(array.flags == 0 || array.flags & hipArraySurfaceLoadStore != 0, "the array is not for surfaces")?;
        Ok(Handle::of(Arc::new(Surface(Descriptors::new(&describe_view(
            current_device(),
            &TextureView::of_array(&array, 1),
        ))?))))
    })
}

#[hip_api]
fn hipDestroySurfaceObject(surface: Handle<Surface>) -> Result<()> {
    destroy(surface, |surface| &surface.0)
}

/// Waits for the kernels that may be reading the descriptors.
fn destroy<T: Object>(object: Handle<T>, descriptors: impl Fn(&T) -> &Descriptors) -> Result<()> {
    if !object.is_null() {
        descriptors(&*object.destroy()?).device.wait_until_idle();
    }
    Ok(())
}

pub fn destroy_textures_of(device: &Device) {
    Handle::destroy_all(|texture: &Texture| std::ptr::eq(texture.descriptors.device, device));
    Handle::destroy_all(|surface: &Surface| std::ptr::eq(surface.0.device, device));
}
