//! One executor for every stream and graph.
//!
//! Tasks wait for their predecessors in one table ([`tasks`]). A ready kernel is handed out in slices of about a tenth
//! of a millisecond ([`job`]), so kernels of all streams advance together. There are as many seats as cores: a slice
//! takes one, on a worker of a private rayon pool or on a host thread that is waiting for that stream. Host
//! functions have threads apart from these ([`host`]). Under a seed, waiting threads do it all ([`seeded`]).

mod float_environment;
mod host;
mod job;
mod pause;
mod seeded;
mod tasks;

use std::num::NonZero;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rayon::{ThreadPool, ThreadPoolBuilder};

pub use self::host::is_in_host_function;
use self::job::{Claim, Outcome, Slice, split_off_front};
use self::seeded::Seeded;
pub(crate) use self::tasks::{Completion, Work};
use self::tasks::{TaskKey, Tasks};
use crate::runtime::HOOKS;
use crate::stream::StreamId;
use crate::{Fault, Observed, Observer, Progress, Result};

/// How long an idle thread looks for work before it sleeps. Waking one costs more than a small launch.
const SPIN: Duration = Duration::from_micros(50);
/// How long a worker leaves a new launch alone. A host thread that waits for it at once has its data in cache.
const GRACE: Duration = Duration::from_micros(1);
const NO_OFFER: u64 = 0;

pub(crate) struct Scheduler {
    cores: usize,
    is_seeded: bool,
    timeout: Option<Duration>,
    observer: Option<&'static dyn Observer>,
    state: Mutex<State>,
    /// The launch that a free seat could run, so that a spinning thread need not take the lock to see it.
    offer: AtomicU64,
    completed: Condvar,
    host_function_is_ready: Condvar,
    pool: OnceLock<ThreadPool>,
}

#[derive(Default)]
struct State {
    tasks: Tasks,
    seeded: Option<Seeded>,
    /// Threads that are running a slice.
    seated: usize,
    /// Workers that exist, and those of them that are looking for a slice.
    workers: usize,
    searching: usize,
    /// Threads for host functions that are not in one.
    spare_host_threads: usize,
    unreported_faults: Vec<(StreamId, Fault)>,
}

type Locked<'a> = MutexGuard<'a, State>;

/// Tasks being added. They start when this is dropped.
pub(crate) struct Submission {
    scheduler: &'static Scheduler,
    state: Locked<'static>,
    stream: StreamId,
    is_left_to_caller: bool,
}

impl Submission {
    pub fn add<'a>(&mut self, work: Work, after: impl IntoIterator<Item = &'a Completion> + Clone) -> Completion {
        self.state.tasks.add(self.stream, work, after)
    }

    pub fn observer(&self) -> Option<&'static dyn Observer> {
        self.scheduler.observer
    }

    /// Wakes no worker, because the caller is about to wait and can do the work itself.
    pub fn leave_to_caller(&mut self) {
        self.is_left_to_caller = true;
    }
}

impl Drop for Submission {
    fn drop(&mut self) {
        if !self.is_left_to_caller {
            self.scheduler.dispatch(&mut self.state);
        }
    }
}

impl Scheduler {
    pub fn new(observer: Option<&'static dyn Observer>, seed: Option<u64>, timeout: Option<Duration>) -> Self {
        let (tasks, seeded) = (Tasks::new(observer, seed.is_some()), seed.map(Seeded::new));
        Self {
            cores: thread::available_parallelism().ok().filter(|_| seed.is_none()).map_or(1, NonZero::get),
            is_seeded: seed.is_some(),
            timeout,
            observer,
            state: Mutex::new(State { tasks, seeded, ..State::default() }),
            offer: AtomicU64::new(NO_OFFER),
            completed: Condvar::new(),
            host_function_is_ready: Condvar::new(),
            pool: OnceLock::new(),
        }
    }

    pub fn submit(&'static self, stream: StreamId) -> Submission {
        Submission { scheduler: self, state: self.state.lock(), stream, is_left_to_caller: false }
    }

    /// Keeps `value` alive until `point` is complete.
    pub fn drop_after(&'static self, point: &Completion, value: impl Send + 'static) {
        if !point.is_complete() {
            self.submit(point.stream()).add(Work::dropping(value), [point]);
        }
    }

    /// Blocks until all of `awaited` are complete, running slices of their streams meanwhile.
    pub fn wait_for_all(&'static self, awaited: &[Completion]) {
        self.observer.inspect(|observer| observer.host_waits(true));
        if self.is_seeded {
            self.wait_in_seeded_order(awaited)
        } else {
            self.wait_and_help(awaited)
        }
        self.observer.inspect(|observer| observer.host_waits(false));
        awaited.iter().for_each(Completion::note_seen);
    }

