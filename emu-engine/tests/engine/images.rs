//! Instructions on images, and what HIP's headers make of textures on each generation.

use std::path::PathBuf;

use emu_isa::Processor;
use emu_testkit::run;

use crate::targets::{self, GFX90A};

fn program() -> PathBuf {
    GFX90A.source("images", &[]).program()
}

#[test]
fn levels_layers_masks_and_halves_reach_the_right_channels() {
    let report = run(&mut GFX90A.run(&program()));
    assert!(report.starts_with("6 cases"), "{report}");
    crate::disassembly::assert_agrees_with_objdump(&program(), GFX90A);
}

#[test]
fn textures_and_surfaces_work_wherever_there_are_images() {
    let has_images = |processor| !matches!(processor, Processor::Gfx942 | Processor::Gfx950);
    for target in
        targets::some(0, 5, |target| has_images(target.processor()) && target.processor() != Processor::Gfx90a)
    {
        let program = target.source("textures", &[]).program();
        let report = run(&mut target.run(&program));
        assert!(report.starts_with("8 cases"), "{target}: {report}");
        crate::disassembly::assert_agrees_with_objdump(&program, target);
    }
}

#[test]
fn a_forged_descriptor_does_not_reach_pageable_memory() {
    let output = GFX90A.run(&program()).arg("forge").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains("illegal write of 8 bytes"), "{message}");
}
