//! What a block closure can do: run its threads in phases, keep values for them, and wait for other blocks.

use std::ops::{Index, IndexMut};
use std::panic::resume_unwind;
use std::time::{Duration, Instant};

use crate::execute::{Culprit, Feed};
use crate::{Grid, Thread, Xyz};

/// How long a waiting block keeps its core. Giving it up starts more blocks, which may all have to wait too.
const PATIENCE: Duration = Duration::from_micros(100);
const LONGEST_NAP: Duration = Duration::from_millis(5);

/// One block of a launch. The locals of its closure are its shared memory.
pub struct Block<'a> {
    pub(crate) grid: &'a Grid,
    pub(crate) position: Xyz,
    pub(crate) index: usize,
    pub(crate) feed: &'a dyn Feed,
    pub(crate) culprit: &'a Culprit,
}

impl<'a> Block<'a> {
    /// HIP's `blockIdx`.
    #[inline]
    pub fn position(&self) -> Xyz {
        self.position
    }

    /// Its number in the grid, x varying fastest.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    #[inline]
    pub fn grid(&self) -> &'a Grid {
        self.grid
    }

    /// Panics unless blocks have this size, as a closure whose shared arrays are made for it should.
    ///
    /// Given a constant, it also makes the phases after it faster: the compiler then knows the length of their loops.
    #[inline(always)]
    #[track_caller]
    pub fn require_size(&self, size: impl Into<Xyz>) {
        let (wanted, actual) = (size.into(), self.grid.block_size());
        if wanted != actual {
            wrong_size(wanted, self.grid);
        }
    }

    /// Runs one phase: `body` for each thread, and then a barrier, as `__syncthreads()` is.
    #[inline(always)]
    pub fn threads(&self, mut body: impl FnMut(Thread<'a>)) {
        let size = self.grid.block_size();
        for z in 0..size.z {
            for y in 0..size.y {
                for x in 0..size.x {
                    let local = Xyz { x, y, z };
                    let thread = Thread::in_block(self.grid, self.position, local, size.index_of(local));
                    self.culprit.run(thread, || body(thread));
                }
            }
        }
    }

    /// A phase for the first `count` threads. It is `if (threadIdx.x < count)`, at no cost for the others.
    #[inline(always)]
    pub fn first_threads(&self, count: usize, mut body: impl FnMut(Thread<'a>)) {
        let size = self.grid.block_size();
        for index in 0..count.min(size.volume()) {
            let thread = Thread::in_block(self.grid, self.position, size.point_at(index), index);
            self.culprit.run(thread, || body(thread));
        }
    }

    /// A phase whose results are kept, one for each thread: the variables that a HIP kernel holds across a barrier.
    ///
    /// ```
    /// # use emu_kernels::{Gpu, Grid};
    /// # let gpu = Gpu::open(0)?;
    /// let values = gpu.upload(&[1, 2, 3, 4])?;
    /// let reverse = Grid::new(1, 4).per_block(values.chunks(4), |block, values| {
    ///     let opposite = block.keep(|thread| values[3 - thread.local_index()]);
    ///     block.threads(|thread| values[thread.local_index()] = opposite[thread]);
    /// });
    /// # let stream = gpu.stream();
    /// # stream.launch(&reverse)?;
    /// assert_eq!(stream.download(&values)?, [4, 3, 2, 1]);
    /// # Ok::<(), emu_kernels::Error>(())
    /// ```
    #[inline]
    pub fn keep<T: Clone + Default>(&self, mut body: impl FnMut(Thread<'a>) -> T) -> PerThread<T> {
        let mut values = PerThread(vec![T::default(); self.grid.block_size().volume()]);
        self.threads(|thread| values[thread] = body(thread));
        values
    }

    /// Waits for another block, another launch or the host to make `condition` true, and lets them have the core.
    ///
    /// A plain spin loop may never end, since the block that it waits for need not have started. As on hardware, only
    /// as many blocks as the device holds can wait at once. If another block of the launch fails, this one ends too.
    pub fn wait_until(&self, mut condition: impl FnMut() -> bool) {
        let start = Instant::now();
        while !condition() {
            let waited = start.elapsed();
            if waited < PATIENCE {
                std::thread::yield_now();
            } else if !self.feed.nap((waited / 16).min(LONGEST_NAP)) {
                resume_unwind(Box::new("another block has failed"));
            }
        }
    }
}

#[cold]
#[track_caller]
fn wrong_size(wanted: Xyz, grid: &Grid) -> ! {
    panic!("the kernel is written for blocks of {wanted} threads, not {}", grid.block_size())
}

/// One value for each thread of a block, indexed by the [`Thread`]. [`Block::keep`] makes it.
#[derive(Clone, Debug)]
pub struct PerThread<T>(Vec<T>);

impl<T> Index<Thread<'_>> for PerThread<T> {
    type Output = T;

    #[inline]
    fn index(&self, thread: Thread) -> &T {
        &self.0[thread.local_index]
    }
}

impl<T> IndexMut<Thread<'_>> for PerThread<T> {
    #[inline]
    fn index_mut(&mut self, thread: Thread) -> &mut T {
        &mut self.0[thread.local_index]
    }
}
