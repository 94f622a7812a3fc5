//! The Rust API, used as a program would. The tests share one runtime, and each has its own streams.

mod atomics;
mod blocks;
mod buffers;
mod failures;
mod graphs;
mod streams;
mod threads;

use emu_kernels::{Buffer, Error, Fault, Gpu, Grid, Launch, Result, Stream};

fn gpu() -> Gpu {
    Gpu::open(0).unwrap()
}

/// Runs a launch on a stream of its own.
fn run(launch: &Launch) -> Result<()> {
    let stream = gpu().stream();
    stream.launch(launch)?;
    stream.synchronize()
}

fn contents<T: emu_kernels::Element>(buffer: &Buffer<T>) -> Vec<T> {
    gpu().stream().download(buffer).unwrap()
}

#[track_caller]
fn fault(outcome: Result<()>) -> Fault {
    match outcome {
        Err(Error::Launch(fault)) => fault,
        other => panic!("expected a failed launch, got {other:?}"),
    }
}

#[track_caller]
fn assert_fails_with<T>(outcome: Result<T>, expected: &str) {
    let message = outcome.err().expect("the call succeeded").to_string();
    assert!(message.contains(expected), "{message}");
}

/// Holds a launch in the middle of its work, with its buffers borrowed.
struct Gate(Buffer<u32>);

impl Gate {
    /// Queues a launch named `holder` that borrows `bindings` until the gate opens, and waits until it has started.
    fn hold(stream: &Stream, bindings: impl emu_kernels::Bindings) -> Self {
        let (sender, reached) = std::sync::mpsc::channel();
        let gate = Self(gpu().zeroed(1).unwrap());
        let wait = Grid::new(1, 1).per_block((gate.0.atomics(), bindings), move |block, (flag, _)| {
            sender.send(()).unwrap();
            block.wait_until(|| flag[0].get() == 1);
        });
        stream.launch(&wait.named("holder")).unwrap();
        reached.recv().unwrap();
        gate
    }

    fn open(self) {
        run(&Grid::new(1, 1).per_thread(self.0.atomics(), |_, flag| flag[0].set(1))).unwrap();
    }
}
