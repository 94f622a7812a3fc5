//! Kernels that are written in Rust need neither `hipemu` nor `hipcc`.

use emu_kernels::{Error, Gpu, Grid};

#[test]
fn each_thread_takes_a_difference() -> Result<(), Error> {
    let gpu = Gpu::open(0)?;
    let (squares, steps) = (gpu.upload(&[0, 1, 4, 9])?, gpu.zeroed::<u32>(3)?);
    let subtract = Grid::covering(3, 64).per_thread((squares.read(), steps.each()), |thread, (squares, step)| {
        *step = squares[thread.index() + 1] - squares[thread.index()];
    });
    let stream = gpu.stream();
    stream.launch(&subtract)?;
    assert_eq!(stream.download(&steps)?, [1, 3, 5]);
    Ok(())
}
