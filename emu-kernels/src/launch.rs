//! A closure with its grid and buffers, and how it becomes a kernel of the runtime.

use std::cell::RefCell;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use emu_core::{Batch, Device, Fault, FaultKind, Kernel, Operation, Progress};

use crate::bindings::{Binding, Share};
use crate::borrows::{Borrower, is_visible};
use crate::error::require;
use crate::execute::{self, Failure, Feed, Form};
use crate::{Bindings, Block, Buffer, Element, Grid, Result, Thread};

/// The elements that one block of a copy moves.
const COPY_CHUNK: usize = 16 << 10;

/// Work that is ready to be [launched](crate::Stream::launch) or [added to a graph](crate::Graph::add), many times.
#[derive(Clone)]
#[must_use = "it runs only when a stream or a graph is given it"]
pub struct Launch {
    name: Name,
    grid: Grid,
    form: Form,
    bindings: Arc<[Binding]>,
    body: Arc<Body>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Name {
    Given(&'static str),
    MadeAt(&'static Location<'static>),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given(name) => f.write_str(name),
            Self::MadeAt(location) => write!(f, "kernel at {location}"),
        }
    }
}

/// Makes views of the bindings unchecked, so only [`ClosureKernel::run`] may call it.
type Body = dyn Fn(&Grid, &dyn Feed) -> Result<(), Failure> + Send + Sync;

impl Grid {
    /// A kernel without barriers: `body` runs once for each thread, with that thread's view of `bindings`.
    ///
    /// ```
    /// # use emu_kernels::{Gpu, Grid, Xyz};
    /// # let gpu = Gpu::open(0)?;
    /// let table = gpu.zeroed::<usize>(3 * 2)?;
    /// let multiply = Grid::covering((3, 2), (16, 16)).per_thread(table.each(), |thread, product| {
    ///     let Xyz { x, y, .. } = thread.global();
    ///     *product = (x + 1) * (y + 1);
    /// });
    /// # let stream = gpu.stream();
    /// stream.launch(&multiply)?;
    /// assert_eq!(stream.download(&table)?, [1, 2, 3, 2, 4, 6]);
    /// # Ok::<(), emu_kernels::Error>(())
    /// ```
    ///
    /// A view lasts for one call:
    ///
    /// ```compile_fail,E0521
    /// # let table = emu_kernels::Gpu::open(0).unwrap().zeroed::<u32>(1).unwrap();
    /// let (sender, _) = std::sync::mpsc::channel();
    /// emu_kernels::Grid::new(1, 1).per_thread(table.each(), move |_, element| sender.send(element).unwrap());
    /// ```
    #[track_caller]
    pub fn per_thread<B, F>(self, bindings: B, body: F) -> Launch
    where
        B: Bindings,
        F: for<'a> Fn(Thread<'a>, B::ForThread<'a>) + Send + Sync + 'static,
    {
        let listed = list(&bindings);
        // SAFETY: a `Body` runs only with its bindings checked and borrowed, and the feed repeats no piece.
        let call = move |thread: Thread| body(thread, unsafe { bindings.for_thread(thread) });
        Launch::new(self, Form::PerThread, listed, Arc::new(move |grid, feed| execute::per_thread(grid, feed, &call)))
    }

    /// A kernel with shared memory and barriers: `body` runs once for each block. Its locals are the shared memory,
    /// and a barrier follows each call of [`Block::threads`].
    ///
    /// ```
    /// # use emu_kernels::{Gpu, Grid};
    /// # let gpu = Gpu::open(0)?;
    /// let input = gpu.upload(&[1; 1000])?;
    /// let total = gpu.zeroed::<i32>(1)?;
    /// let sum = Grid::covering(1000, 256).per_block((input.read(), total.atomics()), |block, (input, total)| {
    ///     block.require_size(256);
    ///     let mut shared = [0; 256];
    ///     block.threads(|thread| shared[thread.local_index()] = *input.get(thread.index()).unwrap_or(&0));
    ///     for half in [128, 64, 32, 16, 8, 4, 2, 1] {
    ///         block.first_threads(half, |thread| shared[thread.local_index()] += shared[thread.local_index() + half]);
    ///     }
    ///     total[0].fetch_add(shared[0]);
    /// });
    /// # let stream = gpu.stream();
    /// stream.launch(&sum)?;
    /// assert_eq!(stream.download(&total)?, [1000]);
    /// # Ok::<(), emu_kernels::Error>(())
    /// ```
    #[track_caller]
    pub fn per_block<B, F>(self, bindings: B, body: F) -> Launch
    where
        B: Bindings,
        F: for<'a> Fn(&'a Block<'a>, B::ForBlock<'a>) + Send + Sync + 'static,
    {
        let listed = list(&bindings);
        // SAFETY: as in `per_thread`.
        let call = move |block: &Block| body(block, unsafe { bindings.for_block(block) });
        Launch::new(self, Form::PerBlock, listed, Arc::new(move |grid, feed| execute::per_block(grid, feed, &call)))
    }
}

fn list(bindings: &impl Bindings) -> Arc<[Binding]> {
    let mut listed = Vec::new();
    bindings.list(&mut listed);
    listed.into()
}

impl Launch {
    #[track_caller]
    fn new(grid: Grid, form: Form, bindings: Arc<[Binding]>, body: Arc<Body>) -> Self {
        Self { name: Name::MadeAt(Location::caller()), grid, form, bindings, body }
    }

