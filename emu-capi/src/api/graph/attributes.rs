//! The attributes of kernel nodes.

use emu_core::Operation;

use super::Node;
use super::nodes::{NodeParams, OTHER_TYPE, operation_of, replace};
use crate::api::stream::PRIORITIES;
use crate::code::KernelNode;
use crate::prelude::*;

/// A second note on a kernel node, which it keeps when its parameters change.
#[derive(Clone, Copy, Debug, Default)]
pub struct KernelAttributes {
    window: hipAccessPolicyWindow,
    cooperative: i32,
    priority: i32,
}

impl KernelAttributes {
    pub fn of(operation: &Operation) -> Result<Self> {
        let cooperative = kernel_node(operation)?.is_cooperative().into();
        Ok(operation.note().copied().unwrap_or(Self { cooperative, ..Self::default() }))
    }

    /// Gives `new` the attributes of `old`, unless it has its own.
    pub fn carry_over(old: &Operation, new: Operation) -> Result<Operation> {
        match (Self::of(old), new.note::<Self>()) {
            (Ok(attributes), None) => attributes.applied_to(new),
            _ => Ok(new),
        }
    }

    fn applied_to(self, operation: Operation) -> Result<Operation> {
        let (node, is_cooperative) = (kernel_node(&operation)?, self.cooperative != 0);
        let changed = (node.is_cooperative() != is_cooperative).then(|| node.with_cooperation(is_cooperative));
        Ok(changed.transpose()?.unwrap_or(operation).with_note(self))
    }

    fn give_to(self, node: Handle<Node>) -> Result<()> {
        replace(node, || self.applied_to(operation_of(node)?))
    }
}

fn kernel_node(operation: &Operation) -> Result<&KernelNode> {
    if let Some(NodeParams::Kernel(node)) = operation.note() { Ok(node) } else { Err(invalid(OTHER_TYPE)) }
}

const UNKNOWN: &str = "a kernel node has no such attribute";

#[hip_api]
fn hipGraphKernelNodeGetAttribute(node: Handle<Node>, attribute: hipLaunchAttributeID, value: Untyped) -> Result<()> {
    let attributes = KernelAttributes::of(&operation_of(node)?)?;
    match attribute {
        hipLaunchAttributeAccessPolicyWindow => value.set(attributes.window),
        hipLaunchAttributeCooperative => value.set(attributes.cooperative),
        hipLaunchAttributePriority => value.set(attributes.priority),
        _ => Err(invalid(UNKNOWN)),
    }
}

#[hip_api]
fn hipGraphKernelNodeSetAttribute(node: Handle<Node>, attribute: hipLaunchAttributeID, value: Untyped) -> Result<()> {
    let mut attributes = KernelAttributes::of(&operation_of(node)?)?;
    match attribute {
        hipLaunchAttributeAccessPolicyWindow => attributes.window = checked_window(value.get()?)?,
        hipLaunchAttributeCooperative => attributes.cooperative = value.get()?,
        hipLaunchAttributePriority => attributes.priority = value.get()?,
        _ => return Err(invalid(UNKNOWN)),
    }
    require(PRIORITIES.contains(&attributes.priority), "the priority is out of range")?;
    attributes.give_to(node)
}

#[hip_api]
fn hipGraphKernelNodeCopyAttributes(from: Handle<Node>, to: Handle<Node>) -> Result<()> {
    KernelAttributes::of(&operation_of(from)?)?.give_to(to)
}

fn checked_window(window: hipAccessPolicyWindow) -> Result<hipAccessPolicyWindow> {
    require((0.0..=1.0).contains(&window.hitRatio), "the hit ratio is not between 0 and 1")?;
    require(window.missProp != hipAccessPropertyPersisting, "misses cannot persist")?;
    require(window.num_bytes == 0, "the largest access policy window of an AMD device has 0 bytes").and(Ok(window))
}
