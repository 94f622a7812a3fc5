//! Vector and matrix instructions.

use super::{Text, lane_list};
use crate::Generation::{Gfx9, Gfx11};
use crate::instruction::{
    Class, Controls, Dpp, File, Format, LanePattern, MatrixForm, Mnemonic, Operand, Packing, Part, Rest, Sdwa, Variant,
    VectorForm, bit,
};

/// The stems that have a short encoding and no long one, besides those with a constant of their own.
const ONLY_SHORT: [&str; 9] =
    ["nop", "clrexcp", "pipeflush", "readfirstlane", "swap", "swaprel", "accvgpr_mov", "permlane64", "fmaak"];

impl Text {
    pub(super) fn vector(&mut self, mnemonic: &Mnemonic, form: &VectorForm) {
        let (stem, modifiers, is_dual) = (mnemonic.stem, form.modifiers, mnemonic.name.starts_with("v_dual"));
        let is_hidden = stem.starts_with("cmpx") && self.processor.generation() > Gfx9;
        if let Some((destination, format)) = form.destination.zip(form.signature.result).filter(|_| !is_hidden) {
            self.operands.push(self.part_of(form, destination, format, 3));
        }
        self.operands(form.carry_out);
        (0..form.sources.len()).for_each(|index| self.operands.push(self.modified_source(stem, form, index)));
        self.operands(form.carry_in.filter(|_| !is_dual));

        self.option(stem == "bitop3" && form.truth_table() != 0, format!("bitop3:{}", small(form.truth_table())));
        self.selections(mnemonic, form);
        self.option(modifiers.clamp, "clamp");
        let scale = ["", "mul:2", "mul:4", "div:2"][usize::from(modifiers.output_scale)];
        self.option(modifiers.output_scale != 0 && stem != "bitop3", scale);
        let has_one_encoding = ONLY_SHORT.contains(&stem)
            || form.sources.len() == 3
            || (form.signature.is_packed || stem.starts_with("dot")) && self.processor.generation() > Gfx9;
        let is_comparison = stem.starts_with("cmp") && self.processor.generation() > Gfx9;
        self.name += match (form.variant, form.dpp) {
            _ if is_dual || form.destination.is_none() => "",
            (Variant::Sdwa(_), _) => "_sdwa",
            (Variant::Short, Some(_)) if is_comparison => "",
            (Variant::Short, Some(_)) => "_dpp",
            (_, Some(_)) => "_e64_dpp",
            (Variant::Short, _) if !has_one_encoding => "_e32",
            (Variant::Long, _) => "_e64",
            _ => "",
        };
        if let Variant::Sdwa(sdwa) = form.variant {
            self.sdwa(sdwa, form, Packing::of(mnemonic).is_none());
        }
        form.dpp.into_iter().for_each(|dpp| self.dpp(dpp));
    }

    /// From gfx11 on the halves of a vector register have names. `position` is that of the operand's modifiers.
    fn part_of(&self, form: &VectorForm, operand: Operand, format: Format, position: usize) -> String {
        let is_half = self.processor.generation() >= Gfx11
            && form.signature.is_half(format)
            && matches!(operand, Operand::Registers { file: File::Vector, .. })
            && !matches!(form.variant, Variant::Packed { .. });
        let half = if bit(form.modifiers.high_half, position) { ".h" } else { ".l" };
        self.source(operand, if form.signature.is_packed { Format::U32 } else { format })
            + if is_half { half } else { "" }
    }

