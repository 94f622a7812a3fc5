//! The loops. Each has `side * side` threads, in blocks of 256 or 16 × 16.

use std::sync::atomic::{AtomicU32, Ordering};

use emu_kernels::{Buffer, Gpu, Grid, MemoryKind, Result, Xyz};
use rayon::prelude::*;

use crate::Contest;

type SetUp = fn(Gpu, usize) -> Result<Contest>;

pub const ALL: [(&str, SetUp); 8] = [
    ("saxpy", saxpy),
    ("saxpy-atomics", saxpy_through_atomics),
    ("stencil", stencil),
    ("mandelbrot", mandelbrot),
    ("reduction", reduction::<true>),
    ("reduction-any", reduction::<false>),
    ("transpose", transpose),
    ("histogram", histogram),
];

/// An input of `side * side` scattered whole numbers below 1024, and an output.
fn buffers(gpu: Gpu, side: usize, outputs: usize) -> Result<(Buffer<f32>, Buffer<f32>)> {
    let input = gpu.allocate(MemoryKind::Managed, side * side)?;
    let scatter = |(value, i): (&mut f32, u32)| *value = (i.wrapping_mul(2_654_435_761) >> 22) as f32;
    input.on_host(|input| input.iter_mut().zip(0..).for_each(scatter))?;
    Ok((input, gpu.allocate(MemoryKind::Managed, outputs)?))
}

fn saxpy(gpu: Gpu, side: usize) -> Result<Contest> {
    let (input, output) = buffers(gpu, side, side * side)?;
    let a = std::hint::black_box(2.5);
    let closure = Grid::covering(side * side, 256)
        .per_thread((input.read(), output.each()), move |thread, (x, y)| *y += a * x[thread.index()]);
    let rayon = Box::new(move |x: &[f32], y: &mut [f32]| {
        y.par_chunks_mut(4096).zip(x.par_chunks(4096)).for_each(move |(y, x)| {
            y.iter_mut().zip(x).for_each(move |(y, x)| *y += a * x);
        });
    });
    Ok(Contest { input, output, closure, rayon })
}

/// With the views that a stand-in has, against the same vectorised loop.
fn saxpy_through_atomics(gpu: Gpu, side: usize) -> Result<Contest> {
    let (plain, a) = (saxpy(gpu, side)?, std::hint::black_box(2.5));
    let bindings = (plain.input.atomics(), plain.output.atomics());
    let closure = Grid::covering(side * side, 256).per_thread(bindings, move |thread, (x, y)| {
        let i = thread.index();
        y[i].set(y[i].get() + a * x[i].get());
    });
    Ok(Contest { closure, ..plain })
}

fn stencil(gpu: Gpu, side: usize) -> Result<Contest> {
    #[inline(always)]
    fn blur(image: &[f32], side: usize, x: usize, y: usize) -> f32 {
        let i = y * side + x;
        let is_interior = x > 0 && y > 0 && x + 1 < side && y + 1 < side;
        if is_interior { (image[i - side] + image[i - 1] + image[i + 1] + image[i + side]) / 4.0 } else { image[i] }
    }

    let (input, output) = buffers(gpu, side, side * side)?;
    let grid = Grid::covering((side, side), (16, 16));
    let closure = grid.per_thread((input.read(), output.each()), move |thread, (image, pixel)| {
        *pixel = blur(image, side, thread.global().x, thread.global().y);
    });
    let rayon = Box::new(move |image: &[f32], output: &mut [f32]| {
        by_rows(output, side, move |x, y| blur(image, side, x, y));
    });
    Ok(Contest { input, output, closure, rayon })
}

fn mandelbrot(gpu: Gpu, side: usize) -> Result<Contest> {
    #[inline(always)]
    fn escape_time(side: usize, x: usize, y: usize) -> f32 {
        let c = (3.0 * x as f32 / side as f32 - 2.0, 3.0 * y as f32 / side as f32 - 1.5);
        let (mut re, mut im, mut steps) = (0.0, 0.0, 0);
        while steps < 32 && re * re + im * im < 4.0 {
            (re, im, steps) = (re * re - im * im + c.0, 2.0 * re * im + c.1, steps + 1);
        }
        steps as f32
    }

    let (input, output) = buffers(gpu, side, side * side)?;
    let closure = Grid::covering((side, side), (16, 16)).per_thread(output.each(), move |thread, pixel| {
        *pixel = escape_time(side, thread.global().x, thread.global().y)
    });
    let rayon =
        Box::new(move |_: &[f32], output: &mut [f32]| by_rows(output, side, move |x, y| escape_time(side, x, y)));
    Ok(Contest { input, output, closure, rayon })
}

