//! A closure reads, in place, device memory that a C++ HIP library allocated and filled with its own kernel.

// Links the C interface into this executable, so that Rust and C++ have the same devices and memory.
use amdhip64 as _;
use emu_kernels::{Gpu, Grid};
use emu_testkit::Hip;
use libloading::Library;

const COUNT: usize = 1000;

#[test]
fn a_closure_reads_the_table_of_a_hip_library() -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: the library is ours.
    let library = unsafe { Library::new(Hip::file("squares.hip").target("gfx90a").shared_library()) }?;
    // SAFETY: this is the type in `squares.hip`.
    let create = unsafe { library.get::<extern "C" fn(u32) -> *mut u32>("squares_create") }?;
    // SAFETY: so is this.
    let destroy = unsafe { library.get::<extern "C" fn(*mut u32) -> bool>("squares_destroy") }?;
    let table = create(COUNT as u32);

    let gpu = Gpu::open(0)?;
    // SAFETY: our stream waits for the null stream, on which the library fills the table. Nothing else touches it.
    let squares = unsafe { gpu.adopt(table, COUNT) }?;
    let steps = gpu.zeroed::<u32>(COUNT - 1)?;
    let subtract =
        Grid::covering(COUNT - 1, 256).per_thread((squares.read(), steps.each()), |thread, (squares, step)| {
            *step = squares[thread.index() + 1] - squares[thread.index()];
        });
    let stream = gpu.stream();
    stream.launch(&subtract)?;
    assert_eq!(stream.download(&steps)?, Vec::from_iter((1..).step_by(2).take(COUNT - 1)));

    // The library still owns the memory. Once it has freed it, the same launch fails.
    assert!(destroy(table));
    stream.launch(&subtract)?;
    assert!(stream.synchronize().is_err_and(|error| error.to_string().contains("has been freed")));
    Ok(())
}
