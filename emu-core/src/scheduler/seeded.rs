//! One repeatable schedule. Nothing runs until a host thread waits for it, and then that thread runs it, in an order
//! that the seed decides.

use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::tasks::TaskKey;
use super::{Completion, Locked, Scheduler, State};

/// How long a host function may take before it is thought to wait for other work.
const HOST_FUNCTION_TIME: Duration = Duration::from_millis(200);
/// A host that asks for nothing in so long may be watching memory, so workers take over until it next waits.
const NEGLECT: Duration = Duration::from_secs(2);
/// How many blocks in a row may fail to finish before the work that nobody waits for gets turns too.
const PATIENCE: u32 = 256;

pub(super) struct Seeded {
    pub random: Rng,
    is_neglected: bool,
    /// Blocks that wait on the thread that ran them, so that others must do the rest.
    pub stepped_aside: usize,
    last_turn: Instant,
    has_watchdog: bool,
    turns_in_vain: u32,
}

impl Seeded {
    pub fn new(seed: u64) -> Self {
        let (random, last_turn) = (Rng::with_seed(seed), Instant::now());
        Self { random, last_turn, is_neglected: false, stepped_aside: 0, has_watchdog: false, turns_in_vain: 0 }
    }
}

impl State {
    /// Whether work is kept for the threads that wait for it.
    pub(super) fn is_held(&self) -> bool {
        self.seeded.as_ref().is_some_and(|seeded| !seeded.is_neglected && seeded.stepped_aside == 0)
    }

    fn seeded(&mut self) -> &mut Seeded {
        self.seeded.as_mut().expect("only a seeded scheduler asks")
    }
}

impl Scheduler {
    pub(super) fn wait_in_seeded_order(&'static self, awaited: &[Completion]) {
        let mut state = self.state.lock();
        state.tasks.mark_needed(awaited);
        for awaited in awaited {
            while !awaited.is_complete() {
                self.take_turn(&mut state);
            }
        }
    }

    /// A program that keeps asking must get its answer, but need not get it at once.
    pub(super) fn advance_by_chance(&'static self, awaited: &[Completion]) {
        let mut state = self.state.lock();
        state.tasks.mark_needed(awaited);
        for _ in 0..(1 << state.seeded().random.u32(..10)) / 8 {
            if state.tasks.candidates(false).next().is_some() && !awaited.iter().all(Completion::is_complete) {
                self.take_turn(&mut state);
            }
        }
    }

    pub(super) fn start_watchdog(&'static self, state: &mut State) {
        if std::mem::replace(&mut state.seeded().has_watchdog, true) {
            return;
        }
        let watch = || loop {
            thread::sleep(NEGLECT / 8);
            let mut state = self.state.lock();
            if state.tasks.candidates(false).next().is_none() || state.seated > 0 {
                state.seeded().last_turn = Instant::now();
            } else if state.seeded().last_turn.elapsed() > NEGLECT {
                state.seeded().is_neglected = true;
                self.dispatch(&mut state);
            }
        };
        thread::Builder::new().name("hipemu-seed".into()).spawn(watch).expect("the system refused to start a thread");
    }

    fn take_turn(&'static self, state: &mut Locked) {
        (state.seeded().is_neglected, state.seeded().last_turn) = (false, Instant::now());
        let Some(key) = choose(state).filter(|_| state.seated < self.cores) else {
            self.completed.wait_for(state, Duration::from_millis(1));
            return;
        };
        let completion = state.tasks.completion_of(key);
        if state.tasks.release_host_function(key) {
            self.dispatch_host_function(state);
            self.completed.wait_while_for(state, |_| !completion.is_complete(), HOST_FUNCTION_TIME);
            return;
        }
        let State { tasks, seeded, .. } = &mut **state;
        let claim = tasks.claim_by_chance(key, &mut seeded.as_mut().expect("it chose").random);
        let has_finished_block = self.run_slice(state, claim);
        let seeded = state.seeded();
        seeded.turns_in_vain = if has_finished_block { 0 } else { seeded.turns_in_vain.saturating_add(1) };
    }
}

/// What is needed may be waiting, through memory, for what is not.
fn choose(state: &mut State) -> Option<TaskKey> {
    let is_choosy = state.seeded().turns_in_vain < PATIENCE && state.tasks.candidates(true).next().is_some();
    let candidates = Vec::from_iter(state.tasks.candidates(is_choosy));
    state.seeded().random.choice(candidates)
}
