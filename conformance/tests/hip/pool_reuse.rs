//! When a pool hands out a freed block again.

use std::ffi::c_void;

use conformance::*;

const SIZE: usize = 8 * MIB;

/// A block that was freed on a stream which has not reached the free yet.
struct Freed {
    pool: Pool,
    block: *mut c_void,
    stream: hipStream_t,
    gate: Gate,
}

impl Freed {
    fn with_rules_off(rules: &[hipMemPoolAttr]) -> Self {
        let (pool, stream) = (Pool::create(0), stream());
        rules.iter().for_each(|&rule| pool.set(rule, 0).unwrap());
        let block = pool.allocate(SIZE, stream);
        let gate = Gate::on(stream);
        hipFreeAsync(block, stream).unwrap();
        Self { pool, block, stream, gate }
    }

    fn pending() -> Self {
        Self::with_rules_off(&[])
    }

    fn completed(self) -> Self {
        self.gate.open();
        poll(self.stream);
        self
    }

    fn goes_to(&self, stream: hipStream_t, bytes: usize) -> bool {
        self.pool.allocate(bytes, stream) == self.block
    }
}

impl Drop for Freed {
    fn drop(&mut self) {
        self.gate.open();
    }
}

const ALL_RULES: &[hipMemPoolAttr] = &[
    hipMemPoolReuseFollowEventDependencies,
    hipMemPoolReuseAllowOpportunistic,
    hipMemPoolReuseAllowInternalDependencies,
];

#[hip_test]
fn the_freeing_stream_reuses_a_block_at_once() {
    let freed = Freed::pending();
    assert!(freed.goes_to(freed.stream, SIZE));
}

#[hip_test]
fn no_attribute_stops_reuse_on_the_same_stream() {
    let freed = Freed::with_rules_off(ALL_RULES).completed();
    assert!(freed.goes_to(freed.stream, SIZE));
}

#[hip_test]
fn the_allocating_stream_reuses_a_block_that_another_freed() {
    let (pool, allocating, freeing) = (Pool::create(0), stream(), stream());
    let block = pool.allocate(SIZE, allocating);
    let gate = Gate::on(freeing);
    hipFreeAsync(block, freeing).unwrap();
    assert_eq!(pool.allocate(SIZE, allocating), block);
    gate.open();
}

#[hip_test]
fn another_stream_does_not_get_a_block_whose_free_is_pending() {
    assert!(!Freed::pending().goes_to(stream(), SIZE));
}

#[hip_test]
fn another_stream_opportunistically_gets_a_block_whose_free_is_complete() {
    assert!(Freed::pending().completed().goes_to(stream(), SIZE));
}

#[hip_test]
fn opportunistic_reuse_can_be_turned_off() {
    assert!(!Freed::with_rules_off(&[hipMemPoolReuseAllowOpportunistic]).completed().goes_to(stream(), SIZE));
}

#[hip_test]
fn opportunistic_reuse_wastes_at_most_an_eighth() {
    let freed = Freed::pending().completed();
    assert!(!freed.goes_to(stream(), 7 * MIB));
    assert!(freed.goes_to(stream(), 7 * MIB + MIB / 2));
}

#[hip_test]
fn a_stream_that_waits_for_the_freeing_stream_gets_the_block() {
    let (freed, follower) = (Freed::pending(), stream());
    follow(follower, freed.stream);
    assert!(freed.goes_to(follower, SIZE));
}

#[hip_test]
fn event_dependencies_pass_from_stream_to_stream() {
    let (freed, second, third) = (Freed::pending(), stream(), stream());
    follow(second, freed.stream);
    follow(third, second);
    assert!(freed.goes_to(third, SIZE));
}

#[hip_test]
fn event_dependencies_do_not_pass_through_the_null_stream() {
    let (freed, third) = (Freed::pending(), stream());
    follow(NULL_STREAM, freed.stream);
    follow(third, NULL_STREAM);
    assert!(!freed.goes_to(third, SIZE));
}

#[hip_test]
fn following_event_dependencies_can_be_turned_off() {
    let (freed, follower) = (Freed::with_rules_off(&[hipMemPoolReuseFollowEventDependencies]), stream());
    follow(follower, freed.stream);
    assert!(!freed.goes_to(follower, SIZE));
}

#[hip_test]
fn the_setting_at_the_time_of_the_wait_decides() {
    let (freed, follower) = (Freed::pending(), stream());
    follow(follower, freed.stream);
    freed.pool.set(hipMemPoolReuseFollowEventDependencies, 0).unwrap();
    assert!(freed.goes_to(follower, SIZE));
}

#[hip_test]
fn waiting_for_an_unrelated_stream_gives_no_block() {
    let (freed, follower) = (Freed::pending(), stream());
    follow(follower, stream());
    assert!(!freed.goes_to(follower, SIZE));
}

#[hip_test]
fn a_wait_before_the_free_gives_no_block() {
    let (pool, leader, follower) = (Pool::create(0), stream(), stream());
    let block = pool.allocate(SIZE, leader);
    let gate = Gate::on(leader);
    follow(follower, leader);
    hipFreeAsync(block, leader).unwrap();
    assert_ne!(pool.allocate(SIZE, follower), block);
    gate.open();
}

#[hip_test]
fn a_block_that_was_freed_synchronously_goes_to_any_stream() {
    let pool = Pool::create(0);
    ALL_RULES.iter().for_each(|&rule| pool.set(rule, 0).unwrap());
    let block = pool.allocate(SIZE, stream());
    hipFree(block).unwrap();
    assert_eq!(pool.reserved(), SIZE);
    assert_eq!((pool.allocate(SIZE, stream()), pool.reserved()), (block, SIZE));
}

#[hip_test]
fn a_block_that_is_too_small_is_left() {
    let freed = Freed::pending();
    assert!(!freed.goes_to(freed.stream, SIZE + 1));
}

#[hip_test]
fn the_smallest_sufficient_block_is_taken_whole() {
    let (pool, stream) = (Pool::create(0), stream());
    let gate = Gate::on(stream);
    let blocks = [8, 4, 1, 6].map(|size| pool.allocate(size * MIB, stream));
    blocks.iter().for_each(|&block| hipFreeAsync(block, stream).unwrap());
    assert_eq!(pool.allocate(2 * MIB, stream), blocks[1]);
    assert_eq!(pool.used(), 4 * MIB);
    gate.open();
}

#[hip_test]
fn pools_do_not_share_blocks() {
    let freed = Freed::pending();
    assert_ne!(Pool::create(0).allocate(SIZE, freed.stream), freed.block);
}