fn by_rows(image: &mut [f32], side: usize, shade: impl Fn(usize, usize) -> f32 + Sync) {
    image.par_chunks_mut(side).enumerate().for_each(|(y, row)| {
        row.iter_mut().enumerate().for_each(|(x, pixel)| *pixel = shade(x, y));
    });
}

/// A tree in shared memory sums each block's 256 values. Unless it states the size, the closure suits any block.
fn reduction<const STATES_SIZE: bool>(gpu: Gpu, side: usize) -> Result<Contest> {
    let (input, output) = buffers(gpu, side, side * side / 256)?;
    let closure =
        Grid::covering(side * side, 256).per_block((input.read(), output.chunks(1)), |block, (input, sum)| {
            if STATES_SIZE {
                block.require_size(256);
            }
            let mut shared = [0.0; 256];
            block.threads(|thread| shared[thread.local_index()] = input[thread.index()]);
            for half in [128, 64, 32, 16, 8, 4, 2, 1] {
                block.first_threads(half, |thread| shared[thread.local_index()] += shared[thread.local_index() + half]);
            }
            sum[0] = shared[0];
        });
    let rayon = Box::new(|input: &[f32], sums: &mut [f32]| {
        sums.par_iter_mut().enumerate().for_each(|(block, sum)| {
            let mut shared = [0.0; 256];
            (0..256).for_each(|i| shared[i] = input[block * 256 + i]);
            for half in [128, 64, 32, 16, 8, 4, 2, 1] {
                (0..half).for_each(|i| shared[i] += shared[i + half]);
            }
            *sum = shared[0];
        });
    });
    Ok(Contest { input, output, closure, rayon })
}

/// Tiles of 16 × 16 go through shared memory.
fn transpose(gpu: Gpu, side: usize) -> Result<Contest> {
    let (input, output) = buffers(gpu, side, side * side)?;
    let grid = Grid::covering((side, side), (16, 16));
    let closure = grid.per_block((input.read(), output.each()), move |block, (input, mut output)| {
        block.require_size((16, 16));
        let (mut tile, corner) = ([[0.0; 16]; 16], block.position());
        block.threads(|thread| {
            let Xyz { x, y, .. } = thread.local();
            tile[y][x] = input[(corner.x * 16 + y) * side + corner.y * 16 + x];
        });
        block.threads(|thread| output[thread] = tile[thread.local().x][thread.local().y]);
    });
    let rayon = Box::new(move |input: &[f32], output: &mut [f32]| {
        output.par_chunks_mut(16 * side).enumerate().for_each(move |(row, band)| {
            for column in 0..side / 16 {
                let mut tile = [[0.0; 16]; 16];
                (0..16).for_each(|y| (0..16).for_each(|x| tile[y][x] = input[(column * 16 + y) * side + row * 16 + x]));
                (0..16).for_each(|y| (0..16).for_each(|x| band[y * side + column * 16 + x] = tile[x][y]));
            }
        });
    });
    Ok(Contest { input, output, closure, rayon })
}

/// Counts into 1024 shared bins.
fn histogram(gpu: Gpu, side: usize) -> Result<Contest> {
    let (input, output) = buffers(gpu, side, 1024)?;
    // SAFETY: the bins are never used as floats and as integers at once.
    let bins = unsafe { gpu.adopt(output.as_ptr().cast::<u32>(), 1024) }?;
    let closure =
        Grid::covering(side * side, 256).per_thread((input.read(), bins.atomics()), |thread, (input, bins)| {
            bins[input[thread.index()] as usize].fetch_add(1);
        });
    let rayon = Box::new(|input: &[f32], bins: &mut [f32]| {
        // SAFETY: the two types have one layout, and the slice is borrowed exclusively.
        let bins = unsafe { &*(std::ptr::from_mut(bins) as *const [AtomicU32]) };
        input.par_iter().for_each(move |&value| _ = bins[value as usize].fetch_add(1, Ordering::Relaxed));
    });
    Ok(Contest { input, output, closure, rayon })
}
