use std::any::Any;
use std::sync::Arc;

use crate::scheduler::Work;
use crate::{Fill, Kernel, Transfer};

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
    /// Runs as the inner operation does. The note is the caller's own: a graph only hands it back.
    Noted(Arc<Operation>, Arc<dyn Any + Send + Sync>),
}

impl Operation {
    pub fn with_note(self, note: impl Any + Send + Sync) -> Self {
        Self::Noted(Arc::new(self), Arc::new(note))
    }

    pub fn note<T: Any>(&self) -> Option<&T> {
        if let Self::Noted(_, note) = self { note.downcast_ref() } else { None }
    }
}

impl From<Operation> for Work {
    fn from(operation: Operation) -> Self {
        match operation {
            Operation::Empty => Self::Marker,
            Operation::Kernel(kernel) => Self::grid(kernel),
            Operation::Transfer(transfer) => Self::grid(transfer),
            Operation::Fill(fill) => Self::grid(fill),
            Operation::Host(function) => Self::Host(Box::new(move || function())),
            Operation::Noted(operation, _) => Arc::unwrap_or_clone(operation).into(),
        }
    }
}
