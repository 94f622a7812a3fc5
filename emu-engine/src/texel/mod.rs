//! Images, samplers and buffers: memory that a kernel reaches through a descriptor.
//!
//! [`access`] does one [`TexelAccess`] for a whole wave, whichever engine runs the wave. A descriptor is the kernel's
//! own data, so every address that comes from one is checked as any other is.

mod buffer;
mod descriptor;
mod format;
mod image;
mod sampler;

use emu_core::Access::{self, Read, Write};
use emu_isa::ir::{LANES, Resource, TexelAccess, TexelAction};

pub(crate) use self::buffer::Buffer;
pub use self::descriptor::{describe_sampler, describe_view};
use self::format::Format;
use self::image::Image;
use self::sampler::Sampler;
use crate::launch::Launch;
use crate::trouble::{Cause, Trouble};

/// Four channels, or four coordinates, as registers hold them.
pub(crate) type Quad = [u32; 4];

/// The arguments of the operation. Words that it lacks may hold anything.
pub(crate) struct Operands {
    pub descriptor: [u32; 8],
    /// The sampler, or a buffer's uniform offset.
    pub uniform: Quad,
    pub addresses: [Quad; LANES],
    /// What a store writes. Every other action leaves its results here.
    pub texels: [Quad; LANES],
}

pub(crate) fn access(
    launch: &Launch,
    access: TexelAccess,
    exec: u64,
    operands: &mut Operands,
) -> Result<(), Box<Trouble>> {
    let Operands { descriptor, uniform, .. } = *operands;
    let whole_wave = |cause: Cause| cause.in_lane(None);
    let mut wave = Wave { launch, access, exec, operands };
    match access.resource {
        Resource::Buffer { displacement, is_indexed, format } => {
            let buffer = Buffer::new(launch, &descriptor, is_indexed).map_err(whole_wave)?;
            let generation = launch.function.code().processor.generation();
            let format = Format::of_buffer(generation, &descriptor, format).map_err(whole_wave)?;
            wave.transfer(format, |[index, offset, ..]| {
                let (address, bytes_in_range) = buffer.locate(index, offset, displacement, uniform[0]);
                format.filter(|format| bytes_in_range >= format.bytes as u64).and(Some(address))
            })
        }
        Resource::Image { has_layer, has_level } => {
            let Some(image) = Image::new(&descriptor, has_layer).map_err(whole_wave)? else {
                return wave.transfer(None, |_| None);
            };
            match access.action {
                TexelAction::Load | TexelAction::Store => {
                    wave.transfer(Some(image.format), |coordinates| image.locate(coordinates, has_level))
                }
                TexelAction::Measure => wave.each_lane(|[level, ..], _| Ok(image.measure(level))),
                TexelAction::Gather { counts_texels, channel } => {
                    let sampler = Sampler::new(&uniform, &image, counts_texels).map_err(whole_wave)?;
                    let chosen = |texel| image.format.registers_of(texel, access.is_half)[usize::from(channel)];
                    wave.each_lane(|point, _| {
                        Ok(sampler.gather(point, |address| read(launch, address, &image.format))?.map(chosen))
                    })
                }
                TexelAction::Sample { counts_texels } => {
                    let sampler = Sampler::new(&uniform, &image, counts_texels).map_err(whole_wave)?;
                    let fetch = |address| read(launch, address, &image.format);
                    wave.each_lane(|point, _| {
                        Ok(image.format.registers_of(sampler.sample(point, fetch)?, access.is_half))
                    })
                }
            }
        }
    }
}

struct Wave<'a> {
    launch: &'a Launch,
    access: TexelAccess,
    exec: u64,
    operands: &'a mut Operands,
}

impl Wave<'_> {
    /// Loads or stores. Out of range, or with no format, a load gives zeros and a store is dropped.
    fn transfer(&mut self, format: Option<Format>, locate: impl Fn(Quad) -> Option<u64>) -> Result<(), Box<Trouble>> {
        let (launch, TexelAccess { action, is_half, .. }) = (self.launch, self.access);
        let Some(format) = format else { return self.each_lane(|_, _| Ok([0; 4])) };
        self.each_lane(|address, texel| match (locate(address), action) {
            (Some(address), TexelAction::Store) => {
                write(launch, address, &format, format.channels_of(texel, is_half)).and(Ok(texel))
            }
            (Some(address), _) => Ok(format.registers_of(read(launch, address, &format)?, is_half)),
            (None, _) => Ok(format.registers_of([0; 4], is_half)),
        })
    }

    /// Replaces each active lane's texel, given its address.
    fn each_lane(&mut self, visit: impl Fn(Quad, Quad) -> Result<Quad, Cause>) -> Result<(), Box<Trouble>> {
        let Operands { addresses, texels, .. } = self.operands;
        for lane in (0..LANES).filter(|lane| self.exec >> lane & 1 == 1) {
            texels[lane] = visit(addresses[lane], texels[lane]).map_err(|cause| cause.in_lane(lane))?;
        }
        Ok(())
    }
}

#[inline(always)]
fn read(launch: &Launch, address: u64, format: &Format) -> Result<Quad, Cause> {
    let (texel, mut words) = (check(launch, address, format, Read)?, [0; 4]);
    // SAFETY: the launch allows the texel's bytes, of which there are at most 16.
    unsafe { copy(texel, words.as_mut_ptr().cast(), format.bytes) };
    Ok(format.decode(words))
}

fn write(launch: &Launch, address: u64, format: &Format, channels: Quad) -> Result<(), Cause> {
    let (texel, words) = (check(launch, address, format, Write)?, format.encode(channels));
    // SAFETY: as for `read`.
    unsafe { copy(words.as_ptr().cast(), texel, format.bytes) };
    Ok(())
}

/// The commonest sizes cost no call.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: each arm copies `bytes` bytes.
    unsafe {
        match bytes {
            4 => to.cast::<u32>().write_unaligned(from.cast::<u32>().read_unaligned()),
            1 => to.write(from.read()),
            _ => from.copy_to_nonoverlapping(to, bytes),
        }
    }
}

#[inline(always)]
fn check(launch: &Launch, address: u64, &Format { bytes, .. }: &Format, access: Access) -> Result<*mut u8, Cause> {
    match launch.allows(address, bytes as u64, access) {
        true => Ok(address as *mut u8),
        false => Err(Cause::IllegalAccess { address, bytes, access }),
    }
}

fn unsupported(what: impl std::fmt::Display) -> Cause {
    Cause::Unsupported(format!("{what} is not implemented"))
}
