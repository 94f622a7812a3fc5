use emu_core::Runtime;
use emu_kernels::{Error, FaultKind, Gpu, Grid, Launch, MemoryKind};

use crate::{Gate, assert_fails_with, contents, fault, gpu, run};

#[test]
fn recycled_memory_starts_out_zeroed() {
    for kind in [MemoryKind::Device, MemoryKind::Managed, MemoryKind::Pinned].repeat(2) {
        let buffer = gpu().allocate::<u16>(kind, 5000).unwrap();
        assert_eq!((buffer.kind(), contents(&buffer)), (kind, vec![0; 5000]));
        run(&Launch::fill(&buffer, 0xdead)).unwrap();
    }
}

#[test]
fn copies_and_fills_move_exactly_their_slices() {
    let elements = Vec::from_iter(0..100_000_u32);
    let (a, b) = (gpu().zeroed(100_000).unwrap(), gpu().zeroed(100_000).unwrap());
    let stream = gpu().stream();
    stream.launch(&Launch::upload(&a, elements.as_slice())).unwrap();
    stream.launch(&Launch::fill(&b.slice(..=1), 7)).unwrap();
    stream.launch(&Launch::copy(&b.slice(3..).slice(..99_990), &a.slice(10..))).unwrap();
    assert_eq!(stream.download(&b).unwrap(), [&[7, 7, 0], &elements[10..], &[0; 7]].concat());
}

#[test]
#[should_panic(expected = "out of range")]
fn a_slice_cannot_leave_its_buffer() {
    gpu().zeroed::<u8>(10).unwrap().slice(..5).slice(2..6);
}

#[test]
fn the_host_uses_managed_memory_in_place_but_not_device_memory() {
    let managed = gpu().allocate::<i32>(MemoryKind::Managed, 2).unwrap();
    managed.on_host(|values| values.copy_from_slice(&[3, 4])).unwrap();
    run(&Grid::new(1, 2).per_thread(managed.each(), |_, value| *value *= *value)).unwrap();
    assert_eq!(managed.on_host(|values| values[0] + values[1]), Ok(25));
    assert_fails_with(gpu().zeroed::<i32>(1).unwrap().on_host(|_| ()), "cannot reach device memory");
}

#[test]
fn absurd_sizes_and_devices_are_errors() {
    assert_eq!(gpu().zeroed::<u64>(usize::MAX / 2).err(), Some(Error::Runtime(emu_core::Error::OutOfMemory)));
    assert_fails_with(Gpu::open(99), "there is no device 99");
}

#[test]
fn a_dropped_buffer_lives_until_its_work_is_done() {
    let stream = gpu().stream();
    let gate = Gate::hold(&stream, ());
    let (input, output) = (gpu().upload(&[5_u8; 64]).unwrap(), gpu().zeroed(64).unwrap());
    let memory = Runtime::global().unwrap().memory();
    let address = input.as_ptr() as u64;
    let allocation = memory.find(address);
    stream.launch(&Launch::copy(&output, &input)).unwrap();
    drop(input);
    assert_eq!(memory.find(address), allocation);
    gate.open();
    assert_eq!(stream.download(&output).unwrap(), [5; 64]);
    assert_ne!(memory.find(address), allocation);
}

#[test]
fn adopted_memory_must_be_a_live_allocation() {
    let device = Runtime::global().unwrap().device(0).unwrap();
    let mut allocation = device.allocate(MemoryKind::Device, 16, 0).unwrap();
    allocation.bytes_mut().copy_from_slice(bytemuck::cast_slice(&[1, 2, 3, 4]));
    let start = allocation.address() as *const i32;
    // SAFETY: nothing else uses the allocation, and it is not freed during a launch.
    let adopt = |pointer, len| unsafe { gpu().adopt::<i32>(pointer, len) };

    assert_fails_with(adopt(start, 5), "runs past the end");
    assert_fails_with(adopt(start.wrapping_byte_add(1), 1), "misaligned");
    assert_fails_with(adopt(&7, 1), "did not allocate");
    assert_fails_with(adopt(std::ptr::null(), 1), "did not allocate");
    let tail = adopt(start.wrapping_add(1), 3).unwrap();
    assert_eq!(contents(&tail), [2, 3, 4]);

    drop(allocation);
    let fault = fault(run(&Launch::fill(&tail, 0)));
    assert!(fault.kind == FaultKind::Panic && fault.detail.contains("has been freed"), "{fault}");
}
