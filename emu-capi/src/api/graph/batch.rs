//! Nodes that write and await words of memory.

use emu_core::{Graph, GraphExec, Operation};

use super::Node;
use super::nodes::{OTHER_TYPE, add, node_type, operation_of, replace, replace_in};
use crate::api::signal::Batch;
use crate::prelude::*;

/// The note on such a node. Its parameters point to its own copy of the batch.
pub struct BatchNode {
    params: hipBatchMemOpNodeParams,
    pub batch: Batch,
}

node_type!(
    hipBatchMemOpNodeParams: BatchNode { params, .. } => params,
    hipGraphAddBatchMemOpNode,
    hipGraphBatchMemOpNodeGetParams,
    hipGraphBatchMemOpNodeSetParams,
    hipGraphExecBatchMemOpNodeSetParams,
    batch_operation
);

fn batch_operation(given: hipBatchMemOpNodeParams) -> Result<Operation> {
    given.ctx.check()?;
    let batch = Batch::read(given.paramArray, given.count, given.flags)?;
    let params = hipBatchMemOpNodeParams { paramArray: In::to(&batch.0), ..given };
    Ok(batch.operation()?.with_note(BatchNode { params, batch }))
}
