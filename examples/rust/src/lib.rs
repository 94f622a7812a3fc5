//! Closures that replace two of the three kernels of `app.hip`.
//!
//! ```sh
//! cargo build --release
//! hipcc --offload-arch=gfx90a app.hip -o app
//! hipemu run --kernels target/release/libexample_rust.so -- ./app
//! ```

use emu_kernels::Atomic;

/// The C++ struct of the same name.
#[derive(Clone, Copy, bytemuck::AnyBitPattern)]
#[repr(C)]
struct Line {
    slope: f32,
    intercept: f32,
}

emu_kernels::stand_ins! {
    "transform<float>" => per_thread |thread, values: &[Atomic<f32>], count: u32, line: Line| {
        if thread.index() < count as usize {
            let value = &values[thread.index()];
            value.set(line.slope * value.get() + line.intercept);
        }
    },

    "stats::sum" => per_block |block, values: &[Atomic<f32>], count: u32, total: &[Atomic<f64>]| {
        // A local is shared by the threads of the block.
        let mut sum = 0.0;
        block.threads(|thread| {
            if thread.index() < count as usize {
                sum += f64::from(values[thread.index()].get());
            }
        });
        total[0].fetch_add(sum);
    },
}
