//! Memory instructions, images included.

use super::{Text, lane_list};
use crate::Generation::Gfx9;
use crate::instruction::{Action, ImageForm, MemoryForm, Operand, Path, Policy};
use crate::ir::{BufferFormat, TexelAction};

const DATA_FORMATS: &str = "INVALID 8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 8_8_8_8 32_32 \
    16_16_16_16 32_32_32 32_32_32_32 RESERVED_15";
const NUMBER_FORMATS: &str = "UNORM SNORM USCALED SSCALED UINT SINT RESERVED_6 FLOAT";

impl Text {
    pub(super) fn memory(&mut self, name: &str, form: &MemoryForm) {
        let offset = form.offset.unwrap_or(0);
        match form.path {
            _ if form.action == Action::Fence => {
                let has_policy = self.processor.is_gfx94x() && form.path != Path::Scalar || name.starts_with("global");
                if has_policy {
                    self.policy(form.policy, form.action);
                }
                return;
            }
            Path::Scalar | Path::ScalarBuffer => return self.scalar_memory(form),
            Path::Buffer { has_index, has_offset } => {
                self.operands(form.data.first().or(form.destination.as_ref()).copied());
                self.operand_or_off(form.address);
                self.operands([form.base, form.scalar_offset].into_iter().flatten());
                if let Action::Texel(texel) = form.action {
                    self.options.extend(texel.format.and_then(|format| self.buffer_format(format)));
                }
                self.option(has_index, "idxen");
                self.option(has_offset, "offen");
            }
            path => {
                self.operands(form.destination);
                if form.address.is_some() || path == Path::Scratch {
                    self.operand_or_off(form.address);
                }
                self.operands(form.data.iter().copied());
                if matches!(path, Path::Global | Path::Scratch) {
                    self.operand_or_off(form.base);
                }
            }
        }
        match form.action {
            _ if form.pair_stride.is_some() => {
                self.option(offset & 0xff != 0, format!("offset0:{}", offset & 0xff));
                self.option(offset >> 8 != 0, format!("offset1:{}", offset >> 8));
            }
            Action::Swizzle => self.option(offset != 0, format!("offset:{}", swizzle(offset as u32))),
            _ => self.option(offset != 0, format!("offset:{offset}")),
        }
        self.policy(form.policy, form.action);
        self.option(matches!(form.action, Action::LoadToShared(_)) && !name.contains("_lds_"), "lds");
    }

    fn scalar_memory(&mut self, form: &MemoryForm) {
        self.operands(
            [form.data.first().copied().or(form.destination), form.base, form.scalar_offset].into_iter().flatten(),
        );
        let offset =
            form.offset.map(|value| format!("{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs()));
        match form.scalar_offset {
            Some(_) => self.options.extend(offset.map(|offset| format!("offset:{offset}"))),
            None => self.operands.extend(offset),
        }
        match form.policy {
            Policy::Flags([glc, ..]) if self.processor.generation() == Gfx9 => self.option(glc, "glc"),
            policy => self.policy(policy, form.action),
        }
    }

    pub(super) fn image(&mut self, form: &ImageForm) {
        const DIMENSIONS: [&str; 6] = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY"];
        let generation = self.processor.generation();
        let address: Vec<_> = form.address.iter().map(|&operand| self.name_of(operand)).collect();
        self.operands([form.data]);
        self.operands.push(if address.len() > 1 { format!("[{}]", address.join(", ")) } else { address.concat() });
        self.operands([form.descriptor].into_iter().chain(form.sampler));
        self.options.push(format!("dmask:{:#x}", form.texel.channels));
        self.options.extend(form.dimension.map(|code| format!("dim:SQ_RSRC_IMG_{}", DIMENSIONS[usize::from(code)])));
        self.option(form.counts_texels, "unorm");
        self.policy(form.policy, Action::Texel(form.texel));
        self.option(form.has_half_coordinates, "a16");
        self.option(form.has_layer && generation == Gfx9, "da");
        self.option(form.texel.half.is_some(), "d16");
    }

    fn operand_or_off(&mut self, operand: Option<Operand>) {
        self.operands.push(operand.map_or("off".into(), |operand| self.name_of(operand)));
    }

    fn policy(&mut self, policy: Policy, action: Action) {
        match policy {
            Policy::Flags(flags) => {
                let third = if self.processor.generation() == Gfx9 { "scc" } else { "dlc" };
                let names = if self.processor.is_gfx94x() { ["sc0", "nt", "sc1"] } else { ["glc", "slc", third] };
                flags.into_iter().zip(names).for_each(|(is_set, name)| self.option(is_set, name));
            }
            Policy::Scoped { hint, scope } => {
                self.option(hint != 0, format!("th:{}", temporal_hint(hint, scope, action)));
                self.option(scope != 0, format!("scope:SCOPE_{}", ["CU", "SE", "DEV", "SYS"][usize::from(scope)]));
            }
        }
    }

    /// Nothing for the default.
    fn buffer_format(&self, code: u8) -> Option<String> {
        let generation = self.processor.generation();
        let Some(BufferFormat { data, number }) = BufferFormat::decode(generation, code) else {
            return Some(format!("format:{code}"));
        };
        let word = |names: &'static str, index: u8| names.split(' ').nth(index.into()).unwrap_or_default();
        let (data_name, number_name) = (word(DATA_FORMATS, data), word(NUMBER_FORMATS, number));
        let names = match generation {
            Gfx9 => [
                (data != 1).then(|| format!("BUF_DATA_FORMAT_{data_name}")),
                (number != 0).then(|| format!("BUF_NUM_FORMAT_{number_name}")),
            ],
            _ if data == 0 => [Some("BUF_FMT_INVALID".into()), None],
            _ => [(code != 1).then(|| format!("BUF_FMT_{data_name}_{number_name}")), None],
        };
        let names: Vec<_> = names.into_iter().flatten().collect();
        (!names.is_empty()).then(|| format!("format:[{}]", names.join(",")))
    }
}

fn temporal_hint(hint: u8, scope: u8, action: Action) -> String {
    let is_store = matches!(action, Action::Store(_))
        || matches!(action, Action::Texel(texel) if texel.action == TexelAction::Store);
    let plain = ["", "NT", "HT", if is_store { "WB" } else { "LU" }, "NT_RT", "RT_NT", "NT_HT", "NT_WB"];
    match (action, hint) {
        (Action::Atomic { .. }, 1..4) => format!("TH_ATOMIC_{}", ["RETURN", "NT", "NT_RETURN"][usize::from(hint - 1)]),
        (Action::Atomic { .. }, _) if scope < 2 => format!("TH_ATOMIC_{hint:#x}"),
        (Action::Atomic { .. }, _) => format!("TH_ATOMIC_CASCADE_{}", if hint & 2 == 0 { "RT" } else { "NT" }),
        (_, 7) if !is_store => "0x7".into(),
        _ => {
            let name = if (hint, scope) == (3, 3) { "BYPASS" } else { plain[usize::from(hint)] };
            format!("TH_{}_{name}", if is_store { "STORE" } else { "LOAD" })
        }
    }
}

fn swizzle(fields: u32) -> String {
    let (and, or, xor) = (fields & 31, fields >> 5 & 31, fields >> 10 & 31);
    let group = 32 - and;
    match fields >> 8 {
        0x80 => format!("swizzle(QUAD_PERM,{})", lane_list(fields, 4)),
        0xe0.. => format!("swizzle(FFT,{and})"),
        0xc0.. => format!("swizzle(ROTATE,{},{or})", xor & 1),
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
