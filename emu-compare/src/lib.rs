//! Recordings of what a HIP runtime did, and the differences between two of them. It knows nothing of the emulator.
//!
//! A [`Recording`] has a track for each test, or for each thread of a program. [`Recording::differences`] walks two
//! tracks of the same name side by side, and `known.toml` explains what it finds.

mod difference;
mod known;
mod recording;

pub use difference::{Difference, compare_tracks};
pub use known::known_failure;
pub use recording::{Header, Observation, Recording, append, header_line, observation_line, without_addresses};
