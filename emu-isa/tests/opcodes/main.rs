//! The decoder against `llvm-mc`, and how many of its opcodes run.

mod coverage;
mod samples;

use std::collections::BTreeMap;

use emu_isa::{Processor, decode};

#[test]
fn names_sizes_and_operands_agree_with_llvm() {
    let mut differences = BTreeMap::new();
    for processor in Processor::ALL {
        for &lanes in processor.wave_sizes() {
            for (bytes, text) in
                samples::disassembled(processor, lanes).into_iter().filter(|(_, text)| text != "v_illegal")
            {
                let (ours, name) = (decode(processor, lanes, &bytes), samples::name_in(&text));
                let agrees = ours.as_ref().is_ok_and(|ours| {
                    let is_same =
                        if ours.is_known_by_name_only() { ours.name() == name } else { ours.to_string() == text };
                    ours.size() == bytes.len() && is_same
                });
                if !agrees {
                    let ours =
                        ours.map_or_else(|error| error.to_string(), |ours| format!("{ours} ({} bytes)", ours.size()));
                    differences.entry(name.to_owned()).or_insert(format!("{text} on {processor:?}\n{ours}"));
                }
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.into_values().collect::<Vec<_>>().join("\n"));
}
