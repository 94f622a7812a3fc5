//! Counts the opcodes that LLVM knows, and those that lower to wave IR.

use std::collections::BTreeMap;

use emu_isa::ir::{Exit, Location};
use emu_isa::{Descriptor, Processor, lower_block};

use crate::samples;

/// Parts of the names of what only graphics, trap handlers and debuggers use, unless it happens to run.
const NOT_FOR_COMPUTE: &[&str] = &[
    "interp",
    "screen_partition",
    "gs_reg",
    "ordered",
    "setkill",
    "bvh",
    "image_sample",
    "image_gather4",
    "image_get_lod",
    "image_msaa",
    "_pck",
    "s_rfe",
    "halt",
    "endpgm_saved",
    "s_code_end",
    "v_illegal",
];

/// Parts of the names of the rest, each of which the manual must explain.
const LEFT: &[&str] = &[
    "_src2_",
    "s_scratch_",
    "_fork",
    "s_cbranch_join",
    "s_setvskip",
    "s_subvector_loop_",
    "ds_gws_sema",
    "image_atomic_",
    "s_barrier_init",
    "s_barrier_join",
    "s_barrier_leave",
    "s_get_barrier_state",
    "s_alloc_vgpr",
    "v_mfma_ld_scale_b32",
];

const MANUAL: &str = include_str!("../../../docs/machine-code.md");

/// Whether any sample of each opcode runs.
fn survey(processor: Processor) -> BTreeMap<String, bool> {
    let lanes = processor.wave_sizes()[0];
    let kernel = Descriptor { lanes, vector_registers: 512, first_accumulator: 256, ..Descriptor::default() };
    let mut opcodes = BTreeMap::new();
    for (bytes, text) in samples::disassembled(processor, lanes) {
        let exit =
            lower_block(processor, &kernel, &bytes, Location { address: 0, mode: 0xf0, indexed_operands: 0 }).exit;
        for half in text.split(" :: ") {
            *opcodes.entry(samples::name_in(half).into()).or_default() |= !matches!(exit, Exit::Unsupported(_));
        }
    }
    opcodes
}

#[test]
fn the_manual_counts_what_runs_and_explains_the_rest() {
    let (mut table, mut unexplained) = (String::new(), Vec::new());
    for processor in Processor::ALL {
        let is_among = |name: &str, parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let mut opcodes = survey(processor);
        opcodes.retain(|name, &mut runs| runs || !is_among(name, NOT_FOR_COMPUTE));
        let left: Vec<_> = opcodes.iter().filter(|&(_, &runs)| !runs).map(|(name, _)| name.clone()).collect();
        table += &format!("| {} | {} | {} |\n", processor.name(), opcodes.len(), opcodes.len() - left.len());
        unexplained.extend(left.into_iter().filter(|name| !is_among(name, LEFT)).map(|name| (processor, name)));
    }
    println!("{table}");
    assert_eq!(unexplained, []);
    assert!(MANUAL.contains(&table), "docs/machine-code.md should have this table");
    LEFT.iter().for_each(|part| assert!(MANUAL.contains(part), "docs/machine-code.md should explain {part}"));
}