    /// Names it in error messages, which otherwise give the place in the source where it was made.
    pub fn named(self, name: &'static str) -> Self {
        Self { name: Name::Given(name), ..self }
    }

    /// Copies one buffer to another.
    ///
    /// # Panics
    /// If their lengths differ.
    #[track_caller]
    pub fn copy<T: Element>(destination: &Buffer<T>, source: &Buffer<T>) -> Self {
        assert_eq!(destination.len(), source.len(), "the two ends of a copy differ in length");
        Self::by_chunks(destination, source.read(), |chunk, start, source| {
            chunk.copy_from_slice(&source[start..][..chunk.len()]);
        })
    }

    /// Copies the host's `elements` to a buffer.
    ///
    /// # Panics
    /// If their lengths differ.
    #[track_caller]
    pub fn upload<T: Element>(destination: &Buffer<T>, elements: impl Into<Vec<T>>) -> Self {
        let elements = elements.into();
        assert_eq!(destination.len(), elements.len(), "the two ends of an upload differ in length");
        Self::by_chunks(destination, (), move |chunk, start, ()| {
            chunk.copy_from_slice(&elements[start..][..chunk.len()]);
        })
    }

    /// Sets every element of a buffer.
    #[track_caller]
    pub fn fill<T: Element>(destination: &Buffer<T>, value: T) -> Self {
        Self::by_chunks(destination, (), move |chunk, _, ()| chunk.fill(value))
    }

    /// Has `write` fill each chunk of `destination`, given the index of its first element.
    #[track_caller]
    fn by_chunks<T: Element, B: Bindings>(
        destination: &Buffer<T>,
        source: B,
        write: impl for<'a> Fn(&mut [T], usize, B::ForThread<'a>) + Send + Sync + 'static,
    ) -> Self {
        let grid = Grid::new(destination.len().div_ceil(COPY_CHUNK), 1);
        grid.per_thread((destination.chunks(COPY_CHUNK), source), move |thread, (chunk, source)| {
            write(chunk, thread.index() * COPY_CHUNK, source);
        })
    }

    /// Checks everything that can be known before it runs.
    pub(crate) fn prepare(&self, device: &Device) -> Result<Operation> {
        self.grid.validate(device.model())?;
        (0..self.bindings.len()).try_for_each(|index| self.check_binding(index, device))?;
        let resident_blocks = self.grid.resident_blocks(device.model());
        Ok(Operation::Kernel(Arc::new(ClosureKernel { launch: self.clone(), resident_blocks })))
    }

    fn check_binding(&self, index: usize, device: &Device) -> Result<()> {
        let Binding { claim, share } = &self.bindings[index];
        let blame = |problem: String| format!("{}: binding {} {problem}", self.name, index + 1);

        let owner = claim.storage.info.device;
        // Freed memory is reported when the launch runs, whether it was freed before this or after.
        require(is_visible(&claim.storage.info, device) || claim.storage.has_been_freed(), || {
            blame(format!("is memory of device {owner}, which device {} cannot reach", device.ordinal()))
        })?;
        require(!self.bindings[..index].iter().any(|earlier| earlier.claim.excludes(claim)), || {
            blame("overlaps an earlier one, and one of them writes: that is a data race".into())
        })?;
        let (threads, blocks) = (self.grid.extent().volume(), self.grid.blocks().volume());
        let (count, parts, owner_count, owners) = match (share, self.form) {
            (Share::Whole, _) => return Ok(()),
            (&Share::Elements(count), _) => (count, "elements", threads, "threads"),
            (&Share::Chunks(count), Form::PerThread) => (count, "chunks", threads, "threads"),
            (&Share::Chunks(count), Form::PerBlock) => (count, "chunks", blocks, "blocks"),
        };
        require(count == owner_count, || blame(format!("has {count} {parts} for {owner_count} {owners}")))
    }
}

/// A launch that has passed its checks for one device.
struct ClosureKernel {
    launch: Launch,
    resident_blocks: usize,
}

impl Kernel for ClosureKernel {
    fn name(&self) -> String {
        self.launch.name.to_string()
    }

    fn block_count(&self) -> u64 {
        self.launch.form.piece_count(&self.launch.grid)
    }

    fn resident_blocks(&self) -> usize {
        self.resident_blocks
    }

    fn is_preemptible(&self) -> bool {
        false
    }

    fn touches(&self) -> Vec<emu_core::Touch> {
        self.launch.bindings.iter().map(|binding| binding.claim.touch()).collect()
    }

    fn run(&self, batch: &mut Batch) -> Result<Progress, Fault> {
        let Launch { name, grid, bindings, body, .. } = &self.launch;
        let id = batch.launch_id();
        let borrows = bindings.iter().map(|binding| binding.claim.borrow(Borrower::Launch { id, name: *name }));
        // Like a `RefCell`'s, a refused borrow counts as a panic. Other kinds of fault end a process that uses HIP.
        let refuse = |detail| Fault { kind: FaultKind::Panic, kernel: self.name(), detail };
        let _guards: Vec<_> = borrows.collect::<Result<_, _>>().map_err(refuse)?;
        body(grid, &RefCell::new(batch)).map_err(|failure| failure.of(self.name()))?;
        Ok(Progress::Finished)
    }
}
