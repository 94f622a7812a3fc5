//! Assembly text, exactly as LLVM writes it. Messages quote it, and tests hold it against `llvm-objdump`.

use std::fmt::{self, Display, Formatter};

use super::{
    Action, Class, Dpp, File, Form, Format, INVERSE_TWO_PI, Instruction, LanePattern, MemoryForm, Movement, Operand,
    Part, Path, Rest, ScalarForm, Sdwa, Status, Variant, VectorForm, bit,
};
use crate::Processor;

/// Operands are separated by commas, and the options after them by spaces.
#[derive(Default)]
struct Text {
    suffix: &'static str,
    operands: Vec<String>,
    options: Vec<String>,
}

impl Text {
    fn operand(&mut self, operand: Option<impl ToString>) {
        self.operands.extend(operand.as_ref().map(ToString::to_string));
    }

    fn option(&mut self, is_present: bool, option: impl ToString) {
        self.options.extend(is_present.then(|| option.to_string()));
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut text = Text::default();
        match &self.form {
            Form::Scalar(form) => text.scalar(self.mnemonic.stem, form),
            Form::Vector(form) => text.vector(self.mnemonic.stem, form),
            Form::Memory(form) => text.memory(self.processor, form),
            Form::Image(form) => text.operand(Some(form)),
            Form::Opaque => {}
        }
        write!(f, "{}{}", self.name(), text.suffix)?;
        let operands = (!text.operands.is_empty()).then(|| text.operands.join(", "));
        operands.iter().chain(&text.options).try_for_each(|part| write!(f, " {part}"))
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const PAIRS: [(u16, &str); 4] = [(102, "flat_scratch"), (104, "xnack_mask"), (106, "vcc"), (126, "exec")];
        match *self {
            Self::Registers { file: File::Scalar, first, count }
                if let Some((pair, name)) = PAIRS.into_iter().find(|&(pair, _)| pair == first & !1) =>
            {
                write!(f, "{name}{}", if count > 1 { "" } else { ["_lo", "_hi"][usize::from(first - pair)] })
            }
            Self::M0 => f.write_str("m0"),
            Self::Registers { file, first, count } => {
                let (prefix, first) = match file {
                    File::Scalar if first >= 108 => ("ttmp", first - 108),
                    File::Scalar => ("s", first),
                    File::Vector => ("v", first),
                    File::Accumulator => ("a", first),
                };
                let last = first + u16::from(count) - 1;
                if count == 1 { write!(f, "{prefix}{first}") } else { write!(f, "{prefix}[{first}:{last}]") }
            }
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(INVERSE_TWO_PI) => f.write_str("0.15915494"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Literal(word) if (-16..=64).contains(&(word as i32)) => write!(f, "{}", word as i32),
            Self::Literal(word) => write!(f, "{word:#x}"),
            Self::Status(status) => f.write_str(match status {
                Status::SharedBase => "src_shared_base",
                Status::SharedLimit => "src_shared_limit",
                Status::PrivateBase => "src_private_base",
                Status::PrivateLimit => "src_private_limit",
                Status::VccIsZero => "src_vccz",
                Status::ExecIsZero => "src_execz",
                Status::Scc => "src_scc",
            }),
        }
    }
}

/// Constants are written according to the format in which they are read.
fn source_text(operand: Operand, format: Format) -> String {
    match (operand, format.bits) {
        (Operand::Float(INVERSE_TWO_PI), 64) => "0.15915494309189532".into(),
        (Operand::Literal(word), 64) if word > 64 || format.is_float() => format!("{word:#x}"),
        (Operand::Literal(word), 16) => Operand::Literal(word & 0xffff).to_string(),
        _ => operand.to_string(),
    }
}

fn bit_list(name: &str, mask: u8, indices: impl Iterator<Item = usize>) -> String {
    format!("{name}:[{}]", indices.map(|index| (mask >> index & 1).to_string()).collect::<Vec<_>>().join(","))
}

fn signed_hex(value: i32) -> String {
    format!("{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
}

impl Text {
    fn scalar(&mut self, stem: &str, form: &ScalarForm) {
        let has_operands = form.destination.is_some() || !form.sources.is_empty();
        let immediate = form.immediate.and_then(|value| match stem {
            "waitcnt" => Some(wait_counts(value)),
            "getreg" | "setreg" | "setreg_imm32" => Some(hardware_register(value)),
            "set_gpr_idx_on" | "set_gpr_idx_mode" => {
                let enabled = (0..).zip(["SRC0", "SRC1", "SRC2", "DST"]).filter(|&(index, _)| bit(value as u8, index));
                Some(format!("gpr_idx({})", enabled.map(|(_, name)| name).collect::<Vec<_>>().join(",")))
            }
            "sendmsg" | "sendmsghalt" if value == 1 => Some("sendmsg(MSG_INTERRUPT)".into()),
            "sendmsg" | "sendmsghalt" => {
                Some(format!("sendmsg({}, {}, {})", value & 15, value >> 4 & 7, value >> 8 & 3))
            }
            "barrier" | "wakeup" | "icache_inv" | "set_gpr_idx_off" | "ttracedata" => None,
            _ if stem.starts_with("endpgm") && value == 0 => None,
            _ if stem.contains("branch") || stem == "call" || !has_operands && value <= 64 => Some(value.to_string()),
            _ => Some(format!("{value:#x}")),
        });
        self.operand(form.destination);
        self.operands.extend(form.sources.iter().map(|&(operand, format)| source_text(operand, format)));
        let position = if stem.starts_with("setreg") { 0 } else { self.operands.len() };
        self.operands.splice(position..position, immediate);
    }

    fn vector(&mut self, stem: &str, form: &VectorForm) {
        let (modifiers, count) = (form.modifiers, form.sources.len());
        let is_mixed = stem.starts_with("fma_mix");
        let (negate, absolute, sign_extend) = match form.variant {
            Variant::Packed { negate, .. } if is_mixed => (modifiers.negate, negate, 0),
            Variant::Packed { .. } => (0, 0, 0),
            Variant::Sdwa(sdwa) => (modifiers.negate, modifiers.absolute, sdwa.sign_extend),
            _ => (modifiers.negate, modifiers.absolute, 0),
        };
        self.operand(form.destination);
        self.operand(form.carry_out);
        for (index, (&operand, &format)) in form.sources.iter().zip(&form.signature.sources).enumerate() {
            let text = match operand {
                Operand::Literal(word) if count == 3 => format!("{word:#x}"),
                _ => source_text(operand, format),
            };
            let is_constant = matches!(operand, Operand::Integer(_) | Operand::Float(_));
            self.operands.push(match (bit(negate, index), bit(absolute, index)) {
                _ if bit(sign_extend, index) => format!("sext({text})"),
                (true, true) => format!("-|{text}|"),
                (false, true) => format!("|{text}|"),
                (true, false) if is_constant => format!("neg({text})"),
                (true, false) => format!("-{text}"),
                (false, false) => text,
            });
        }
        self.operand(form.carry_in);

        match form.variant {
            Variant::Packed { high_half, negate } if !stem.starts_with("accvgpr") => {
                let all = (1 << count) - 1;
                let mut list = |name, mask: u8, usual| self.option(mask & all != usual, bit_list(name, mask, 0..count));
                list("op_sel", modifiers.high_half, 0);
                list("op_sel_hi", high_half, if is_mixed { 0 } else { all });
                if !is_mixed {
                    list("neg_lo", modifiers.negate, 0);
                    list("neg_hi", negate, 0);
                }
            }
            _ => self.option(modifiers.high_half != 0, bit_list("op_sel", modifiers.high_half, (0..count).chain([3]))),
        }
        self.option(modifiers.clamp, "clamp");
        self.option(modifiers.output_scale != 0, ["", "mul:2", "mul:4", "div:2"][usize::from(modifiers.output_scale)]);
        match form.variant {
            Variant::Short => self.suffix = "_e32",
            Variant::Long if form.destination.is_some() => self.suffix = "_e64",
            Variant::Sdwa(sdwa) => self.sdwa(sdwa, form),
            Variant::Dpp(dpp) => self.dpp(dpp),
            Variant::Long | Variant::Sole | Variant::Packed { .. } => {}
        }
    }

    fn sdwa(&mut self, sdwa: Sdwa, form: &VectorForm) {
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
        self.suffix = "_sdwa";
        let writes_register = form.signature.result.is_some_and(|result| result.class != Class::Mask);
        self.option(writes_register, format!("dst_sel:{} dst_unused:UNUSED_{rest}", name(sdwa.destination)));
        for (index, part) in sdwa.sources.into_iter().enumerate() {
            self.option(index < form.sources.len(), format!("src{index}_sel:{}", name(part)));
        }
    }

    fn dpp(&mut self, dpp: Dpp) {
        self.suffix = "_dpp";
        self.options.push(match dpp.pattern {
            LanePattern::Quad(lanes) => format!("quad_perm:[{}]", quad_lanes(lanes.into())),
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
            LanePattern::RowBroadcast(lane) => format!("row_newbcast:{lane}"),
        });
        self.options.push(format!("row_mask:{:#x} bank_mask:{:#x}", dpp.rows, dpp.banks));
        self.option(dpp.reads_zero, "bound_ctrl:1");
    }

    fn memory(&mut self, processor: Processor, form: &MemoryForm) {
        let or_off = |operand: Option<Operand>| Some(operand.map_or("off".into(), |operand| operand.to_string()));
        let offset = form.offset.unwrap_or(0);
        match form.path {
            _ if form.action == Action::Fence && processor == Processor::Gfx90a => return,
            _ if form.action == Action::Fence => {}
            Path::Scalar => {
                self.operand(form.destination);
                self.operand(form.base);
                self.operand(form.scalar_offset.map(|register| register.to_string()).or(form.offset.map(signed_hex)));
                let has_both = form.scalar_offset.is_some() && form.offset.is_some();
                self.option(has_both, format!("offset:{}", signed_hex(offset)));
                return self.option(form.cache.coherent, "glc");
            }
            Path::Buffer { has_index, has_offset } => {
                self.operand(form.data.first().or(form.destination.as_ref()));
                self.operand(or_off(form.address));
                self.operand(form.base);
                self.operand(form.scalar_offset);
                if let Action::Texel(texel) = form.action {
                    self.options.extend(texel.format.and_then(super::image::format_option));
                }
                self.option(has_index, "idxen");
                self.option(has_offset, "offen");
            }
            path => {
                self.operand(form.destination);
                self.operand(or_off(form.address));
                self.operands.extend(form.data.iter().map(Operand::to_string));
                self.operand(or_off(form.base).filter(|_| matches!(path, Path::Global | Path::Scratch)));
            }
        }
        match form.action {
            Action::Load(Movement { pair_stride: Some(_), .. })
            | Action::Store(Movement { pair_stride: Some(_), .. }) => {
                self.option(offset & 0xff != 0, format!("offset0:{}", offset & 0xff));
                self.option(offset >> 8 != 0, format!("offset1:{}", offset >> 8));
            }
            Action::Swizzle => self.option(offset != 0, format!("offset:{}", swizzle(offset as u32))),
            _ => self.option(offset != 0, format!("offset:{offset}")),
        }
        let [coherent, streaming, system] = match processor {
            Processor::Gfx90a => ["glc", "slc", "scc"],
            Processor::Gfx942 => ["sc0", "nt", "sc1"],
        };
        self.option(form.cache.coherent, coherent);
        self.option(form.cache.streaming, streaming);
        self.option(form.cache.system, system);
        let is_in_name = processor == Processor::Gfx942 && !matches!(form.path, Path::Buffer { .. });
        self.option(matches!(form.action, Action::LoadToShared(_)) && !is_in_name, "lds");
    }
}

fn quad_lanes(fields: u32) -> String {
    [0, 2, 4, 6].map(|shift| (fields >> shift & 3).to_string()).join(",")
}

fn wait_counts(fields: u16) -> String {
    let vector_memory = fields & 15 | fields >> 14 << 4;
    let counters = [("vmcnt", vector_memory, 63), ("expcnt", fields >> 4 & 7, 7), ("lgkmcnt", fields >> 8 & 15, 15)];
    let waits_for_none = counters.iter().all(|(_, count, most)| count == most);
    let shown = counters.iter().filter(|(_, count, most)| waits_for_none || count != most);
    shown.map(|(name, count, _)| format!("{name}({count})")).collect::<Vec<_>>().join(" ")
}

fn hardware_register(fields: u16) -> String {
    let (id, offset, bits) = (fields & 63, fields >> 6 & 31, (fields >> 11) + 1);
    let name = match id {
        1 => "HW_REG_MODE".into(),
        2 => "HW_REG_STATUS".into(),
        3 => "HW_REG_TRAPSTS".into(),
        4 => "HW_REG_HW_ID".into(),
        15 => "HW_REG_SH_MEM_BASES".into(),
        20 => "HW_REG_XCC_ID".into(),
        _ => id.to_string(),
    };
    if (offset, bits) == (0, 32) { format!("hwreg({name})") } else { format!("hwreg({name}, {offset}, {bits})") }
}

fn swizzle(fields: u32) -> String {
    let (and, or, xor) = (fields & 31, fields >> 5 & 31, fields >> 10 & 31);
    let group = 32 - and;
    match fields >> 8 {
        0x80 => format!("swizzle(QUAD_PERM,{})", quad_lanes(fields)),
        0x81.. => fields.to_string(),
        _ if (and, or) == (31, 0) && xor.is_power_of_two() => format!("swizzle(SWAP,{xor})"),
        _ if (and, or) == (31, 0) && xor > 0 && (xor + 1).is_power_of_two() => format!("swizzle(REVERSE,{})", xor + 1),
        _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => {
            format!("swizzle(BROADCAST,{group},{or})")
        }
        _ => {
            let (from_zero, from_one) = (or ^ xor, (and | or) ^ xor);
            let letter = |bit: u32| ['0', 'p', 'i', '1'][((from_zero >> bit & 1) * 2 + (from_one >> bit & 1)) as usize];
            format!("swizzle(BITMASK_PERM,\"{}\")", (0..5).rev().map(letter).collect::<String>())
        }
    }
}
