//! The shape of a graph: changing its edges, and listing them and its nodes.

use emu_core::{Graph, NodeId};

use super::Node;
use crate::prelude::*;

type Nodes = OutArray<Handle<Node>>;

#[hip_api]
fn hipGraphAddDependencies(
    graph: Handle<Graph>,
    from: In<Handle<Node>>,
    to: In<Handle<Node>>,
    count: usize,
) -> Result<()> {
    change_edges(graph, from, to, count, Graph::add_edge)
}

#[hip_api]
fn hipGraphRemoveDependencies(
    graph: Handle<Graph>,
    from: In<Handle<Node>>,
    to: In<Handle<Node>>,
    count: usize,
) -> Result<()> {
    change_edges(graph, from, to, count, Graph::remove_edge)
}

fn change_edges(
    handle: Handle<Graph>,
    from: In<Handle<Node>>,
    to: In<Handle<Node>>,
    count: usize,
    change: fn(&Graph, NodeId, NodeId) -> emu_core::Result<()>,
) -> Result<()> {
    let graph = handle.get()?;
    let mut edges = handle.node_ids(from, count)?.into_iter().zip(handle.node_ids(to, count)?);
    Ok(edges.try_for_each(|(from, to)| change(&graph, from, to))?)
}

#[hip_api]
fn hipGraphGetNodes(graph: Handle<Graph>, nodes: Nodes, count: Out<usize>) -> Result<()> {
    list(graph, [(nodes, graph.get()?.nodes())], count)
}

#[hip_api]
fn hipGraphGetRootNodes(graph: Handle<Graph>, nodes: Nodes, count: Out<usize>) -> Result<()> {
    list(graph, [(nodes, graph.get()?.roots())], count)
}

#[hip_api]
fn hipGraphGetEdges(graph: Handle<Graph>, from: Nodes, to: Nodes, count: Out<usize>) -> Result<()> {
    require(from.is_null() == to.is_null(), "give both arrays or neither")?;
    let (sources, targets) = graph.get()?.edges().into_iter().unzip();
    list(graph, [(from, sources), (to, targets)], count)
}

#[hip_api]
fn hipGraphNodeGetDependencies(node: Handle<Node>, nodes: Nodes, count: Out<usize>) -> Result<()> {
    let Node { graph, id } = *node.get()?;
    list(graph, [(nodes, graph.get()?.dependencies(id)?)], count)
}

#[hip_api]
fn hipGraphNodeGetDependentNodes(node: Handle<Node>, nodes: Nodes, count: Out<usize>) -> Result<()> {
    let Node { graph, id } = *node.get()?;
    list(graph, [(nodes, graph.get()?.dependents(id)?)], count)
}

/// Fills arrays of `count` places side by side, padding them with null, and says how many places were used. Without
/// arrays it says how many are needed.
fn list<const N: usize>(graph: Handle<Graph>, columns: [(Nodes, Vec<NodeId>); N], count: Out<usize>) -> Result<()> {
    let (first_array, length) = (columns[0].0, columns[0].1.len());
    if first_array.is_null() {
        return count.set(length);
    }
    let capacity = count.get()?;
    for (array, ids) in columns {
        let padding = std::iter::repeat(Handle::default());
        array.fill_from(ids.into_iter().map(|id| graph.node(id)).chain(padding).take(capacity))?;
    }
    count.set(length.min(capacity))
}
