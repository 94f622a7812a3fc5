//! Binding texture references to memory. A reference is a variable with a copy on the host and one on each device:
//! binding makes a texture object of the host's settings, and gives the current device's copy its handle.

use std::collections::BTreeMap;

use bytemuck::Zeroable;
use emu_core::{Array, ArrayShape, CallForm};
use emu_engine::Variable;
use parking_lot::Mutex;

use super::array::Mipmap;
use super::memcpy::Memcpy;
use super::module::{Module, symbol_name};
use super::texture::{Texture, hipDestroyTextureObject};
use crate::boundary::handle::for_ever;
use crate::code::registry;
use crate::prelude::*;

/// The size that `hipBindTexture` has by default.
const WHOLE_ALLOCATION: u64 = u32::MAX as u64;

/// The host's copies that we made for modules, by address, each with its module and name.
static OF_MODULES: Mutex<BTreeMap<u64, (Handle<Module>, String)>> = Mutex::new(BTreeMap::new());

/// A pointer to the host's copy of a texture reference.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Reference(Untyped);

impl Reference {
    pub fn address(self) -> Address {
        self.0.into()
    }

    pub fn get(self) -> Result<textureReference> {
        let fields = self.0.get()?;
        current_device().require_images()?;
        Ok(fields)
    }

    pub fn change(self, change: impl FnOnce(&mut textureReference)) -> Result<()> {
        let mut fields = self.get()?;
        change(&mut fields);
        self.0.set(fields)
    }

    /// After a reset the handle is stale, and its address may be another texture's.
    fn texture(self) -> Result<Option<Handle<Texture>>> {
        let handle = Handle::<Texture>::from(self.get()?.textureObject);
        Ok(handle.get().is_ok_and(|texture| texture.reference == self.address()).then_some(handle))
    }

    /// The memory or array that it is bound to, which must be of one of these types.
    fn bound_to(self, types: &[hipResourceType]) -> Result<Address> {
        let resource = self.texture()?.ok_or(invalid("the texture is not bound"))?.get()?.resource;
        require(types.contains(&resource.resType), "the texture is bound to something else")
            .and(Ok(resource.res.memory))
    }

    fn on_device(self) -> Result<Variable> {
        let of_module = OF_MODULES.lock().get(&self.address().0).cloned();
        let variable = match of_module {
            Some((module, name)) => module.get()?.variable(&name)?,
            None => registry::variable(self.address(), current_device())?,
        };
        let is_texture = variable.size == size_of::<textureReference>() as u64;
        require(is_texture, "the variable is no texture").or_status(hipErrorInvalidSymbol).and(Ok(variable))
    }

    fn bind(self, kind: hipResourceType, res: Resource, view: Option<hipResourceViewDesc>, offset: u64) -> Result<()> {
        let variable = self.on_device()?;
        let mut texture = Texture::new(hipResourceDesc { resType: kind, res }, self.get()?.into(), view)?;
        (texture.reference, texture.offset) = (self.address(), offset);
        hipUnbindTexture(self)?;
        self.change(|fields| fields.textureObject = *Handle::of(Arc::new(texture)))?;
        let copy = Memcpy::linear(Address(variable.address), self.address(), variable.size, hipMemcpyHostToDevice);
        copy.issue(current_device().null_stream(), CallForm::Plain)
    }

    /// An array is read in its own format, unless `channels` gives another.
    fn bind_array(self, kind: hipResourceType, array: Address, channels: Option<hipChannelFormatDesc>) -> Result<()> {
        let view = |format| hipResourceViewDesc { format: hipResourceViewFormat::from(format), ..Zeroable::zeroed() };
        let format = channels.map(hipChannelFormatDesc::format).transpose()?;
        self.bind(kind, Resource { memory: array, ..Zeroable::zeroed() }, format.map(view), 0)
    }

    /// A texture starts at an aligned address, so kernels must add `offset` to where they fetch.
    fn bind_memory(self, offset: Out<u64>, kind: hipResourceType, mut res: Resource) -> Result<()> {
        res.memory.check()?;
        let excess = res.memory.0 % ArrayShape::ALIGNMENT;
        require(
            excess == 0 || !offset.is_null(),
            "the address is not aligned, and there is nowhere to say by how much",
        )?;
        let unit = if kind == hipResourceTypeLinear { 1 } else { res.channels.format()?.bytes() };
        (res.memory.0, res.width) = (res.memory.0 - excess, res.width.saturating_add(excess / unit));
        self.bind(kind, res, None, excess)?;
        offset.set_if_given(excess);
        Ok(())
    }
}

#[hip_api]
fn hipGetTextureReference(reference: Out<Address>, symbol: Address) -> Result<()> {
    reference.check()?;
    current_device().require_images()?;
    reference.set(symbol)
}

