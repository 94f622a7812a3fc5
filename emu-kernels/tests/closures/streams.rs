use std::time::Duration;

use emu_kernels::{Grid, Launch};

use crate::{Gate, contents, gpu};

#[test]
fn launches_run_in_order() {
    let (values, stream) = (gpu().zeroed::<u64>(10_000).unwrap(), gpu().stream());
    for digit in 1..=9 {
        let append = Grid::covering(10_000, 64).per_thread(values.each(), move |_, value| *value = *value * 10 + digit);
        stream.launch(&append).unwrap();
    }
    assert_eq!(stream.download(&values).unwrap(), [123_456_789; 10_000]);
}

#[test]
fn an_event_holds_back_another_stream() {
    let (first, second) = (gpu().stream(), gpu().stream());
    let (a, b) = (gpu().zeroed::<u8>(1).unwrap(), gpu().zeroed(1).unwrap());
    let gate = Gate::hold(&first, ());
    first.launch(&Launch::fill(&a, 7)).unwrap();
    second.wait_for(&first.record().unwrap()).unwrap();
    second.launch(&Launch::copy(&b, &a)).unwrap();
    let copied = second.record().unwrap();
    assert_eq!((copied.is_reached(), contents(&b)), (Ok(false), vec![0]));
    gate.open();
    copied.synchronize().unwrap();
    assert_eq!((copied.is_reached(), contents(&b)), (Ok(true), vec![7]));
}

#[test]
fn events_bracket_the_work_between_them() {
    const NAP: Duration = Duration::from_millis(3);
    let stream = gpu().stream();
    let start = stream.record().unwrap();
    stream.launch(&Grid::new(1, 1).per_thread((), |_, ()| std::thread::sleep(NAP))).unwrap();
    let end = stream.record().unwrap();
    end.synchronize().unwrap();
    assert!(end.since(&start).unwrap() >= NAP);
    assert_eq!(start.since(&end), Ok(Duration::ZERO));
}
