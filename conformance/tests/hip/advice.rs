//! What a range of memory remembers of advice and prefetches.

use std::ffi::c_void;

use conformance::*;

const PAGE: usize = 4096;

fn pages(count: usize) -> *mut c_void {
    get(|out| hipMallocManaged(out, count * PAGE, hipMemAttachGlobal))
}

#[track_caller]
fn ask<const N: usize>(attribute: hipMemRangeAttribute, start: *mut c_void, pages: usize) -> [i32; N] {
    get(|out: *mut [i32; N]| hipMemRangeGetAttribute(out.cast(), 4 * N, attribute, start, pages * PAGE))
}

#[hip_test]
fn advice_holds_for_the_pages_that_it_touches_until_it_is_taken_back() {
    for (give, take_back, attribute, given, otherwise) in [
        (hipMemAdviseSetReadMostly, hipMemAdviseUnsetReadMostly, hipMemRangeAttributeReadMostly, 1, 0),
        (
            hipMemAdviseSetPreferredLocation,
            hipMemAdviseUnsetPreferredLocation,
            hipMemRangeAttributePreferredLocation,
            0,
            -2,
        ),
        (hipMemAdviseSetAccessedBy, hipMemAdviseUnsetAccessedBy, hipMemRangeAttributeAccessedBy, 0, -2),
    ] {
        let start = pages(3);
        hipMemAdvise(start.wrapping_byte_add(PAGE - 1), 2, give, 0).unwrap();
        assert_eq!([ask(attribute, start, 2), ask(attribute, start, 3)], [[given], [otherwise]]);
        hipMemAdvise(start, 1, take_back, 0).unwrap();
        assert_eq!(
            [ask(attribute, start, 1), ask(attribute, start.wrapping_byte_add(PAGE), 1)],
            [[otherwise], [given]]
        );
    }
}

#[hip_test]
fn the_list_of_accessors_is_padded_with_the_invalid_device() {
    let start = pages(1);
    hipMemAdvise(start, PAGE, hipMemAdviseSetAccessedBy, 0).unwrap();
    assert_eq!(ask(hipMemRangeAttributeAccessedBy, start, 1), [0, hipInvalidDeviceId, hipInvalidDeviceId]);
}

#[hip_test]
fn a_range_remembers_its_last_prefetch() {
    let start = pages(1);
    assert_eq!(ask(hipMemRangeAttributeLastPrefetchLocation, start, 1), [hipInvalidDeviceId]);
    for place in [0, hipCpuDeviceId] {
        hipMemPrefetchAsync(start, PAGE, place, NULL_STREAM).unwrap();
        hipDeviceSynchronize().unwrap();
        assert_eq!(ask(hipMemRangeAttributeLastPrefetchLocation, start, 1), [place]);
    }
}

#[hip_test]
fn advice_ends_with_its_allocation() {
    let start = pages(1);
    hipMemAdvise(start, PAGE, hipMemAdviseSetReadMostly, 0).unwrap();
    hipFree(start).unwrap();
    assert_eq!(ask(hipMemRangeAttributeReadMostly, pages(1), 1), [0]);
}

#[hip_test]
fn device_memory_is_coarse_grained_and_managed_memory_as_advised() {
    let mode =
        |start, pages| hipMemRangeCoherencyMode(ask::<1>(hipMemRangeAttributeCoherencyMode, start, pages)[0] as _);
    assert_eq!(mode(get(|out| hipMalloc(out, PAGE)), 1), hipMemRangeCoherencyModeCoarseGrain);
    let start = pages(2);
    assert_eq!(mode(start, 2), hipMemRangeCoherencyModeFineGrain);
    hipMemAdvise(start, PAGE, hipMemAdviseSetCoarseGrain, 0).unwrap();
    assert_eq!(
        [mode(start, 1), mode(start, 2)],
        [hipMemRangeCoherencyModeCoarseGrain, hipMemRangeCoherencyModeIndeterminate]
    );
}

#[hip_test]
fn several_attributes_can_be_asked_for_at_once() {
    let (start, answers) = (pages(1), Buffer::pageable(&[9; 4]));
    hipMemAdvise(start, PAGE, hipMemAdviseSetPreferredLocation, hipCpuDeviceId).unwrap();
    let mut places = [0, 1, 2, 3].map(|index| answers.element(index));
    let mut attributes = [1, 2, 3, 4].map(hipMemRangeAttribute);
    hipMemRangeGetAttributes(places.as_mut_ptr(), [4; 4].as_mut_ptr(), attributes.as_mut_ptr(), 4, start, PAGE)
        .unwrap();
    assert_eq!(answers.peek(), [0, hipCpuDeviceId, hipInvalidDeviceId, hipInvalidDeviceId]);
}

#[hip_test]
fn device_memory_takes_no_advice_and_an_answer_needs_its_exact_size() {
    let device = get(|out| hipMalloc(out, PAGE));
    assert_eq!(hipMemAdvise(device, PAGE, hipMemAdviseSetReadMostly, 0), hipErrorInvalidValue);
    for (start, bytes) in [(device, 4), (pages(1), 8), (pages(1), 0)] {
        let asked =
            hipMemRangeGetAttribute(somewhere::<u64>().cast(), bytes, hipMemRangeAttributeReadMostly, start, PAGE);
        assert_eq!(asked, hipErrorInvalidValue);
    }
}

#[hip_test]
fn managed_memory_is_attached_whole_and_not_to_the_null_stream_alone() {
    let (start, stream) = (pages(2), stream());
    for bytes in [0, 2 * PAGE] {
        hipStreamAttachMemAsync(stream, start, bytes, hipMemAttachSingle).unwrap();
    }
    assert_eq!(hipStreamAttachMemAsync(stream, start, PAGE, hipMemAttachSingle), hipErrorInvalidValue);
    assert_eq!(hipStreamAttachMemAsync(NULL_STREAM, start, 0, hipMemAttachSingle), hipErrorInvalidValue);
}