    fn modified_source(&self, stem: &str, form: &VectorForm, index: usize) -> String {
        let (modifiers, operand) = (form.modifiers, form.sources[index]);
        let (negate, absolute, sign_extend) = match form.variant {
            Variant::Packed { negate, .. } if stem.starts_with("fma_mix") => (modifiers.negate, negate, 0),
            Variant::Packed { .. } => (0, 0, 0),
            Variant::Sdwa(sdwa) => (modifiers.negate, modifiers.absolute, sdwa.sign_extend),
            _ if stem == "bitop3" => (0, 0, 0),
            _ => (modifiers.negate, modifiers.absolute, 0),
        };
        let text = match operand {
            Operand::Literal(word) if form.sources.len() == 3 && matches!(form.variant, Variant::Short) => {
                format!("{word:#x}")
            }
            _ => self.part_of(form, operand, form.signature.sources[index], index),
        };
        let is_constant = matches!(operand, Operand::Integer(_) | Operand::Float(_) | Operand::Literal(_));
        match (bit(negate, index), bit(absolute, index)) {
            _ if bit(sign_extend, index) => format!("sext({text})"),
            (true, true) => format!("-|{text}|"),
            (false, true) => format!("|{text}|"),
            (true, false) if is_constant => format!("neg({text})"),
            (true, false) => format!("-{text}"),
            (false, false) => text,
        }
    }

    /// The bits that pick halves, or that stand for something else in their place.
    fn selections(&mut self, mnemonic: &Mnemonic, form: &VectorForm) {
        let (stem, selected, count) = (mnemonic.stem, form.modifiers.high_half, form.sources.len());
        let packing = Packing::of(mnemonic);
        let has_byte = |format: Option<Format>| packing.is_some() && format.is_some_and(|format| format.bits == 8);
        let (reads_byte, writes_byte) =
            (has_byte(form.signature.sources.first().copied()), has_byte(form.signature.result));
        match form.variant {
            Variant::Short => {}
            _ if stem == "cndmask" => {}
            Variant::Packed { .. } if stem.starts_with("accvgpr") => {}
            Variant::Packed { high_half, negate } => {
                let (all, is_mixed) = ((1 << count) - 1, stem.starts_with("fma_mix"));
                self.list("op_sel", selected & all, 0, 0..count);
                self.list("op_sel_hi", high_half & all, if is_mixed { 0 } else { all }, 0..count);
                if !is_mixed {
                    self.list("neg_lo", form.modifiers.negate & all, 0, 0..count);
                    self.list("neg_hi", negate & all, 0, 0..count);
                }
            }
            _ if stem.starts_with("permlane") && stem.ends_with("swap") => {
                self.option(bit(selected, 1), "bound_ctrl:1");
                self.option(bit(selected, 0), "fi:1");
            }
            _ if stem.starts_with("permlane") => self.list("op_sel", selected, 0, 0..2),
            _ if (reads_byte || writes_byte) && self.processor.generation() > Gfx9 => {
                let byte = if writes_byte { selected >> 2 } else { selected.reverse_bits() >> 6 };
                self.option(byte != 0, format!("byte_sel:{byte}"));
            }
            _ if writes_byte => self.list("op_sel", selected, 0, 0..4),
            _ => {
                let lists_result = !stem.starts_with("cmp") || form.dpp.is_none() && !stem.starts_with("cmpx");
                let sources = 0..count + usize::from(form.signature.accumulates);
                self.list("op_sel", selected, 0, sources.chain(lists_result.then_some(3)));
            }
        }
    }

    fn list(&mut self, name: &str, mask: u8, usual: u8, indices: impl Iterator<Item = usize>) {
        let bits: Vec<_> = indices.map(|index| (mask >> index & 1).to_string()).collect();
        self.option(mask != usual, format!("{name}:[{}]", bits.join(",")));
    }

    fn sdwa(&mut self, sdwa: Sdwa, form: &VectorForm, may_select_destination: bool) {
        let name = |part: Part| match part.bits {
            8 => format!("BYTE_{}", part.offset / 8),
            16 => format!("WORD_{}", part.offset / 16),
            _ => "DWORD".into(),
        };
        let rest = match sdwa.rest {
            Rest::Zero => "PAD",
            Rest::SignExtend => "SEXT",
            Rest::Preserve => "PRESERVE",
        };
        let writes_register = form.signature.result.is_some_and(|result| result.class != Class::Mask);
        let selection = format!("dst_sel:{} dst_unused:UNUSED_{rest}", name(sdwa.destination));
        self.option(writes_register && may_select_destination, selection);
        for (index, part) in sdwa.sources.into_iter().enumerate() {
            self.option(index < form.sources.len(), format!("src{index}_sel:{}", name(part)));
        }
    }

