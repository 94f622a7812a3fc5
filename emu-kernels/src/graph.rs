//! Graphs of launches.

use std::sync::{Arc, Weak};

use emu_core::NodeId;

use crate::error::require;
use crate::{Gpu, Launch, Result};

/// Launches with explicit dependencies. Those that do not depend on each other run side by side.
///
/// ```
/// # use emu_kernels::{Gpu, Grid, Launch};
/// # let gpu = Gpu::open(0)?;
/// let (a, b) = (gpu.zeroed::<u32>(2)?, gpu.zeroed::<u32>(2)?);
/// let add = Grid::covering(2, 64).per_thread((a.each(), b.read()), |thread, (a, b)| *a += b[thread.index()]);
///
/// let graph = gpu.graph();
/// let set_a = graph.add(&Launch::upload(&a, [1, 2]), &[])?;
/// let set_b = graph.add(&Launch::fill(&b, 10), &[])?;
/// graph.add(&add, &[&set_a, &set_b])?;
///
/// let stream = gpu.stream();
/// stream.launch_graph(&graph.instantiate()?)?;
/// assert_eq!(stream.download(&a)?, [11, 12]);
/// # Ok::<(), emu_kernels::Error>(())
/// ```
pub struct Graph {
    pub(crate) gpu: Gpu,
    pub(crate) graph: Arc<emu_core::Graph>,
}

/// A launch in a graph, for later ones to depend on.
#[derive(Clone, Debug)]
pub struct Node {
    graph: Weak<emu_core::Graph>,
    id: NodeId,
}

/// A snapshot of a graph, for [`Stream::launch_graph`](crate::Stream::launch_graph).
#[derive(Clone)]
pub struct GraphExec {
    pub(crate) gpu: Gpu,
    pub(crate) executable: Arc<emu_core::GraphExec>,
}

impl Gpu {
    /// Makes an empty graph.
    pub fn graph(&self) -> Graph {
        Graph { gpu: *self, graph: emu_core::Graph::new() }
    }
}

impl Graph {
    /// Adds a node that runs `launch` once the nodes `after` are done.
    pub fn add(&self, launch: &Launch, after: &[&Node]) -> Result<Node> {
        let graph = Arc::downgrade(&self.graph);
        require(after.iter().all(|node| node.graph.ptr_eq(&graph)), || "a dependency is in another graph".into())?;
        let dependencies: Vec<_> = after.iter().map(|node| node.id).collect();
        Ok(Node { graph, id: self.graph.add_node(launch.prepare(self.gpu.device)?, &dependencies)? })
    }

    /// Freezes the graph as it is now.
    pub fn instantiate(&self) -> Result<GraphExec> {
        Ok(GraphExec { gpu: self.gpu, executable: self.graph.instantiate()? })
    }
}
