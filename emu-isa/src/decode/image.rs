//! The encoding of instructions on images.

use super::opcodes::MIMG;
use super::{Decoded, Reader, registers};
use crate::instruction::{File, Form, Half, ImageForm, Texel};
use crate::ir::{CacheBits, TexelAction};

impl Reader<'_> {
    pub(super) fn mimg(&mut self) -> Decoded {
        self.take_word()?;
        let mnemonic = self.look_up(&MIMG, self.field(18, 7))?;
        let (channels, warns_of_level) = (self.field(8, 4) as u8, self.flag(17));
        let action = match mnemonic.stem {
            _ if channels == 0 || warns_of_level => return Ok((mnemonic, Form::Opaque)),
            "load" | "load_mip" => TexelAction::Load,
            "store" | "store_mip" => TexelAction::Store,
            "sample" => TexelAction::Sample { counts_texels: self.flag(12) },
            "get_resinfo" => TexelAction::Measure,
            _ => return Ok((mnemonic, Form::Opaque)),
        };
        let texel = Texel { action, channels, half: self.flag(63).then_some(Half::Low), format: None };
        let is_sampled = matches!(action, TexelAction::Sample { .. });
        let form = ImageForm {
            texel,
            data: self.data_registers(16, 40, texel.words()),
            address: registers(File::Vector, self.field(32, 8), 1),
            descriptor: self.scalar_registers(4 * self.field(48, 5), 8)?,
            sampler: is_sampled.then(|| self.scalar_registers(4 * self.field(53, 5), 4)).transpose()?,
            has_layer: self.flag(14),
            has_level: mnemonic.stem.ends_with("mip"),
            counts_texels: self.flag(12),
            has_half_coordinates: self.flag(15),
            cache: CacheBits { coherent: self.flag(13), streaming: self.flag(25), system: self.flag(7) },
        };
        Ok((mnemonic, Form::Image(form)))
    }
}
