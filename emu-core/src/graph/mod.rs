//! Graphs: operations with explicit dependencies, built once and launched many times.

mod exec;
mod memory;
mod pool;
mod update;
mod user_object;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use indexmap::IndexSet;
use parking_lot::Mutex;

pub use self::exec::{GraphExec, Snapshot};
pub use self::memory::GraphMemory;
pub(crate) use self::memory::Lease;
pub use self::pool::GraphPool;
pub use self::update::{MayBecome, Mismatch};
use self::user_object::Claims;
pub use self::user_object::UserObject;
use crate::error::require;
use crate::{Error, Operation, Result};

/// Names a node within its graph. Only the copies of that node in clones share the id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u64);

impl From<NodeId> for u64 {
    fn from(id: NodeId) -> Self {
        id.0
    }
}

pub struct Graph {
    dag: Mutex<Dag>,
    claims: Claims,
    is_clone: bool,
    was_instantiated: AtomicBool,
}

#[derive(Clone, Default)]
struct Dag {
    nodes: BTreeMap<NodeId, Node>,
}

#[derive(Clone)]
struct Node {
    operation: Operation,
    dependencies: IndexSet<NodeId>,
    dependents: IndexSet<NodeId>,
    /// The graph of a child node, once it has been opened. From then on it outranks the operation's snapshot.
    child: Option<Arc<Graph>>,
}

const NO_SUCH_NODE: Error = Error::InvalidValue("the node is not in this graph");

