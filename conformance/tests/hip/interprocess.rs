//! Allocations, pools and events that two processes share.

use std::ffi::c_void;
use std::ptr::without_provenance_mut;

use conformance::*;

use crate::virtual_memory::{CHUNK, mapped, physical, set};

const DESCRIPTOR: hipMemAllocationHandleType = hipMemHandleTypePosixFileDescriptor;

fn export(buffer: Buffer) -> hipIpcMemHandle_t {
    get(|out| hipIpcGetMemHandle(out, buffer.address))
}

fn open(handle: hipIpcMemHandle_t) -> Buffer {
    Buffer::at(get(|out| hipIpcOpenMemHandle(out, handle, hipIpcMemLazyEnablePeerAccess)), 1)
}

fn interprocess_event() -> hipEvent_t {
    get(|out| hipEventCreateWithFlags(out, hipEventInterprocess | hipEventDisableTiming))
}

#[hip_test]
fn both_processes_write_to_an_exported_allocation() {
    if let Some(parent) = Partner::parent() {
        let number = open(parent.receive());
        append_digit(number, 2).run();
        parent.meet();
        parent.meet();
        assert_eq!(number.read(), [123]);
        return hipIpcCloseMemHandle(number.address).unwrap();
    }
    let (number, child) = (Buffer::device(&[1]), Partner::start());
    child.send(export(number));
    child.meet();
    append_digit(number, 3).run();
    child.meet();
    child.join();
    assert_eq!(number.read(), [123]);
}

#[hip_test]
fn memory_stays_open_at_one_address_until_its_last_close() {
    if let Some(parent) = Partner::parent() {
        let handle = parent.receive();
        let (first, second) = (open(handle), open(handle));
        assert_eq!(first.address, second.address);
        hipIpcCloseMemHandle(first.address).unwrap();
        assert_eq!(second.read(), [7]);
        hipIpcCloseMemHandle(second.address).unwrap();
        return assert_eq!(hipIpcCloseMemHandle(second.address), hipErrorInvalidValue);
    }
    let child = Partner::start();
    child.send(export(Buffer::device(&[7])));
    child.join();
}

#[hip_test]
fn a_freed_allocation_is_cut_off_from_those_who_had_it() {
    if let Some(parent) = Partner::parent() {
        let handle = parent.receive();
        let number = open(handle);
        parent.meet();
        parent.meet();
        append_digit(number, 2).run();
        assert_eq!(number.read(), [42]);
        let reopened = hipIpcOpenMemHandle(somewhere(), handle, hipIpcMemLazyEnablePeerAccess);
        return assert_eq!(reopened, hipErrorInvalidDevicePointer);
    }
    let (number, child) = (Buffer::device(&[4]), Partner::start());
    child.send(export(number));
    child.meet();
    hipFree(number.address).unwrap();
    let successor = Buffer::device(&[7]);
    export(successor);
    child.meet();
    child.join();
    assert_eq!(successor.read(), [7]);
}

#[hip_test]
fn exporting_neither_waits_for_kernels_nor_loses_their_stores() {
    const LAUNCHES: usize = 200;
    let count = MIB / 4;
    let (sums, ones, gate) = (Buffer::device(&vec![0; count]), Buffer::device(&vec![1; count]), Gate::on(stream()));
    let add = Launch::of("add_arrays").grid([count as u32 / 256, 1, 1]).block([256, 1, 1]);
    let (add, busy) = (add.arg(sums.address).arg(ones.address).arg(sums.address).arg(count as i32), stream());
    (0..LAUNCHES).for_each(|_| add.on(busy).unwrap());
    export(sums);
    gate.open();
    hipDeviceSynchronize().unwrap();
    assert!(sums.read().iter().all(|&sum| sum == LAUNCHES as i32));
}

#[hip_test]
fn a_process_cannot_open_its_own_handles() {
    let number = Buffer::device(&[0]);
    assert_eq!(hipIpcOpenMemHandle(somewhere(), export(number), hipIpcMemLazyEnablePeerAccess), hipErrorInvalidContext);
    assert_eq!(hipIpcCloseMemHandle(number.address), hipErrorInvalidValue);
    let event = get(|out| hipIpcGetEventHandle(out, interprocess_event()));
    assert_eq!(hipIpcOpenEventHandle(somewhere(), event), hipErrorInvalidContext);
}

#[hip_test]
fn only_allocations_and_interprocess_events_have_handles() {
    assert_eq!(hipIpcGetMemHandle(somewhere(), Buffer::pageable(&[0]).address), hipErrorInvalidValue);
    assert_eq!(hipIpcGetEventHandle(somewhere(), event()), hipErrorInvalidConfiguration);
    let blank = hipIpcOpenMemHandle(somewhere(), Default::default(), hipIpcMemLazyEnablePeerAccess);
    assert_eq!([blank, hipIpcOpenEventHandle(somewhere(), Default::default())], [hipErrorInvalidValue; 2]);
}

