//! Multiplies matrices tile by tile: shared memory, barriers, and a value that each thread keeps across them.

use emu_kernels::{Gpu, Grid, Result, Xyz};

const N: usize = 512;
const TILE: usize = 16;

fn main() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let left = Vec::from_iter((0..N * N).map(|i| (i % 7) as f32));
    let right = Vec::from_iter((0..N * N).map(|i| (i % 5) as f32));
    let (a, b, c) = (gpu.upload(&left)?, gpu.upload(&right)?, gpu.zeroed::<f32>(N * N)?);

    let grid = Grid::covering((N, N), (TILE, TILE));
    let multiply = grid.per_block((a.read(), b.read(), c.each()), |block, (a, b, mut c)| {
        block.require_size((TILE, TILE));
        let (mut a_tile, mut b_tile) = ([[0.0; TILE]; TILE], [[0.0; TILE]; TILE]);
        let mut sum = block.keep(|_| 0.0);
        for start in (0..N).step_by(TILE) {
            block.threads(|thread| {
                let (Xyz { x, y, .. }, global) = (thread.local(), thread.global());
                a_tile[y][x] = a[global.y * N + start + x];
                b_tile[y][x] = b[(start + y) * N + global.x];
            });
            block.threads(|thread| {
                let Xyz { x, y, .. } = thread.local();
                sum[thread] += (0..TILE).map(|k| a_tile[y][k] * b_tile[k][x]).sum::<f32>();
            });
        }
        block.threads(|thread| c[thread] = sum[thread]);
    });

    let stream = gpu.stream();
    let start = stream.record()?;
    stream.launch(&multiply)?;
    let end = stream.record()?;
    let product = stream.download(&c)?;

    let expected = |i: usize| (0..N).map(|k| left[i / N * N + k] * right[k * N + i % N]).sum::<f32>();
    assert!((0..N * N).step_by(97).all(|i| product[i] == expected(i)));
    println!("multiplied two {N} × {N} matrices in {:.1?} on {gpu:?}", end.since(&start)?);
    Ok(())
}