#[hip_api]
fn hipModuleGetTexRef(reference: Out<Address>, module: Handle<Module>, name: Text) -> Result<()> {
    reference.set_with(|| {
        let name = symbol_name(name)?;
        let size = module.get()?.variable(&name)?.size;
        current_device().require_images()?;
        require(size == size_of::<textureReference>() as u64, "the variable is no texture")
            .or_status(hipErrorNotFound)?;
        let address = for_ever(textureReference {
            readMode: hipReadModeNormalizedFloat,
            addressMode: [hipAddressModeClamp; 3],
            channelDesc: HIP_AD_FORMAT_SIGNED_INT8.with_channels(1)?.into(),
            format: HIP_AD_FORMAT_FLOAT,
            numChannels: 1,
            ..Zeroable::zeroed()
        });
        OF_MODULES.lock().insert(address.0, (module, name));
        Ok(address)
    })
}

#[hip_api]
fn hipUnbindTexture(reference: Reference) -> Result<()> {
    hipDestroyTextureObject(reference.texture()?.unwrap_or_default())?;
    reference.change(|fields| fields.textureObject = Address::NULL)
}

#[hip_api]
fn hipBindTexture(
    offset: Out<u64>,
    reference: Reference,
    memory: Address,
    channels: In<hipChannelFormatDesc>,
    bytes: u64,
) -> Result<()> {
    let whole = runtime().memory().find(memory.0).filter(|_| bytes == WHOLE_ALLOCATION);
    let width = whole.map_or(bytes, |allocation| bytes.min(allocation.end() - memory.0));
    let res = Resource { memory, channels: channels.get()?, width, height: 0, pitch: 0 };
    reference.bind_memory(offset, hipResourceTypeLinear, res)
}

#[hip_api]
fn hipBindTexture2D(
    offset: Out<u64>,
    reference: Reference,
    memory: Address,
    channels: In<hipChannelFormatDesc>,
    width: u64,
    height: u64,
    pitch: u64,
) -> Result<()> {
    let res = Resource { memory, channels: channels.get()?, width, height, pitch };
    reference.bind_memory(offset, hipResourceTypePitch2D, res)
}

#[hip_api]
fn hipBindTextureToArray(reference: Reference, array: Handle<Array>, channels: In<hipChannelFormatDesc>) -> Result<()> {
    reference.bind_array(hipResourceTypeArray, *array, Some(channels.get()?))
}

#[hip_api]
fn hipBindTextureToMipmappedArray(
    reference: Reference,
    mipmap: Handle<Mipmap>,
    channels: In<hipChannelFormatDesc>,
) -> Result<()> {
    reference.bind_array(hipResourceTypeMipmappedArray, *mipmap, Some(channels.get()?))
}

#[hip_api]
fn hipTexRefSetAddress(offset: Out<u64>, reference: Reference, memory: Address, bytes: u64) -> Result<()> {
    let fields = reference.get()?;
    hipBindTexture(offset, reference, memory, In::to(&[fields.format.with_channels(fields.numChannels)?.into()]), bytes)
}

#[hip_api]
fn hipTexRefSetAddress2D(
    reference: Reference,
    rows: In<HIP_ARRAY_DESCRIPTOR>,
    memory: Address,
    pitch: u64,
) -> Result<()> {
    let (_, rows) = (reference.get()?, rows.get()?);
    let channels = rows.Format.with_channels(rows.NumChannels)?.into();
    reference.bind(
        hipResourceTypePitch2D,
        Resource { memory, channels, width: rows.Width, height: rows.Height, pitch },
        None,
        0,
    )
}

/// Declares the calls that bind a reference to one type of array, and that ask which.
macro_rules! array_bindings {
    ($set:ident, $get:ident, $array:ty, $kind:ident) => {
        #[hip_api]
        fn $set(reference: Reference, array: Handle<$array>, flags: u32) -> Result<()> {
            reference.get()?;
            require(flags == HIP_TRSA_OVERRIDE_FORMAT, "the flags must be HIP_TRSA_OVERRIDE_FORMAT")?;
            reference.bind_array($kind, *array, None)
        }

        #[hip_api]
        fn $get(array: Out<Handle<$array>>, reference: Reference) -> Result<()> {
            array.set(reference.bound_to(&[$kind])?.into())
        }
    };
}

array_bindings!(hipTexRefSetArray, hipTexRefGetArray, Array, hipResourceTypeArray);
array_bindings!(hipTexRefSetMipmappedArray, hipTexRefGetMipMappedArray, Mipmap, hipResourceTypeMipmappedArray);

#[hip_api]
fn hipTexRefGetAddress(memory: Out<Address>, reference: Reference) -> Result<()> {
    memory.set(reference.bound_to(&[hipResourceTypeLinear, hipResourceTypePitch2D])?)
}

#[hip_api]
fn hipGetTextureAlignmentOffset(offset: Out<u64>, reference: Reference) -> Result<()> {
    offset.set(reference.texture()?.map_or(Ok(0), |texture| texture.get().map(|texture| texture.offset))?)
}
