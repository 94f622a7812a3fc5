//! An instantiated graph, and how it becomes tasks.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;

use super::{Claims, Dag, Graph, MayBecome, Mismatch, NO_SUCH_NODE, Node};
use crate::error::require;
use crate::scheduler::{Completion, Submission, Work};
use crate::{Error, NodeId, Operation, Result};

/// Child graphs are walked by recursion, and a few levels can multiply their nodes.
const MAX_DEPTH: u32 = 100;
const MAX_NODES: u64 = 1 << 24;

/// A graph that is ready to launch. Its launches run one after the other.
pub struct GraphExec(Mutex<Launches>);

struct Launches {
    origin: Weak<Graph>,
    snapshot: Arc<Snapshot>,
    last: Option<Completion>,
    frees_on_launch: bool,
    flags: u64,
}

/// A graph as it was at one moment.
#[derive(Clone)]
pub struct Snapshot {
    /// Each after its dependencies.
    pub(super) steps: IndexMap<NodeId, Step>,
    /// The indices of the steps that are memory nodes or child graphs, so that a launch need not search for them.
    memory_steps: Vec<usize>,
    claims: Arc<Claims>,
    /// Both count its child graphs too.
    depth: u32,
    node_count: u64,
}

#[derive(Clone)]
pub(super) struct Step {
    pub operation: Operation,
    /// Indices of earlier steps.
    pub dependencies: Vec<usize>,
    is_leaf: bool,
    is_enabled: bool,
}

impl GraphExec {
    pub(super) fn new(origin: &Arc<Graph>, snapshot: Arc<Snapshot>) -> Arc<Self> {
        let origin = Arc::downgrade(origin);
        Arc::new(Self(Mutex::new(Launches { origin, snapshot, last: None, frees_on_launch: false, flags: 0 })))
    }

    /// Only that graph's ids name its nodes, although those of a clone are the same.
    pub fn is_instance_of(&self, graph: &Graph) -> bool {
        std::ptr::eq(self.0.lock().origin.as_ptr(), graph)
    }

    /// Makes each launch free what the one before left allocated, where it would otherwise be refused.
    pub fn free_on_launch(&self) {
        self.0.lock().frees_on_launch = true;
    }

    /// They are the caller's own, and only reported back.
    pub fn set_flags(&self, flags: u64) {
        self.0.lock().flags = flags;
    }

    pub fn flags(&self) -> u64 {
        self.0.lock().flags
    }

    pub fn operation(&self, id: NodeId) -> Result<Operation> {
        Ok(self.snapshot().step(id)?.operation.clone())
    }

    /// Changes what a node does in later launches. The graph that it came from stays as it is.
    pub fn set_operation(&self, id: NodeId, operation: Operation) -> Result<()> {
        self.change_step(id, |step| step.operation = operation)
    }

    /// Only kernels, copies and fills can be asked.
    pub fn is_enabled(&self, id: NodeId) -> Result<bool> {
        let snapshot = self.snapshot();
        let step = snapshot.step(id)?;
        let has_switch =
            matches!(step.operation.bare(), Operation::Kernel(_) | Operation::Transfer(_) | Operation::Fill(_));
        require(has_switch, "only kernel, memcpy and memset nodes can be disabled").and(Ok(step.is_enabled))
    }

    /// A disabled node runs as an empty one, and keeps its parameters.
    pub fn set_enabled(&self, id: NodeId, is_enabled: bool) -> Result<()> {
        self.is_enabled(id)?;
        self.change_step(id, |step| step.is_enabled = is_enabled)
    }

    /// Changes later launches as [`Snapshot::updated`] does. A refused update changes nothing.
    pub fn update(&self, newer: &Snapshot, may_become: MayBecome) -> Result<(), Mismatch> {
        // The old snapshot can run user code as it goes, so it outlives the lock.
        let old = self.snapshot();
        self.0.lock().snapshot = old.updated(newer, may_become)?;
        Ok(())
    }

    fn change_step(&self, id: NodeId, change: impl FnOnce(&mut Step)) -> Result<()> {
        Arc::make_mut(&mut self.0.lock().snapshot).steps.get_mut(&id).map(change).ok_or(NO_SUCH_NODE)
    }

