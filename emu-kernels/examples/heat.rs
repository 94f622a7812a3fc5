//! Lets heat spread along a rod: two steps are captured as a graph, which is then replayed.

use emu_kernels::{Buffer, Gpu, Grid, Launch, Result};

const CELLS: usize = 32;

/// Each cell takes the mean of its neighbours. The two ends keep their temperatures.
fn step(from: &Buffer<f64>, to: &Buffer<f64>) -> Launch {
    Grid::covering(CELLS, 64).per_thread((from.read(), to.each()), |thread, (from, cell)| {
        let i = thread.index();
        *cell = if i == 0 || i == CELLS - 1 { from[i] } else { (from[i - 1] + from[i + 1]) / 2.0 };
    })
}

fn main() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let (rod, scratch) = (gpu.zeroed(CELLS)?, gpu.zeroed(CELLS)?);
    let stream = gpu.stream();
    stream.launch(&Launch::fill(&rod.slice(CELLS - 1..), 31.0))?;

    let there_and_back = stream.capture(|| {
        stream.launch(&step(&rod, &scratch))?;
        stream.launch(&step(&scratch, &rod))
    })?;
    let there_and_back = there_and_back.instantiate()?;
    for _ in 0..2000 {
        stream.launch_graph(&there_and_back)?;
    }

    let temperatures = stream.download(&rod)?;
    assert!(temperatures.iter().zip(0..).all(|(temperature, i)| (temperature - f64::from(i)).abs() < 1e-3));
    println!("{temperatures:.1?}");
    Ok(())
}
