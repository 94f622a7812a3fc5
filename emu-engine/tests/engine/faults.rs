//! Kernels that go wrong, run without the C interface so that the process survives to look at the damage.

use std::fs;
use std::sync::Arc;

use emu_core::{
    Allocation, Device, Error, Fault, FaultKind, Jit, LaunchShape, MemoryKind, Operation, Options, Runtime,
};
use emu_engine::{LoadError, Module};
use emu_isa::{FormatError, Processor};

use crate::targets::{self, Target};

struct Gpu {
    target: Target,
    device: &'static Device,
    module: Arc<Module>,
}

fn bundle(target: Target) -> Vec<u8> {
    fs::read(target.source("faults", &[]).bundle()).unwrap()
}

/// Runs `test` on the first of two devices, for several targets and in each tier.
fn on_each_processor(test: impl Fn(&Gpu)) {
    for (target, jit) in targets::varied().into_iter().flat_map(|target| [(target, Jit::Off), (target, Jit::Always)]) {
        let devices = vec![format!("{}:memory=1G", target.device).parse().unwrap(); 2];
        let device = &Runtime::new(Options { devices, jit, ..Options::default() }).unwrap().devices()[0];
        test(&Gpu { target, device, module: Module::load(device, &bundle(target)).unwrap() });
    }
}

impl Gpu {
    fn run(&self, kernel: &str, address: u64) -> Result<(), Error> {
        let shape = LaunchShape { grid: 3.into(), block: (32, 4).into(), dynamic_shared_bytes: 0 };
        let launch = self.module.function(kernel).unwrap().bind(shape, &address.to_le_bytes());
        self.device.null_stream().run(Operation::Kernel(launch))
    }

    #[track_caller]
    fn assert_fails(&self, kernel: &str, address: u64, kind: FaultKind, phrases: &[&str]) {
        let Err(Error::Fault(fault @ Fault { .. })) = self.run(kernel, address) else {
            panic!("{kernel} did not fault")
        };
        assert!(fault.kind == kind && phrases.iter().all(|phrase| fault.to_string().contains(phrase)), "{fault}");
    }

    fn allocate(&self, size: u64) -> Allocation {
        self.device.allocate(MemoryKind::Device, size, 0).unwrap()
    }
}

#[test]
fn a_store_to_pageable_memory_changes_nothing_and_names_its_thread() {
    on_each_processor(|gpu| {
        let mut host = vec![0_i32; 256];
        let address = host.as_mut_ptr() as u64;
        let what = format!("void app::store<int>(int*): illegal write of 4 bytes at {address:#x}");
        let phrases = [&what, "block (2, 0, 0), thread (5, 1, 0)", "hipMalloc"];
        gpu.assert_fails("_ZN3app5storeIiEEvPT_", address, FaultKind::IllegalAddress, &phrases);
        gpu.assert_fails("store_all", address, FaultKind::IllegalAddress, &["illegal write"]);
        gpu.assert_fails("add", address, FaultKind::IllegalAddress, &["illegal write"]);
        assert!(std::hint::black_box(host).iter().all(|&word| word == 0));
    });
}

#[test]
fn each_kind_of_unreachable_memory_is_told_apart() {
    on_each_processor(|gpu| {
        let foreign = gpu.device.runtime().devices()[1].allocate(MemoryKind::Device, 4096, 0).unwrap();
        let freed = gpu.allocate(4096);
        gpu.run("store_all", freed.address()).unwrap();
        let freed = { freed }.address();
        for (address, why) in
            [(0, "null"), (foreign.address(), "device 1's"), (freed, "freed"), (!0 << 8, "cannot see")]
        {
            for kernel in ["store_all", "load", "uniform_load", "add"] {
                gpu.assert_fails(kernel, address, FaultKind::IllegalAddress, &[why]);
            }
        }
        gpu.assert_fails("store_to_constant", 0, FaultKind::IllegalAddress, &["read-only"]);
    });
}

#[test]
fn the_first_thread_past_the_last_page_is_blamed() {
    on_each_processor(|gpu| {
        let last = gpu.allocate(4096);
        let what = format!("at {:#x}", last.address() + 4096);
        gpu.assert_fails("store_all", last.address() + 4096 - 4 * 70, FaultKind::IllegalAddress, &[&what, "(6, 2, 0)"]);
    });
}

