//! An instantiated graph, and how it becomes tasks.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Claims, Dag};
use crate::error::require;
use crate::scheduler::{Completion, Submission, Work};
use crate::{Operation, Result};

/// A snapshot of a graph, ready to launch. Its launches run one after the other.
pub struct GraphExec {
    /// Each after its dependencies.
    steps: Vec<Step>,
    claims: Arc<Claims>,
    last_launch: Mutex<Option<Completion>>,
}

struct Step {
    operation: Operation,
    /// Indices of earlier steps.
    dependencies: Vec<usize>,
    is_leaf: bool,
}

impl GraphExec {
    pub(super) fn new(dag: &Dag, claims: &Claims) -> Result<Self> {
        let mut order = dag.roots();
        let mut position = HashMap::new();
        let mut placed_dependencies: HashMap<_, usize> = HashMap::new();
        let mut steps = Vec::new();
        while let Some(&id) = order.get(steps.len()) {
            let node = &dag.nodes[&id];
            for &dependent in &node.dependents {
                let placed = placed_dependencies.entry(dependent).or_default();
                *placed += 1;
                if *placed == dag.nodes[&dependent].dependencies.len() {
                    order.push(dependent);
                }
            }
            position.insert(id, steps.len());
            steps.push(Step {
                operation: node.operation.clone(),
                dependencies: node.dependencies.iter().map(|dependency| position[dependency]).collect(),
                is_leaf: node.dependents.is_empty(),
            });
        }
        require(steps.len() == dag.nodes.len(), "the graph has a cycle")?;
        Ok(Self { steps, claims: Arc::new(claims.share()), last_launch: Mutex::default() })
    }

    /// Adds one task per node, all following `after`, and returns the completion of the whole.
    pub(crate) fn submit(&self, tasks: &mut Submission, mut after: Vec<Completion>) -> Completion {
        let mut last_launch = self.last_launch.lock();
        after.extend(last_launch.take());
        let start = tasks.add(Work::Marker, &after);
        let mut done: Vec<Completion> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let dependencies = step.dependencies.iter().map(|&index| &done[index]);
            let first = step.dependencies.is_empty().then_some(&start);
            done.push(tasks.add(step.operation.clone().into(), dependencies.chain(first)));
        }
        let leaves = self.steps.iter().zip(&done).filter(|(step, _)| step.is_leaf).map(|(_, done)| done);
        // A launch keeps the user objects alive even if the executable is destroyed meanwhile.
        let end = if self.claims.is_empty() { Work::Marker } else { Work::dropping(self.claims.clone()) };
        last_launch.insert(tasks.add(end, leaves.chain([&start]))).clone()
    }
}
