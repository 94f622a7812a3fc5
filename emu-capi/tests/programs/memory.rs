//! Memory under options, variables and releases that the conformance suite does not have.

use std::os::unix::process::ExitStatusExt;

use crate::releases::run_as;
use crate::{emulated, program, run, run_cleanly, source};

#[test]
fn xnack_opens_pageable_memory_as_far_as_the_host_may_use_it() {
    let pageable = |spoil| run(emulated(source("pageable").target("gfx942:xnack+")).env("HSA_XNACK", "1").arg(spoil));
    let outcome = pageable("nothing");
    assert!(outcome.status.success() && outcome.stdout == "gfx942:sramecc+:xnack+ 1 42\n", "{outcome:#?}");
    for spoil in ["unmap", "protect", "free"] {
        let outcome = pageable(spoil);
        assert_eq!(outcome.status.signal(), Some(libc::SIGABRT), "{spoil}: {outcome:#?}");
        outcome.assert_reports(&["add(", "illegal"]);
    }
}

#[test]
fn every_kind_of_memory_counts_against_a_small_device() {
    run_cleanly(program("small_device").env("HIPEMU_DEVICES", "mi210:memory=64M"));
}

#[test]
fn the_calls_that_hip_7_added_work() {
    let outcome = run_as(7, "newer_memory", "");
    assert!(outcome.status.success() && outcome.stderr.is_empty(), "{outcome:#?}");
}
