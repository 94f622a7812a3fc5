//! The encodings of vector arithmetic: short, with SDWA or DPP, long, and packed.

use super::{Decoded, Reader, Result, opcodes, registers};
use crate::instruction::{
    Class, Dpp, File, Form, LanePattern, Mnemonic, Modifiers, Operand, Part, Rest, Sdwa, Signature, Variant, VectorForm,
};

/// Codes of the first source that announce a second word.
const SDWA: u32 = 249;
const DPP: u32 = 250;
const LITERAL: u32 = 255;
/// Added to a vector register's number to make its code.
const VECTOR: u32 = 256;
const VCC: u32 = crate::instruction::special::VCC as u32;

/// Where an encoding has put each operand, whether or not the instruction has it.
struct Codes {
    destination: u32,
    /// The destination of a comparison or of a carry.
    mask_destination: u32,
    sources: [u32; 3],
    carry_in: u32,
}

impl Reader<'_> {
    pub(super) fn short_vector(&mut self) -> Decoded {
        let (mnemonic, arity) = match self.field(25, 6) {
            0x3e => (self.look_up(&opcodes::VOPC, self.field(17, 8))?, 2),
            0x3f => (self.look_up(&opcodes::VOP1, self.field(9, 8))?, 1),
            opcode => (self.look_up(&opcodes::VOP2, opcode)?, 2),
        };
        let signature = Signature::of_vector(&mnemonic, arity);
        let (first, second) = (self.field(0, 9), VECTOR + self.field(9, 8));
        let sources = if mnemonic.stem.ends_with("mk") { [first, LITERAL, second] } else { [first, second, LITERAL] };
        let mut codes = Codes { destination: self.field(17, 8), mask_destination: VCC, sources, carry_in: VCC };
        let has_no_long_form = signature.sources.len() == 3
            || matches!(mnemonic.stem, "nop" | "clrexcp" | "readfirstlane" | "swap" | "accvgpr_mov");
        let (modifiers, variant) = match first {
            SDWA => self.sdwa(&mut codes, &signature)?,
            DPP => self.dpp(&mut codes)?,
            _ => (Modifiers::default(), if has_no_long_form { Variant::Sole } else { Variant::Short }),
        };
        self.assemble(mnemonic, signature, &codes, modifiers, variant)
    }

    pub(super) fn vop3(&mut self) -> Decoded {
        self.take_word()?;
        let opcode = self.field(16, 10);
        let (mnemonic, arity, variant) = match opcode {
            0..256 => (self.look_up(&opcodes::VOPC, opcode)?, 2, Variant::Long),
            256..320 => (self.look_up(&opcodes::VOP2, opcode - 256)?, 2, Variant::Long),
            320..448 => (self.look_up(&opcodes::VOP1, opcode - 320)?, 1, Variant::Long),
            448..640 => (self.look_up(&opcodes::VOP3, opcode)?, 3, Variant::Sole),
            640.. => (self.look_up(&opcodes::VOP3, opcode)?, 2, Variant::Sole),
        };
        let signature = Signature::of_vector(&mnemonic, arity);
        let mut codes = self.long_codes();
        let mut modifiers = Modifiers {
            negate: self.field(61, 3) as u8,
            clamp: self.flag(15),
            output_scale: self.field(59, 2) as u8,
            ..Modifiers::default()
        };
        if signature.has_carry_out {
            codes.mask_destination = self.field(8, 7);
        } else {
            modifiers.absolute = self.field(8, 3) as u8;
            modifiers.high_half = self.field(11, 4) as u8;
        }
        self.assemble(mnemonic, signature, &codes, modifiers, variant)
    }

    pub(super) fn vop3p(&mut self) -> Decoded {
        self.take_word()?;
        let mnemonic = self.look_up(&opcodes::VOP3P, self.field(16, 7))?;
        let modifiers = Modifiers {
            negate: self.field(61, 3) as u8,
            high_half: self.field(11, 3) as u8,
            clamp: self.flag(15),
            ..Modifiers::default()
        };
        let high_half = (self.field(59, 2) | self.field(14, 1) << 2) as u8;
        let variant = Variant::Packed { high_half, negate: self.field(8, 3) as u8 };
        self.assemble(mnemonic, Signature::of_vector(&mnemonic, 2), &self.long_codes(), modifiers, variant)
    }

    fn long_codes(&self) -> Codes {
        let (destination, sources) = (self.field(0, 8), [32, 41, 50].map(|first| self.field(first, 9)));
        Codes { destination, mask_destination: destination, sources, carry_in: sources[2] }
    }

    fn sdwa(&mut self, codes: &mut Codes, signature: &Signature) -> Result<(Modifiers, Variant)> {
        self.take_word()?;
        let part = |first| match self.field(first, 3) {
            byte @ 0..4 => Ok(Part { offset: 8 * byte, bits: 8 }),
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
            codes.mask_destination = if self.flag(47) { self.field(40, 7) } else { VCC };
        } else {
            let rests = [Rest::Zero, Rest::SignExtend, Rest::Preserve];
            sdwa.destination = part(40)?;
            sdwa.rest = *rests.get(self.field(43, 2) as usize).ok_or_else(|| self.unknown())?;
            modifiers.clamp = self.flag(45);
            modifiers.output_scale = self.field(46, 2) as u8;
        }
        Ok((modifiers, Variant::Sdwa(sdwa)))
    }

    fn dpp(&mut self, codes: &mut Codes) -> Result<(Modifiers, Variant)> {
        self.take_word()?;
        let count = self.field(40, 4) as u8;
        let pattern = match self.field(40, 9) {
            lanes @ 0..=0xff => LanePattern::Quad(lanes as u8),
            0x101..=0x10f => LanePattern::RowShiftLeft(count),
            0x111..=0x11f => LanePattern::RowShiftRight(count),
            0x121..=0x12f => LanePattern::RowRotateRight(count),
            0x130 => LanePattern::WaveShiftLeft,
            0x134 => LanePattern::WaveRotateLeft,
            0x138 => LanePattern::WaveShiftRight,
            0x13c => LanePattern::WaveRotateRight,
            0x140 => LanePattern::RowMirror,
            0x141 => LanePattern::HalfRowMirror,
            0x142 => LanePattern::Broadcast15,
            0x143 => LanePattern::Broadcast31,
            0x150..=0x15f => LanePattern::RowBroadcast(count),
            _ => return Err(self.unknown()),
        };
        codes.sources[0] = VECTOR + self.field(32, 8);
        let both = |first| (self.field(first, 1) | self.field(first + 2, 1) << 1) as u8;
        let dpp =
            Dpp { pattern, rows: self.field(60, 4) as u8, banks: self.field(56, 4) as u8, reads_zero: self.flag(51) };
        Ok((Modifiers { negate: both(52), absolute: both(53), ..Modifiers::default() }, Variant::Dpp(dpp)))
    }

    fn assemble(
        &mut self,
        mnemonic: Mnemonic,
        signature: Signature,
        codes: &Codes,
        modifiers: Modifiers,
        variant: Variant,
    ) -> Decoded {
        let mask_destination = self.scalar_registers(codes.mask_destination, 2);
        let destination = signature.result.map(|result| match mnemonic.stem {
            _ if result.class == Class::Mask => mask_destination,
            "readlane" | "readfirstlane" => self.scalar_registers(codes.destination, 1),
            "accvgpr_write" | "accvgpr_mov" => Ok(registers(File::Accumulator, codes.destination, 1)),
            _ => Ok(registers(File::Vector, codes.destination, signature.words(result))),
        });
        let sources = codes.sources.iter().zip(&signature.sources).map(|(&code, &format)| match mnemonic.stem {
            "accvgpr_read" | "accvgpr_mov" => Ok(registers(File::Accumulator, code % VECTOR, 1)),
            _ => self.source(code, signature.words(format)),
        });
        let sources = sources.collect::<Result<_>>()?;
        let carry_in: Option<Result<Operand>> = signature.has_carry_in.then(|| self.source(codes.carry_in, 2));
        let form = VectorForm {
            destination: destination.transpose()?,
            sources,
            carry_out: signature.has_carry_out.then_some(mask_destination).transpose()?,
            carry_in: carry_in.transpose()?,
            signature,
            modifiers,
            variant,
        };
        Ok((mnemonic, Form::Vector(form)))
    }
}
