//! `--seed`.

use std::collections::BTreeSet;

use emu_testkit::run;

use crate::program;

fn order(seed: u32) -> String {
    run(program("orders").env("HIPEMU_SEED", seed.to_string()))
}

#[test]
fn a_seed_repeats_its_order_and_delays_all_work() {
    for seed in 1..4 {
        assert!(order(seed).starts_with("early 0: "), "{}", order(seed));
        assert_eq!(order(seed), order(seed));
    }
}

#[test]
fn seeds_reorder_streams_blocks_and_waves() {
    let firsts = BTreeSet::from_iter((1..=30).map(|seed| order(seed)["early 0: ".len()..][..3].to_owned()));
    let choices = |digit: usize| BTreeSet::from_iter(firsts.iter().map(|name| &name[digit..=digit])).len();
    assert_eq!([0, 1, 2].map(choices), [2, 3, 2], "{firsts:?}");
}

#[test]
fn a_host_that_only_polls_gets_its_work_done() {
    assert!(run(program("orders").arg("poll").env("HIPEMU_SEED", "1")).starts_with("early 12: "));
}
