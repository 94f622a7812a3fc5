//! Drawing a graph in Graphviz's language, with the shapes and the names of node types that AMD's runtime uses.

use std::borrow::Borrow;
use std::fmt::Debug;

use emu_core::{AllocationInfo, Graph, NodeId, Operation, Transfer};

use super::NodeParams;
use super::attributes::KernelAttributes;
use super::batch::BatchNode;
use crate::prelude::*;

#[hip_api]
fn hipGraphDebugDotPrint(graph: Handle<Graph>, path: Text, flags: u32) -> Result<()> {
    let mut drawing = Drawing { flags, lines: Vec::new(), graphs: 0 };
    drawing.add(&*graph.get()?)?;
    let text = format!("digraph dot {{\n{}\n}}\n", drawing.lines.join("\n"));
    std::fs::write(path.as_path()?, text).map_err(|error| hipErrorOperatingSystem.because(error.to_string()))
}

struct Drawing {
    flags: u32,
    lines: Vec<String>,
    graphs: usize,
}

impl Drawing {
    /// Draws a graph as a cluster, after those of its children, and returns its number.
    fn add(&mut self, graph: &Graph) -> Result<usize> {
        let number = self.graphs;
        self.graphs += 1;
        let name = |id: NodeId| format!("graph_{number}_node_{}", u64::from(id));
        let mut lines = vec![format!("subgraph cluster_{number} {{"), format!("label=graph_{number} style=dashed")];
        for id in graph.nodes() {
            let operation = graph.operation(id)?;
            let mut label = vec![u64::from(id).to_string(), title(&operation)];
            if let Operation::Graph(_) = operation {
                label.push(format!("graph_{}", self.add(&*graph.child(id)?)?));
            }
            label.extend(self.details(&operation));
            if let Some(handle) = Handle::find(graph).filter(|_| self.shows(hipGraphDebugDotFlagsHandles)) {
                label.push(format!("{:?}", *handle.node(id)));
            }
            lines.push(format!("{} [shape={} label={}]", name(id), shape(&operation), quoted(&label.join("\n"))));
        }
        lines.extend(graph.edges().into_iter().map(|(from, to)| format!("{} -> {}", name(from), name(to))));
        self.lines.push(lines.join("\n  ") + "\n}");
        Ok(number)
    }

    fn details(&self, operation: &Operation) -> Vec<String> {
        let event = match operation {
            Operation::Record(event) | Operation::Wait(event) => Handle::find(&**event),
            _ => None,
        };
        let attributes = KernelAttributes::of(operation).ok();
        let params = operation.note().map(|params| match params {
            NodeParams::Kernel(node) => {
                (hipGraphDebugDotFlagsKernelNodeParams, Borrow::<hipKernelNodeParams>::borrow(node) as &dyn Debug)
            }
            NodeParams::Memcpy(params) => (hipGraphDebugDotFlagsMemcpyNodeParams, params as _),
            NodeParams::Memset(params) => (hipGraphDebugDotFlagsMemsetNodeParams, params as _),
            NodeParams::Host(params) => (hipGraphDebugDotFlagsHostNodeParams, params as _),
            NodeParams::Allocation(params) => (hipGraphDebugDotFlagsVerbose, params as _),
        });
        let details = [
            params,
            attributes.as_ref().map(|attributes| (hipGraphDebugDotFlagsKernelNodeAttributes, attributes as _)),
            event.as_ref().map(|event| (hipGraphDebugDotFlagsEventNodeParams, event as _)),
            operation.note::<BatchNode>().map(|node| (hipGraphDebugDotFlagsVerbose, &node.batch as _)),
        ];
        let shown = details.into_iter().flatten().filter(|&(flag, _)| self.shows(flag));
        shown.map(|(_, detail)| format!("{detail:#?}")).collect()
    }

    fn shows(&self, flag: u32) -> bool {
        self.flags & (flag | hipGraphDebugDotFlagsVerbose) != 0
    }
}

fn title(operation: &Operation) -> String {
    match operation {
        Operation::Empty => "EMPTY".into(),
        Operation::Kernel(kernel) => format!("KERNEL\n{}", kernel.name()),
        Operation::Transfer(copy) => format!("MEMCPY\n{} bytes", copy.extent.bytes()),
        Operation::Fill(fill) => format!("MEMSET\n{} bytes of {:#x}", fill.extent.bytes(), fill.value),
        Operation::Host(_) => "HOST".into(),
        Operation::Signals(_) => "BATCH_MEM_OP".into(),
        Operation::Graph(_) => "GRAPH".into(),
        Operation::Record(_) => "EVENT_RECORD".into(),
        Operation::Wait(_) => "EVENT_WAIT".into(),
        Operation::Allocate(memory) => format!("MEM_ALLOC\n{} bytes at {:#x}", memory.size(), memory.address()),
        Operation::Free(memory) => format!("MEM_FREE\n{:#x}", memory.address()),
        Operation::Noted(inner, _) => match (operation.bare(), operation.note()) {
            (Operation::Transfer(copy), Some(NodeParams::Memcpy(params))) => {
                format!("{} {}", title(operation.bare()), direction(copy, params))
            }
            _ => title(inner),
        },
    }
}

/// Such as `HtoD`. As in AMD's drawings, all memory that the device can see counts as its own.
fn direction(copy: &Transfer, params: &hipMemcpy3DParms) -> String {
    let end = |array: Address, allocation: Option<AllocationInfo>| match allocation {
        Some(_) if !array.is_null() => 'A',
        Some(_) => 'D',
        None => 'H',
    };
    format!("{}to{}", end(params.srcArray, copy.source_allocation), end(params.dstArray, copy.destination_allocation))
}

fn shape(operation: &Operation) -> &'static str {
    match operation.bare() {
        Operation::Kernel(_) => "octagon",
        Operation::Transfer(_) => "trapezium",
        Operation::Fill(_) => "invtrapezium",
        _ => "rectangle",
    }
}

/// A label that shows `text` as it is, with its lines set to the left. A kernel's name can hold any character.
fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '\n' => r"\l".into(),
        '"' | '\\' => format!(r"\{character}"),
        '&' => "&amp;".into(),
        _ if character.is_control() => character.escape_default().to_string().replace('\\', r"\\"),
        _ => character.to_string(),
    };
    format!("\"{}\\l\"", text.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_text_can_end_its_label_or_act_as_markup() {
        assert_eq!(super::quoted("a\"] \\N &lt;\x1b\nb\\"), r#""a\"] \\N &amp;lt;\\u{1b}\lb\\\l""#);
    }
}
