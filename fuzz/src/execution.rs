//! Runs any bytes as a kernel. Its registers start with pointers to memory that it may write, and to memory that it may not.

use std::{
    fs,
    sync::{LazyLock, OnceLock},
    time::Duration,
};

use emu_core::{Allocation, Error, FaultKind, Jit, LaunchShape, MemoryKind, Operation, Options, Runtime};
use emu_engine::Module;
use emu_isa::{CodeObject, Descriptor, Processor};
use emu_testkit::Hip;

/// One for each processor.
pub const TARGETS: [&str; 9] =
    ["gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1150", "gfx1201"];
/// As in `template.hip`.
const FILLER: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();
const ROOM: usize = 512;
const GUARD: [u8; 4096] = [0xA5; 4096];

pub struct Template {
    pub processor: Processor,
    pub descriptor: Descriptor,
    bytes: Vec<u8>,
    /// Of the filler.
    offset: usize,
}

pub fn source() -> Hip {
    Hip::file(concat!(env!("CARGO_MANIFEST_DIR"), "/template.hip"))
}

pub fn template(index: usize) -> &'static Template {
    static ALL: [OnceLock<Template>; TARGETS.len()] = [const { OnceLock::new() }; TARGETS.len()];
    ALL[index].get_or_init(|| {
        let bytes =
            fs::read(source().target(TARGETS[index]).flag("-nogpulib").code_object()).expect("it has just been built");
        let CodeObject { processor, kernels, .. } = CodeObject::parse(&bytes).expect("the compiler wrote it");
        let kernel = kernels.into_iter().find(|kernel| kernel.name == "anything").expect("the source has it");
        let offset =
            bytes.windows(ROOM).position(|window| window == FILLER.repeat(ROOM / 4)).expect("the source has it");
        Template { processor, descriptor: kernel.descriptor, bytes, offset }
    })
}

/// The start of each function of the template.
pub fn real_code() -> Vec<Vec<u8>> {
    let of_target = |index: usize| {
        let functions = emu_isa::functions(&template(index).bytes).expect("the compiler wrote it");
        functions.into_iter().map(move |it| [&[index as u8, 0, 0, 0], &it.code[..it.code.len().min(ROOM)]].concat())
    };
    (0..TARGETS.len()).flat_map(of_target).collect()
}

/// A device and its memory, and the memory of a second device.
struct Machine(&'static Runtime, [Allocation; 2]);

fn machine(index: usize, jit: Jit) -> Machine {
    let devices = vec![format!("{}:memory=64M", TARGETS[index]).parse().expect("it is a device"); 2];
    let options = Options { devices, jit, timeout: Some(Duration::from_millis(1)), ..Options::default() };
    let runtime = Runtime::new(options).expect("the options are valid");
    let mut memory =
        [0, 1].map(|device| runtime.devices()[device].allocate(MemoryKind::Device, 4096, 0).expect("there is room"));
    memory[1].bytes_mut().copy_from_slice(&GUARD);
    Machine(runtime, memory)
}

/// The first byte chooses the processor, and the second, rarely, the compiled tier.
pub fn run(input: &[u8]) {
    static MACHINES: LazyLock<Vec<[Machine; 2]>> = LazyLock::new(|| {
        (0..TARGETS.len()).map(|index| [Jit::Off, Jit::Always].map(|jit| machine(index, jit))).collect()
    });
    let Some((&[choice, tier, ..], code)) = input.split_first_chunk::<4>() else { return };
    let (index, code) = (usize::from(choice) % TARGETS.len(), &code[..code.len().min(ROOM) / 4 * 4]);
    let Machine(runtime, [own, foreign]) = &MACHINES[index][usize::from(tier == 1)];
    let (Template { bytes, offset, .. }, device) = (template(index), &runtime.devices()[0]);
    let module = Module::load(device, &[&bytes[..*offset], code, &bytes[offset + code.len()..]].concat());

    let host = Box::new(GUARD);
    let arguments = [own.address(), foreign.address(), host.as_ptr().expose_provenance() as u64];
    let shape = LaunchShape { grid: 2.into(), block: 96.into(), dynamic_shared_bytes: 0 };
    let kernel = module.expect("only its code has changed").function("anything").expect("the source has it");
    match device.null_stream().run(Operation::Kernel(kernel.bind(shape, bytemuck::bytes_of(&arguments)))) {
        Err(Error::Fault(fault)) => assert!(fault.kind != FaultKind::Panic, "{fault}"),
        outcome => outcome.expect("a launch fails only with a fault"),
    }
    assert!(**std::hint::black_box(&host) == GUARD, "the kernel wrote to the host's memory");
    let is_intact =
        foreign.words().iter().all(|word| word.load(std::sync::atomic::Ordering::Relaxed).to_le_bytes() == GUARD[..8]);
    assert!(is_intact, "the kernel wrote to another device's memory");
}