impl Graph {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            dag: Mutex::default(),
            claims: Claims::default(),
            is_clone: false,
            was_instantiated: false.into(),
        })
    }

    /// An independent graph with the same nodes and edges, and one reference to each user object.
    pub fn duplicate(&self) -> Result<Arc<Self>> {
        let mut dag = self.dag.lock().clone();
        if dag.has_memory_nodes() {
            return Err(Error::NotSupported("cloning a graph with memory nodes"));
        }
        for child in dag.nodes.values_mut().filter_map(|node| node.child.as_mut()) {
            *child = child.duplicate()?;
        }
        Ok(Self::copy_of(dag, &self.claims))
    }

    fn copy_of(dag: Dag, claims: &Claims) -> Arc<Self> {
        Arc::new(Self { dag: Mutex::new(dag), claims: claims.share(), is_clone: true, was_instantiated: false.into() })
    }

    pub fn is_clone(&self) -> bool {
        self.is_clone
    }

    pub fn contains(&self, id: NodeId) -> bool {
        self.dag.lock().nodes.contains_key(&id)
    }

    /// Freezes the graph as it is now. It fails if the dependencies form a cycle.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        Snapshot::new(&self.dag.lock(), &self.claims).map(Arc::new)
    }

    pub fn instantiate(self: &Arc<Self>) -> Result<Arc<GraphExec>> {
        let snapshot = self.snapshot()?;
        if self.was_instantiated.swap(true, Ordering::Relaxed) && self.dag.lock().has_memory_nodes() {
            return Err(Error::NotSupported("instantiating a graph with memory nodes twice"));
        }
        Ok(GraphExec::new(self, snapshot))
    }

    pub fn add_node(&self, operation: Operation, dependencies: &[NodeId]) -> Result<NodeId> {
        static ADDED: AtomicU64 = AtomicU64::new(0);
        let mut dag = self.dag.lock();
        let distinct: IndexSet<_> = dependencies.iter().copied().collect();
        require(distinct.len() == dependencies.len(), "a dependency is listed twice")?;
        dependencies.iter().try_for_each(|&dependency| dag.node(dependency).map(drop))?;
        let id = NodeId(ADDED.fetch_add(1, Ordering::Relaxed));
        dag.insert(id, Node::new(operation, distinct));
        Ok(id)
    }

    /// Removes a node with its edges.
    pub fn remove_node(&self, id: NodeId) -> Result<()> {
        let mut dag = self.dag.lock();
        if dag.node(id)?.is_memory_node() {
            return Err(Error::NotSupported("removing a memory node"));
        }
        let node = dag.nodes.remove(&id).ok_or(NO_SUCH_NODE)?;
        for &dependency in &node.dependencies {
            dag.node(dependency)?.dependents.swap_remove(&id);
        }
        for &dependent in &node.dependents {
            dag.node(dependent)?.dependencies.swap_remove(&id);
        }
        // A child graph can run user code as it goes.
        drop(dag);
        Ok(())
    }

    /// Makes `to` wait for `from`.
    pub fn add_edge(&self, from: NodeId, to: NodeId) -> Result<()> {
        let mut dag = self.dag.lock();
        require(from != to, "a node cannot depend on itself")?;
        dag.node(to)?;
        require(dag.node(from)?.dependents.insert(to), "the edge exists already")?;
        dag.node(to)?.dependencies.insert(from);
        Ok(())
    }

    pub fn remove_edge(&self, from: NodeId, to: NodeId) -> Result<()> {
        let mut dag = self.dag.lock();
        require(dag.node(from)?.dependents.swap_remove(&to), "there is no such edge")?;
        dag.node(to)?.dependencies.swap_remove(&from);
        Ok(())
    }

    pub fn operation(&self, id: NodeId) -> Result<Operation> {
        Ok(self.dag.lock().node(id)?.operation.clone())
    }

    /// Returns the child graph that the node no longer runs, if that had been opened.
    pub fn set_operation(&self, id: NodeId, mut operation: Operation) -> Result<Option<Arc<Self>>> {
        let mut dag = self.dag.lock();
        let node = dag.node(id)?;
        // The old operation can run user code as it goes, so it outlives the lock.
        std::mem::swap(&mut node.operation, &mut operation);
        Ok(node.child.take())
    }

    /// Opens the graph that a child node runs. Changing it changes this graph, and not the one that it was copied from.
    pub fn child(&self, id: NodeId) -> Result<Arc<Self>> {
        match self.dag.lock().node(id)? {
            Node { operation: Operation::Graph(snapshot), child, .. } => {
                Ok(child.get_or_insert_with(|| snapshot.thaw()).clone())
            }
            _ => Err(Error::InvalidValue("the node is no child graph")),
        }
    }

    /// What [`child`](Self::child) has returned for a node, if it has been asked.
    pub fn opened_child(&self, id: NodeId) -> Option<Arc<Self>> {
        self.dag.lock().nodes.get(&id)?.child.clone()
    }

    /// In the order in which they were added.
    pub fn nodes(&self) -> Vec<NodeId> {
        self.dag.lock().nodes.keys().copied().collect()
    }

    pub fn roots(&self) -> Vec<NodeId> {
        self.dag.lock().roots()
    }

    /// Pairs of a node and one that waits for it.
    pub fn edges(&self) -> Vec<(NodeId, NodeId)> {
        let dag = self.dag.lock();
        dag.nodes.iter().flat_map(|(&from, node)| node.dependents.iter().map(move |&to| (from, to))).collect()
    }

    pub fn dependencies(&self, id: NodeId) -> Result<Vec<NodeId>> {
        Ok(self.dag.lock().node(id)?.dependencies.iter().copied().collect())
    }

    pub fn dependents(&self, id: NodeId) -> Result<Vec<NodeId>> {
        Ok(self.dag.lock().node(id)?.dependents.iter().copied().collect())
    }

    /// Makes `count` of the object's existing references the graph's, to be released when it is destroyed.
    pub fn claim(&self, object: &Arc<UserObject>, count: u32) {
        self.claims.add(object, count);
    }

    /// Releases `count` references. It does nothing if this graph never claimed the object.
    pub fn release(&self, object: &Arc<UserObject>, count: u32) {
        self.claims.release(object, count);
    }
}

impl Node {
    fn new(operation: Operation, dependencies: IndexSet<NodeId>) -> Self {
        Self { operation, dependencies, dependents: IndexSet::new(), child: None }
    }

    fn is_memory_node(&self) -> bool {
        matches!(self.operation.bare(), Operation::Allocate(_) | Operation::Free(_))
    }
}

impl Dag {
    /// The node's dependencies must be here already.
    fn insert(&mut self, id: NodeId, node: Node) {
        for &dependency in &node.dependencies {
            self.nodes.entry(dependency).and_modify(|earlier| earlier.dependents.extend([id]));
        }
        self.nodes.insert(id, node);
    }

    fn has_memory_nodes(&self) -> bool {
        self.nodes.values().any(Node::is_memory_node)
    }

    fn node(&mut self, id: NodeId) -> Result<&mut Node> {
        self.nodes.get_mut(&id).ok_or(NO_SUCH_NODE)
    }

    fn roots(&self) -> Vec<NodeId> {
        self.nodes.iter().filter(|(_, node)| node.dependencies.is_empty()).map(|(&id, _)| id).collect()
    }
}
