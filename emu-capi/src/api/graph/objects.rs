//! Nodes that are made of one other object: an event or a child graph.

use emu_core::{Event, Graph, GraphExec, Operation};

use super::Node;
use super::nodes::{OTHER_TYPE, add, operation_of, replace, replace_in};
use crate::prelude::*;

/// Declares the call that adds a node made of one other object.
macro_rules! node_of_handle {
    ($add:ident, $name:ident: $kind:ty => $operation:expr) => {
        #[hip_api]
        fn $add(
            node: Out<Handle<Node>>,
            graph: Handle<Graph>,
            dependencies: In<Handle<Node>>,
            count: usize,
            $name: Handle<$kind>,
        ) -> Result<()> {
            add(node, graph, dependencies, count, || $operation)
        }
    };
}

node_of_handle!(hipGraphAddChildGraphNode, child: Graph => child_operation(child));
node_of_handle!(hipGraphAddEventRecordNode, event: Event => event_of(event).map(Operation::Record));
node_of_handle!(hipGraphAddEventWaitNode, event: Event => event_of(event).map(Operation::Wait));

/// Declares the calls that read and replace the event of one type of node.
macro_rules! event_node {
    ($variant:ident, $get:ident, $set:ident, $set_in_executable:ident) => {
        /// An event that has been destroyed reads as null.
        #[hip_api]
        fn $get(node: Handle<Node>, event: Out<Handle<Event>>) -> Result<()> {
            let Operation::$variant(stored) = operation_of(node)? else { return Err(invalid(OTHER_TYPE)) };
            event.set(Handle::find(&*stored).unwrap_or_default())
        }

        #[hip_api]
        fn $set(node: Handle<Node>, event: Handle<Event>) -> Result<()> {
            replace(node, || event_of(event).map(Operation::$variant))
        }

        #[hip_api]
        fn $set_in_executable(executable: Handle<GraphExec>, node: Handle<Node>, event: Handle<Event>) -> Result<()> {
            replace_in(executable, node, || event_of(event).map(Operation::$variant))
        }
    };
}

event_node!(
    Record,
    hipGraphEventRecordNodeGetEvent,
    hipGraphEventRecordNodeSetEvent,
    hipGraphExecEventRecordNodeSetEvent
);
event_node!(Wait, hipGraphEventWaitNodeGetEvent, hipGraphEventWaitNodeSetEvent, hipGraphExecEventWaitNodeSetEvent);

#[hip_api]
fn hipGraphChildGraphNodeGetGraph(node: Handle<Node>, child: Out<Handle<Graph>>) -> Result<()> {
    let Node { graph, id } = *node.get()?;
    child.set_with(|| Ok(Handle::of(graph.get()?.child(id)?)))
}

#[hip_api]
pub fn hipGraphExecChildGraphNodeSetParams(
    executable: Handle<GraphExec>,
    node: Handle<Node>,
    child: Handle<Graph>,
) -> Result<()> {
    let newer = executable.get().and(child.get())?;
    require(*node.get()?.graph != *child, "a graph cannot be its own child").or_status(hipErrorUnknown)?;
    let (executable, id) = executable.with_node(node)?;
    let Operation::Graph(old) = executable.operation(id)? else { return Err(hipErrorUnknown.because(OTHER_TYPE)) };
    let updated = old.updated(&*newer.snapshot()?, |_, _| true);
    let updated = updated.map_err(|_| hipErrorUnknown.because("the graphs differ in shape"))?;
    Ok(executable.set_operation(id, Operation::Graph(updated))?)
}

pub fn child_operation(child: Handle<Graph>) -> Result<Operation> {
    Ok(Operation::Graph(child.get()?.snapshot()?))
}

pub fn event_of(event: Handle<Event>) -> Result<Arc<Event>> {
    event.get().or_status(hipErrorInvalidValue)
}
