//! Instructions on images, which only gfx90a has. The conformance suite covers what HIP's headers make of them.

use std::path::PathBuf;

use emu_isa::Processor::Gfx90a;
use emu_testkit::{Hip, run};

use crate::on_emulator;

fn program() -> PathBuf {
    Hip::file("tests/programs/images.hip").target(Gfx90a.name()).flag("-w").program()
}

#[test]
fn levels_layers_masks_and_halves_reach_the_right_channels() {
    let report = run(&mut on_emulator(&program(), Gfx90a));
    assert!(report.starts_with("6 cases"), "{report}");
    crate::disassembly::assert_agrees_with_objdump(&program(), Gfx90a);
}

#[test]
fn a_forged_descriptor_does_not_reach_pageable_memory() {
    let output = on_emulator(&program(), Gfx90a).arg("forge").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains("illegal write of 8 bytes"), "{message}");
}
