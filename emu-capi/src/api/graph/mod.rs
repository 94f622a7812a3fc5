//! Whole graphs: creating, cloning, instantiating and launching them. Their parts have a file each.

mod attributes;
mod batch;
mod dot;
mod driver;
mod edges;
mod generic;
mod memory;
mod nodes;
mod objects;
mod symbols;
mod update;

use emu_core::{Graph, GraphExec, NodeId};

pub use self::nodes::{NodeParams, host_operation};
use crate::boundary::handle::{Identity, object};
use crate::prelude::*;

/// What a `hipGraphNode_t` stands for. A node gets its handle when C first sees it.
pub struct Node {
    pub graph: Handle<Graph>,
    pub id: NodeId,
}

object!(Node, "node", null: hipErrorInvalidValue, stale: hipErrorInvalidValue,
    fn identity(&self) -> Identity {
        ((*self.graph).0, self.id.into())
    }
);

impl Handle<Graph> {
    pub fn node(self, id: NodeId) -> Handle<Node> {
        Handle::of(Arc::new(Node { graph: self, id }))
    }

    /// Destroys the handles of a node that has gone, and of its child graph.
    pub fn forget_node(self, id: NodeId, child: Option<Arc<Graph>>) -> Result<()> {
        Handle::find(&Node { graph: self, id }).map(Handle::destroy).transpose()?;
        forget_child(child)
    }

    /// Looks up an array of this graph's nodes.
    pub fn node_ids(self, nodes: In<Handle<Node>>, count: usize) -> Result<Vec<NodeId>> {
        let id_of = |index| {
            let node = nodes.at(index)?.get()?;
            require(*node.graph == *self, "the node belongs to another graph").and(Ok(node.id))
        };
        (0..count).map(id_of).collect()
    }
}

impl Handle<GraphExec> {
    /// Looks up an executable, and a node of the graph that it was instantiated from.
    pub fn with_node(self, node: Handle<Node>) -> Result<(Arc<GraphExec>, NodeId)> {
        let (executable, Node { graph, id }) = (self.get()?, &*node.get()?);
        require(executable.is_instance_of(&*graph.get()?), "the node belongs to another graph")?;
        Ok((executable, *id))
    }
}

/// Destroys the handles of a child graph that has gone.
fn forget_child(child: Option<Arc<Graph>>) -> Result<()> {
    child.and_then(|child| Handle::find(&*child)).map_or(Ok(()), hipGraphDestroy)
}

#[hip_api]
fn hipGraphCreate(graph: Out<Handle<Graph>>, flags: u32) -> Result<()> {
    require(flags == 0, "the flags must be 0")?;
    graph.set_with(|| Ok(Handle::created(Graph::new())))
}

#[hip_api]
pub fn hipGraphDestroy(graph: Handle<Graph>) -> Result<()> {
    graph.check()?;
    let doomed = graph.destroy().or_status(hipErrorIllegalState)?;
    doomed.nodes().into_iter().try_for_each(|id| graph.forget_node(id, doomed.opened_child(id)))
}

#[hip_api]
fn hipGraphClone(clone: Out<Handle<Graph>>, original: Handle<Graph>) -> Result<()> {
    clone.set_with(|| Ok(Handle::created(original.get()?.duplicate()?)))
}

#[hip_api]
fn hipGraphNodeFindInClone(node: Out<Handle<Node>>, original: Handle<Node>, clone: Handle<Graph>) -> Result<()> {
    let (id, graph) = (original.get()?.id, clone.get()?);
    require(graph.is_clone() && graph.contains(id), "the graph is no clone with a copy of this node")?;
    node.set_with(|| Ok(clone.node(id)))
}

/// Like AMD's runtime, this leaves the last three arguments alone.
#[hip_api]
fn hipGraphInstantiate(
    executable: Out<Handle<GraphExec>>,
    graph: Handle<Graph>,
    _failed_node: Address,
    _log: Address,
    _log_bytes: usize,
) -> Result<()> {
    hipGraphInstantiateWithFlags(executable, graph, 0)
}

#[hip_api]
fn hipGraphInstantiateWithFlags(executable: Out<Handle<GraphExec>>, graph: Handle<Graph>, flags: u64) -> Result<()> {
    let is_known =
        matches!(flags, 0 | hipGraphInstantiateFlagAutoFreeOnLaunch | hipGraphInstantiateFlagUseNodePriority);
    require(is_known, "the flags are unknown")?;
    executable.set_with(|| instantiate(graph, flags))
}

#[hip_api]
fn hipGraphInstantiateWithParams(
    executable: Out<Handle<GraphExec>>,
    graph: Handle<Graph>,
    params: Out<hipGraphInstantiateParams>,
) -> Result<()> {
    let given = executable.check().and(graph.check()).and(params.get())?;
    let outcome = match given.flags {
        hipGraphInstantiateFlagUpload => {
            StreamHandle(given.uploadStream.into()).get().and_then(|_| executable.set(instantiate(graph, given.flags)?))
        }
        hipGraphInstantiateFlagDeviceLaunch => executable.set_with(|| instantiate(graph, given.flags)),
        flags => hipGraphInstantiateWithFlags(executable, graph, flags),
    };
    let result_out = if outcome.is_ok() { hipGraphInstantiateSuccess } else { hipGraphInstantiateError };
    params.set(hipGraphInstantiateParams { result_out, errNode_out: Address::NULL, ..given }).and(outcome)
}

fn instantiate(graph: Handle<Graph>, flags: u64) -> Result<Handle<GraphExec>> {
    let instance = graph.get()?.instantiate()?;
    instance.set_flags(flags);
    if flags == hipGraphInstantiateFlagAutoFreeOnLaunch {
        instance.free_on_launch();
    }
    Ok(Handle::created(instance))
}

#[hip_api]
fn hipGraphExecGetFlags(executable: Handle<GraphExec>, flags: Out<u64>) -> Result<()> {
    flags.set(executable.get()?.flags())
}

#[hip_api]
fn hipGraphExecDestroy(executable: Handle<GraphExec>) -> Result<()> {
    executable.destroy().map(drop)
}

#[hip_api(per_thread_twin)]
fn hipGraphLaunch(executable: Handle<GraphExec>, stream: StreamHandle) -> Result<()> {
    let executable = executable.get()?;
    Ok(stream.get()?.launch(&executable)?)
}

/// Instantiation has already done all that can be done ahead, as in AMD's runtime.
#[hip_api]
fn hipGraphUpload(executable: Handle<GraphExec>, stream: StreamHandle) -> Result<()> {
    executable.check().and(stream.get()).and(executable.get()).map(drop)
}
