//! Accesses to images and typed buffers. Each is one operation on all four channels, which are unpacked here.

use super::{Lowering, Refusal, Result};
use crate::instruction::{File, Half, ImageForm, MemoryForm, Operand, Path, Texel, bit};
use crate::ir::{Expr, Op, Resource, TexelAccess, TexelAction, Type};

impl<'b> Lowering<'b> {
    pub(super) fn image(&self, form: &ImageForm) -> Result<()> {
        if form.descriptor == Operand::Null {
            return Err(Refusal::Unimplemented);
        }
        let sampler = form.sampler.map_or(Ok(self.ir.word(0)), |sampler| self.read_bits(sampler))?;
        let descriptor = self.read_bits(form.descriptor)?;
        let place = [descriptor, sampler, self.coordinates(form, descriptor)?];
        let resource = Resource::Image { has_layer: form.has_layer, has_level: form.has_level };
        self.texel(form.texel, resource, place, form.data)
    }

    /// `address` is as [`Space::Buffer`](crate::ir::Space::Buffer) wants it.
    pub(super) fn typed_buffer(&self, form: &MemoryForm, texel: Texel, address: &[Expr<'b>]) -> Result<()> {
        let is_indexed = matches!(form.path, Path::Buffer { has_index: true, .. });
        let resource =
            Resource::Buffer { displacement: form.offset.unwrap_or(0) as u32, is_indexed, format: texel.format };
        let place = [address[0], address[3], self.ir.join(&address[1..3])];
        self.texel(texel, resource, place, form.destination.unwrap_or_else(|| form.data[0]))
    }

    /// On gfx9, as many as an image can need, or as the kernel has registers for.
    fn coordinates(&self, form: &ImageForm, descriptor: Expr<'b>) -> Result<Expr<'b>> {
        let words = match (form.dimension, &form.address[..]) {
            (None, &[Operand::Registers { first, .. }]) => {
                let count = self.kernel.vector_registers.saturating_sub(first).clamp(1, 10) as u8;
                self.read_bits(Operand::Registers { file: File::Vector, first, count })?
            }
            (_, parts) => self.ir.join(&parts.iter().map(|&part| self.read_bits(part)).collect::<Result<Vec<_>>>()?),
        };
        let word = |index: u8| words.word(index.min(words.shape().words - 1));
        let coordinate = |index: u8| match form.texel.action {
            // The descriptor's type tells how many axes have gradients.
            _ if form.detail.gradient_words(1) > 0 => {
                let [one, two, three] = [1, 2, 3].map(|axes| word(form.detail.gradient_words(axes) + index));
                let more_axes = descriptor.word(3).bit_field(28, 2);
                more_axes.equals(0).select(one, more_axes.equals(1).select(two, three))
            }
            _ if !form.has_half_coordinates => word(index),
            TexelAction::Sample { .. } | TexelAction::Gather { .. } => {
                half_of(word(index / 2), index % 2).cast(Type::F16).convert(Type::F32)
            }
            _ => half_of(word(index / 2), index % 2),
        };
        Ok(self.ir.join(&(0..4).map(coordinate).collect::<Vec<_>>()))
    }

    fn texel(&self, texel: Texel, resource: Resource, place: [Expr<'b>; 3], registers: Operand) -> Result<()> {
        let op = Op::Texel(TexelAccess { action: texel.action, resource, is_half: texel.half.is_some() });
        let chosen = (0..4).filter(|&channel| bit(texel.registered_channels(), channel.into()));
        if texel.action == TexelAction::Store {
            let (given, mut channels) = (self.read_bits(registers)?, [self.ir.word(0); 4]);
            for (index, channel) in (0..).zip(chosen) {
                channels[usize::from(channel)] = match texel.half {
                    Some(half) => half_of(given, index + u8::from(half == Half::High)),
                    None => given.word(index),
                };
            }
            self.ir.effect(op, &[&place[..], &[self.ir.join(&channels)]].concat());
            return Ok(());
        }
        let all = self.ir.emit(op, &place, 4, false);
        let channels: Vec<_> = chosen.map(|channel| all.word(channel)).collect();
        let words = match texel.half {
            None => channels,
            Some(Half::High) => vec![self.loaded_half(channels[0], Half::High, registers)?],
            Some(Half::Low) => {
                let last = self.registers(registers)?.last().map(|register| self.ir.read(register) & 0xffff_0000);
                let alone = |low: Expr<'b>| last.filter(|_| !self.kernel.has_ecc).map_or(low, |kept| low | kept);
                channels
                    .chunks(2)
                    .map(|pair| pair.get(1).map_or_else(|| alone(pair[0]), |&high| pair[0] | high << 16))
                    .collect()
            }
        };
        self.write(registers, self.ir.join(&words))
    }
}

fn half_of(words: Expr, index: u8) -> Expr {
    words.word(index / 2).cast(Type::U32).bit_field(16 * u32::from(index % 2), 16)
}
