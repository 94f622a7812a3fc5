use emu_kernels::{FaultKind, Grid, Launch, MemoryKind, Xyz};

use crate::{Gate, assert_fails_with, contents, fault, gpu, run};

#[test]
fn a_panic_names_its_block_and_thread() {
    let check = |thread: emu_kernels::Thread| assert!(thread.global() != Xyz { x: 21, y: 10, z: 0 }, "bad {}", 42);
    let grid = Grid::new((4, 4), (8, 8));
    let by_thread = grid.per_thread((), move |thread, ()| check(thread));
    let by_block = grid.per_block((), move |block, ()| block.threads(check));
    for launch in [by_thread, by_block] {
        let fault = fault(run(&launch.named("check")));
        assert_eq!(fault.kind, FaultKind::Panic);
        assert_eq!(fault.to_string(), "check: block (2, 1, 0), thread (5, 2, 0) panicked: bad 42");
    }
}

#[test]
fn an_index_out_of_range_is_blamed_on_its_thread_in_a_vectorised_loop() {
    let (input, output) = (gpu().zeroed::<f32>(777).unwrap(), gpu().zeroed(778).unwrap());
    let grid = Grid::covering(778, 256);
    let copy = grid.per_thread((input.read(), output.each()), |thread, (input, out)| *out = input[thread.index()]);
    let fault = fault(run(&copy));
    assert!(fault.kernel.contains(file!()), "{fault}");
    assert!(fault.detail.starts_with("block (3, 0, 0), thread (9, 0, 0) panicked: index out of bounds"), "{fault}");
}

#[test]
fn a_panic_between_phases_names_only_the_block() {
    let launch = Grid::new(9, 4).per_block((), |block, ()| {
        block.threads(|_| {});
        assert!(block.index() != 7, "between");
    });
    assert_eq!(fault(run(&launch)).detail, "block (7, 0, 0) panicked: between");
}

#[test]
fn a_spare_thread_has_no_element_of_a_tile() {
    let values = gpu().zeroed::<u8>(3 * 2).unwrap();
    let launch = Grid::covering((3, 2), (4, 2)).per_block(values.each(), |block, mut values| {
        block.threads(|thread| values[thread] = 1);
    });
    assert_fails_with(run(&launch), "thread (3, 0, 0) panicked: a thread outside the grid's extent has no element");
    assert_eq!(contents(&values), [1, 1, 1, 0, 0, 0]);
}

#[test]
fn a_failure_is_reported_once_and_only_by_its_stream() {
    let (failing, other) = (gpu().stream(), gpu().stream());
    let value = gpu().zeroed::<u8>(1).unwrap();
    failing.launch(&Grid::new(1, 1).per_thread(value.each(), |_, _| panic!("mine"))).unwrap();
    other.wait_for(&failing.record().unwrap()).unwrap();
    other.launch(&Launch::fill(&value, 1)).unwrap();
    assert_eq!(other.download(&value), Ok(vec![1]));
    assert_fails_with(failing.download(&value), "mine");
    assert_eq!(failing.synchronize(), Ok(()));
}

#[test]
fn blocks_stop_waiting_for_one_that_has_failed() {
    let launch = Grid::new(6, 1).per_block((), |block, ()| {
        assert!(block.index() != 5, "gave up");
        block.wait_until(|| false);
    });
    assert_eq!(fault(run(&launch)).detail, "block (5, 0, 0) panicked: gave up");
}

#[test]
fn bindings_of_one_launch_may_overlap_only_if_neither_writes_alone() {
    let values = gpu().zeroed::<u32>(8).unwrap();
    let grid = Grid::new(1, 4);
    assert_fails_with(run(&grid.per_thread((values.read(), values.slice(4..).each()), |_, _| {})), "data race");
    assert_fails_with(run(&grid.per_thread((values.read(), values.atomics()), |_, _| {})), "data race");
    assert_fails_with(run(&Launch::copy(&values.slice(..4), &values.slice(3..7))), "data race");
    assert_eq!(run(&Launch::copy(&values.slice(..4), &values.slice(4..))), Ok(()));
    assert_eq!(run(&grid.per_thread((values.read(), values.read()), |_, _| {})), Ok(()));
}

#[test]
fn launches_on_two_streams_cannot_race() {
    let (values, stream) = (gpu().upload(&[1, 2, 3, 4]).unwrap(), gpu().stream());
    let gate = Gate::hold(&stream, values.slice(..2).read());
    assert_fails_with(run(&Launch::fill(&values, 0).named("clear")), "`clear` writes it while `holder` reads it");
    assert_eq!(run(&Launch::fill(&values.slice(2..), 9)), Ok(()));
    assert_eq!(contents(&values), [1, 2, 9, 9]);
    gate.open();
    stream.synchronize().unwrap();
    assert_eq!(run(&Launch::fill(&values, 0)), Ok(()));
}

#[test]
fn the_host_cannot_race_with_a_launch_or_with_itself() {
    let (values, stream) = (gpu().allocate::<u8>(MemoryKind::Pinned, 1).unwrap(), gpu().stream());
    let gate = Gate::hold(&stream, values.chunks(1));
    assert_fails_with(gpu().stream().download(&values), "the host reads it while `holder` writes it");
    gate.open();
    stream.synchronize().unwrap();
    assert_fails_with(values.on_host(|_| run(&Launch::fill(&values, 1))).unwrap(), "while the host writes it");
    assert_fails_with(values.on_host(|_| values.on_host(|_| ())).unwrap(), "data race");
}
