//! Scalar instructions, and the fields of their constants.

use super::Text;
use crate::Generation::{self, *};
use crate::Processor;
use crate::instruction::{Operand, ScalarForm, bit};

impl Text {
    pub(super) fn scalar(&mut self, stem: &str, form: &ScalarForm) {
        let (has_operands, generation) =
            (form.destination.is_some() || !form.sources.is_empty(), self.processor.generation());
        let is_decimal = |value| {
            let is_small = value <= 64 && !has_operands && !stem.starts_with("wait") && !stem.contains("prefetch");
            stem.contains("branch") || stem == "call" || is_small && !HEXADECIMAL.contains(&stem)
        };
        let immediate = form.immediate.and_then(|value| match stem {
            "waitcnt" => Some(wait_counts(generation, value)),
            "waitcnt_depctr" | "wait_alu" => Some(dependency_counts(value)),
            "barrier_wait" if value <= 64 => Some(value.to_string()),
            "version" => Some(version(value)),
            "delay_alu" => Some(delays(value)),
            "getreg" | "setreg" | "setreg_imm32" => Some(hardware_register(self.processor, value)),
            "set_gpr_idx_on" | "set_gpr_idx_mode" => {
                let enabled = (0..).zip(["SRC0", "SRC1", "SRC2", "DST"]).filter(|&(index, _)| bit(value as u8, index));
                Some(format!("gpr_idx({})", enabled.map(|(_, name)| name).collect::<Vec<_>>().join(",")))
            }
            "sendmsg" | "sendmsghalt" | "sendmsg_rtn" => Some(message(generation, value)),
            _ if WITHOUT_CONSTANT.contains(&stem) || stem.starts_with("endpgm") && value == 0 => None,
            _ if is_decimal(value) => Some(value.to_string()),
            _ => Some(format!("{value:#x}")),
        });
        self.operands(form.destination);
        for &(operand, format) in &form.sources {
            self.operands.push(match operand {
                Operand::Literal(word) if form.sources.len() == 3 => format!("{word:#x}"),
                Operand::Literal(word) if stem == "setreg_imm32" && (-16..=64).contains(&(word as i32)) => {
                    (word as i32).to_string()
                }
                _ => self.source(operand, format),
            });
        }
        let position = if stem.starts_with("setreg") { 0 } else { self.operands.len() };
        self.operands.splice(position..position, immediate);
    }
}

const HEXADECIMAL: [&str; 3] = ["clause", "round_mode", "ttracedata_imm"];
const WITHOUT_CONSTANT: [&str; 8] =
    ["barrier", "wakeup", "icache_inv", "set_gpr_idx_off", "ttracedata", "code_end", "wait_idle", "barrier_leave"];

/// Those that are not at their greatest, or else all.
fn counters(counters: &[(&str, u16, u16)]) -> String {
    let waits_for_none = counters.iter().all(|(_, count, most)| count == most);
    let shown = counters.iter().filter(|(_, count, most)| waits_for_none || count != most);
    shown.map(|(name, count, _)| format!("{name}({count})")).collect::<Vec<_>>().join(" ")
}

fn wait_counts(generation: Generation, fields: u16) -> String {
    let most = if generation == Gfx9 { 15 } else { 63 };
    let [vector, exports, others] = crate::instruction::timing::wait_fields(generation, fields);
    counters(&[("vmcnt", vector, 63), ("expcnt", exports, 7), ("lgkmcnt", others, most)])
}

fn dependency_counts(fields: u16) -> String {
    const FIELDS: [(&str, u16, u16); 7] = [
        ("depctr_hold_cnt", 7, 1),
        ("depctr_sa_sdst", 0, 1),
        ("depctr_va_vdst", 12, 15),
        ("depctr_va_sdst", 9, 7),
        ("depctr_va_ssrc", 8, 1),
        ("depctr_va_vcc", 1, 1),
        ("depctr_vm_vsrc", 2, 7),
    ];
    const UNUSED: u16 = 0x60;
    if fields & UNUSED != 0 {
        return format!("{fields:#x}");
    }
    counters(&FIELDS.map(|(name, first, most)| (name, fields >> first & most, most)))
}

fn delays(fields: u16) -> String {
    let cause = |id| match id {
        ..5 => format!("VALU_DEP_{id}"),
        5..8 => format!("TRANS32_DEP_{}", id - 4),
        8 => "FMA_ACCUM_CYCLE_1".into(),
        _ => format!("SALU_CYCLE_{}", id - 8),
    };
    let (first, skip, second) = (fields & 15, fields >> 4 & 7, fields >> 7 & 15);
    let parts = [
        (first > 0).then(|| format!("instid0({})", cause(first))),
        (skip > 0).then(|| if skip == 1 { "instskip(NEXT)".into() } else { format!("instskip(SKIP_{})", skip - 1) }),
        (second > 0).then(|| format!("instid1({})", cause(second))),
    ];
    parts.into_iter().flatten().reduce(|a, b| format!("{a} | {b}")).unwrap_or("0".into())
}

fn version(fields: u16) -> String {
    let names = [(0, "GFX7"), (4, "GFX10"), (6, "GFX11"), (9, "GFX12")];
    let name = names.into_iter().find(|&(number, _)| number == fields);
    name.map_or(fields.to_string(), |(_, name)| format!("UC_VERSION_{name}"))
}

fn message(generation: Generation, fields: u16) -> String {
    match (fields, generation >= Gfx11) {
        (1, _) => "sendmsg(MSG_INTERRUPT)".into(),
        (2, true) => "sendmsg(MSG_HS_TESSFACTOR)".into(),
        (3, true) => "sendmsg(MSG_DEALLOC_VGPRS)".into(),
        (128, true) => "sendmsg(MSG_RTN_GET_DOORBELL)".into(),
        (131, true) => "sendmsg(MSG_RTN_GET_REALTIME)".into(),
        (_, true) => format!("sendmsg({fields}, 0, 0)"),
        (10, false) => "sendmsg(MSG_GET_DOORBELL)".into(),
        _ => format!("sendmsg({}, {}, {})", fields & 15, fields >> 4 & 7, fields >> 8 & 3),
    }
}

fn hardware_register(processor: Processor, fields: u16) -> String {
    let (id, offset, bits) = (fields & 63, fields >> 6 & 31, (fields >> 11) + 1);
    let name = match (id, processor.generation()) {
        (1, Gfx12) => "WAVE_MODE",
        (2, Gfx12) => "WAVE_STATUS",
        (4, Gfx12) => "WAVE_STATE_PRIV",
        (23, Gfx12) => "WAVE_HW_ID1",
        (26, Gfx12) => "WAVE_SCHED_MODE",
        (29, Gfx12) => "SHADER_CYCLES_LO",
        (30, Gfx12) => "SHADER_CYCLES_HI",
        (_, Gfx12) => "",
        (1, _) => "MODE",
        (2, _) => "STATUS",
        (3, _) => "TRAPSTS",
        (4, Gfx9) => "HW_ID",
        (15, _) => "SH_MEM_BASES",
        (20, Gfx9) if processor.is_gfx94x() => "XCC_ID",
        (_, Gfx9) => "",
        (20, _) => "FLAT_SCR_LO",
        (21, _) => "FLAT_SCR_HI",
        (23, _) => "HW_ID1",
        (29, _) => "SHADER_CYCLES",
        _ => "",
    };
    let name = if name.is_empty() { id.to_string() } else { format!("HW_REG_{name}") };
    if (offset, bits) == (0, 32) { format!("hwreg({name})") } else { format!("hwreg({name}, {offset}, {bits})") }
}
