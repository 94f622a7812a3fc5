//! The calls that take a node of any type, described by a tag and a union.

use std::mem::offset_of;

use emu_core::{Graph, GraphExec, Operation};

use super::Node;
use super::memory::{allocation, release};
use super::nodes::{add, host_operation, replace, replace_in};
use super::objects::{child_operation, event_of, hipGraphExecChildGraphNodeSetParams};
use crate::api::fill::Memset;
use crate::api::interop;
use crate::api::launch::kernel_operation;
use crate::api::memcpy::Memcpy;
use crate::prelude::*;

#[hip_api]
fn hipGraphAddNode(
    node: Out<Handle<Node>>,
    graph: Handle<Graph>,
    dependencies: In<Handle<Node>>,
    count: usize,
    params: Untyped,
) -> Result<()> {
    add(node, graph, dependencies, count, || match split(params)? {
        (hipGraphNodeTypeMemAlloc, member) => allocation(member),
        (hipGraphNodeTypeMemFree, member) => release(member.get()?),
        (kind, member) => changeable_operation(kind, member),
    })
}

#[hip_api]
fn hipGraphNodeSetParams(node: Handle<Node>, params: Untyped) -> Result<()> {
    let (kind, member) = split(params)?;
    replace(node, || changeable_operation(kind, member))
}

#[hip_api]
fn hipGraphExecNodeSetParams(executable: Handle<GraphExec>, node: Handle<Node>, params: Untyped) -> Result<()> {
    match split(params)? {
        (hipGraphNodeTypeGraph, member) => hipGraphExecChildGraphNodeSetParams(executable, node, member.get()?),
        (kind, member) => replace_in(executable, node, || changeable_operation(kind, member)),
    }
}

/// The tag of a `hipGraphNodeParams`, and its union.
fn split(params: Untyped) -> Result<(hipGraphNodeType, Untyped)> {
    Ok((params.get()?, params.skip(offset_of!(hipGraphNodeParams, reserved1))))
}

fn changeable_operation(kind: hipGraphNodeType, member: Untyped) -> Result<Operation> {
    match kind {
        hipGraphNodeTypeEmpty => Ok(Operation::Empty),
        hipGraphNodeTypeKernel => kernel_operation(member.get()?),
        hipGraphNodeTypeMemcpy => Memcpy::boxed(member.get::<hipMemcpyNodeParams>()?.copyParams)?.operation(),
        hipGraphNodeTypeMemset => Memset::flat(member.get()?).operation(),
        hipGraphNodeTypeHost => host_operation(member.get()?),
        hipGraphNodeTypeGraph => child_operation(member.get()?),
        hipGraphNodeTypeWaitEvent => event_of(member.get()?).map(Operation::Wait),
        hipGraphNodeTypeEventRecord => event_of(member.get()?).map(Operation::Record),
        hipGraphNodeTypeMemAlloc | hipGraphNodeTypeMemFree => {
            Err(emu_core::Error::NotSupported("changing a memory node").into())
        }
        hipGraphNodeTypeExtSemaphoreSignal | hipGraphNodeTypeExtSemaphoreWait => {
            Err(interop::refusal("External semaphores"))
        }
        _ => Err(invalid("the union has no member for this type of node")),
    }
}
