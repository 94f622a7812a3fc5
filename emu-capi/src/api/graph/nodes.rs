//! Adding and removing nodes, and reading and replacing what they do.

use std::borrow::Borrow;

use emu_core::{Graph, GraphExec, Operation};

use super::attributes::KernelAttributes;
use super::{Node, forget_child};
use crate::api::fill::Memset;
use crate::api::launch::kernel_operation;
use crate::api::memcpy::Memcpy;
use crate::code::KernelNode;
use crate::prelude::*;

/// The note on a node's operation: how C described it.
pub enum NodeParams {
    Kernel(KernelNode),
    Memcpy(hipMemcpy3DParms),
    Memset(hipMemsetParams),
    Host(hipHostNodeParams),
    Allocation(hipMemAllocNodeParams),
}

/// Declares the four calls of a type of node, given where its note has its parameters and how they make an operation.
macro_rules! node_type {
    ($params:ty: $note:pat => $stored:expr,
     $add:ident, $get:ident, $set:ident, $set_in_executable:ident, $operation:expr) => {
        #[hip_api]
        fn $add(
            node: Out<Handle<Node>>,
            graph: Handle<Graph>,
            dependencies: In<Handle<Node>>,
            count: usize,
            params: In<$params>,
        ) -> Result<()> {
            add(node, graph, dependencies, count, || params.get().and_then($operation))
        }

        #[hip_api]
        fn $get(node: Handle<Node>, params: Out<$params>) -> Result<()> {
            match operation_of(node)?.note() {
                Some($note) => params.set(*$stored),
                _ => Err(invalid(OTHER_TYPE)),
            }
        }

        #[hip_api]
        fn $set(node: Handle<Node>, params: In<$params>) -> Result<()> {
            replace(node, || params.get().and_then($operation))
        }

        #[hip_api]
        fn $set_in_executable(executable: Handle<GraphExec>, node: Handle<Node>, params: In<$params>) -> Result<()> {
            replace_in(executable, node, || params.get().and_then($operation))
        }
    };
}
pub(super) use node_type;

pub const OTHER_TYPE: &str = "the node is of another type";

node_type!(
    hipKernelNodeParams: NodeParams::Kernel(node) => node.borrow(),
    hipGraphAddKernelNode,
    hipGraphKernelNodeGetParams,
    hipGraphKernelNodeSetParams,
    hipGraphExecKernelNodeSetParams,
    kernel_operation
);
node_type!(
    hipMemcpy3DParms: NodeParams::Memcpy(params) => params,
    hipGraphAddMemcpyNode,
    hipGraphMemcpyNodeGetParams,
    hipGraphMemcpyNodeSetParams,
    hipGraphExecMemcpyNodeSetParams,
    |params| Memcpy::boxed(params)?.operation()
);
node_type!(
    hipMemsetParams: NodeParams::Memset(params) => params,
    hipGraphAddMemsetNode,
    hipGraphMemsetNodeGetParams,
    hipGraphMemsetNodeSetParams,
    hipGraphExecMemsetNodeSetParams,
    |params| Memset::flat(params).operation()
);
node_type!(
    hipHostNodeParams: NodeParams::Host(params) => params,
    hipGraphAddHostNode,
    hipGraphHostNodeGetParams,
    hipGraphHostNodeSetParams,
    hipGraphExecHostNodeSetParams,
    host_operation
);

#[hip_api]
fn hipGraphAddEmptyNode(
    node: Out<Handle<Node>>,
    graph: Handle<Graph>,
    dependencies: In<Handle<Node>>,
    count: usize,
) -> Result<()> {
    add(node, graph, dependencies, count, || Ok(Operation::Empty))
}

#[hip_api]
fn hipGraphAddMemcpyNode1D(
    node: Out<Handle<Node>>,
    graph: Handle<Graph>,
    dependencies: In<Handle<Node>>,
    count: usize,
    to: Address,
    from: Address,
    bytes: u64,
    kind: hipMemcpyKind,
) -> Result<()> {
    add(node, graph, dependencies, count, || linear_copy(to, from, bytes, kind))
}

#[hip_api]
fn hipGraphMemcpyNodeSetParams1D(
    node: Handle<Node>,
    to: Address,
    from: Address,
    bytes: u64,
    kind: hipMemcpyKind,
) -> Result<()> {
    require(to != from, "the copy's ends are the same")?;
    replace(node, || linear_copy(to, from, bytes, kind))
}

#[hip_api]
fn hipGraphExecMemcpyNodeSetParams1D(
    executable: Handle<GraphExec>,
    node: Handle<Node>,
    to: Address,
    from: Address,
    bytes: u64,
    kind: hipMemcpyKind,
) -> Result<()> {
    require(to != from, "the copy's ends are the same")?;
    replace_in(executable, node, || linear_copy(to, from, bytes, kind))
}

