//! The extra words by which a vector instruction reads parts of registers (SDWA), or other lanes (DPP).

use super::vector::Codes;
use super::{Reader, Result, VECTOR};
use crate::Generation::{Gfx9, Gfx11};
use crate::instruction::{Class, Dpp, LanePattern, Modifiers, Part, Rest, Sdwa, Signature, Variant};

/// The codes of a first source that announce DPP. The last two are for groups of eight lanes.
const DPP: u32 = 250;
const DPP8: u32 = 233;
const DPP8_WITH_INACTIVE: u32 = 234;

impl Reader<'_> {
    pub(super) fn sdwa(&mut self, codes: &mut Codes, signature: &Signature) -> Result<(Modifiers, Variant)> {
        self.take_word()?;
        let part = |first| match self.field(first, 3) {
            byte @ 0..4 => Ok(Part::byte(byte as u8)),
            half @ 4..6 => Ok(Part::half(half == 5)),
            6 => Ok(Part::WHOLE),
            _ => Err(self.unknown()),
        };
        let both = |first| (self.field(first, 1) | self.field(first + 8, 1) << 1) as u8;
        let file = |is_scalar| if self.flag(is_scalar) { 0 } else { VECTOR };
        codes.sources[0] = file(55) + self.field(32, 8);
        codes.sources[1] = file(63) + self.field(9, 8);
        let mut modifiers = Modifiers { negate: both(52), absolute: both(53), ..Modifiers::default() };
        let sources = [part(48)?, part(56)?];
        let mut sdwa = Sdwa { sources, sign_extend: both(51), destination: Part::WHOLE, rest: Rest::Zero };
        if signature.result.is_some_and(|result| result.class == Class::Mask) {
            codes.mask_destination = if self.flag(47) { self.field(40, 7) } else { codes.mask_destination };
        } else {
            let rests = [Rest::Zero, Rest::SignExtend, Rest::Preserve];
            sdwa.destination = part(40)?;
            sdwa.rest = *rests.get(self.field(43, 2) as usize).ok_or_else(|| self.unknown())?;
            modifiers.clamp = self.flag(45);
            modifiers.output_scale = self.field(46, 2) as u8;
        }
        Ok((modifiers, Variant::Sdwa(sdwa)))
    }

    /// For a short encoding, the word also holds the modifiers.
    pub(super) fn dpp(&mut self, codes: &mut Codes, modifiers: Option<&mut Modifiers>) -> Result<Option<Dpp>> {
        let (code, at) = (codes.sources[0], 32 * self.taken as u32);
        let is_announced = code == DPP || matches!(code, DPP8 | DPP8_WITH_INACTIVE) && self.generation > Gfx9;
        if !is_announced || self.taken > 1 && self.generation < Gfx11 {
            return Ok(None);
        }
        self.take_word()?;
        codes.sources[0] = VECTOR + self.field(at, 8);
        if code != DPP {
            let (pattern, reads_inactive) = (LanePattern::Eight(self.field(at + 8, 24)), code == DPP8_WITH_INACTIVE);
            return Ok(Some(Dpp { pattern, rows: 15, banks: 15, reads_zero: true, reads_inactive }));
        }
        if let Some(modifiers) = modifiers {
            let both = |first| (self.field(first, 1) | self.field(first + 2, 1) << 1) as u8;
            (modifiers.negate, modifiers.absolute) = (both(52), both(53));
        }
        Ok(Some(Dpp {
            pattern: self.lane_pattern(self.field(at + 8, 9))?,
            rows: self.field(at + 28, 4) as u8,
            banks: self.field(at + 24, 4) as u8,
            reads_zero: self.flag(at + 19),
            reads_inactive: self.flag(at + 18) && self.generation > Gfx9,
        }))
    }

    fn lane_pattern(&self, control: u32) -> Result<LanePattern> {
        let count = control as u8 & 15;
        Ok(match (control, self.generation) {
            (0..=0xff, _) => LanePattern::Quad(control as u8),
            (0x101..=0x10f, _) => LanePattern::RowShiftLeft(count),
            (0x111..=0x11f, _) => LanePattern::RowShiftRight(count),
            (0x121..=0x12f, _) => LanePattern::RowRotateRight(count),
            (0x130, Gfx9) => LanePattern::WaveShiftLeft,
            (0x134, Gfx9) => LanePattern::WaveRotateLeft,
            (0x138, Gfx9) => LanePattern::WaveShiftRight,
            (0x13c, Gfx9) => LanePattern::WaveRotateRight,
            (0x140, _) => LanePattern::RowMirror,
            (0x141, _) => LanePattern::HalfRowMirror,
            (0x142, Gfx9) => LanePattern::Broadcast15,
            (0x143, Gfx9) => LanePattern::Broadcast31,
            (0x150..=0x15f, _) => LanePattern::RowBroadcast(count),
            (0x160..=0x16f, later) if later > Gfx9 => LanePattern::RowXor(count),
            _ => return Err(self.unknown()),
        })
    }
}
