//! The encodings of instructions on images.

use arrayvec::ArrayVec;

use super::memory::ABSENT;
use super::{Decoded, Reader, Table, registers};
use crate::Generation::{Gfx9, Gfx10, Gfx12};
use crate::instruction::{Detail, File, Form, Half, ImageForm, Operand, Texel};
use crate::ir::TexelAction;

impl Reader<'_> {
    pub(super) fn image(&mut self, table: &Table) -> Decoded {
        let more_words = self.pick([0, self.field(1, 2), self.field(0, 1), 1]);
        let words = (0..=more_words).map(|_| self.take_word()).collect::<Result<Vec<_>, _>>()?;
        let opcode = self.pick([
            self.field(18, 7),
            self.field(0, 1) << 7 | self.field(18, 7),
            self.field(18, 8),
            self.field(14, 8),
        ]);
        let mnemonic = self.look_up(table, opcode)?;
        let is_sampled = mnemonic.stem.starts_with("sample") || mnemonic.stem.starts_with("gather");
        let counts_texels = self.flag(self.pick([12, 12, 7, if is_sampled { 13 } else { ABSENT }]));
        let channels = self.field(self.pick([8, 8, 8, 22]), 4) as u8;
        // The first two report on a texture's residency, and the last marks a short descriptor.
        let unmodelled = match self.generation {
            Gfx9 => [if self.processor.has_unified_registers() { ABSENT } else { 16 }, 17, ABSENT],
            Gfx12 if is_sampled => [3, 40, 4],
            _ => self.pick([[0; 3], [16, 17, 15], [53, 54, 15], [55, ABSENT, 4]]),
        };
        let action = match mnemonic.stem {
            _ if channels == 0 || unmodelled.into_iter().any(|bit| self.flag(bit)) => {
                return Ok((mnemonic, Form::Opaque));
            }
            "load" | "load_mip" => TexelAction::Load,
            "store" | "store_mip" => TexelAction::Store,
            "sample" | "sample_lz" | "sample_l" | "sample_d" | "sample_d_g16" => TexelAction::Sample { counts_texels },
            "gather4" | "gather4_lz" => TexelAction::Gather { counts_texels, channel: channels.trailing_zeros() as u8 },
            "get_resinfo" => TexelAction::Measure,
            _ => return Ok((mnemonic, Form::Opaque)),
        };
        let half = self.flag(self.pick([63, 63, 17, 5])).then_some(Half::Low);
        let texel = Texel { action, channels, half, format: None };
        let is_new = self.generation == Gfx12;
        let descriptor = if is_new { self.field(41, 9) } else { 4 * self.field(48, 5) };
        let sampler = if is_new { self.field(55, 9) } else { 4 * self.field(self.pick([53, 53, 58, 0]), 5) };
        let dimension = (self.generation > Gfx9).then(|| self.field(self.pick([0, 3, 2, 0]), 3) as u8);
        let mut form = ImageForm {
            texel,
            data: self.data_registers(16, if is_new { 32 } else { 40 }, texel.words()),
            address: ArrayVec::new(),
            descriptor: self.scalar_registers(descriptor, 8)?,
            sampler: is_sampled.then(|| self.scalar_registers(sampler, 4)).transpose()?,
            dimension,
            has_layer: dimension.map_or(self.flag(14), |dimension| dimension == 4 || dimension == 5),
            has_level: mnemonic.stem.ends_with("mip"),
            detail: match mnemonic.stem {
                "sample_l" => Detail::Given,
                "sample_d" => Detail::FromGradients,
                "sample_d_g16" => Detail::FromHalfGradients,
                _ => Detail::Finest,
            },
            counts_texels,
            has_half_coordinates: self.flag(self.pick([15, 62, 16, 6])),
            policy: match self.generation {
                Gfx12 => self.scoped_policy(),
                _ => self.flags(self.pick([[13, 25, 7], [13, 25, 7], [14, 12, 13], [0; 3]])),
            },
        };
        let Some(count) = form.address_words() else { return Ok((mnemonic, Form::Opaque)) };
        form.address = self.image_address(&words, count, is_sampled).ok_or_else(|| self.unknown())?;
        Ok((mnemonic, Form::Image(form)))
    }

    /// Later encodings can name each register. If there are too few such fields, the last stands for the rest.
    fn image_address(&self, words: &[u32], count: u8, is_sampled: bool) -> Option<ArrayVec<Operand, 13>> {
        let named = words[1..].iter().flat_map(|word| word.to_le_bytes()).map(u32::from);
        let fields: Vec<_> = match self.generation {
            Gfx12 => named.chain((!is_sampled).then(|| self.field(56, 8))).collect(),
            _ => [self.field(32, 8)].into_iter().chain(named).collect(),
        };
        let used = fields.len().min(count.into());
        let rest = count + 1 - used as u8;
        let operand = |index: usize| registers(File::Vector, fields[index], if index + 1 == used { rest } else { 1 });
        (rest == 1 || used == 1 || self.generation != Gfx10).then(|| (0..used).map(operand).collect())
    }
}
