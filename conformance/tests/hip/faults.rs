//! A kernel that goes wrong aborts the process in HIP 6. Each test first shows that the launch is otherwise sound.

use conformance::*;

#[hip_test]
fn touching_a_null_pointer_aborts() {
    append_digit(Buffer::device(&[0]), 1).run();
    assert_aborts(|| append_digit(Buffer::at(null_mut(), 1), 1).run());
}

#[hip_test]
fn touching_pageable_memory_aborts_unless_the_device_can_page() {
    let number = Buffer::pageable(&[4]);
    append_digit(Buffer::device(&[0]), 1).run();
    if attribute(hipDeviceAttributePageableMemoryAccess, 0) == 0 {
        assert_aborts(|| append_digit(number, 2).run());
    }
    append_digit(number, 2).run();
    assert_eq!(number.peek(), [42]);
}

#[hip_test]
fn touching_freed_memory_aborts() {
    // Hardware keeps small allocations mapped for reuse.
    let number = Buffer::at(get(|out| hipMalloc(out, 256 * MIB)), 1);
    append_digit(number, 1).run();
    hipFree(number.address).unwrap();
    assert_aborts(|| append_digit(number, 2).run());
}

#[hip_test]
fn a_trap_aborts() {
    append_digit(Buffer::device(&[0]), 1).run();
    assert_aborts(|| Launch::of("trap").run());
}
