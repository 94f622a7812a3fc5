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
fn a_grid_in_threads_ends_in_partial_blocks_if_its_kernel_allows() {
    run_cleanly(&mut program("extended"));
    for version in ["-mcode-object-version=4", "-mcode-object-version=5"] {
        let flags = ["-DRAGGED", "-fno-offload-uniform-block", version];
        run_cleanly(&mut emulated(source("extended").target("gfx90a").flags(flags)));
    }
}

#[test]
fn cooperative_launches_run_from_graphs_and_when_launches_block() {
    for (devices, blocking) in [("mi210,mi300x", "0"), ("mi300x,mi210", "1")] {
        let mut command = emulated(source("cooperative_graph").target("gfx90a").target("gfx942"));
        run_cleanly(command.envs([("HIPEMU_DEVICES", devices), ("HIP_LAUNCH_BLOCKING", blocking)]));
    }
}

#[test]
fn gfx90a_loses_unsafe_float_atomics_in_fine_grained_host_memory() {
    let source = source("float_atomics").flag("-fatomic-fine-grained-memory");
    let mut command = emulated(source.target("gfx90a").target("gfx942"));
    assert_eq!(run_cleanly(command.env("HIPEMU_DEVICES", "mi300x")), "15 5 15 5\n15 5 15 5\n");
    let outcome = run(command.env("HIPEMU_DEVICES", "mi210"));
    assert_eq!(outcome.stdout, "15 5 5 0\n15 5 15 5\n");
    outcome.assert_reports(&["add(double*)", "does nothing"]);
}
