//! The loops around a closure, for launches and stand-ins alike. They are compiled with it, and catch its panics.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use emu_core::{Batch, Fault, FaultKind};

use crate::{Block, Grid, Thread, Xyz};

/// Whom a closure is called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Form {
    PerThread,
    PerBlock,
}

impl Form {
    /// Into how many pieces the scheduler may cut a launch.
    ///
    /// Threads without barriers cannot tell in which order they run. Their pieces are therefore not the blocks, but
    /// equally long runs of the rows of the whole grid, and neighbouring pieces merge into one loop.
    pub(crate) fn piece_count(self, grid: &Grid) -> u64 {
        match self {
            Self::PerThread => grid.extent().volume().div_ceil(grid.block_size().volume()) as u64,
            Self::PerBlock => grid.blocks().volume() as u64,
        }
    }
}

/// The scheduler, as the loops see it.
pub(crate) trait Feed {
    /// Up to `count` pieces that nobody else runs. None are left when the range is empty.
    fn take(&self, count: u64) -> Range<u64>;

    /// Sleeps while others have the core. Returns false if the launch has failed meanwhile.
    fn nap(&self, time: Duration) -> bool;
}

impl Feed for RefCell<&mut Batch> {
    fn take(&self, count: u64) -> Range<u64> {
        self.borrow_mut().next_blocks(count)
    }

    fn nap(&self, time: Duration) -> bool {
        let mut batch = self.borrow_mut();
        batch.step_aside(|| std::thread::sleep(time));
        !batch.is_cancelled()
    }
}

/// A [`Fault`] that has yet to be given its kernel's name.
#[derive(Debug)]
pub struct Failure {
    pub(crate) kind: FaultKind,
    pub(crate) detail: String,
}

impl Failure {
    pub(crate) fn of(self, kernel: String) -> Fault {
        Fault { kind: self.kind, kernel, detail: self.detail }
    }
}

/// Who was running when a closure panicked.
#[derive(Default)]
pub(crate) struct Culprit {
    block: Cell<Option<Xyz>>,
    /// A position in the grid.
    thread: Cell<Option<Xyz>>,
}

impl Culprit {
    /// Calls `body` for `thread`, which is noted only while unwinding: a store for each would stop vectorisation.
    ///
    /// Passing a user's closure on by reference would go through the standard library's `Fn` for references. That is
    /// compiled apart from the loop, and may stay a call for each thread.
    #[inline(always)]
    pub fn run(&self, thread: Thread, body: impl FnOnce()) {
        struct Note<'a>(&'a Culprit, Xyz);
        impl Drop for Note<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.thread.set(Some(self.1));
            }
        }

        let note = Note(self, thread.global);
        body();
        std::mem::forget(note);
    }

    fn describe(&self, grid: &Grid) -> String {
        match (self.thread.get().map(|global| Thread::in_grid(grid, global, 0)), self.block.get()) {
            (Some(thread), _) => format!("block {}, thread {}", thread.block, thread.local),
            (None, Some(block)) => format!("block {block}"),
            (None, None) => "the closure".into(),
        }
    }
}

/// Calls `body` once for each thread of the pieces that `feed` has.
pub(crate) fn per_thread(grid: &Grid, feed: &dyn Feed, body: &impl Fn(Thread)) -> Result<(), Failure> {
    // Out of line, the references are arguments, and the compiler knows that no store changes what they point to.
    #[inline(never)]
    fn sweep(grid: &Grid, threads: Range<usize>, culprit: &Culprit, body: &impl Fn(Thread)) {
        grid.extent().sweep(threads, |global, index| {
            let thread = Thread::in_grid(grid, global, index);
            culprit.run(thread, || body(thread));
        });
    }

    let first_thread = |piece| (piece as usize * grid.block_size().volume()).min(grid.extent().volume());
    let pieces = feed.take(u64::MAX);
    catch(grid, |culprit| sweep(grid, first_thread(pieces.start)..first_thread(pieces.end), culprit, body))
}

/// Calls `body` once for each block that `feed` has.
pub(crate) fn per_block(grid: &Grid, feed: &dyn Feed, body: &impl Fn(&Block)) -> Result<(), Failure> {
    #[inline(never)]
    fn sweep(grid: &Grid, feed: &dyn Feed, culprit: &Culprit, body: &impl Fn(&Block)) {
        // One at a time, since a block that waits must leave the others to the scheduler.
        while let Some(index) = feed.take(1).next().map(|index| index as usize) {
            let position = grid.blocks().point_at(index);
            culprit.block.set(Some(position));
            body(&Block { grid, position, index, feed, culprit });
        }
    }

    catch(grid, |culprit| sweep(grid, feed, culprit, body))
}

fn catch(grid: &Grid, run: impl FnOnce(&Culprit)) -> Result<(), Failure> {
    let culprit = Culprit::default();
    catch_unwind(AssertUnwindSafe(|| run(&culprit))).map_err(|payload| {
        let Fault { kind, detail, .. } = Fault::from_panic(String::new(), &*payload);
        Failure { kind, detail: format!("{} {detail}", culprit.describe(grid)) }
    })
}
