//! A Rust executable and a C++ HIP library in one process share one runtime. `build.rs` links this with `-rdynamic`.

use amdhip64 as _;
use emu_kernels::{Gpu, Grid};
use emu_testkit::Hip;
use libloading::Library;

#[test]
fn a_closure_reads_what_a_hip_library_allocated() -> Result<(), Box<dyn std::error::Error>> {
    let path = Hip::file("tests/hip/squares_library.hip").target("gfx942").shared_library();
    // SAFETY: both libraries are this project's. The first only gives the loader a `libamdhip64.so.6`: the symbols of
    // this executable take precedence over its own.
    let (_runtime, library) = unsafe { (Library::new(emu_testkit::library())?, Library::new(path)?) };
    // SAFETY: this is the function's type.
    let make_squares = unsafe { library.get::<extern "C" fn(i32) -> *const i32>("make_squares")? };
    let squares = make_squares(4);

    let gpu = Gpu::open(0)?;
    // SAFETY: the library has finished with the memory, and never frees it.
    let (squares, next) = (unsafe { gpu.adopt(squares, 4)? }, gpu.zeroed::<i32>(4)?);
    let stream = gpu.stream();
    stream.launch(&Grid::covering(4, 4).per_thread((squares.read(), next.each()), |thread, (squares, next)| {
        *next = squares[thread.index()] + 1;
    }))?;
    assert_eq!(stream.download(&next)?, [1, 2, 5, 10]);
    Ok(())
}