    /// Does the accounts of a launch's memory nodes, in their order. If it fails, none of them has allocated.
    pub(crate) fn lend_memory(&self) -> Result<()> {
        let launches = self.0.lock();
        let operations = launches.snapshot.memory_operations();
        let allocated = || {
            operations.iter().filter_map(|operation| match operation {
                Operation::Allocate(memory) => Some(memory),
                _ => None,
            })
        };
        let take_all_back = || allocated().for_each(|memory| memory.take_back());
        if launches.frees_on_launch {
            take_all_back();
        }
        require(
            !allocated().any(|memory| memory.is_lent()),
            "memory that the last launch allocated has not been freed",
        )?;
        for operation in &operations {
            match operation {
                Operation::Allocate(memory) => memory.lend().inspect_err(|_| take_all_back())?,
                Operation::Free(memory) => memory.take_back(),
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.0.lock().snapshot.clone()
    }

    pub(crate) fn submit(
        &self,
        tasks: &mut Submission,
        mut after: Vec<Completion>,
        downloads: &mut Vec<Completion>,
    ) -> Completion {
        let mut launches = self.0.lock();
        after.extend(launches.last.take());
        let done = launches.snapshot.submit(tasks, &after, downloads);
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
            let operation = match &node.child {
                Some(child) => Operation::Graph(child.snapshot()?),
                None => node.operation.clone(),
            };
            let step = Step { operation, dependencies, is_leaf: node.dependents.is_empty(), is_enabled: true };
            steps.insert(id, step);
        }
        require(steps.len() == dag.nodes.len(), "the graph has a cycle")?;
        let may_have_memory = |&index: &usize| {
            matches!(steps[index].operation.bare(), Operation::Allocate(_) | Operation::Free(_) | Operation::Graph(_))
        };
        let memory_steps = (0..steps.len()).filter(may_have_memory).collect();
        let children = || {
            steps
                .values()
                .filter_map(|step| if let Operation::Graph(child) = step.operation.bare() { Some(child) } else { None })
        };
        let depth = 1 + children().map(|child| child.depth).max().unwrap_or(0);
        let node_count = steps.len() as u64 + children().map(|child| child.node_count).sum::<u64>();
        if depth > MAX_DEPTH || node_count > MAX_NODES {
            return Err(Error::NotSupported(
                "a graph that is nested over 100 deep, or has over 2^24 nodes with its children",
            ));
        }
        Ok(Self { steps, memory_steps, claims: Arc::new(claims.share()), depth, node_count })
    }

    /// A graph that can be changed again, with the same ids.
    pub(super) fn thaw(&self) -> Arc<Graph> {
        let ids: Vec<_> = self.steps.keys().copied().collect();
        let mut dag = Dag::default();
        for (&id, step) in &self.steps {
            let dependencies: IndexSet<_> = step.dependencies.iter().map(|&index| ids[index]).collect();
            dag.insert(id, Node::new(step.effect().clone(), dependencies));
        }
        Graph::copy_of(dag, &self.claims)
    }

    /// Those of child graphs too.
    fn memory_operations(&self) -> Vec<&Operation> {
        let of_step = |&index: &usize| match self.steps[index].operation.bare() {
            Operation::Graph(child) => child.memory_operations(),
            operation => vec![operation],
        };
        self.memory_steps.iter().flat_map(of_step).collect()
    }

    fn step(&self, id: NodeId) -> Result<&Step> {
        self.steps.get(&id).ok_or(NO_SUCH_NODE)
    }

    /// Adds the tasks of every node, all following `after`, and returns the completion of the whole. Those of the
    /// copies to pageable memory are added to `downloads`.
    pub(crate) fn submit(
        &self,
        tasks: &mut Submission,
        after: &[Completion],
        downloads: &mut Vec<Completion>,
    ) -> Completion {
        let start = tasks.add(Work::Marker, after);
        let mut done: Vec<Completion> = Vec::with_capacity(self.steps.len());
        let mut after = Vec::new();
        for step in self.steps.values() {
            after.clear();
            after.extend(step.dependencies.iter().map(|&index| done[index].clone()));
            after.extend(step.dependencies.is_empty().then(|| start.clone()));
            done.push(step.submit(tasks, &after, downloads));
        }
        let leaves = self.steps.values().zip(&done).filter(|(step, _)| step.is_leaf).map(|(_, done)| done);
        // A launch keeps the user objects alive even if the executable is destroyed meanwhile.
        let end = if self.claims.is_empty() { Work::Marker } else { Work::dropping(self.claims.clone()) };
        tasks.add(end, leaves.chain([&start]))
    }
}

impl Step {
    fn effect(&self) -> &Operation {
        if self.is_enabled { &self.operation } else { &Operation::Empty }
    }

    fn submit(&self, tasks: &mut Submission, after: &[Completion], downloads: &mut Vec<Completion>) -> Completion {
        let operation = self.effect().bare();
        if let Operation::Graph(child) = operation {
            return child.submit(tasks, after, downloads);
        }
        let done = operation.clone().submit(tasks, after);
        if matches!(operation, Operation::Transfer(copy) if copy.destination_allocation.is_none()) {
            downloads.push(done.clone());
        }
        done
    }
}
