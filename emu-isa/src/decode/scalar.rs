//! The encodings of scalar arithmetic and control flow.

use super::{Decoded, LITERAL, Reader, Table, opcodes};
use crate::instruction::{Form, Format, ScalarForm, Signature};

impl Reader<'_> {
    pub(super) fn sop1(&mut self) -> Decoded {
        self.with_sources(&opcodes::SOP1, self.field(8, 8), 1)
    }

    pub(super) fn sop2(&mut self) -> Decoded {
        self.with_sources(&opcodes::SOP2, self.field(23, 7), 2)
    }

    pub(super) fn sopc(&mut self) -> Decoded {
        self.with_sources(&opcodes::SOPC, self.field(16, 7), 2)
    }

    pub(super) fn sopk(&mut self) -> Decoded {
        let mnemonic = self.look_up(&opcodes::SOPK, self.field(23, 5))?;
        let format = mnemonic.first_format;
        let mut form = ScalarForm { immediate: Some(self.field(0, 16) as u16), ..ScalarForm::default() };
        let register = self.scalar_registers(self.field(16, 7), format.words());
        match mnemonic.stem {
            "setreg_imm32" => form.sources.push((self.literal()?, Format::U32)),
            "version" => {}
            stem if ["setreg", "cmpk", "waitcnt"].iter().any(|start| stem.starts_with(start)) => {
                form.sources.push((register?, format))
            }
            _ => form.destination = Some(register?),
        }
        Ok((mnemonic, Form::Scalar(form)))
    }

    pub(super) fn sopp(&mut self) -> Decoded {
        let form = ScalarForm { immediate: Some(self.field(0, 16) as u16), ..ScalarForm::default() };
        Ok((self.look_up(&opcodes::SOPP, self.field(16, 7))?, Form::Scalar(form)))
    }

    fn with_sources(&mut self, table: &Table, opcode: u32, arity: usize) -> Decoded {
        let mnemonic = self.look_up(table, opcode)?;
        let signature = Signature::of_scalar(&mnemonic, arity);
        let mut form = ScalarForm::default();
        if let Some(result) = signature.result {
            form.destination = Some(self.scalar_registers(self.field(16, 7), result.words())?);
        }
        let (first, second) = (self.field(0, 8), self.field(8, 8));
        let codes = if mnemonic.stem == "fmamk" { [first, LITERAL, second] } else { [first, second, LITERAL] };
        for (code, format) in codes.into_iter().zip(signature.sources) {
            form.sources.push((self.source(code, format.words())?, format));
        }
        form.immediate = match mnemonic.stem {
            "set_gpr_idx_on" => Some(second as u16),
            "sendmsg_rtn" => Some(first as u16),
            _ => None,
        };
        Ok((mnemonic, Form::Scalar(form)))
    }
}
