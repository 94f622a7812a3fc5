use emu_core::{Error, Fault, FaultKind, LaunchShape, Operation, Runtime, Stream, StreamKind};
use emu_kernels::{Atomic, Buffer, DeviceMemory, Element, Gpu, Pointer, StandIn, StandIns};

#[derive(Clone, Copy, bytemuck::AnyBitPattern)]
#[repr(C)]
struct Job {
    step: i8,
    cursor: Pointer<i32>,
}

emu_kernels::stand_ins! {
    "ns::saxpy" => per_thread |thread, n: u32, a: f32, x: &[Atomic<f32>], y: &[Atomic<f32>]| {
        let i = thread.index();
        if i < n as usize {
            y[i].set(a * x[i].get() + y[i].get());
        }
    },
    "store" => per_thread |_, is_wanted: bool, memory: DeviceMemory, job: Job, value: i16| {
        if is_wanted {
            memory.view(job.cursor.offset(job.step.into()))[0].set(value.into());
        }
    },
    "meet" => per_block |block, arrived: &[Atomic<usize>]| {
        arrived[0].fetch_add(1);
        block.wait_until(|| arrived[0].get() == block.grid().blocks().volume());
        block.threads(|_| _ = arrived[1].fetch_add(block.grid().dynamic_shared_bytes()));
    },
    "scale<float>" => per_thread |_| {},
    "scale<double>(double *, double)" => per_thread |_, _: u64| {},
    "void scale<int>(int*, int)" => per_thread |_| {},
    "_Z5scaleIfEvPT_" => per_thread |_| {},
    "f" => per_thread |_| {},
}

const SAXPY: &str = "_ZN2ns5saxpyEjfPKfPf";

fn stand_ins() -> StandIns {
    // SAFETY: no Rust closure uses the buffers of these tests.
    unsafe { StandIns::from_table(&HIPEMU_KERNEL_TABLE) }.unwrap()
}

fn stand_in(kernel: &str) -> StandIn {
    stand_ins().find(kernel).unwrap()
}

fn upload<T: Element>(elements: &[T]) -> Buffer<T> {
    Gpu::open(0).unwrap().upload(elements).unwrap()
}

fn contents<T: Element>(buffer: &Buffer<T>) -> Vec<T> {
    Gpu::open(0).unwrap().stream().download(buffer).unwrap()
}

fn shape(blocks: u32, threads: u32) -> LaunchShape {
    LaunchShape { grid: blocks.into(), block: threads.into(), dynamic_shared_bytes: 100 }
}

/// `words` are the packed arguments.
fn run(kernel: &str, shape: LaunchShape, words: &[u64]) -> Result<(), Fault> {
    let device = Runtime::global().unwrap().device(0).unwrap();
    let kernel = stand_in(kernel).bind(device, shape, bytemuck::cast_slice(words)).unwrap();
    Stream::new(device, StreamKind::NonBlocking, 0).run(Operation::Kernel(kernel)).map_err(|error| match error {
        Error::Fault(fault) => fault,
        error => panic!("{error}"),
    })
}

fn saxpy(n: u32, x: *const f32, y: *const f32) -> Result<(), Fault> {
    run(SAXPY, shape(2, 2), &[bytemuck::cast([n, 2.0_f32.to_bits()]), x as u64, y as u64])
}

#[test]
fn scalars_and_pointers_arrive_and_may_alias() {
    let (x, y) = (upload(&[0.0, 1.0, 2.0, 3.0]), upload(&[10.0; 4]));
    saxpy(3, x.slice(1..).as_ptr(), y.as_ptr()).unwrap();
    saxpy(1, y.as_ptr(), y.as_ptr()).unwrap();
    assert_eq!(contents(&y), [36.0, 14.0, 16.0, 10.0]);
}

#[test]
fn a_pointer_in_a_struct_reaches_backwards_but_not_out_of_device_memory() {
    let values = upload(&[0, 0, 0]);
    let store = |is_wanted, cursor| run("store", shape(1, 1), &[is_wanted, -1_i8 as u64, cursor, -7_i16 as u64]);
    store(1, values.slice(2..).as_ptr() as u64).unwrap();
    store(0, values.slice(1..).as_ptr() as u64).unwrap();
    assert_eq!(contents(&values), [0, -7, 0]);
    assert!(store(1, 0x1004).unwrap_err().detail.ends_with("0x1000 points to no memory that the device can reach"));
}

