//! The one observer of a process.

use std::io::Write;
use std::ops::Range;
use std::sync::OnceLock;

use emu_core::{Activity, AllocationInfo, Check, Holder, Observer, Options, Record, Runtime, Touch};
use parking_lot::Mutex;

use crate::coverage::Coverage;
use crate::leaks::Objects;
use crate::memory::Regions;
use crate::order::{Order, Task};
use crate::report::{self, Findings};
use crate::stalls::{Stall, Stalls};
use crate::trace::Trace;

static CHECKER: OnceLock<Checker> = OnceLock::new();

pub struct Checker {
    pub(crate) options: Options,
    /// A process that is forked from this one has none of its work.
    process: u32,
    pub(crate) order: Order,
    pub(crate) regions: Regions,
    pub(crate) objects: Objects,
    pub(crate) findings: Findings,
    pub(crate) stalls: Option<Mutex<Stalls>>,
    pub(crate) trace: Option<Trace>,
    pub(crate) coverage: Option<Coverage>,
}

/// Lets the runtime have a checker, if its options ask for one. A Rust program calls this before it opens a device.
pub fn install() {
    Runtime::install_observer(|options| Ok(Checker::start(options)?));
}

impl Checker {
    #[inline]
    pub fn get() -> Option<&'static Self> {
        CHECKER.get()
    }

    /// Only the first call makes one. It fails at once if a file cannot be written.
    pub fn start(options: &Options) -> Result<&'static Self, String> {
        let mut options = options.clone();
        for path in options.outputs() {
            let opened = std::path::absolute(&path).and_then(|it| report::open(&it).map(|_| it));
            *path = opened.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        }
        crate::watch_exit();
        Ok(CHECKER.get_or_init(|| Self {
            process: std::process::id(),
            order: Order::default(),
            regions: Regions::default(),
            objects: Objects::default(),
            findings: Findings::new(&options),
            stalls: options.has(Check::Sync).then(Mutex::default),
            trace: options.trace.clone().map(Trace::new),
            coverage: options.coverage.is_some().then(Coverage::default),
            options,
        }))
    }

    pub fn checks_memory(&self) -> bool {
        self.options.has(Check::Memory)
    }

    /// Writes the files, for a process that is about to end.
    pub fn save(&self) {
        self.findings.conclude();
        self.trace.as_ref().inspect(|trace| trace.flush());
        if let Some((coverage, path)) = self.coverage.as_ref().zip(self.options.coverage.as_ref()) {
            report::change_file(path, |file| file.write_all(coverage.to_lcov().as_bytes()));
        }
    }

    /// Returns whether there has been a finding.
    /// For the end of a test. What has been found so far is reported again if it happens again.
    pub fn stop_folding(&self) {
        self.findings.stop_folding();
    }

    pub(crate) fn finish(&self) -> bool {
        if self.process != std::process::id() {
            return false;
        }
        if self.options.has(Check::Leak) {
            self.report_leaks();
        }
        self.save();
        self.findings.has_any()
    }
}

impl Observer for Checker {
    fn submitted(&self, stream: u64, activity: Activity, after: Vec<Record>) -> Record {
        let name = match activity {
            Activity::Marker => None,
            Activity::Grid(kernel) => Some(kernel.name()),
            Activity::Host => Some("host function".into()),
        };
        let task = self.order.submit(stream, name, after.iter().map(Task::of).collect());
        self.trace.as_ref().inspect(|trace| trace.submit(&task));
        task
    }

    fn ready(&self, task: &Record) {
        let task = Task::of(task);
        let after = self.order.start(&task);
        self.trace.as_ref().inspect(|trace| trace.start(&task, &after));
        self.stalls.as_ref().inspect(|stalls| stalls.lock().note_running(&task, true));
    }

    fn touches(&self, task: &Record, touch: Touch) {
        if [Check::Memory, Check::Uninit, Check::Race].into_iter().any(|check| self.options.has(check)) {
            self.touch(&Task::of(task), touch);
        }
    }

    fn stalls(&self, task: &Record, address: u64) {
        self.note_stall(&Task::of(task), 0, Some(vec![Stall::Stream { address }]));
    }

    fn finished(&self, task: &Record) {
        let task = Task::of(task);
        self.settle_handoffs(&task);
        let frees = task.frees.lock().take();
        frees.iter().flatten().for_each(|region| self.pass_free(region, &task.clock.read()));
        self.order.finish(&task);
        self.trace.as_ref().inspect(|trace| trace.finish(&task));
        self.stalls.as_ref().inspect(|stalls| stalls.lock().note_running(&task, false));
    }

    fn host_waits(&self, is_waiting: bool) {
        self.stalls.as_ref().inspect(|stalls| stalls.lock().note_host(is_waiting));
    }

    fn seen_finished(&self, task: &Record) {
        self.order.show_to_host(&Task::of(task));
    }

    fn allocated(&self, memory: &AllocationInfo, size: u64, holder: Holder, at: Option<&Record>) {
        self.begin_life(memory, size, holder, at.map(Task::of));
    }

    fn freed(&self, address: u64, at: Option<&Record>) {
        self.end_life(address, at.map(Task::of));
    }

    fn recycled(&self, addresses: Range<u64>) {
        self.regions.forget(addresses);
    }

    fn shared(&self, address: u64) {
        self.regions.stop_tracking_writes(address);
        self.stalls.as_ref().inspect(|stalls| stalls.lock().shares_memory = true);
    }
}
