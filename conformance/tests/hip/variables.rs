//! `__device__`, `__constant__` and `__managed__` variables.

use conformance::*;

fn read(name: &str) -> [i32; 4] {
    get(|out: *mut [i32; 4]| hipMemcpyFromSymbol(out.cast(), variable(name), 16, 0, hipMemcpyDeviceToHost))
}

fn write(name: &str, index: usize, values: &[i32]) -> hipError_t {
    hipMemcpyToSymbol(variable(name), values.as_ptr().cast(), size_of_val(values), 4 * index, hipMemcpyHostToDevice)
}

fn add_constants_to_table() -> Launch {
    Launch::of("add_constants_to_table").block([4, 1, 1])
}

#[hip_test]
fn variables_start_with_their_initial_values() {
    for _ in each_device() {
        assert_eq!(read("device_table"), [1, 2, 3, 4]);
        assert_eq!(read("constant_table"), [10, 20, 30, 40]);
    }
}

#[hip_test]
fn a_variable_keeps_what_kernels_write() {
    for _ in each_device() {
        add_constants_to_table().run();
        add_constants_to_table().run();
        assert_eq!(read("device_table"), [21, 42, 63, 84]);
    }
}

#[hip_test]
fn kernels_see_what_the_host_writes_to_a_constant() {
    write("constant_table", 1, &[200, 300]).unwrap();
    add_constants_to_table().run();
    assert_eq!(read("device_table"), [11, 202, 303, 44]);
}

#[hip_test]
fn asynchronous_symbol_copies_take_their_turn() {
    let (stream, values) = (stream(), Buffer::pinned(&[5; 4]));
    let table = variable("device_table");
    let gate = Gate::on(stream);
    hipMemcpyToSymbolAsync(table, values.address, 16, 0, hipMemcpyHostToDevice, stream).unwrap();
    add_constants_to_table().on(stream).unwrap();
    hipMemcpyFromSymbolAsync(values.address, table, 16, 0, hipMemcpyDeviceToHost, stream).unwrap();
    gate.open();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(values.peek(), [15, 25, 35, 45]);
}

#[hip_test]
fn a_variable_has_a_size_and_a_device_address() {
    assert_eq!(get(|bytes| hipGetSymbolSize(bytes, variable("device_table"))), 16);
    let table = Buffer::at(get(|address| hipGetSymbolAddress(address, variable("device_table"))), 4);
    append_digit(table, 9).run();
    assert_eq!(table.read(), [19, 2, 3, 4]);
    assert_eq!(read("device_table"), [19, 2, 3, 4]);
}

#[hip_test]
fn a_copy_stays_within_its_variable() {
    assert_eq!(write("device_table", 3, &[0, 0]), hipErrorInvalidValue);
    assert_eq!(read("device_table"), [1, 2, 3, 4]);
}

#[hip_test]
fn a_symbol_copy_cannot_point_the_wrong_way() {
    let (table, host) = (variable("device_table"), Buffer::pageable(&[0]).address);
    assert_eq!(hipMemcpyToSymbol(table, host, 4, 0, hipMemcpyDeviceToHost), hipErrorInvalidMemcpyDirection);
    assert_eq!(hipMemcpyFromSymbol(host, table, 4, 0, hipMemcpyHostToDevice), hipErrorInvalidMemcpyDirection);
}

#[hip_test]
fn only_a_registered_address_is_a_symbol() {
    let host = Buffer::pageable(&[0]).address;
    for symbol in [null_mut(), host] {
        assert_eq!(hipGetSymbolAddress(somewhere(), symbol), hipErrorInvalidSymbol);
        assert_eq!(hipGetSymbolSize(somewhere(), symbol), hipErrorInvalidSymbol);
        assert_eq!(hipMemcpyToSymbol(symbol, host, 4, 0, hipMemcpyHostToDevice), hipErrorInvalidSymbol);
    }
}

#[hip_test]
fn a_managed_variable_is_ready_as_soon_as_its_library_is_loaded() {
    assert_eq!(Buffer::at(variable("managed_counter"), 1).peek(), [5]);
}

#[hip_test]
fn host_and_kernel_share_a_managed_variable() {
    let counter = Buffer::at(variable("managed_counter"), 1);
    counter.poke(0, 21);
    Launch::of("double_managed_counter").run();
    assert_eq!(counter.peek(), [42]);
}
