//! The attributes of kernel nodes.

use emu_core::Operation;

use super::Node;
use super::nodes::{OTHER_TYPE, operation_of, replace};
use crate::api::stream::PRIORITIES;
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
        require(matches!(operation.bare(), Operation::Kernel(_)), OTHER_TYPE)?;
        Ok(operation.note().copied().unwrap_or_default())
    }

    /// Gives `new` the attributes of `old`, unless it has its own.
    pub fn carry_over(old: &Operation, new: Operation) -> Operation {
        match (old.note::<Self>(), new.note::<Self>()) {
            (Some(&attributes), None) => new.with_note(attributes),
            _ => new,
        }
    }

    fn give_to(self, node: Handle<Node>) -> Result<()> {
        let operation = operation_of(node)?;
        Self::of(&operation)?;
        replace(node, || Ok(operation.with_note(self)))
    }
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
