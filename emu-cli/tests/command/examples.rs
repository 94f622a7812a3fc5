//! The programs in `examples/`, which check their own results.

use emu_testkit::{Hip, run};

use crate::User;

fn assert_passes(example: &str) {
    let program = Hip::file(format!("../examples/{example}.hip")).target("gfx90a").target("gfx942").program();
    for (device, product) in [("gfx90a", "MI210"), ("gfx942", "MI300X")] {
        let report = run(&mut User::new().run(&["--device", device], &program));
        assert!(report.contains(product) && report.ends_with("correct\n"), "{report}");
    }
}

#[test]
fn matrix_multiply() {
    assert_passes("matrix_multiply");
}

#[test]
fn histogram_graph() {
    assert_passes("histogram_graph");
}
