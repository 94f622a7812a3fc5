use emu_kernels::{Atomic, Element, Grid, Launch};

use crate::{contents, gpu, run};

const THREADS: usize = 200_000;

/// What is left of `start` when every thread has applied `operation` to it, with its index.
fn outcome<T: Element>(start: T, operation: fn(&Atomic<T>, usize) -> T) -> T {
    let cell = gpu().upload(&[start]).unwrap();
    run(&Grid::covering(THREADS, 256).per_thread(cell.atomics(), move |thread, cell| {
        operation(&cell[0], thread.index());
    }))
    .unwrap();
    contents(&cell)[0]
}

#[test]
fn integer_updates_are_never_lost() {
    assert_eq!(outcome(0_u64, |cell, i| cell.fetch_add(i as u64)), (0..THREADS as u64).sum());
    assert_eq!(outcome(0_u8, |cell, _| cell.fetch_add(1)), THREADS as u8);
    assert_eq!(outcome(5_i32, |cell, _| cell.fetch_sub(2)), 5 - 2 * THREADS as i32);
    assert_eq!(outcome(0_i32, |cell, i| cell.fetch_min(7 - i as i32)), 8 - THREADS as i32);
    assert_eq!(outcome(0_u32, |cell, i| cell.fetch_max(!(i as u32))), u32::MAX);
    assert_eq!(outcome(0_u16, |cell, i| cell.fetch_or(1 << (i % 12))), 0x0fff);
    assert_eq!(outcome(-1_i16, |cell, i| cell.fetch_and(!(1 << (i % 4)))), -16);
    assert_eq!(outcome(0, |cell, i| cell.fetch_xor(i * i)), (0..THREADS).fold(0, |bits, i| bits ^ (i * i)));
}

#[test]
fn float_updates_are_never_lost() {
    assert_eq!(outcome(0.0_f32, |cell, _| cell.fetch_add(0.5)), THREADS as f32 / 2.0);
    assert_eq!(outcome(0.0_f64, |cell, _| cell.fetch_sub(0.25)), THREADS as f64 / -4.0);
    assert_eq!(outcome(f32::NAN, |cell, i| cell.fetch_min(-(i as f32))), 1.0 - THREADS as f32);
    assert_eq!(outcome(f64::NAN, |cell, i| cell.fetch_max(i as f64)), THREADS as f64 - 1.0);
}

#[test]
fn operations_return_the_value_from_before() {
    let cell = gpu().upload(&[1.0_f32]).unwrap();
    run(&Grid::new(1, 1).per_thread(cell.atomics(), |_, cell| {
        assert_eq!(cell[0].swap(2.0), 1.0);
        assert_eq!(cell[0].compare_exchange(1.0, 9.0), Err(2.0));
        assert_eq!(cell[0].compare_exchange(2.0, 3.0), Ok(2.0));
        assert_eq!(cell[0].fetch_add(1.0), 3.0);
        assert_eq!(cell[0].update(f32::sqrt), 4.0);
    }))
    .unwrap();
    assert_eq!(contents(&cell), [2.0]);
}

#[test]
fn whole_structs_can_be_scattered() {
    fn reversed<T: Element>(elements: [T; 3]) -> Vec<T> {
        let (from, to) = (gpu().upload(&elements).unwrap(), gpu().zeroed(3).unwrap());
        let reverse: Launch = Grid::new(1, 3).per_thread((from.atomics(), to.atomics()), |thread, (from, to)| {
            to[2 - thread.index()].set(from[thread.index()].get());
        });
        run(&reverse).unwrap();
        contents(&to)
    }
    assert_eq!(reversed([*b"abc", *b"def", *b"ghi"]), [*b"ghi", *b"def", *b"abc"]);
    assert_eq!(reversed([u128::MAX - 1, 1 << 100, 3]), [3, 1 << 100, u128::MAX - 1]);
}