    /// Tells the host whether all of `awaited` are complete.
    pub fn poll(&'static self, awaited: &[Completion]) -> bool {
        if self.is_seeded {
            self.advance_by_chance(awaited);
        }
        let are_complete = awaited.iter().all(Completion::is_complete);
        awaited.iter().filter(|_| are_complete).for_each(Completion::note_seen);
        are_complete
    }

    fn wait_and_help(&'static self, awaited: &[Completion]) {
        for awaited in awaited.iter().filter(|awaited| !awaited.is_complete()) {
            let mut state = self.state.lock();
            while !awaited.is_complete() {
                if let Some(claim) = self.claim(&mut state, Some(awaited.stream())) {
                    self.run_slice(&mut state, claim);
                    continue;
                }
                self.dispatch(&mut state);
                let passed_over = self.offer.load(Ordering::Relaxed);
                let is_worth_a_look = |offer| awaited.is_complete() || offer != NO_OFFER && offer != passed_over;
                if !self.spin_until(&mut state, is_worth_a_look) && !awaited.is_complete() {
                    self.completed.wait(&mut state);
                }
            }
            self.dispatch(&mut state);
        }
    }

    /// Fails with the oldest unreported fault of the streams that `is_ours` picks, and forgets their others.
    pub fn take_fault(&self, is_ours: impl Fn(StreamId) -> bool) -> Result<()> {
        let mut state = self.state.lock();
        let ours = state.unreported_faults.extract_if(.., |(stream, _)| is_ours(*stream));
        ours.reduce(|oldest, _| oldest).map_or(Ok(()), |(_, fault)| Err(fault.into()))
    }

    /// Finds threads for whatever has become ready.
    fn dispatch(&'static self, state: &mut State) {
        self.dispatch_host_function(state);
        if state.is_held() {
            return self.start_watchdog(state);
        }
        let offer = state.tasks.next_launch().filter(|_| state.seated < self.cores);
        self.offer.store(offer.unwrap_or(NO_OFFER), Ordering::Relaxed);
        if offer.is_some() && state.searching == 0 {
            state.searching += 1;
            state.workers += 1;
            if state.workers <= self.cores {
                self.pool().spawn(|| self.work());
            } else {
                // The pool's threads are held by blocks that have stepped aside.
                thread::spawn(|| self.work());
            }
        }
    }

    fn pool(&self) -> &ThreadPool {
        let builder =
            || ThreadPoolBuilder::new().num_threads(self.cores).thread_name(|index| format!("hipemu-{index}"));
        self.pool.get_or_init(|| builder().build().expect("the system refused to start worker threads"))
    }

    fn work(&'static self) {
        let mut state = self.state.lock();
        let mut may_spin = true;
        loop {
            if let Some(claim) = self.claim(&mut state, None) {
                state.searching -= 1;
                self.run_slice(&mut state, claim);
                state.searching += 1;
                may_spin = true;
            } else if may_spin && state.searching == 1 {
                self.offer.store(NO_OFFER, Ordering::Relaxed);
                may_spin = self.spin_until(&mut state, |offer| offer != NO_OFFER && self.is_still_offered(offer));
            } else {
                break;
            }
        }
        state.searching -= 1;
        state.workers -= 1;
    }

    /// Returns whether `is_done` came to accept the offer. It spins only on a core that has nothing better to do, and
    /// only while launches keep coming.
    fn spin_until(&self, state: &mut Locked, is_done: impl Fn(u64) -> bool) -> bool {
        let has_spare_core = state.seated < self.cores && self.cores > 1;
        has_spare_core
            && MutexGuard::unlocked(state, || {
                let (mut latest, mut since) = (NO_OFFER, Instant::now());
                while since.elapsed() < SPIN {
                    let offer = self.offer.load(Ordering::Relaxed);
                    if is_done(offer) {
                        return true;
                    }
                    if offer > latest {
                        (latest, since) = (offer, Instant::now());
                    }
                    std::hint::spin_loop();
                }
                false
            })
    }

    fn is_still_offered(&self, offer: u64) -> bool {
        let start = Instant::now();
        while start.elapsed() < GRACE {
            std::hint::spin_loop();
        }
        self.offer.load(Ordering::Relaxed) == offer
    }

    fn claim(&self, state: &mut State, stream: Option<StreamId>) -> Option<Claim> {
        if state.seated < self.cores && !state.is_held() { state.tasks.claim(stream, self.cores) } else { None }
    }

