//! A program of its own, since each has one table.

use emu_kernels::{StandInError, StandIns};

emu_kernels::stand_ins! {
    "pair<int, int>" => per_thread |_| {},
    "pair<int,int>" => per_block |_| {},
}

#[test]
fn a_name_given_twice_is_refused() {
    // SAFETY: nothing is launched.
    let outcome = unsafe { StandIns::from_table(&HIPEMU_KERNEL_TABLE) };
    assert_eq!(outcome.err(), Some(StandInError::Duplicate("pair<int,int>".into())));
}
