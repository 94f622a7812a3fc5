//! The compiled tier: when a kernel is worth compiling, and for which launches its code then serves.

mod calls;
mod job;
mod runner;

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use emu_core::{Jit, LaunchShape};
use emu_jit::{Compiled, Refusal};
use parking_lot::Mutex;

use self::job::Job;
pub(crate) use self::runner::Runner;
use crate::interpreter::Routine;
use crate::launch::Launch;

/// How long a kernel is interpreted before it is first looked at: this long, and this long for each of its steps. That is
/// about what translating it takes.
const FIRST_LOOK: (Duration, Duration) = (Duration::from_millis(1), Duration::from_micros(12));
/// A kernel is compiled once that will take no more than so many times as long as it has been interpreted.
const EAGERNESS: u32 = 4;

/// Those of one kernel.
#[derive(Default)]
pub(crate) struct Versions(Mutex<HashMap<Specialisation, Arc<Version>>>);

/// The size of a block, and whether it has dynamic shared memory.
type Specialisation = ([u32; 3], bool);

#[derive(Default)]
pub(crate) struct Version {
    /// In nanoseconds, as is what a first look has found that it must come to.
    interpreted: AtomicU64,
    needed: AtomicU64,
    has_job: AtomicBool,
    /// Once the compiler has been started: the time after which it is not worth waiting for.
    deadline: OnceLock<Instant>,
    code: OnceLock<Result<Code, Refusal>>,
}

pub(crate) struct Code {
    compiled: Compiled,
    /// Tells it from all other code, past and present.
    id: u64,
    /// One for each site.
    routines: Vec<OnceLock<Routine>>,
}

impl Versions {
    pub fn get(&self, shape: LaunchShape) -> Arc<Version> {
        self.0.lock().entry((shape.block.to_array(), shape.dynamic_shared_bytes > 0)).or_default().clone()
    }
}

impl Version {
    pub fn code(&self) -> Option<&Code> {
        self.code.get()?.as_ref().ok()
    }

    pub fn is_due(&self) -> bool {
        self.code.get().is_none() && self.deadline.get().is_some_and(|&deadline| Instant::now() < deadline)
    }

    /// For a version that the user wants compiled.
    pub fn wait(&self) -> Result<&Code, &Refusal> {
        self.code.wait().as_ref()
    }

    /// Counts the interpreter's time, and starts a job once that is enough.
    pub fn note_time(self: &Arc<Self>, launch: &Launch, time: Duration) {
        let total = self.interpreted.fetch_add(nanoseconds(time), Relaxed) + nanoseconds(time);
        let first_look = nanoseconds(FIRST_LOOK.0) + nanoseconds(FIRST_LOOK.1) * launch.function.program().steps();
        let is_hot = total >= self.needed.load(Relaxed).max(first_look);
        if (is_hot || launch.jit() == Jit::Always) && !self.has_job.swap(true, Relaxed) {
            Job::new(launch, self.clone()).start();
        }
    }

    /// Whether the job may spend so long. If not it ends, and another starts when the time has come.
    fn approves(&self, cost: Duration, jit: Jit) -> bool {
        let needed = nanoseconds(cost / EAGERNESS);
        let is_approved = jit == Jit::Always || self.interpreted.load(Relaxed) >= needed;
        self.needed.store(needed, Relaxed);
        if is_approved {
            self.deadline.get_or_init(|| Instant::now() + 4 * cost);
        }
        self.has_job.store(is_approved, Relaxed);
        is_approved
    }
}

impl Code {
    fn new(compiled: Compiled) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            routines: compiled.sites.iter().map(|_| OnceLock::new()).collect(),
            compiled,
        }
    }
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos() as u64
}
