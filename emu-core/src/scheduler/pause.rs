//! Holding every kernel, copy and fill still for a moment.

use std::thread;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::Scheduler;

impl Scheduler {
    /// Calls `change` between slices. Unlike waiting for the devices, this works while a kernel waits for the caller.
    pub fn while_paused<T>(&'static self, change: impl FnOnce() -> T) -> T {
        struct Resume(&'static Scheduler);
        impl Drop for Resume {
            fn drop(&mut self) {
                let mut state = self.0.state.lock();
                state.seated -= self.0.cores;
                self.0.dispatch(&mut state);
            }
        }

        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let mut state = self.state.lock();
        // With every seat taken no slice starts.
        state.seated += self.cores;
        while state.seated > self.cores {
            MutexGuard::unlocked(&mut state, || thread::sleep(Duration::from_micros(50)));
        }
        drop(state);
        let _resume = Resume(self);
        change()
    }
}
