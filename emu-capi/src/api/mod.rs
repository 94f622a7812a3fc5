//! The entry points, one file per family. A call that is in none of them is not exported, and the loader names it.

mod advice;
mod allocation;
mod attribute;
mod capture;
mod channel;
mod context;
mod copy;
mod device;
mod error;
mod event;
mod fill;
mod function;
mod graph;
mod graph_edges;
mod graph_memory;
mod graph_nodes;
mod graph_objects;
mod graph_symbols;
mod graph_update;
mod launch;
mod lookup;
mod module;
mod occupancy;
mod peer;
mod pointer;
mod pool;
mod properties;
mod registration;
mod settings;
mod stream;
mod symbol;
mod user_object;

pub use self::graph_nodes::NodeParams;