#[test]
fn a_misaligned_atomic_a_wild_call_a_full_stack_and_a_trap_stop_the_launch() {
    on_each_processor(|gpu| {
        let memory = gpu.allocate(4096);
        gpu.assert_fails("add", memory.address() + 2, FaultKind::IllegalAddress, &["illegal atomic"]);
        gpu.assert_fails("call", 0x1234, FaultKind::IllegalAddress, &["illegal jump to 0x1234"]);
        gpu.assert_fails("overflow", 0, FaultKind::IllegalAddress, &["private memory", "overflowed"]);
        gpu.assert_fails("trap", 0, FaultKind::Trap, &["block (2, 0, 0), thread (5, 1, 0)"]);
    });
}

#[test]
fn a_stack_ends_at_the_limit_that_the_program_sets() {
    on_each_processor(|gpu| {
        gpu.run("recurse", 50).unwrap();
        gpu.device.settings().stack_limit = Some(1024);
        gpu.assert_fails("recurse", 20, FaultKind::IllegalAddress, &["1024 bytes", "hipLimitStackSize"]);
        gpu.device.settings().stack_limit = Some(16 << 10);
        gpu.run("recurse", 20).unwrap();
        gpu.assert_fails("recurse", 50, FaultKind::IllegalAddress, &["16384 bytes"]);
    });
}

#[test]
fn the_grid_barrier_needs_a_cooperative_launch() {
    on_each_processor(|gpu| {
        // Later processors have no such barrier.
        if gpu.target.processor() < Processor::Gfx1200 {
            gpu.assert_fails("grid_barrier", 0, FaultKind::Trap, &["hipLaunchCooperativeKernel"]);
        }
    });
}

#[test]
fn what_cannot_be_run_is_named_when_it_is_reached() {
    on_each_processor(|gpu| {
        gpu.run("unknown_instruction", 0).unwrap();
        gpu.assert_fails("unknown_instruction", 1, FaultKind::Unsupported, &["unknown instruction 0xbfff0000"]);
        let phrases = ["`s_sethalt 1` is not implemented", "--kernels"];
        gpu.assert_fails("unimplemented_instruction", 0, FaultKind::Unsupported, &phrases);
        gpu.assert_fails("other_rounding", 0, FaultKind::Unsupported, &["v_ldexp_f32", "rounding"]);
    });
}

#[test]
fn past_its_end_shared_memory_ignores_writes_and_reads_as_zero() {
    on_each_processor(|gpu| {
        let mut out = gpu.allocate(128);
        out.bytes_mut().fill(1);
        gpu.run("past_shared_memory", out.address()).unwrap();
        assert_eq!(out.bytes_mut(), [0; 128]);
    });
}

#[test]
fn every_truncation_of_a_bundle_is_refused() {
    on_each_processor(|gpu| {
        let compressed = fs::read(gpu.target.source("faults", &["--offload-compress"]).bundle()).unwrap();
        assert!(compressed.starts_with(b"CCOB") && Module::load(gpu.device, &compressed).is_ok());
        for (bundle, length) in
            [bundle(gpu.target), compressed].iter().flat_map(|it| (0..it.len()).step_by(37).map(move |n| (it, n)))
        {
            let error = Module::load(gpu.device, &bundle[..length]).err();
            assert!(matches!(error, Some(LoadError::Format(FormatError::Truncated(_)))), "{length}: {error:?}");
        }
    });
}

#[test]
fn damaged_code_objects_are_refused_or_loaded_without_a_panic() {
    on_each_processor(|gpu| {
        let (whole, mut random) = (bundle(gpu.target), fastrand::Rng::with_seed(1));
        let outcomes = (0..3000).map(|_| {
            let mut bundle = whole.clone();
            (0..40).for_each(|_| bundle[random.usize(..whole.len())] = random.u8(..));
            Module::load(gpu.device, &bundle).is_ok()
        });
        let loaded = outcomes.filter(|&is_loaded| is_loaded).count();
        assert!((1..3000).contains(&loaded), "{loaded} loaded");
    });
}
