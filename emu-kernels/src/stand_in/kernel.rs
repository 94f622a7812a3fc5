//! The runtime's side of a stand-in: its parameters, and the kernel that calls into its library.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use emu_core::{Batch, Device, Fault, FaultKind, Kernel, LaunchShape, Progress, Touch};

use super::StandInError;
use super::table::{Call, Context, Entry, Slice, Span};
use crate::Grid;
use crate::borrows::is_visible;
use crate::execute::{Failure, Feed};

/// A closure that replaces a kernel.
#[derive(Clone)]
pub struct StandIn {
    entry: &'static Entry,
    name: Arc<str>,
    parameters: Arc<[Parameter]>,
}

/// Where one argument lies among the packed arguments, in bytes. They are laid out as a GPU kernel's are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub offset: usize,
    pub size: usize,
    pub align: usize,
}

impl StandIn {
    pub(super) fn new(entry: &'static Entry) -> Self {
        let mut end = 0;
        let layouts = entry.parameters.get().iter();
        let placed = layouts.map(|it| Parameter { offset: it.place(&mut end), size: it.size, align: it.align });
        let parameters = placed.filter(|parameter| parameter.size > 0).collect();
        Self { entry, name: String::from_utf8_lossy(entry.name.get()).into(), parameters }
    }

    /// As its library spells it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The size of the packed arguments.
    pub fn argument_bytes(&self) -> usize {
        self.parameters.last().map_or(0, |last| last.offset + last.size)
    }

    /// Holds the closure against the offset and size of each explicit parameter of the real kernel.
    pub fn check_parameters(&self, real: impl IntoIterator<Item = (usize, usize)>) -> Result<(), StandInError> {
        let real: Vec<_> = real.into_iter().collect();
        let (ours, theirs) = (self.parameters.len(), real.len());
        if ours != theirs {
            return Err(self.mismatch(format!("it takes {ours} arguments, and the kernel takes {theirs}")));
        }
        for (number, (ours, (offset, size))) in (1..).zip(self.parameters.iter().zip(real)) {
            if (ours.offset, ours.size) != (offset, size) {
                return Err(self.mismatch(format!(
                    "its argument {number} has {} bytes at offset {}, and the kernel's has {size} at offset {offset}",
                    ours.size, ours.offset
                )));
            }
        }
        Ok(())
    }

    /// Makes a kernel of the closure and its packed arguments. Pointers among them are checked whenever it runs.
    pub fn bind(
        &self,
        device: &'static Device,
        shape: LaunchShape,
        arguments: impl Into<Vec<u8>>,
    ) -> Result<Arc<dyn Kernel>, StandInError> {
        let (grid, arguments) = (Grid::from_shape(shape), arguments.into());
        shape.validate(device.model())?;
        grid.validate(device.model())?;
        let (needed, given) = (self.argument_bytes(), arguments.len());
        if given < needed {
            return Err(self.mismatch(format!("it takes {needed} bytes of arguments, and the launch has {given}")));
        }
        Ok(Arc::new(StandInKernel { stand_in: self.clone(), device, grid, arguments }))
    }

    fn mismatch(&self, problem: String) -> StandInError {
        StandInError::Mismatch { name: self.name().into(), problem }
    }
}

impl fmt::Debug for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StandIn").field(&self.name).finish()
    }
}

struct StandInKernel {
    stand_in: StandIn,
    device: &'static Device,
    grid: Grid,
    arguments: Vec<u8>,
}

impl Kernel for StandInKernel {
    fn name(&self) -> String {
        self.stand_in.name().into()
    }

    fn block_count(&self) -> u64 {
        self.stand_in.entry.form.piece_count(&self.grid)
    }

    fn resident_blocks(&self) -> usize {
        self.grid.resident_blocks(self.device.model())
    }

    fn is_preemptible(&self) -> bool {
        false
    }

    fn run(&self, batch: &mut Batch) -> Result<Progress, Fault> {
        let host = Host { device: self.device, batch: RefCell::new(batch), failure: Cell::new(None) };
        let context = Context((&raw const host).cast(), PhantomData);
        let arguments = Slice::new(&self.arguments);
        (self.stand_in.entry.run)(&Call { grid: self.grid, arguments, context, take, nap, locate, fail });
        host.failure.take().map_or(Ok(Progress::Finished), |failure| Err(failure.of(self.name())))
    }
}

/// What the context of a call points to.
struct Host<'a> {
    device: &'static Device,
    batch: RefCell<&'a mut Batch>,
    failure: Cell<Option<Failure>>,
}

fn host(context: Context<'_>) -> &Host<'_> {
    // SAFETY: only `run` makes contexts, and each is used on its thread, during its call.
    unsafe { &*context.0.cast() }
}

extern "C" fn take(context: Context, count: u64) -> Span {
    let pieces = host(context).batch.take(count);
    Span { start: pieces.start, end: pieces.end }
}

extern "C" fn nap(context: Context, nanoseconds: u64) -> bool {
    host(context).batch.nap(Duration::from_nanos(nanoseconds))
}

extern "C" fn locate(context: Context, address: u64) -> Span {
    let device = host(context).device;
    let find = |address| device.runtime().memory().find(address).filter(|found| is_visible(found, device));
    // C++ allows a pointer to just past the end of an array.
    let allocation = find(address).or_else(|| find(address.wrapping_sub(1)));
    if let Some((observed, found)) = host(context).batch.borrow().observed().zip(allocation) {
        observed.touches(Touch::Anything { address: address.min(found.end() - 1) });
    }
    allocation.map_or(Span { start: 0, end: 0 }, |found| Span { start: found.address, end: found.end() })
}

extern "C" fn fail(context: Context, is_panic: bool, detail: Slice<u8>) {
    let kind = if is_panic { FaultKind::Panic } else { FaultKind::IllegalAddress };
    host(context).failure.set(Some(Failure { kind, detail: String::from_utf8_lossy(detail.get()).into() }));
}
