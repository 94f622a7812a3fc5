use emu_kernels::{Grid, Thread, Xyz};

use crate::{assert_fails_with, contents, gpu, run};

fn coordinates(thread: Thread) -> [usize; 11] {
    let (global, block, local) = (thread.global(), thread.block(), thread.local());
    let numbers = (thread.index(), thread.local_index());
    [numbers.0, numbers.1, global.x, global.y, global.z, block.x, block.y, block.z, local.x, local.y, local.z]
}

#[test]
fn both_forms_give_each_thread_its_coordinates_once() {
    let shapes =
        [((37, 11, 5), (8, 4, 2)), ((1000, 1, 1), (64, 1, 1)), ((1, 70, 3), (1, 32, 2)), ((3, 2, 1), (9, 9, 9))];
    for (extent @ (width, height, depth), size @ (sx, sy, sz)) in shapes {
        let mut expected = Vec::new();
        for (z, y, x) in (0..depth).flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| (z, y, x)))) {
            let local_index = x % sx + sx * (y % sy + sy * (z % sz));
            expected.push((1, [expected.len(), local_index, x, y, z, x / sx, y / sy, z / sz, x % sx, y % sy, z % sz]));
        }
        for by_block in [false, true] {
            let (visits, seen) = (gpu().zeroed::<u8>(expected.len()).unwrap(), gpu().zeroed(expected.len()).unwrap());
            let (grid, bindings) = (Grid::covering(extent, size), (visits.each(), seen.each()));
            let launch = if by_block {
                grid.per_block(bindings, |block, (mut visits, mut seen)| {
                    block.threads(|thread| {
                        if thread.is_inside() {
                            (visits[thread], seen[thread]) = (visits[thread] + 1, coordinates(thread));
                        }
                    });
                })
            } else {
                grid.per_thread(bindings, |thread, (visits, seen)| {
                    (*visits, *seen) = (*visits + 1, coordinates(thread))
                })
            };
            run(&launch).unwrap();
            let found: Vec<_> = contents(&visits).into_iter().zip(contents(&seen)).collect();
            assert_eq!(found, expected, "{extent:?} in blocks of {size:?}, by block: {by_block}");
        }
    }
}

#[test]
fn a_grid_knows_its_sizes() {
    let grid = Grid::covering((100, 33), (16, 8));
    assert_eq!(grid.blocks(), Xyz { x: 7, y: 5, z: 1 });
    assert_eq!(Grid::new(grid.blocks(), grid.block_size()).extent(), Xyz { x: 112, y: 40, z: 1 });
}

#[test]
fn each_thread_owns_a_chunk_and_the_last_is_short() {
    let values = gpu().zeroed::<usize>(8).unwrap();
    run(&Grid::covering(3, 2).per_thread(values.chunks(3), |thread, chunk| chunk.fill(thread.index()))).unwrap();
    assert_eq!(contents(&values), [0, 0, 0, 1, 1, 1, 2, 2]);
}

#[test]
fn an_empty_grid_runs_nothing() {
    let nothing = gpu().zeroed::<u32>(0).unwrap();
    assert_eq!(run(&Grid::covering(0, 256).per_thread(nothing.each(), |_, _| panic!("ran"))), Ok(()));
    assert_eq!(run(&Grid::covering((5, 0), 256).per_block((), |_, ()| panic!("ran"))), Ok(()));
}

#[test]
fn grids_beyond_the_device_are_refused() {
    for (grid, problem) in [
        (Grid::new(1, 1025), "more than 1024 threads"),
        (Grid::covering(10, 0), "the block is empty"),
        (Grid::new(1 << 30, 4), "2^32 threads or more"),
        (Grid::new(usize::MAX, 1), "too many threads"),
        (Grid::new((1 << 31, 1 << 31, 1 << 31), 1), "too many threads"),
    ] {
        assert_fails_with(run(&grid.per_thread((), |_, ()| {})), problem);
    }
}

#[test]
fn a_buffer_must_divide_among_the_grid() {
    let values = gpu().zeroed::<u32>(1000).unwrap();
    let grid = Grid::new(4, 256);
    let each = grid.per_thread(values.each(), |_, _| {}).named("scale");
    assert_fails_with(run(&each), "scale: binding 1 has 1000 elements for 1024 threads");
    assert_fails_with(run(&grid.per_thread(values.chunks(250), |_, _| {})), "4 chunks for 1024 threads");
    assert_fails_with(run(&grid.per_block(values.chunks(200), |_, _| {})), "5 chunks for 4 blocks");
}