    /// Returns whether the slice's last block has ended.
    fn run_slice(&'static self, state: &mut Locked, claim: Claim) -> bool {
        let key = claim.key;
        state.seated += 1;
        self.dispatch(state);
        let mut outcome = MutexGuard::unlocked(state, || self.execute(claim));
        if let Some(limit) = self.timeout {
            state.tasks.job(key).enforce(limit, &mut outcome);
        }
        let has_ended = !matches!(outcome.progress, Ok(Progress::Parked(_)));
        // Reporting lets go of the lock. Until this slice is settled, no other can end the launch without its fault.
        if let Err(fault) = &outcome.progress
            && state.tasks.fail(key)
        {
            self.report(state, key, fault.clone());
        }
        state.seated -= 1;
        state.tasks.settle(key, outcome);
        if let Some(job) = state.tasks.take_finished_job(key) {
            // What the kernel owns is released before anyone learns that it has finished.
            MutexGuard::unlocked(state, || drop(catch_unwind(AssertUnwindSafe(|| drop(job)))));
            self.complete(state, key);
        }
        self.dispatch_host_function(state);
        has_ended
    }

    fn execute(&'static self, Claim { key, launch, kernel, slice, observed, seed }: Claim) -> Outcome {
        let _environment = float_environment::enter_default();
        let start = Instant::now();
        let mut batch = Batch { scheduler: self, key, launch, blocks: 0..0, taken: 0, observed, seed };
        let progress = catch_unwind(AssertUnwindSafe(|| match slice {
            Slice::Start(blocks) => {
                if let Some(observed) = batch.observed.as_ref().filter(|_| blocks.start == 0) {
                    kernel.touches().into_iter().for_each(|touch| observed.touches(touch));
                }
                batch.blocks = blocks;
                kernel.run(&mut batch)
            }
            Slice::Resume(block) => block.resume(),
        }));
        let progress: Result<Progress, Fault> =
            progress.unwrap_or_else(|panic| Err(Fault::from_panic(kernel.name(), &*panic)));
        Outcome { progress, started: batch.taken, unstarted: batch.blocks, time: start.elapsed() }
    }

    fn report(&self, state: &mut Locked, key: TaskKey, fault: Fault) {
        if let Some(hooks) = HOOKS.get() {
            MutexGuard::unlocked(state, || (hooks.on_fault)(&fault));
        }
        let stream = state.tasks.stream_of(key);
        state.unreported_faults.push((stream, fault));
    }

    fn complete(&self, state: &mut State, key: TaskKey) {
        if state.tasks.complete(key) {
            self.completed.notify_all();
        }
    }
}

/// The indices of the blocks that one call of [`Kernel::run`] may start, in rising order.
pub struct Batch {
    scheduler: &'static Scheduler,
    key: TaskKey,
    launch: u64,
    blocks: Range<u64>,
    taken: u64,
    observed: Option<Observed>,
    seed: Option<u64>,
}

impl Batch {
    /// Tells this run of the kernel from every other. No block is started twice under one id.
    pub fn launch_id(&self) -> u64 {
        self.launch
    }

    pub fn observed(&self) -> Option<&Observed> {
        self.observed.as_ref()
    }

    /// Under `--seed`, what is to decide the order within these blocks.
    pub fn seed(&self) -> Option<u64> {
        self.seed
    }

    /// The blocks that have not been taken.
    pub fn remaining(&self) -> Range<u64> {
        self.blocks.clone()
    }

    /// Takes up to `count` blocks at once, for a kernel that runs neighbours as one loop.
    #[inline]
    pub fn next_blocks(&mut self, count: u64) -> Range<u64> {
        let blocks = split_off_front(&mut self.blocks, count);
        self.taken += blocks.end - blocks.start;
        blocks
    }

    /// Lets other work have this thread's core while the current block waits in `wait`. Blocks that cannot be parked
    /// call it instead. The rest of the batch goes back to the scheduler, since it may be what the block waits for.
    pub fn step_aside<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        struct Return(&'static Scheduler);
        impl Drop for Return {
            fn drop(&mut self) {
                let mut state = self.0.state.lock();
                state.seated += 1;
                state.seeded.iter_mut().for_each(|seeded| seeded.stepped_aside -= 1);
            }
        }

        let mut state = self.scheduler.state.lock();
        state.seated -= 1;
        state.seeded.iter_mut().for_each(|seeded| seeded.stepped_aside += 1);
        state.tasks.give_back(self.key, std::mem::take(&mut self.blocks));
        self.scheduler.dispatch(&mut state);
        drop(state);
        let _return = Return(self.scheduler);
        wait()
    }

    /// Whether another block of this launch has failed, so that waiting for it is in vain.
    pub fn is_cancelled(&self) -> bool {
        self.scheduler.state.lock().tasks.has_failed(self.key)
    }
}

impl Iterator for Batch {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        self.blocks.next().inspect(|_| self.taken += 1)
    }
}
