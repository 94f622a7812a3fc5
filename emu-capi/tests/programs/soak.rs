use crate::{program, run_cleanly};

fn soak(seconds: u32) {
    let report = run_cleanly(program("soak").arg(seconds.to_string()));
    assert!(report.contains(" rounds; "), "{report}");
    print!("{report}");
}

#[test]
fn sixteen_threads_mix_pools_events_capture_and_launches() {
    soak(0);
}

#[test]
#[ignore = "takes a minute"]
fn sixteen_threads_keep_it_up_for_a_minute() {
    soak(60);
}
