use std::any::Any;
use std::sync::{Arc, Once};

use crate::event::Record;
use crate::scheduler::{Completion, Submission, Work};
use crate::{Event, Fill, GraphMemory, Holder, Journal, Kernel, Signal, Snapshot, Transfer};

/// A function that runs on the host in stream order. It may block.
pub type HostFunction = Arc<dyn Fn() + Send + Sync>;

/// One command of a stream, or one node of a graph.
#[derive(Clone)]
pub enum Operation {
    Empty,
    Kernel(Arc<dyn Kernel>),
    Transfer(Arc<Transfer>),
    Fill(Arc<Fill>),
    Host(HostFunction),
    /// Runs them one after the other.
    Signals(Arc<[Signal]>),
    /// A whole graph, as one node of another.
    Graph(Arc<Snapshot>),
    /// Records the event at this point of each launch.
    Record(Arc<Event>),
    /// Waits for the record that the event has when the graph is launched.
    Wait(Arc<Event>),
    /// Gives the program this memory at each launch of an executable graph.
    Allocate(Arc<GraphMemory>),
    Free(Arc<GraphMemory>),
    /// Runs as the inner operation does. The note is the caller's own: a graph only hands it back.
    Noted(Arc<Operation>, Arc<dyn Any + Send + Sync>),
}

impl Operation {
    /// An operation can have several notes. This replaces the latest if that is of the same type.
    pub fn with_note<T: Any + Send + Sync>(self, note: T) -> Self {
        match self {
            Self::Noted(operation, latest) if latest.is::<T>() => Self::Noted(operation, Arc::new(note)),
            operation => Self::Noted(Arc::new(operation), Arc::new(note)),
        }
    }

    pub fn note<T: Any>(&self) -> Option<&T> {
        let Self::Noted(operation, note) = self else { return None };
        note.downcast_ref().or_else(|| operation.note())
    }

    /// The operation without its notes.
    pub fn bare(&self) -> &Self {
        if let Self::Noted(operation, _) = self { operation.bare() } else { self }
    }

    /// Adds its tasks, which follow `after`, and returns the last of them.
    pub(crate) fn submit(self, tasks: &mut Submission, after: &[Completion]) -> Completion {
        match self {
            Self::Empty => tasks.add(Work::Marker, after),
            Self::Allocate(memory) => {
                let point = tasks.add(Work::Marker, after);
                tasks
                    .observer()
                    .inspect(|it| it.allocated(memory.info(), memory.size(), Holder::Program, point.record()));
                point
            }
            Self::Kernel(kernel) => {
                static FIRST: Once = Once::new();
                FIRST.call_once(|| Journal::FirstLaunch.note(""));
                tasks.add(Work::grid(kernel), after)
            }
            Self::Transfer(transfer) => tasks.add(Work::grid(transfer), after),
            Self::Fill(fill) => tasks.add(Work::grid(fill), after),
            Self::Host(function) => tasks.add(Work::host(move || function()), after),
            Self::Signals(signals) => {
                tasks.add(Work::Host(Box::new(move |task| signals.iter().try_for_each(|it| it.run(task)))), after)
            }
            Self::Graph(graph) => graph.submit(tasks, after, &mut Vec::new()),
            Self::Record(event) => {
                let reached = tasks.add(event.arrival(), after);
                event.set_record(Record::Submitted(reached.clone()));
                reached
            }
            Self::Wait(event) => match (event.shared_wait().map_or(Work::Marker, Work::host), event.record()) {
                (work, Record::Submitted(reached)) => tasks.add(work, after.iter().chain([&reached])),
                (work, Record::Never | Record::Captured(_)) => tasks.add(work, after),
            },
            // The work ahead keeps the memory even if the graphs are destroyed meanwhile.
            Self::Free(memory) => {
                let address = memory.address();
                let point = tasks.add(Work::host(move || memory.pass_free()), after);
                tasks.observer().inspect(|observer| observer.freed(address, point.record()));
                point
            }
            Self::Noted(operation, _) => Arc::unwrap_or_clone(operation).submit(tasks, after),
        }
    }
}
