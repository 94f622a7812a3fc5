//! Images and samplers. A handle is the address of the descriptor that kernels read.

use emu_core::{AddressMode, Allocation, ArrayShape, ChannelKind, Dim3, Extent, Pitched, Reading, Sampling};
use emu_core::{TexelFormat, TextureLayout, TextureView};

use crate::copy;
use crate::prelude::*;

/// Each with where its texels lie, and their size.
static IMAGES: Table<(Allocation, Pitched, u64)> = Table::new(Status::ERROR_INVALID_ARGUMENT);
static SAMPLERS: Table<Allocation> = Table::new(Status::ERROR_INVALID_ARGUMENT);

const BUFFER: u32 = 5;

/// `hsa_ext_image_descriptor_t`
#[derive(Clone, Copy)]
#[repr(C)]
struct Description {
    geometry: u32,
    width: u64,
    height: u64,
    depth: u64,
    layers: u64,
    channel_type: u32,
    channel_order: u32,
}

impl Description {
    fn shape(&self) -> Result<ArrayShape> {
        let (height, depth, is_layered) = match self.geometry {
            0 | BUFFER => (0, 0, false),
            1 => (self.height, 0, false),
            2 => (self.height, self.depth, false),
            3 => (0, self.layers, true),
            4 => (self.height, self.layers, true),
            _ => return Err(Status::ERROR_IMAGE_FORMAT_UNSUPPORTED),
        };
        let widest = if self.geometry == BUFFER { u32::MAX.into() } else { ArrayShape::MAX_SIDE };
        let fits =
            (1..=widest).contains(&self.width) && height <= ArrayShape::MAX_SIDE && depth <= ArrayShape::MAX_DEPTH;
        fits.then_some(ArrayShape { width: self.width, height, depth, is_layered })
            .ok_or(Status::ERROR_IMAGE_SIZE_UNSUPPORTED)
    }

    fn format(&self) -> Result<(TexelFormat, Reading)> {
        let (kind, reading, of_eight_bits) = match self.channel_type {
            0 | 1 => (ChannelKind::Signed, Reading::Normalized, 0),
            2 | 3 => (ChannelKind::Unsigned, Reading::Normalized, 2),
            8..=10 => (ChannelKind::Signed, Reading::AsStored, 8),
            11..=13 => (ChannelKind::Unsigned, Reading::AsStored, 11),
            14 | 15 => (ChannelKind::Float, Reading::AsStored, 13),
            _ => return Err(Status::ERROR_IMAGE_FORMAT_UNSUPPORTED),
        };
        let (channels, reading) = match self.channel_order {
            1 => (1, reading),
            3 => (2, reading),
            8 => (4, reading),
            14 if self.channel_type == 2 => (4, Reading::Srgb),
            _ => return Err(Status::ERROR_IMAGE_FORMAT_UNSUPPORTED),
        };
        Ok((TexelFormat::new(kind, 8 << (self.channel_type - of_eight_bits), channels)?, reading))
    }
}

fn publish(words: &[u32]) -> Result<Allocation> {
    let mut descriptor = crate::memory::visible_to_all(size_of_val(words) as u64)?;
    descriptor.bytes_mut().copy_from_slice(bytemuck::cast_slice(words));
    Ok(descriptor)
}

#[hsa_api]
fn hsa_ext_image_data_get_info(
    _agent: Agent,
    description: Array<Description>,
    _access: u32,
    info: Out<[u64; 2]>,
) -> Result {
    let description = description.first(1)?[0];
    info.set([description.shape()?.level_offset(1, description.format()?.0.bytes()), ArrayShape::ALIGNMENT])
}

#[hsa_api]
fn hsa_ext_image_create(
    agent: Agent,
    description: Array<Description>,
    address: u64,
    access: u32,
    handle: Out<u64>,
) -> Result {
    hsa_ext_image_create_with_layout(agent, description, address, access, 0, 0, 0, handle)
}

