//! These programs check themselves.

use crate::{TWO_DEVICES, emulated, program, run, run_cleanly, source};

#[test]
fn launches_are_checked_and_nodes_keep_their_arguments() {
    run_cleanly(&mut program("launches"));
}

#[test]
fn device_variables_are_per_device_and_managed_ones_shared() {
    run_cleanly(program("variables").envs([TWO_DEVICES]));
}

#[test]
fn modules_load_from_bundles_and_bare_code_objects() {
    let code = source("module_code").target("gfx90a");
    for file in [code.clone().code_object(), code.target("gfx942").bundle()] {
        run_cleanly(program("modules").arg(file));
    }
}

#[test]
fn null_can_mean_the_per_thread_stream() {
    run_cleanly(&mut emulated(source("per_thread").target("gfx90a").flag("-fgpu-default-stream=per-thread")));
}

#[test]
fn a_grid_can_be_given_in_threads_if_its_blocks_are_whole() {
    let outcome = run(&mut program("extended"));
    assert!(outcome.status.success(), "{outcome:#?}");
    outcome.assert_reports(&["hipExtModuleLaunchKernel", "partial last block"]);
}
