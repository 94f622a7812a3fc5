//! Giving an instantiated graph the parameters of another graph of the same shape.

use std::mem::discriminant;
use std::sync::Arc;

use super::Snapshot;
use crate::{NodeId, Operation};

/// Why an update was refused. The nodes are those of the newer graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    NodeCount,
    Dependencies(NodeId),
    NodeType(NodeId),
    Parameters(NodeId),
}

/// Says whether the first operation may be replaced by the second, which is of the same type.
pub type MayBecome = fn(&Operation, &Operation) -> bool;

impl Snapshot {
    /// A copy that runs the operations of `newer`, and keeps its own ids, edges and disabled nodes. Like AMD's runtime,
    /// this pairs nodes in topological order, and compares only the number of their dependencies.
    pub fn updated(&self, newer: &Self, may_become: MayBecome) -> Result<Arc<Self>, Mismatch> {
        if self.steps.len() != newer.steps.len() {
            return Err(Mismatch::NodeCount);
        }
        let mut updated = self.clone();
        for (step, (&id, new)) in updated.steps.values_mut().zip(&newer.steps) {
            if discriminant(step.operation.bare()) != discriminant(new.operation.bare()) {
                return Err(Mismatch::NodeType(id));
            } else if !may_become(&step.operation, &new.operation) {
                return Err(Mismatch::Parameters(id));
            } else if step.dependencies.len() != new.dependencies.len() {
                return Err(Mismatch::Dependencies(id));
            }
            step.operation = match (&step.operation, &new.operation) {
                (Operation::Graph(old), Operation::Graph(new)) => {
                    Operation::Graph(old.updated(new, may_become).map_err(|_| Mismatch::Parameters(id))?)
                }
                (_, new) => new.clone(),
            };
        }
        Ok(Arc::new(updated))
    }
}
