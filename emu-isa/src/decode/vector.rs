//! The encodings of vector arithmetic: short, long, packed and dual.

use super::{Decoded, LITERAL, Reader, Result, VECTOR, opcodes, registers};
use crate::Generation::{Gfx9, Gfx11};
use crate::instruction::{
    Class, Dpp, File, Form, Format, Mnemonic, Modifiers, Operand, Signature, Variant, VectorForm, special,
};

/// The code of a first source that announces a word of sub-dword addressing.
const SDWA: u32 = 249;
const VCC: u32 = special::VCC as u32;
/// In the short encodings, this bit of a 16-bit operand's register picks the high half.
const HIGH_HALF: u32 = 0x80;

/// Where an encoding has put each operand, whether or not the instruction has it.
pub(super) struct Codes {
    pub destination: u32,
    /// The destination of a comparison or of a carry.
    pub mask_destination: u32,
    pub sources: [u32; 3],
    pub carry_in: u32,
}

/// All that an encoding says about an instruction besides its name.
struct Fields {
    codes: Codes,
    modifiers: Modifiers,
    variant: Variant,
    dpp: Option<Dpp>,
}

impl Codes {
    /// `first` is any source, and `second` a vector register.
    fn short(mnemonic: &Mnemonic, destination: u32, first: u32, second: u32) -> Self {
        let second = VECTOR + second;
        let sources = if mnemonic.stem.ends_with("mk") { [first, LITERAL, second] } else { [first, second, LITERAL] };
        Self { destination, mask_destination: VCC, sources, carry_in: VCC }
    }

    /// Moves the choices of high halves from the registers' numbers to a mask.
    fn take_halves(&mut self, signature: &Signature) -> u8 {
        let take = |code: &mut u32, format: Format| {
            let is_high = signature.is_half(format) && *code & HIGH_HALF != 0;
            *code &= if is_high { !HIGH_HALF } else { !0 };
            u8::from(is_high)
        };
        let sources = self.sources.iter_mut().zip(&signature.sources).enumerate();
        let sources = sources.filter(|(_, (code, _))| **code >= VECTOR);
        let halves: u8 = sources.map(|(index, (code, &format))| take(code, format) << index).sum();
        halves | signature.result.map_or(0, |format| take(&mut self.destination, format) << 3)
    }
}

