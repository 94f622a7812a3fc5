//! The rules of the HIP 6 runtime, one file per API family.
//!
//! Expected values come from AMD's headers, runtime source and tests, never from what the emulator does.

mod capture;
mod contexts;
mod copies;
mod devices;
mod errors;
mod events;
mod faults;
mod graph_changes;
mod graph_memory;
mod graphs;
mod handles;
mod host_functions;
mod launches;
mod lookup;
mod managed_memory;
mod memory;
mod modules;
mod pool_reuse;
mod pools;
mod several_devices;
mod streams;
mod user_objects;
mod variables;
