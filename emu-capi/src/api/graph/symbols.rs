//! Memcpy nodes with a `__device__` or `__constant__` variable at one end.

use emu_core::{Graph, GraphExec, MemoryKind, Operation};

use super::Node;
use super::nodes::{add, replace, replace_in};
use crate::api::memcpy::Memcpy;
use crate::api::symbol::part_of;
use crate::prelude::*;

/// Declares the three calls of one direction, given its kind when the other end is the host's.
macro_rules! symbol_nodes {
    ($add:ident, $set:ident, $set_in_executable:ident, $with_host:ident) => {
        #[hip_api]
        fn $add(
            node: Out<Handle<Node>>,
            graph: Handle<Graph>,
            dependencies: In<Handle<Node>>,
            count: usize,
            to: Address,
            from: Address,
            bytes: u64,
            offset: u64,
            kind: hipMemcpyKind,
        ) -> Result<()> {
            let copy = SymbolCopy { to, from, bytes, offset, kind, with_host: $with_host };
            add(node, graph, dependencies, count, || copy.operation())
        }

        #[hip_api]
        fn $set(
            node: Handle<Node>,
            to: Address,
            from: Address,
            bytes: u64,
            offset: u64,
            kind: hipMemcpyKind,
        ) -> Result<()> {
            let copy = SymbolCopy { to, from, bytes, offset, kind, with_host: $with_host };
            copy.symbol().check().or_status(hipErrorInvalidSymbol)?;
            replace(node, || copy.replacement())
        }

        #[hip_api]
        fn $set_in_executable(
            executable: Handle<GraphExec>,
            node: Handle<Node>,
            to: Address,
            from: Address,
            bytes: u64,
            offset: u64,
            kind: hipMemcpyKind,
        ) -> Result<()> {
            let copy = SymbolCopy { to, from, bytes, offset, kind, with_host: $with_host };
            copy.symbol().check().or_status(hipErrorInvalidSymbol)?;
            copy.check_stays_on_device(&executable.get()?.operation(node.get()?.id)?)?;
            replace_in(executable, node, || copy.replacement())
        }
    };
}

symbol_nodes!(
    hipGraphAddMemcpyNodeToSymbol,
    hipGraphMemcpyNodeSetParamsToSymbol,
    hipGraphExecMemcpyNodeSetParamsToSymbol,
    hipMemcpyHostToDevice
);
symbol_nodes!(
    hipGraphAddMemcpyNodeFromSymbol,
    hipGraphMemcpyNodeSetParamsFromSymbol,
    hipGraphExecMemcpyNodeSetParamsFromSymbol,
    hipMemcpyDeviceToHost
);

struct SymbolCopy {
    to: Address,
    from: Address,
    bytes: u64,
    offset: u64,
    kind: hipMemcpyKind,
    /// The kind that the copy has if its other end is the host's.
    with_host: hipMemcpyKind,
}

impl SymbolCopy {
    fn writes_symbol(&self) -> bool {
        self.with_host == hipMemcpyHostToDevice
    }

    fn symbol(&self) -> Address {
        if self.writes_symbol() { self.to } else { self.from }
    }

    fn other(&self) -> Address {
        if self.writes_symbol() { self.from } else { self.to }
    }

    fn operation(&self) -> Result<Operation> {
        require(self.bytes > 0, "a memcpy node cannot be empty").and(self.other().check())?;
        let variable = part_of(self.symbol(), self.offset, self.bytes)?;
        let (to, from) = if self.writes_symbol() { (variable, self.from) } else { (self.to, variable) };
        Memcpy::linear(to, from, self.bytes, self.kind).operation()
    }

    /// AMD's runtime checks the direction, and that only one end is a symbol, when a node changes but not when it is
    /// added.
    fn replacement(&self) -> Result<Operation> {
        let is_symbol = self.to == self.from || part_of(self.other(), self.offset, self.bytes).is_ok();
        require(!is_symbol, "both ends are symbols")?;
        let operation = self.operation()?;
        let other = runtime().memory().find(self.other().0).map(|allocation| allocation.kind);
        let is_true = match self.kind {
            hipMemcpyDefault => true,
            hipMemcpyDeviceToDevice | hipMemcpyDeviceToDeviceNoCU => other.is_some(),
            kind => kind == self.with_host && other != Some(MemoryKind::Device),
        };
        let status = if self.writes_symbol() { hipErrorInvalidValue } else { hipErrorInvalidMemcpyDirection };
        require(is_true, "the direction does not match the addresses").or_status(status).and(Ok(operation))
    }

    fn check_stays_on_device(&self, old: &Operation) -> Result<()> {
        let Operation::Transfer(old) = old.bare() else { return Ok(()) };
        let before = if self.writes_symbol() { old.source_allocation } else { old.destination_allocation };
        let both = before.zip(runtime().memory().find(self.other().0));
        require(both.is_none_or(|(before, now)| before.device == now.device), "the memory is on another device")
    }
}
