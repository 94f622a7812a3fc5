//! The order that a device's streams impose on their commands.

use std::collections::{BTreeMap, BTreeSet};

use crate::scheduler::Completion;
use crate::stream::StreamId;
use crate::{Stream, StreamKind};

/// The last command of each stream that may still be busy.
#[derive(Default)]
pub(crate) struct Timeline {
    tails: BTreeMap<StreamId, Completion>,
    null_tail: Option<Completion>,
    /// Blocking streams with work that no command of the null stream waits for yet.
    ahead_of_null: BTreeSet<StreamId>,
}

impl Timeline {
    /// What must finish before `stream` counts as idle. The null stream answers for the blocking streams too.
    pub fn pending(&mut self, stream: &Stream) -> Vec<Completion> {
        if stream.kind() == StreamKind::Null {
            self.ahead_of_null.retain(|id| self.tails.get(id).is_some_and(|tail| !tail.is_past()));
        }
        let others = (stream.kind() == StreamKind::Null).then_some(&self.ahead_of_null).into_iter().flatten();
        let tails = others.copied().chain([stream.id()]).filter_map(|id| self.tails.get(&id));
        tails.filter(|tail| !tail.is_past()).cloned().collect()
    }

    /// What the next command of `stream` must wait for.
    pub fn predecessors(&mut self, stream: &Stream) -> Vec<Completion> {
        let mut predecessors = self.pending(stream);
        if stream.kind() == StreamKind::Blocking {
            predecessors.extend(self.null_tail.iter().filter(|tail| !tail.is_past()).cloned());
        }
        predecessors
    }

    /// Makes `command`, which follows [`predecessors`](Self::predecessors), the last of `stream`.
    pub fn append(&mut self, stream: &Stream, command: &Completion) {
        self.tails.insert(stream.id(), command.clone());
        match stream.kind() {
            StreamKind::Null => {
                self.null_tail = Some(command.clone());
                self.ahead_of_null.clear();
            }
            StreamKind::Blocking => drop(self.ahead_of_null.insert(stream.id())),
            StreamKind::NonBlocking => {}
        }
    }

    pub fn all_pending(&mut self) -> Vec<Completion> {
        self.tails.retain(|_, tail| !tail.is_past());
        self.tails.values().cloned().collect()
    }

    pub fn forget_if_idle(&mut self, stream: StreamId) {
        if self.tails.get(&stream).is_none_or(Completion::is_past) {
            self.tails.remove(&stream);
            self.ahead_of_null.remove(&stream);
        }
    }
}