#[hip_api]
fn hipGraphNodeGetType(node: Handle<Node>, kind: Out<hipGraphNodeType>) -> Result<()> {
    kind.set(type_of(&operation_of(node)?))
}

#[hip_api]
fn hipGraphDestroyNode(node: Handle<Node>) -> Result<()> {
    let Node { graph, id } = *node.get()?;
    let child = graph.get()?.opened_child(id);
    graph.get()?.remove_node(id)?;
    graph.forget_node(id, child)
}

pub fn host_operation(params: hipHostNodeParams) -> Result<Operation> {
    let function = params.function.ok_or(invalid("the function is null"))?;
    Ok(Operation::Host(Arc::new(move || function(params.userData))).with_note(NodeParams::Host(params)))
}

/// Unlike `hipMemcpy`, a node must be told the true direction of a copy to or from pageable memory.
fn linear_copy(to: Address, from: Address, bytes: u64, kind: hipMemcpyKind) -> Result<Operation> {
    require(bytes > 0, "a memcpy node cannot be empty")?;
    let operation = Memcpy::linear(to, from, bytes, kind).operation()?;
    let true_kind = match [from, to].map(|end| runtime().memory().find(end.0)) {
        [None, Some(_)] => hipMemcpyHostToDevice,
        [Some(_), None] => hipMemcpyDeviceToHost,
        _ => kind,
    };
    require(kind == true_kind || kind == hipMemcpyDefault, "the direction does not match the addresses")?;
    Ok(operation)
}

pub fn add(
    node: Out<Handle<Node>>,
    graph: Handle<Graph>,
    dependencies: In<Handle<Node>>,
    count: usize,
    operation: impl FnOnce() -> Result<Operation>,
) -> Result<()> {
    node.set_with(|| {
        let (target, dependencies) = (graph.get()?, graph.node_ids(dependencies, count)?);
        Ok(graph.node(target.add_node(operation()?, &dependencies)?))
    })
}

pub fn replace(node: Handle<Node>, operation: impl FnOnce() -> Result<Operation>) -> Result<()> {
    let (old, new) = (operation_of(node)?, operation()?);
    require(type_of(&old) == type_of(&new), OTHER_TYPE)?;
    let Node { graph, id } = *node.get()?;
    forget_child(graph.get()?.set_operation(id, KernelAttributes::carry_over(&old, new)?)?)
}

pub fn replace_in(
    executable: Handle<GraphExec>,
    node: Handle<Node>,
    operation: impl FnOnce() -> Result<Operation>,
) -> Result<()> {
    let (executable, id) = executable.with_node(node)?;
    let (old, new) = (executable.operation(id)?, operation()?);
    require(type_of(&old) == type_of(&new), OTHER_TYPE)?;
    require(keeps_direction(&old, &new), "a copy cannot change its direction once it is instantiated")?;
    if let (Operation::Fill(old), Operation::Fill(new)) = (old.bare(), new.bare()) {
        require(old.allocation.device == new.allocation.device, "the memory is on another device")?;
        require(new.extent.height == 1 || new.extent == old.extent, "a 2-D fill cannot change its size any more")?;
    }
    Ok(executable.set_operation(id, KernelAttributes::carry_over(&old, new)?)?)
}

pub fn keeps_direction(old: &Operation, new: &Operation) -> bool {
    match (old.note(), new.note()) {
        (Some(NodeParams::Memcpy(old)), Some(NodeParams::Memcpy(new))) => old.kind == new.kind,
        _ => true,
    }
}

pub fn operation_of(node: Handle<Node>) -> Result<Operation> {
    let Node { graph, id } = *node.get()?;
    Ok(graph.get()?.operation(id)?)
}

fn type_of(operation: &Operation) -> hipGraphNodeType {
    match operation {
        Operation::Empty => hipGraphNodeTypeEmpty,
        Operation::Kernel(_) => hipGraphNodeTypeKernel,
        Operation::Transfer(_) => hipGraphNodeTypeMemcpy,
        Operation::Fill(_) => hipGraphNodeTypeMemset,
        Operation::Host(_) => hipGraphNodeTypeHost,
        Operation::Signals(_) => hipGraphNodeTypeBatchMemOp,
        Operation::Graph(_) => hipGraphNodeTypeGraph,
        Operation::Record(_) => hipGraphNodeTypeEventRecord,
        Operation::Wait(_) => hipGraphNodeTypeWaitEvent,
        Operation::Allocate(_) => hipGraphNodeTypeMemAlloc,
        Operation::Free(_) => hipGraphNodeTypeMemFree,
        Operation::Noted(operation, _) => type_of(operation),
    }
}
