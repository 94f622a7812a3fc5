//! Threads that act when signals reach a value.

use std::sync::Once;
use std::time::Duration;

use crate::prelude::*;
use crate::signal::{ANY_CHANGE, Condition, Signal};

/// The program's handlers may block, so they have a thread to themselves.
static HANDLERS: Watcher = Watcher::new();

struct Watch {
    is_due: Box<dyn Fn() -> bool + Send>,
    /// Returns whether to go on watching.
    act: Box<dyn FnMut() -> bool + Send>,
}

pub struct Watcher {
    watches: Mutex<Vec<Watch>>,
    thread: Once,
}

impl Watcher {
    pub const fn new() -> Self {
        Self { watches: Mutex::new(Vec::new()), thread: Once::new() }
    }

    pub fn add(&'static self, is_due: impl Fn() -> bool + Send + 'static, act: impl FnMut() -> bool + Send + 'static) {
        self.thread.call_once(|| start_thread(|| self.serve()));
        self.watches.lock().push(Watch { is_due: Box::new(is_due), act: Box::new(act) });
        ANY_CHANGE.ring();
    }

    fn serve(&self) {
        loop {
            let mut due = Vec::new();
            ANY_CHANGE.sleep_until(|| !self.watches.lock().is_empty());
            ANY_CHANGE.wait_until(Duration::MAX, || {
                due.extend(self.watches.lock().extract_if(.., |watch| (watch.is_due)()));
                !due.is_empty()
            });
            due.retain_mut(|watch| (watch.act)());
            self.watches.lock().append(&mut due);
        }
    }
}

pub fn start_thread(body: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().name("hipemu-hsa".into()).spawn(body).expect("the system refused to start a thread");
}

#[hsa_api]
fn hsa_amd_signal_async_handler(
    handle: u64,
    condition: Condition,
    wanted: i64,
    handler: Option<extern "C" fn(i64, Data) -> bool>,
    data: Data,
) -> Result {
    let (signal, handler) = (Signal::at(handle)?, handler.ok_or(Status::ERROR_INVALID_ARGUMENT)?);
    HANDLERS.add(move || condition.holds(signal.value(), wanted), move || handler(signal.value(), data));
    Ok(())
}
