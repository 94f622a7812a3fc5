use emu_kernels::{Grid, Xyz};

use crate::{assert_fails_with, contents, gpu, run};

#[test]
fn a_transpose_goes_through_shared_memory() {
    let (width, height) = (45, 70);
    let input = gpu().upload(&Vec::from_iter(0..width * height)).unwrap();
    let output = gpu().zeroed::<usize>(width * height).unwrap();
    let grid = Grid::covering((height, width), (16, 16));
    run(&grid.per_block((input.read(), output.each()), move |block, (input, mut output)| {
        let mut tile = [[0; 16]; 16];
        block.threads(|thread| {
            let Xyz { x, y, .. } = thread.local();
            let (column, row) = (block.position().y * 16 + x, block.position().x * 16 + y);
            if column < width && row < height {
                tile[y][x] = input[row * width + column];
            }
        });
        block.threads(|thread| {
            if thread.is_inside() {
                output[thread] = tile[thread.local().x][thread.local().y];
            }
        });
    }))
    .unwrap();
    assert_eq!(contents(&output), Vec::from_iter((0..width * height).map(|i| i % height * width + i / height)));
}

#[test]
fn a_scan_keeps_values_across_barriers() {
    let values = gpu().upload(&[1_usize; 3 * 64]).unwrap();
    run(&Grid::new(3, 64).per_block(values.chunks(64), |block, values| {
        for distance in [1, 2, 4, 8, 16, 32] {
            let earlier = block.keep(|thread| thread.local_index().checked_sub(distance).map_or(0, |i| values[i]));
            block.threads(|thread| values[thread.local_index()] += earlier[thread]);
        }
    }))
    .unwrap();
    assert_eq!(contents(&values), Vec::from_iter((0..3 * 64).map(|i| i % 64 + 1)));
}

#[test]
fn a_partial_phase_runs_the_first_threads_and_no_more_than_there_are() {
    let counts = gpu().zeroed::<u32>(6).unwrap();
    run(&Grid::new(1, (3, 2)).per_block(counts.each(), |block, mut counts| {
        for count in [0, 4, 100] {
            block.first_threads(count, |thread| counts[thread] += 1);
        }
    }))
    .unwrap();
    assert_eq!(contents(&counts), [2, 2, 2, 2, 1, 1]);
}

#[test]
fn a_block_of_the_wrong_size_fails_its_launch() {
    let launch = |size| Grid::new(1, size).per_block((), |block, ()| block.require_size((8, 2)));
    assert_eq!(run(&launch((8, 2))), Ok(()));
    assert_fails_with(run(&launch((16, 1))), "written for blocks of (8, 2, 1) threads, not (16, 1, 1)");
}

#[test]
fn more_blocks_than_cores_meet_at_a_grid_barrier() {
    let blocks = 3 * std::thread::available_parallelism().unwrap().get().min(100) + 20;
    let (arrived, seen) = (gpu().zeroed::<usize>(1).unwrap(), gpu().zeroed(blocks).unwrap());
    run(&Grid::new(blocks, 64).per_block((arrived.atomics(), seen.chunks(1)), move |block, (arrived, seen)| {
        arrived[0].fetch_add(1);
        block.wait_until(|| arrived[0].get() >= blocks);
        seen[0] = arrived[0].get();
    }))
    .unwrap();
    assert_eq!(contents(&seen), vec![blocks; blocks]);
}

#[test]
fn a_long_chain_of_blocks_each_waits_for_the_one_before() {
    let ranks = gpu().zeroed::<u32>(5000).unwrap();
    run(&Grid::new(5000, 256).per_block(ranks.atomics(), |block, ranks| {
        let before = block.index().checked_sub(1).map(|index| &ranks[index]);
        block.wait_until(|| before.is_none_or(|rank| rank.get() != 0));
        ranks[block.index()].set(before.map_or(0, |rank| rank.get()) + 1);
    }))
    .unwrap();
    assert_eq!(contents(&ranks), Vec::from_iter(1..=5000));
}
