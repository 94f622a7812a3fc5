//! Holds streams still, so that tests of asynchrony do not depend on how fast anything runs.

use std::{thread, time::Duration};

use crate::{Buffer, Launch, api::hipStream_t, unobserved};

/// A kernel that runs until the test lets it end.
#[derive(Clone, Copy)]
pub struct Gate {
    reached: Buffer,
    open: Buffer,
}

impl Gate {
    /// Enqueues a closed gate, and waits until the stream has reached it.
    #[track_caller]
    pub fn on(stream: hipStream_t) -> Self {
        let gate = Self::closed();
        gate.kernel().on(stream).unwrap();
        eventually(|| gate.reached.peek() == [1]);
        gate
    }

    /// A closed gate that is not on any stream yet.
    #[track_caller]
    pub fn closed() -> Self {
        Self { reached: Buffer::pinned(&[0]), open: Buffer::pinned(&[0]) }
    }

    pub fn kernel(self) -> Launch {
        Launch::of("gate").arg(self.reached.address).arg(self.open.address)
    }

    pub fn open(self) {
        self.open.poke(0, 1);
    }

    /// Whether `call` waits for the gate, which opens a moment after the call begins.
    pub fn holds_up(self, call: impl FnOnce()) -> bool {
        let gate = &self;
        thread::scope(|scope| {
            scope.spawn(|| {
                settle();
                gate.open();
            });
            call();
            gate.open.peek() == [1]
        })
    }
}

/// Gives work that must not run yet the time to run all the same. A correct runtime passes however short this is.
pub fn settle() {
    thread::sleep(Duration::from_millis(50));
}

/// Waits until a condition holds. If it never does, the test's time limit fails the test.
pub fn eventually(condition: impl Fn() -> bool) {
    while !unobserved(&condition) {
        thread::sleep(Duration::from_micros(200));
    }
}