/// A pitch of 0 leaves no gaps.
#[hsa_api]
fn hsa_ext_image_create_with_layout(
    agent: Agent,
    description: Array<Description>,
    address: u64,
    _access: u32,
    _layout: u32,
    row_pitch: u64,
    _slice_pitch: u64,
    handle: Out<u64>,
) -> Result {
    let description = description.first(1)?[0];
    let (shape, (format, reading)) = (description.shape()?, description.format()?);
    let pitch = if row_pitch == 0 { shape.width } else { row_pitch / format.bytes() };
    let layout = match description.geometry {
        BUFFER => TextureLayout::Linear { texels: shape.width as u32 },
        _ if !(shape.width..=TextureView::MAX_PITCH).contains(&pitch) => {
            return Err(Status::ERROR_IMAGE_PITCH_UNSUPPORTED);
        }
        _ => TextureLayout::Image { shape, pitch: pitch as u32, levels: 1 },
    };
    require(address != 0 && (description.geometry == BUFFER || address.is_multiple_of(ArrayShape::ALIGNMENT)))?;
    let descriptor =
        publish(&emu_engine::describe_view(agent.gpu()?, &TextureView { address, layout, format, reading }))?;
    let row_pitch = pitch * format.bytes();
    let texels = Pitched { address, row_pitch, slice_pitch: row_pitch * shape.counts()[1] };
    handle.set_with(|| Ok(IMAGES.add_as(descriptor.address(), (descriptor, texels, format.bytes()))))
}

#[hsa_api]
fn hsa_ext_image_destroy(_agent: Agent, image: u64) -> Result {
    IMAGES.remove(image).map(drop)
}

/// A region of an image, and the same box in plain memory.
fn ends(
    image: u64,
    region: Array<Dim3>,
    address: u64,
    row_pitch: u64,
    slice_pitch: u64,
) -> Result<(Pitched, Pitched, Extent)> {
    let (texels, texel_bytes) = IMAGES.with(image, |&mut (_, texels, bytes)| (texels, bytes))?;
    let region = region.first(2)?;
    let in_bytes = |Dim3 { x, y, z }| [u64::from(x) * texel_bytes, y.into(), z.into()];
    let [width, height, depth] = in_bytes(region[1]).map(|size| size.max(1));
    let row_pitch = row_pitch.max(width);
    let plain = Pitched { address, row_pitch, slice_pitch: slice_pitch.max(row_pitch.saturating_mul(height)) };
    Ok((Pitched { address: texels.address_of(in_bytes(region[0])), ..texels }, plain, Extent { width, height, depth }))
}

#[hsa_api]
fn hsa_ext_image_import(
    _agent: Agent,
    source: u64,
    row_pitch: u64,
    slice_pitch: u64,
    image: u64,
    region: Array<Dim3>,
) -> Result {
    let (texels, plain, extent) = ends(image, region, source, row_pitch, slice_pitch)?;
    copy::run(copy::prepare(texels, plain, extent)?)
}

#[hsa_api]
fn hsa_ext_image_export(
    _agent: Agent,
    image: u64,
    destination: u64,
    row_pitch: u64,
    slice_pitch: u64,
    region: Array<Dim3>,
) -> Result {
    let (texels, plain, extent) = ends(image, region, destination, row_pitch, slice_pitch)?;
    copy::run(copy::prepare(plain, texels, extent)?)
}

#[hsa_api]
fn hsa_ext_sampler_create(agent: Agent, description: Array<u32>, handle: Out<u64>) -> Result {
    let words = description.first(3)?;
    let mut for_each_axis = [words[0], words[1], words[2], words[2], words[2]];
    hsa_ext_sampler_create_v2(agent, Array::at(for_each_axis.as_mut_ptr() as u64), handle)
}

/// The description has the kind of coordinates, the filter, and the address mode of each axis.
#[hsa_api]
fn hsa_ext_sampler_create_v2(_agent: Agent, description: Array<u32>, handle: Out<u64>) -> Result {
    let words = description.first(5)?;
    let modes = [2, 3, 4].map(|axis| match words[axis] {
        1 => AddressMode::Clamp,
        3 => AddressMode::Wrap,
        4 => AddressMode::Mirror,
        _ => AddressMode::Border,
    });
    let descriptor = publish(&emu_engine::describe_sampler(&Sampling::new(modes, words[1] == 1, words[0] == 1)))?;
    handle.set_with(|| Ok(SAMPLERS.add_as(descriptor.address(), descriptor)))
}

#[hsa_api]
fn hsa_ext_sampler_destroy(_agent: Agent, sampler: u64) -> Result {
    SAMPLERS.remove(sampler).map(drop)
}
