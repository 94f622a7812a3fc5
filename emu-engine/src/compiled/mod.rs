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

/// How many steps the interpreter takes before a kernel is first looked at: this many, and this many for each step that
/// it has. That is about as long as translating it takes.
const FIRST_LOOK: (u64, u64) = (300_000, 3_000);
/// A kernel is compiled once it has been interpreted for a quarter of the time that this will take. A step takes 4 ns.
const COMPILING_PER_STEP: Duration = Duration::from_nanos(16);

/// Those of one kernel.
#[derive(Default)]
pub(crate) struct Versions(Mutex<HashMap<Specialisation, Arc<Version>>>);

/// The size of a block, and whether it has dynamic shared memory.
type Specialisation = ([u32; 3], bool);

#[derive(Default)]
pub(crate) struct Version {
    interpreted_steps: AtomicU64,
    /// What a first look has found that they must come to.
    needed_steps: AtomicU64,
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

    /// Counts the interpreter's steps, and starts a job once they are enough.
    pub fn note_steps(self: &Arc<Self>, launch: &Launch, steps: u64) {
        let total = self.interpreted_steps.fetch_add(steps, Relaxed) + steps;
        let needed =
            self.needed_steps.load(Relaxed).max(FIRST_LOOK.0 + FIRST_LOOK.1 * launch.function.program().steps());
        if (total >= needed || launch.jit() == Jit::Always) && !self.has_job.swap(true, Relaxed) {
            Job::new(launch, self.clone()).start();
        }
    }

    /// Whether the job may spend so long. If not it ends, and another starts when the time has come.
    fn approves(&self, cost: Duration, jit: Jit) -> bool {
        let needed = cost.div_duration_f64(COMPILING_PER_STEP) as u64;
        let is_approved = jit == Jit::Always || self.interpreted_steps.load(Relaxed) >= needed;
        self.needed_steps.store(needed, Relaxed);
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
