//! Reserved addresses, and the physical memory that is mapped into them.

use std::ffi::c_void;

use conformance::*;

/// A multiple of every runtime's granularity.
pub const CHUNK: usize = 2 * MIB;
const CHUNK_VALUES: usize = CHUNK / size_of::<i32>();

fn on_device(device: i32) -> hipMemAllocationProp {
    hipMemAllocationProp {
        type_: hipMemAllocationTypePinned,
        requestedHandleType: hipMemHandleTypePosixFileDescriptor,
        location: location(device),
        ..Default::default()
    }
}

pub fn physical(bytes: usize) -> hipMemGenericAllocationHandle_t {
    get(|out| hipMemCreate(out, bytes, &on_device(0), 0))
}

fn reserved(bytes: usize) -> *mut c_void {
    get(|out| hipMemAddressReserve(out, bytes, 0, null_mut(), 0))
}

fn grant(address: *mut c_void, bytes: usize, flags: hipMemAccessFlags) -> hipError_t {
    hipMemSetAccess(address, bytes, &hipMemAccessDesc { location: location(0), flags }, 1)
}

fn access(address: *mut c_void) -> u64 {
    get(|flags| hipMemGetAccess(flags, &location(0), address))
}

/// The first value of these chunks, side by side at new addresses that device 0 may write to.
pub fn mapped(chunks: &[hipMemGenericAllocationHandle_t]) -> Buffer {
    let start = reserved(chunks.len() * CHUNK);
    for (index, &chunk) in chunks.iter().enumerate() {
        hipMemMap(start.wrapping_byte_add(index * CHUNK), CHUNK, 0, chunk, 0).unwrap();
    }
    grant(start, chunks.len() * CHUNK, hipMemAccessFlagsProtReadWrite).unwrap();
    Buffer::at(start, 1)
}

pub fn set(number: Buffer, value: i32) {
    hipMemsetD32(number.address, value, 1).unwrap();
    hipDeviceSynchronize().unwrap();
}

#[hip_test]
fn physical_memory_comes_in_multiples_of_the_granularity() {
    assert_eq!(attribute(hipDeviceAttributeVirtualMemoryManagementSupported, 0), 1);
    let unit = get(|out| hipMemGetAllocationGranularity(out, &on_device(0), hipMemAllocationGranularityMinimum));
    assert_eq!(CHUNK % unit, 0);
    assert_eq!(hipMemCreate(somewhere(), unit - 1, &on_device(0), 0), hipErrorInvalidValue);
    assert_eq!(hipMemCreate(somewhere(), unit, &on_device(devices().end), 0), hipErrorInvalidValue);
    assert_eq!(hipMemAddressReserve(somewhere(), unit - 1, 0, null_mut(), 0), hipErrorOutOfMemory);
    let found = get(|out| hipMemGetAllocationPropertiesFromHandle(out, physical(unit)));
    assert_eq!((found.type_, found.location.id), (hipMemAllocationTypePinned, 0));
}

#[hip_test]
fn a_reservation_takes_no_memory_and_has_its_alignment() {
    let bytes = 2 * properties(0).totalGlobalMem;
    let start = get(|out| hipMemAddressReserve(out, bytes, 1 << 30, null_mut(), 0));
    assert_eq!(start.addr() % (1 << 30), 0);
    hipMemAddressFree(start, bytes).unwrap();
    let wish = start.wrapping_byte_add(CHUNK);
    assert_eq!(get(|out| hipMemAddressReserve(out, CHUNK, 0, wish, 0)), wish);
}

#[hip_test]
fn physical_memory_counts_against_its_device_until_it_is_released_and_unmapped() {
    let free = || get(|free| hipMemGetInfo(free, somewhere()));
    let (bytes, start) = (512 * CHUNK, reserved(512 * CHUNK));
    assert_eq!(hipMemCreate(somewhere(), 2 * properties(0).totalGlobalMem, &on_device(0), 0), hipErrorOutOfMemory);
    let memory = physical(bytes);
    hipMemMap(start, bytes, 0, memory, 0).unwrap();
    hipMemRelease(memory).unwrap();
    let while_mapped = free();
    hipMemUnmap(start, bytes).unwrap();
    assert!(free() >= while_mapped + bytes);
}

#[hip_test]
fn two_mappings_of_one_allocation_show_the_same_bytes() {
    let memory = physical(CHUNK);
    let (first, second) = (mapped(&[memory]), mapped(&[memory]));
    set(first, 4);
    append_digit(second, 2).run();
    assert_eq!(first.read(), [42]);
}

