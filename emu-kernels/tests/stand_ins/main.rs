//! Stand-ins, driven as the C ABI drives them. `examples/stand-in` runs a real library under a real program.

mod calls;
mod loading;
