//! The copy engines. Each copy waits for its own signals alone.

use emu_core::{Dim3, Extent, Operation, Pitched, Stream, StreamKind};

use crate::agent::COPY_ENGINES;
use crate::boundary;
use crate::prelude::*;
use crate::signal::Signal;
use crate::system::timestamp;
use crate::watcher::Watcher;

static ENGINES: Watcher = Watcher::new();

pub fn prepare(destination: Pitched, source: Pitched, extent: Extent) -> Result<Operation> {
    Ok(Operation::Transfer(Arc::new(boundary::transfer(runtime()?.memory(), destination, source, extent)?)))
}

fn new_stream() -> Result<Arc<Stream>> {
    Ok(Stream::new(runtime()?.device(0)?, StreamKind::NonBlocking, 0))
}

pub fn run(operation: Operation) -> Result {
    Ok(new_stream()?.run(operation)?)
}

pub fn schedule(operation: Operation, after: Vec<Signal>, done: Option<Signal>) -> Result {
    let stream = new_stream()?;
    let start = move || {
        let start = timestamp();
        stream.enqueue_uncaptured(operation.clone());
        stream.enqueue_uncaptured(Operation::Host(Arc::new(move || done.iter().for_each(|done| done.complete(start)))));
        false
    };
    ENGINES.add(move || after.iter().all(|signal| signal.value() == 0), start);
    Ok(())
}

#[hsa_api]
fn hsa_memory_copy(destination: u64, source: u64, size: u64) -> Result {
    run(prepare(Pitched::linear(destination), Pitched::linear(source), Extent::linear(size))?)
}

/// The other has two more arguments, which choose an engine.
#[hsa_api(alias = "hsa_amd_memory_async_copy_on_engine")]
fn hsa_amd_memory_async_copy(
    destination: u64,
    _to: Agent,
    source: u64,
    _from: Agent,
    size: u64,
    count: u32,
    after: Array<u64>,
    done: u64,
) -> Result {
    let copy = prepare(Pitched::linear(destination), Pitched::linear(source), Extent::linear(size))?;
    schedule(copy, Signal::all(after.first(count)?)?, Some(Signal::at(done)?))
}

#[hsa_api]
fn hsa_amd_memory_async_copy_rect(
    destination: Array<[u64; 3]>,
    destination_offset: Array<Dim3>,
    source: Array<[u64; 3]>,
    source_offset: Array<Dim3>,
    range: Array<Dim3>,
    _agent: Agent,
    _direction: u32,
    count: u32,
    after: Array<u64>,
    done: u64,
) -> Result {
    let read = |triple: Array<Dim3>| Ok::<_, Status>(triple.first(1)?[0].to_array().map(u64::from));
    let corner = |pointer: Array<[u64; 3]>, offset| {
        let [address, row_pitch, slice_pitch] = pointer.first(1)?[0];
        let whole = Pitched { address, row_pitch, slice_pitch };
        Ok::<_, Status>(Pitched { address: whole.address_of(read(offset)?), ..whole })
    };
    let [width, height, depth] = read(range)?;
    let (to, from) = (corner(destination, destination_offset)?, corner(source, source_offset)?);
    let copy = prepare(to, from, Extent { width, height, depth })?;
    schedule(copy, Signal::all(after.first(count)?)?, Some(Signal::at(done)?))
}

/// No engine is ever busy.
#[hsa_api(alias = "hsa_amd_memory_get_preferred_copy_engine")]
fn hsa_amd_memory_copy_engine_status(to: Agent, from: Agent, engines: Out<u32>) -> Result {
    to.place().and(from.place()).and_then(|_| engines.set((1 << COPY_ENGINES) - 1))
}