impl Reader<'_> {
    pub(super) fn short_vector(&mut self) -> Decoded {
        let (mnemonic, arity) = match self.field(25, 6) {
            0x3e => (self.look_up(&opcodes::VOPC, self.field(17, 8))?, 2),
            0x3f => (self.look_up(&opcodes::VOP1, self.field(9, 8))?, 1),
            opcode => (self.look_up(&opcodes::VOP2, opcode)?, 2),
        };
        let signature = self.signature(&mnemonic, arity);
        let mut codes = Codes::short(&mnemonic, self.field(17, 8), self.field(0, 9), self.field(9, 8));
        let (mut modifiers, mut variant) = (Modifiers::default(), Variant::Short);
        if codes.sources[0] == SDWA && self.generation < Gfx11 {
            (modifiers, variant) = self.sdwa(&mut codes, &signature)?;
        }
        let dpp = self.dpp(&mut codes, Some(&mut modifiers))?;
        if self.generation >= Gfx11 {
            modifiers.high_half = codes.take_halves(&signature);
        }
        Ok((mnemonic, Form::Vector(self.assemble(mnemonic, signature, Fields { codes, modifiers, variant, dpp })?)))
    }

    pub(super) fn vop3(&mut self) -> Decoded {
        self.take_word()?;
        let (opcode, unary) = (self.field(16, 10), self.pick([320, 384, 384, 384]));
        let (mnemonic, arity, variant) = match opcode {
            0..256 => (self.look_up(&opcodes::VOPC, opcode)?, 2, Variant::Long),
            256..320 => (self.look_up(&opcodes::VOP2, opcode - 256)?, 2, Variant::Long),
            _ if (unary..unary + 128).contains(&opcode) => {
                (self.look_up(&opcodes::VOP1, opcode - unary)?, 1, Variant::Long)
            }
            _ => (self.look_up(&opcodes::VOP3, opcode)?, 2, Variant::Sole),
        };
        let signature = self.signature(&mnemonic, if mnemonic.name.starts_with("v_s_") { 1 } else { arity });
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
        let dpp = self.dpp(&mut codes, None)?;
        Ok((mnemonic, Form::Vector(self.assemble(mnemonic, signature, Fields { codes, modifiers, variant, dpp })?)))
    }

    pub(super) fn vop3p(&mut self) -> Decoded {
        self.take_word()?;
        let mnemonic = self.look_up(&opcodes::VOP3P, self.field(16, 7))?;
        if mnemonic.stem.contains("mfma") || mnemonic.stem.contains("wmma") {
            return self.matrix(mnemonic);
        }
        let modifiers = Modifiers {
            negate: self.field(61, 3) as u8,
            high_half: self.field(11, 3) as u8,
            clamp: self.flag(15),
            ..Modifiers::default()
        };
        let high_half = (self.field(59, 2) | self.field(14, 1) << 2) as u8;
        let (mut codes, variant) = (self.long_codes(), Variant::Packed { high_half, negate: self.field(8, 3) as u8 });
        let (signature, dpp) = (self.signature(&mnemonic, 2), self.dpp(&mut codes, None)?);
        Ok((mnemonic, Form::Vector(self.assemble(mnemonic, signature, Fields { codes, modifiers, variant, dpp })?)))
    }

    /// Of the two destinations one is even and the other odd.
    pub(super) fn vopd(&mut self) -> Decoded {
        self.take_word()?;
        let first_destination = self.field(56, 8);
        let destinations = [first_destination, self.field(49, 7) << 1 | !first_destination & 1];
        let opcodes = [self.field(22, 4), self.field(17, 5)];
        let mut half = |index: usize| {
            let (mnemonic, at) = (self.look_up(&opcodes::VOPD, opcodes[index])?, 32 * index as u32);
            let codes = Codes::short(&mnemonic, destinations[index], self.field(at, 9), self.field(at + 9, 8));
            let fields = Fields { codes, modifiers: Modifiers::default(), variant: Variant::Short, dpp: None };
            let signature = self.signature(&mnemonic, if mnemonic.stem == "mov" { 1 } else { 2 });
            Ok((mnemonic, self.assemble(mnemonic, signature, fields)?))
        };
        let halves = [half(0)?, half(1)?];
        Ok((halves[0].0, Form::Dual(Box::new(halves))))
    }

    fn signature(&self, mnemonic: &Mnemonic, arity: usize) -> Signature {
        Signature::of_vector(mnemonic, arity, self.generation, Format::mask(self.lanes))
    }

    fn long_codes(&self) -> Codes {
        let (destination, sources) = (self.field(0, 8), [32, 41, 50].map(|first| self.field(first, 9)));
        Codes { destination, mask_destination: destination, sources, carry_in: sources[2] }
    }

    fn assemble(&mut self, mnemonic: Mnemonic, signature: Signature, fields: Fields) -> Result<VectorForm> {
        let (Fields { codes, modifiers, variant, dpp }, mask_words) = (fields, Format::mask(self.lanes).words());
        let mask_destination = self.scalar_registers(codes.mask_destination, mask_words);
        let destination = signature.result.map(|result| match mnemonic.stem {
            stem if stem.starts_with("cmpx") && self.generation > Gfx9 => Ok(Operand::Null),
            _ if result.class == Class::Mask => mask_destination,
            "readlane" | "readfirstlane" => self.scalar_registers(codes.destination, 1),
            _ if mnemonic.name.starts_with("v_s_") => self.scalar_registers(codes.destination, 1),
            "accvgpr_write" | "accvgpr_mov" => Ok(registers(File::Accumulator, codes.destination, 1)),
            _ => Ok(registers(File::Vector, codes.destination, signature.words(result))),
        });
        let sources = codes.sources.iter().zip(&signature.sources).map(|(&code, &format)| match mnemonic.stem {
            "accvgpr_read" | "accvgpr_mov" => Ok(registers(File::Accumulator, code % VECTOR, 1)),
            _ => self.source(code, signature.words(format)),
        });
        let sources = sources.collect::<Result<_>>()?;
        let carry_in: Option<Result<Operand>> = signature.has_carry_in.then(|| self.source(codes.carry_in, mask_words));
        Ok(VectorForm {
            destination: destination.transpose()?,
            sources,
            carry_out: signature.has_carry_out.then_some(mask_destination).transpose()?,
            carry_in: carry_in.transpose()?,
            signature,
            modifiers,
            variant,
            dpp,
        })
    }
}