#[test]
fn blocks_wait_for_each_other_through_the_table() {
    let counters = upload(&[0_usize, 0]);
    run("meet", shape(12, 3), &[counters.as_ptr() as u64]).unwrap();
    assert_eq!(contents(&counters), [12, 12 * 3 * 100]);
}

#[test]
fn a_bad_pointer_fails_before_anything_is_touched() {
    let (host, y) = ([1.0_f32; 4], upload(&[1.0_f32; 4]));
    let unreachable = "points to no memory that the device can reach";
    for (x, problem) in [
        (host.as_ptr(), unreachable),
        (usize::MAX as *const f32, unreachable),
        (y.as_ptr().wrapping_add(5), unreachable),
        (y.as_ptr().wrapping_byte_add(2), "is misaligned for f32"),
    ] {
        let fault = saxpy(4, x, y.as_ptr()).unwrap_err();
        assert_eq!(fault.kind, FaultKind::IllegalAddress);
        assert_eq!(fault.to_string(), format!("ns::saxpy: argument 3: {x:p} {problem}"));
    }
    assert_eq!(contents(&y), [1.0; 4]);
}

#[test]
fn null_and_end_pointers_are_empty_and_an_overrun_names_its_thread() {
    let y = upload(&[1.0_f32; 3]);
    assert_eq!(saxpy(0, std::ptr::null(), y.slice(3..).as_ptr()), Ok(()));
    assert!(saxpy(1, std::ptr::null(), y.as_ptr()).unwrap_err().detail.contains("the len is 0"));
    let fault = saxpy(4, y.as_ptr(), y.as_ptr()).unwrap_err();
    assert_eq!(fault.kind, FaultKind::Panic);
    assert!(fault.detail.starts_with("block (1, 0, 0), thread (1, 0, 0) panicked: index out of bounds"), "{fault}");
}

#[test]
fn the_most_specific_name_wins_and_unused_names_are_listed() {
    let stand_ins = stand_ins();
    for (kernel, expected) in [
        (SAXPY, Some("ns::saxpy")),
        ("_Z5saxpyjfPKfPf", None),
        ("_Z5scaleIfEvPT_S0_", Some("scale<float>")),
        ("_Z5scaleIfEvPT_", Some("_Z5scaleIfEvPT_")),
        ("_Z5scaleIdEvPT_S0_", Some("scale<double>(double *, double)")),
        ("_Z5scaleIdEvPT_", None),
        ("_Z5scaleIiEvPT_S0_", Some("void scale<int>(int*, int)")),
        ("f", Some("f")),
        ("_ZL4meetPm", Some("meet")),
    ] {
        assert_eq!(stand_ins.find(kernel).as_ref().map(StandIn::name), expected, "{kernel}");
    }
    assert_eq!(stand_ins.unmatched(), ["store"]);
}

#[test]
fn parameters_are_laid_out_as_in_c_and_held_against_the_kernel() {
    let store = stand_in("store");
    let layout = Vec::from_iter(store.parameters().iter().map(|it| (it.offset, it.size, it.align)));
    assert_eq!((layout, store.argument_bytes()), (vec![(0, 1, 1), (8, 16, 8), (24, 2, 2)], 26));
    assert_eq!(store.check_parameters([(0, 1), (8, 16), (24, 2)]), Ok(()));

    let device = Runtime::global().unwrap().device(0).unwrap();
    for (outcome, problem) in [
        (store.check_parameters([(0, 1)]), "it takes 3 arguments, and the kernel takes 1"),
        (
            store.check_parameters([(0, 1), (8, 16), (24, 4)]),
            "argument 3 has 2 bytes at offset 24, and the kernel's has 4",
        ),
        (store.bind(device, shape(1, 1), [0; 25]).map(drop), "26 bytes of arguments, and the launch has 25"),
        (store.bind(device, shape(0, 1), [0; 26]).map(drop), "the grid or the block is empty"),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(problem), "{message}");
    }
}
