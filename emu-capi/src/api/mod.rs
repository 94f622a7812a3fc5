//! The entry points, one file per family. A call that is in none of them is not exported, and the loader names it.

mod advice;
mod allocation;
mod array;
mod attribute;
mod capture;
mod channel;
mod context;
mod copy;
mod copy_3d;
mod copy_array;
mod copy_driver;
mod device;
mod error;
mod event;
mod fill;
mod function;
mod graph;
mod launch;
mod lookup;
mod memcpy;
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

pub use self::graph::NodeParams;
