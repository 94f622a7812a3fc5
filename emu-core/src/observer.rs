//! What the runtime tells a checker or a tracer. Without one, each place that would tell costs a test for null.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use crate::{AllocationInfo, Extent, Kernel, Options, Pitched};

/// Makes the observer for options that [want one](Options::wants_observer).
pub type MakeObserver = fn(&Options) -> Result<&'static dyn Observer, String>;

/// The observer's own record of a task, which the runtime only hands back.
pub type Record = Arc<dyn Any + Send + Sync>;

/// It is called with the runtime's locks held, so it must not call the runtime.
pub trait Observer: Send + Sync {
    /// `after` has every task that this one must follow, unless the host has seen it finish.
    fn submitted(&self, stream: u64, activity: Activity, after: Vec<Record>) -> Record;

    /// All that it follows has finished.
    fn ready(&self, task: &Record);

    /// For a task whose accesses are known beforehand, as it starts.
    fn touches(&self, task: &Record, touch: Touch);

    /// It has found once more that the word at `address` is not what it waits for.
    fn stalls(&self, task: &Record, address: u64);

    fn finished(&self, task: &Record);

    /// A host thread starts or stops waiting for tasks.
    fn host_waits(&self, is_waiting: bool);

    /// The host knows that it has finished.
    fn seen_finished(&self, task: &Record);

    /// The program gets the first `size` bytes of `memory`: at once, or at a point in a stream.
    fn allocated(&self, memory: &AllocationInfo, size: u64, holder: Holder, at: Option<&Record>);

    fn freed(&self, address: u64, at: Option<&Record>);

    /// These addresses now serve something new.
    fn recycled(&self, addresses: Range<u64>);

    /// Another process may use the memory at this address.
    fn shared(&self, address: u64);
}

#[derive(Clone, Copy)]
pub enum Activity<'a> {
    /// A point in a stream.
    Marker,
    Grid(&'a dyn Kernel),
    Host,
}

/// Who must free memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Program,
    /// A module or a Rust value, which has filled it too.
    Owner,
    /// A launch that is under way, and so is older than its memory.
    Launch,
}

#[derive(Clone, Copy, Debug)]
pub enum Touch {
    Copy {
        destination: Pitched,
        source: Pitched,
        extent: Extent,
    },
    Use {
        place: Pitched,
        extent: Extent,
        usage: Usage,
    },
    /// May do anything to the allocation that holds this address.
    Anything {
        address: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Read,
    Write,
    Atomic,
    /// Reads a word to learn that someone else has got somewhere.
    Await,
}

impl Touch {
    pub fn linear(addresses: Range<u64>, usage: Usage) -> Self {
        let extent = Extent::linear(addresses.end - addresses.start);
        Self::Use { place: Pitched::linear(addresses.start), extent, usage }
    }
}

/// A task, for whoever runs it and has something to tell about it.
#[derive(Clone)]
pub struct Observed {
    pub(crate) observer: &'static dyn Observer,
    pub record: Record,
}

impl Observed {
    pub fn touches(&self, touch: Touch) {
        self.observer.touches(&self.record, touch);
    }
}