    fn dpp(&mut self, dpp: Dpp) {
        self.options.push(match dpp.pattern {
            LanePattern::Quad(lanes) => format!("quad_perm:[{}]", lane_list(lanes.into(), 4)),
            LanePattern::Eight(lanes) => format!("dpp8:[{}]", lane_list(lanes, 8)),
            LanePattern::RowShiftLeft(count) => format!("row_shl:{count}"),
            LanePattern::RowShiftRight(count) => format!("row_shr:{count}"),
            LanePattern::RowRotateRight(count) => format!("row_ror:{count}"),
            LanePattern::WaveShiftLeft => "wave_shl:1".into(),
            LanePattern::WaveRotateLeft => "wave_rol:1".into(),
            LanePattern::WaveShiftRight => "wave_shr:1".into(),
            LanePattern::WaveRotateRight => "wave_ror:1".into(),
            LanePattern::RowMirror => "row_mirror".into(),
            LanePattern::HalfRowMirror => "row_half_mirror".into(),
            LanePattern::Broadcast15 => "row_bcast:15".into(),
            LanePattern::Broadcast31 => "row_bcast:31".into(),
            LanePattern::RowBroadcast(lane) if self.processor.generation() == Gfx9 => format!("row_newbcast:{lane}"),
            LanePattern::RowBroadcast(lane) => format!("row_share:{lane}"),
            LanePattern::RowXor(mask) => format!("row_xmask:{mask}"),
        });
        if !matches!(dpp.pattern, LanePattern::Eight(_)) {
            self.options.push(format!("row_mask:{:#x} bank_mask:{:#x}", dpp.rows, dpp.banks));
            self.option(dpp.reads_zero, "bound_ctrl:1");
        }
        self.option(dpp.reads_inactive, "fi:1");
    }

    pub(super) fn matrix(&mut self, form: &MatrixForm) {
        self.operands([form.destination]);
        form.sources.into_iter().for_each(|source| self.operands.push(self.source(source, form.shape.sum)));
        if let Some([a, b]) = form.scales {
            self.name = self.name.replace("mfma", "mfma_scale");
            self.operands([a.source, b.source]);
            self.list("op_sel", a.byte & 1 | (b.byte & 1) << 1, 0, 0..3);
            self.list("op_sel_hi", a.byte >> 1 | b.byte & 2, u8::MAX, 0..3);
        }
        match form.controls {
            Controls::Mfma { group_size, leader, lane_pattern } => {
                let negates = form.shape.sum == Format::F64 && self.processor.is_gfx94x();
                self.option(group_size != 0, format!("cbsz:{group_size}"));
                self.option(leader != 0 && !self.name.ends_with("f8f6f4"), format!("abid:{leader}"));
                self.option(lane_pattern != 0 && !negates, format!("blgp:{lane_pattern}"));
                self.list("neg", lane_pattern * u8::from(negates), 0, 0..3);
            }
            Controls::Wmma { negate_low, negate_high, select, clamp } => {
                self.option(select != 0 && form.shape.is_sparse, format!("index_key:{select}"));
                self.list("op_sel", select * u8::from(!form.shape.is_sparse), 0, 0..3);
                self.list("neg_lo", negate_low, 0, 0..3);
                self.list("neg_hi", negate_high, 0, 0..3);
                self.option(clamp, "clamp");
            }
        }
    }
}

fn small(value: u8) -> String {
    if value <= 10 { value.to_string() } else { format!("{value:#x}") }
}
