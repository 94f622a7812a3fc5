//! An instantiated graph, and how it becomes tasks.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;

use super::{Claims, Dag, NO_SUCH_NODE};
use crate::error::require;
use crate::scheduler::{Completion, Submission, Work};
use crate::{NodeId, Operation, Result};

/// A graph that is ready to launch. Its launches run one after the other.
pub struct GraphExec(Mutex<Launches>);

struct Launches {
    snapshot: Arc<Snapshot>,
    last: Option<Completion>,
}

/// A graph as it was at one moment.
#[derive(Clone)]
pub struct Snapshot {
    /// Each after its dependencies.
    steps: IndexMap<NodeId, Step>,
    claims: Arc<Claims>,
}

#[derive(Clone)]
struct Step {
    operation: Operation,
    /// Indices of earlier steps.
    dependencies: Vec<usize>,
    is_leaf: bool,
}

impl GraphExec {
    pub(super) fn new(snapshot: Arc<Snapshot>) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Launches { snapshot, last: None })))
    }

    pub fn operation(&self, id: NodeId) -> Result<Operation> {
        Ok(self.0.lock().snapshot.steps.get(&id).ok_or(NO_SUCH_NODE)?.operation.clone())
    }

    /// Changes what a node does in later launches. The graph that it came from stays as it is.
    pub fn set_operation(&self, id: NodeId, operation: Operation) -> Result<()> {
        Arc::make_mut(&mut self.0.lock().snapshot).steps.get_mut(&id).ok_or(NO_SUCH_NODE)?.operation = operation;
        Ok(())
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.0.lock().snapshot.clone()
    }

    pub(crate) fn submit(&self, tasks: &mut Submission, mut after: Vec<Completion>) -> Completion {
        let mut launches = self.0.lock();
        after.extend(launches.last.take());
        let done = launches.snapshot.submit(tasks, &after);
        launches.last.insert(done).clone()
    }
}

impl Snapshot {
    pub(super) fn new(dag: &Dag, claims: &Claims) -> Result<Self> {
        let mut order = dag.roots();
        let mut placed_dependencies: HashMap<_, usize> = HashMap::new();
        let mut steps = IndexMap::new();
        while let Some(&id) = order.get(steps.len()) {
            let node = &dag.nodes[&id];
            for &dependent in &node.dependents {
                let placed = placed_dependencies.entry(dependent).or_default();
                *placed += 1;
                if *placed == dag.nodes[&dependent].dependencies.len() {
                    order.push(dependent);
                }
            }
            let dependencies = node.dependencies.iter().filter_map(|id| steps.get_index_of(id)).collect();
            let step = Step { operation: node.operation.clone(), dependencies, is_leaf: node.dependents.is_empty() };
            steps.insert(id, step);
        }
        require(steps.len() == dag.nodes.len(), "the graph has a cycle")?;
        Ok(Self { steps, claims: Arc::new(claims.share()) })
    }

    /// Adds the tasks of every node, all following `after`, and returns the completion of the whole.
    pub(crate) fn submit(&self, tasks: &mut Submission, after: &[Completion]) -> Completion {
        let start = tasks.add(Work::Marker, after);
        let mut done: Vec<Completion> = Vec::with_capacity(self.steps.len());
        let mut after = Vec::new();
        for step in self.steps.values() {
            after.clear();
            after.extend(step.dependencies.iter().map(|&index| done[index].clone()));
            after.extend(step.dependencies.is_empty().then(|| start.clone()));
            done.push(step.operation.clone().submit(tasks, &after));
        }
        let leaves = self.steps.values().zip(&done).filter(|(step, _)| step.is_leaf).map(|(_, done)| done);
        // A launch keeps the user objects alive even if the executable is destroyed meanwhile.
        let end = if self.claims.is_empty() { Work::Marker } else { Work::dropping(self.claims.clone()) };
        tasks.add(end, leaves.chain([&start]))
    }
}