#[hip_test]
fn the_contents_belong_to_the_memory_and_not_to_the_address() {
    let (old, new) = (physical(CHUNK), physical(CHUNK));
    let number = mapped(&[old]);
    set(number, 4);
    hipMemUnmap(number.address, CHUNK).unwrap();
    hipMemMap(number.address, CHUNK, 0, new, 0).unwrap();
    grant(number.address, CHUNK, hipMemAccessFlagsProtReadWrite).unwrap();
    set(number, 7);
    assert_eq!([mapped(&[old]).read(), mapped(&[new]).read()], [[4], [7]]);
}

#[hip_test]
fn copies_and_kernels_run_on_through_neighbouring_mappings() {
    let both = Buffer::at(mapped(&[physical(CHUNK), physical(CHUNK)]).address, 2 * CHUNK_VALUES);
    let (seam, terms) = (Buffer::at(both.element(CHUNK_VALUES - 2), 4), Buffer::device(&[1, 2, 3, 4]));
    hipMemcpy(seam.address, terms.address, seam.bytes, hipMemcpyDefault).unwrap();
    Launch::of("add_arrays").block([4, 1, 1]).arg(seam.address).arg(terms.address).arg(seam.address).arg(4).run();
    assert_eq!(seam.read(), [2, 4, 6, 8]);
}

#[hip_test]
fn an_inner_address_leads_to_its_handle() {
    let chunks = [physical(CHUNK), physical(CHUNK)];
    let inner = mapped(&chunks).address.wrapping_byte_add(CHUNK + 8);
    assert_eq!(get(|out| hipMemRetainAllocationHandle(out, inner)), chunks[1]);
    assert_eq!(hipMemRetainAllocationHandle(somewhere(), reserved(CHUNK)), hipErrorInvalidValue);
}

#[hip_test]
fn a_mapping_starts_without_access() {
    let start = reserved(CHUNK);
    assert_eq!(grant(start, CHUNK, hipMemAccessFlagsProtReadWrite), hipErrorInvalidValue);
    hipMemMap(start, CHUNK, 0, physical(CHUNK), 0).unwrap();
    assert_eq!(access(start), 0);
    assert_aborts(|| append_digit(Buffer::at(start, 1), 1).run());
}

#[hip_test]
fn writing_to_a_read_only_mapping_aborts() {
    let (number, sum) = (mapped(&[physical(CHUNK)]), Buffer::device(&[0]));
    set(number, 4);
    grant(number.address, CHUNK, hipMemAccessFlagsProtRead).unwrap();
    assert_eq!(access(number.address), 1);
    Launch::of("add_arrays").arg(number.address).arg(number.address).arg(sum.address).arg(1).run();
    assert_eq!(sum.read(), [8]);
    assert_aborts(|| append_digit(number, 1).run());
}

#[hip_test]
fn touching_an_unmapped_address_aborts() {
    let number = mapped(&[physical(CHUNK)]);
    append_digit(number, 1).run();
    hipMemUnmap(number.address, CHUNK).unwrap();
    assert_aborts(|| append_digit(number, 1).run());
}

#[hip_test]
fn mappings_are_whole_reserved_and_apart() {
    let (memory, start) = (physical(CHUNK), reserved(2 * CHUNK));
    assert_eq!(hipMemMap(start, 2 * CHUNK, 0, memory, 0), hipErrorInvalidValue);
    assert_eq!(hipMemMap(get(|out| hipMalloc(out, CHUNK)), CHUNK, 0, memory, 0), hipErrorInvalidValue);
    hipMemMap(start, CHUNK, 0, memory, 0).unwrap();
    assert_eq!(hipMemMap(start, CHUNK, 0, memory, 0), hipErrorInvalidValue);
    assert_eq!(hipMemset(start, 0, 4), hipErrorInvalidValue);
    assert_eq!(hipMemUnmap(start, CHUNK / 2), hipErrorInvalidValue);
    assert_eq!(hipMemUnmap(start, 2 * CHUNK), hipErrorInvalidValue);
    assert_eq!(hipFree(start), hipErrorInvalidValue);
    assert_eq!(hipMemMapArrayAsync(somewhere(), 1, NULL_STREAM), hipErrorInvalidValue);
}

#[hip_test]
fn a_handle_lasts_while_it_is_retained_or_mapped() {
    let memory = physical(CHUNK);
    let number = mapped(&[memory]);
    get(|out| hipMemRetainAllocationHandle(out, number.address));
    assert_eq!([(); 3].map(|()| hipMemRelease(memory)), [hipSuccess, hipSuccess, hipErrorInvalidValue]);
    set(number, 4);
    let second = mapped(&[memory]);
    assert_eq!(second.read(), [4]);
    [number, second].iter().for_each(|mapping| hipMemUnmap(mapping.address, CHUNK).unwrap());
    assert_eq!(hipMemMap(number.address, CHUNK, 0, memory, 0), hipErrorInvalidValue);
}
