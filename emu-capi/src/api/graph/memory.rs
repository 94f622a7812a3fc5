//! Nodes that allocate and free memory, and the pool behind them.

use bytemuck::Zeroable;
use emu_core::{Graph, GraphMemory, GraphPool, Operation};

use super::Node;
use super::nodes::{NodeParams, OTHER_TYPE, add, operation_of};
use crate::api::pool::{device_at, device_of};
use crate::prelude::*;

#[hip_api]
fn hipGraphAddMemAllocNode(
    node: Out<Handle<Node>>,
    graph: Handle<Graph>,
    dependencies: In<Handle<Node>>,
    count: usize,
    params: Out<hipMemAllocNodeParams>,
) -> Result<()> {
    add(node, graph, dependencies, count, || allocation(params.into()))
}

/// Writes the node's address into the `hipMemAllocNodeParams` that describes it.
pub fn allocation(params: Untyped) -> Result<Operation> {
    let mut given = hipMemAllocNodeParams { dptr: Address::NULL, ..params.get()? };
    params.set(given)?;
    let memory = GraphMemory::new(device_of(given.poolProps)?, given.bytesize, guests_of(&given)?)?;
    given.dptr = Address(memory.address());
    params.set(given)?;
    Ok(Operation::Allocate(memory).with_note(NodeParams::Allocation(given)))
}

fn guests_of(params: &hipMemAllocNodeParams) -> Result<Vec<usize>> {
    let mut guests = Vec::new();
    for index in 0..params.accessDescCount {
        let grant = params.accessDescs.at(index)?;
        if grant.flags != hipMemAccessFlagsProtNone {
            guests.push(device_at(grant.location)?.ordinal());
        }
    }
    Ok(guests)
}

#[hip_api]
fn hipGraphMemAllocNodeGetParams(node: Handle<Node>, params: Out<hipMemAllocNodeParams>) -> Result<()> {
    let operation = operation_of(node)?;
    params.set(match (operation.note(), &operation) {
        (Some(NodeParams::Allocation(given)), _) => *given,
        (_, Operation::Allocate(captured)) => describe(captured),
        _ => return Err(invalid(OTHER_TYPE)),
    })
}

fn describe(memory: &GraphMemory) -> hipMemAllocNodeParams {
    let location = hipMemLocation { kind: hipMemLocationTypeDevice, id: Ordinal::of(memory.device()) };
    hipMemAllocNodeParams {
        poolProps: hipMemPoolProps { allocType: hipMemAllocationTypePinned, location, ..Zeroable::zeroed() },
        bytesize: memory.size(),
        dptr: Address(memory.address()),
        ..Zeroable::zeroed()
    }
}

#[hip_api(alias = "hipDrvGraphAddMemFreeNode")]
fn hipGraphAddMemFreeNode(
    node: Out<Handle<Node>>,
    graph: Handle<Graph>,
    dependencies: In<Handle<Node>>,
    count: usize,
    address: Address,
) -> Result<()> {
    require(dependencies.is_null() || count > 0, "an empty list of dependencies must be null")?;
    add(node, graph, dependencies, count, || release(address))
}

pub fn release(address: Address) -> Result<Operation> {
    let memory = GraphMemory::at(runtime(), address.0)?;
    memory.claim_free_node()?;
    Ok(Operation::Free(memory))
}

#[hip_api]
fn hipGraphMemFreeNodeGetParams(node: Handle<Node>, address: Out<Address>) -> Result<()> {
    let Operation::Free(memory) = operation_of(node)? else { return Err(invalid(OTHER_TYPE)) };
    address.set(Address(memory.address()))
}

#[hip_api]
fn hipDeviceGetGraphMemAttribute(device: Ordinal, attribute: hipGraphMemAttributeType, bytes: Out<u64>) -> Result<()> {
    let usage = device.get()?.graph_pool().usage();
    bytes.set(match attribute {
        hipGraphMemAttrUsedMemCurrent => usage.used,
        hipGraphMemAttrUsedMemHigh => usage.used_high,
        hipGraphMemAttrReservedMemCurrent => usage.reserved,
        hipGraphMemAttrReservedMemHigh => usage.reserved_high,
        _ => return Err(invalid("the attribute is unknown")),
    })
}

#[hip_api]
fn hipDeviceSetGraphMemAttribute(device: Ordinal, attribute: hipGraphMemAttributeType, bytes: In<u64>) -> Result<()> {
    let pool = device.get()?.graph_pool();
    let reset = match attribute {
        hipGraphMemAttrUsedMemHigh => GraphPool::reset_used_high,
        hipGraphMemAttrReservedMemHigh => GraphPool::reset_reserved_high,
        _ => return Err(invalid("only a high mark can be set")),
    };
    require(bytes.get()? == 0, "a high mark can only be set to 0").map(|()| reset(pool))
}

#[hip_api]
fn hipDeviceGraphMemTrim(device: Ordinal) -> Result<()> {
    device.get().map(|device| device.graph_pool().trim())
}
