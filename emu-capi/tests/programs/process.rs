use crate::{emulated, program, run, run_cleanly, source};

const THREAD_AND_MAIN: &str = "thread\nthread_local destructor\nkey destructor\nmain\nstatic destructor\n";

#[test]
fn calls_work_after_a_fork_and_in_destructors() {
    assert_eq!(run_cleanly(&mut program("lifetimes")), format!("child\n{THREAD_AND_MAIN}"));
}

#[test]
fn a_static_constructor_gets_a_device_that_the_program_has_code_for() {
    let mut program = emulated(source("lifetimes").target("gfx942").flag("-DBEFORE_MAIN"));
    assert_eq!(run_cleanly(&mut program), format!("static constructor\n{THREAD_AND_MAIN}"));
}

#[test]
fn the_default_device_is_the_first_that_the_program_has_code_for() {
    let status = source("launch_status").target("gfx942");
    assert_eq!(run_cleanly(&mut emulated(status.clone())), "gfx942:sramecc+:xnack- hipSuccess\n");
    assert_eq!(run_cleanly(&mut emulated(status.target("gfx90a"))), "gfx90a:sramecc+:xnack- hipSuccess\n");
}

#[test]
fn calls_stay_fast_with_many_live_handles() {
    run_cleanly(&mut program("many_handles"));
}

#[test]
fn a_program_can_end_with_work_in_flight() {
    for (way, printed) in [("return", "128\n"), ("host function", "128\n"), ("threads", "")] {
        let outcome = run(program("early_exit").arg(way));
        assert_eq!((outcome.status.code(), &*outcome.stdout, &*outcome.stderr), (Some(3), printed, ""), "{way}");
    }
}