#[hip_test]
fn an_event_recorded_before_its_export_holds_up_another_process() {
    if let Some(parent) = Partner::parent() {
        let (event, number) = (get(|out| hipIpcOpenEventHandle(out, parent.receive())), open(parent.receive()));
        assert_eq!(hipEventQuery(event), hipErrorNotReady);
        parent.meet();
        hipEventSynchronize(event).unwrap();
        assert_eq!(number.read(), [42]);
        return hipEventQuery(event).unwrap();
    }
    let (number, event, stream, child) = (Buffer::device(&[4]), interprocess_event(), stream(), Partner::start());
    let gate = Gate::on(stream);
    append_digit(number, 2).on(stream).unwrap();
    hipEventRecord(event, stream).unwrap();
    child.send(get(|out| hipIpcGetEventHandle(out, event)));
    child.send(export(number));
    child.meet();
    settle();
    gate.open();
    child.join();
}

#[hip_test]
fn a_stream_waits_for_a_record_that_the_importer_made() {
    if let Some(parent) = Partner::parent() {
        let (event, number) = (get(|out| hipIpcOpenEventHandle(out, parent.receive())), open(parent.receive()));
        let gate = Gate::on(NULL_STREAM);
        append_digit(number, 2).on(NULL_STREAM).unwrap();
        hipEventRecord(event, NULL_STREAM).unwrap();
        parent.meet();
        settle();
        gate.open();
        return hipDeviceSynchronize().unwrap();
    }
    let (number, event, child) = (Buffer::device(&[1]), interprocess_event(), Partner::start());
    child.send(get(|out| hipIpcGetEventHandle(out, event)));
    child.send(export(number));
    child.meet();
    hipStreamWaitEvent(NULL_STREAM, event, 0).unwrap();
    append_digit(number, 3).run();
    child.join();
    assert_eq!(number.read(), [123]);
}

#[hip_test]
fn physical_memory_that_is_in_use_travels_as_a_file_descriptor() {
    if let Some(parent) = Partner::parent() {
        let mut descriptor: i32 = parent.receive();
        let memory = get(|out| hipMemImportFromShareableHandle(out, (&raw mut descriptor).cast(), DESCRIPTOR));
        return append_digit(mapped(&[memory]), 2).run();
    }
    let (neighbour, memory) = (mapped(&[physical(CHUNK)]), physical(CHUNK));
    let number = mapped(&[memory]);
    set(neighbour, 7);
    set(number, 4);
    let descriptor = get(|out: *mut i32| hipMemExportToShareableHandle(out.cast(), memory, DESCRIPTOR, 0));
    let (descriptor, child) = (Partner::inheritable(descriptor), Partner::start());
    child.send(descriptor);
    child.join();
    assert_eq!([number.read(), neighbour.read()], [[42], [7]]);
}

#[hip_test]
fn a_pool_travels_as_a_file_descriptor_and_its_allocations_one_by_one() {
    if let Some(parent) = Partner::parent() {
        let descriptor: *mut c_void = without_provenance_mut(parent.receive::<i32>() as usize);
        let pool = Pool(get(|out| hipMemPoolImportFromShareableHandle(out, descriptor, DESCRIPTOR, 0)));
        let number = Buffer::at(get(|out| hipMemPoolImportPointer(out, pool.0, &mut parent.receive())), 1);
        append_digit(number, 2).on(NULL_STREAM).unwrap();
        hipFreeAsync(number.address, NULL_STREAM).unwrap();
        return hipDeviceSynchronize().unwrap();
    }
    let export = |pool: Pool, out: *mut i32| hipMemPoolExportToShareableHandle(out.cast(), pool.0, DESCRIPTOR, 0);
    assert_eq!(export(Pool::create(0), somewhere()), hipErrorInvalidValue);
    let pool =
        Pool(get(|out| hipMemPoolCreate(out, &hipMemPoolProps { handleTypes: DESCRIPTOR, ..pool_properties(0) })));
    let number = Buffer::at(pool.allocate(4, NULL_STREAM), 1);
    set(number, 4);
    let (descriptor, child) = (Partner::inheritable(get(|out| export(pool, out))), Partner::start());
    child.send(descriptor);
    child.send(get(|out| hipMemPoolExportPointer(out, number.address)));
    child.join();
    assert_eq!(number.read(), [42]);
}

#[hip_test]
fn a_descriptor_of_something_else_cannot_be_imported() {
    for mut descriptor in [2_i32, -1] {
        let imported = hipMemImportFromShareableHandle(somewhere(), (&raw mut descriptor).cast(), DESCRIPTOR);
        assert_eq!(imported, hipErrorInvalidValue);
    }
}
