//! The rules of the HIP 6 runtime, one file per API family.
//!
//! Expected values come from AMD's headers, runtime source and tests, never from what the emulator does.

mod advice;
mod arrays;
mod capture;
mod contexts;
mod cooperative_launches;
mod copies;
mod devices;
mod errors;
mod events;
mod faults;
mod graph_changes;
mod graph_memory;
mod graph_nodes;
mod graphs;
mod handles;
mod host_functions;
mod interprocess;
mod launches;
mod lookup;
mod managed_memory;
mod memory;
mod modules;
mod pool_reuse;
mod pools;
mod several_devices;
mod stream_values;
mod streams;
mod textures;
mod tools;
mod user_objects;
mod variables;
mod virtual_memory;
