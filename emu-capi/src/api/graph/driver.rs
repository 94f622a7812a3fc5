//! Memcpy and memset nodes as the driver's interface describes them. Their addresses say all that a context would.

use emu_core::{Graph, GraphExec, Operation};

use super::Node;
use super::nodes::{add, operation_of, replace, replace_in};
use crate::api::copy_driver::DriverCopy;
use crate::api::fill::Memset;
use crate::api::memcpy::Memcpy;
use crate::prelude::*;

#[hip_api]
fn hipDrvGraphAddMemcpyNode(
    node: Out<Handle<Node>>,
    graph: Handle<Graph>,
    dependencies: In<Handle<Node>>,
    count: usize,
    params: DriverCopy,
    context: Address,
) -> Result<()> {
    context.check()?;
    add(node, graph, dependencies, count, || copy(params))
}

#[hip_api]
fn hipDrvGraphMemcpyNodeGetParams(node: Handle<Node>, params: Untyped) -> Result<()> {
    let given = operation_of(node)?.note::<HIP_MEMCPY3D>().copied();
    params.set(given.ok_or(invalid("the node was not described by a HIP_MEMCPY3D"))?)
}

#[hip_api]
fn hipDrvGraphMemcpyNodeSetParams(node: Handle<Node>, params: DriverCopy) -> Result<()> {
    replace(node, || copy(params))
}

#[hip_api]
fn hipDrvGraphExecMemcpyNodeSetParams(
    executable: Handle<GraphExec>,
    node: Handle<Node>,
    params: DriverCopy,
    _context: Address,
) -> Result<()> {
    replace_in(executable, node, || copy(params).or_status(hipErrorInvalidValue))
}

#[hip_api]
fn hipDrvGraphAddMemsetNode(
    node: Out<Handle<Node>>,
    graph: Handle<Graph>,
    dependencies: In<Handle<Node>>,
    count: usize,
    params: Untyped,
    _context: Address,
) -> Result<()> {
    add(node, graph, dependencies, count, || fill(params))
}

#[hip_api]
fn hipDrvGraphExecMemsetNodeSetParams(
    executable: Handle<GraphExec>,
    node: Handle<Node>,
    params: Untyped,
    _context: Address,
) -> Result<()> {
    replace_in(executable, node, || fill(params))
}

fn copy(params: DriverCopy) -> Result<Operation> {
    let params = params.get()?;
    Ok(Memcpy::driver(params)?.operation()?.with_note(params))
}

#[allow(non_snake_case)]
fn fill(params: Untyped) -> Result<Operation> {
    if !RELEASE.has_driver_memset_params {
        return Memset::flat(params.get()?).operation();
    }
    let HIP_MEMSET_NODE_PARAMS { dst, pitch, value, elementSize, width, height } = params.get()?;
    Memset::flat(hipMemsetParams { dst, pitch, value, elementSize, width, height }).operation()
}
