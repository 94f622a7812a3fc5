//! Changing an executable graph as a whole, and switching its nodes off and on.

use emu_core::{Graph, GraphExec, Mismatch, Operation};

use super::Node;
use super::nodes::{NodeParams, keeps_direction};
use crate::prelude::*;

#[hip_api]
fn hipGraphExecUpdate(
    executable: Handle<GraphExec>,
    graph: Handle<Graph>,
    culprit: Out<Handle<Node>>,
    result: Out<hipGraphExecUpdateResult>,
) -> Result<()> {
    culprit.check().and(result.check())?;
    let (executable, newer) = (executable.get()?, graph.get()?);
    let Err(mismatch) = executable.update(&*newer.snapshot()?, may_become) else {
        return result.set(hipGraphExecUpdateSuccess);
    };
    let (verdict, node) = match mismatch {
        Mismatch::NodeCount => (hipGraphExecUpdateErrorTopologyChanged, Handle::default()),
        Mismatch::Dependencies(id) => (hipGraphExecUpdateErrorTopologyChanged, graph.node(id)),
        Mismatch::NodeType(id) => (hipGraphExecUpdateErrorNodeTypeChanged, graph.node(id)),
        Mismatch::Parameters(id) if matches!(newer.operation(id)?.bare(), Operation::Kernel(_)) => {
            (hipGraphExecUpdateErrorUnsupportedFunctionChange, graph.node(id))
        }
        Mismatch::Parameters(id) => (hipGraphExecUpdateErrorParametersChanged, graph.node(id)),
    };
    result.set(verdict).and(culprit.set(node))?;
    Err(hipErrorGraphExecUpdateFailure.because(format!("{verdict:?} at {node:?}")))
}

fn may_become(old: &Operation, new: &Operation) -> bool {
    match (old.note(), new.note()) {
        (Some(NodeParams::Kernel(old)), Some(NodeParams::Kernel(new))) => old.device == new.device,
        _ => keeps_direction(old, new),
    }
}

#[hip_api]
fn hipGraphNodeSetEnabled(executable: Handle<GraphExec>, node: Handle<Node>, is_enabled: u32) -> Result<()> {
    let (executable, id) = executable.with_node(node)?;
    Ok(executable.set_enabled(id, is_enabled != 0)?)
}

#[hip_api]
fn hipGraphNodeGetEnabled(executable: Handle<GraphExec>, node: Handle<Node>, is_enabled: Out<u32>) -> Result<()> {
    let (executable, id) = executable.with_node(node)?;
    is_enabled.set(executable.is_enabled(id)?.into())
}
