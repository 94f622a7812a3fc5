//! The threads that run host functions. A function may block, so it never waits for another to return: there are as
//! many threads as functions have run at once, and each lingers for the next.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::Duration;

use parking_lot::MutexGuard;

use super::{Scheduler, State};
use crate::Fault;

/// How long a thread without a function waits before it ends.
const LINGER: Duration = Duration::from_secs(1);

thread_local! {
    static IS_HOST_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Whether the caller is a host function, which must not wait for its own stream.
pub fn is_in_host_function() -> bool {
    IS_HOST_THREAD.get()
}

impl Scheduler {
    /// Finds a thread for the first ready function. That thread finds one for the next.
    pub(super) fn dispatch_host_function(&'static self, state: &mut State) {
        if self.is_seeded && !state.is_held() {
            state.tasks.release_host_functions();
        }
        if !state.tasks.has_ready_host_function() {
            return;
        }
        if state.spare_host_threads > 0 {
            self.host_function_is_ready.notify_one();
        } else {
            state.spare_host_threads += 1;
            let thread = thread::Builder::new().name("hipemu-host".into());
            thread.spawn(|| self.serve_host_functions()).expect("the system refused to start a thread");
        }
    }

    fn serve_host_functions(&'static self) {
        IS_HOST_THREAD.set(true);
        let mut state = self.state.lock();
        loop {
            while let Some((key, function)) = state.tasks.take_ready_host_function() {
                state.spare_host_threads -= 1;
                self.dispatch(&mut state);
                let observed = state.tasks.completion_of(key).observed().cloned();
                let call = AssertUnwindSafe(|| function(observed.as_ref()));
                let outcome = MutexGuard::unlocked(&mut state, || catch_unwind(call));
                let outcome = outcome.unwrap_or_else(|panic| Err(Fault::from_panic("host function".into(), &*panic)));
                if let Err(fault) = outcome {
                    self.report(&mut state, key, fault);
                }
                state.spare_host_threads += 1;
                self.complete(&mut state, key);
            }
            self.dispatch(&mut state);
            let has_lingered = self.host_function_is_ready.wait_for(&mut state, LINGER).timed_out();
            if has_lingered && !state.tasks.has_ready_host_function() {
                break;
            }
        }
        state.spare_host_threads -= 1;
    }
}
