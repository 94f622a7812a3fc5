//! Where instrumented code tells a checker what it does. No instruction lowers to one of these.

use super::Access;

/// The arguments of an access are its address, and whether the wave has waited for its stores since the last one.
/// "Unwritten bits" are a value's bits that came from memory which nothing had written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// After a load. It gives the unwritten bits.
    Read(Access),
    /// (..., unwritten bits, data), before a store.
    Write(Access),
    /// Before an atomic.
    Update(Access, Exchange),
    /// After an atomic whose result is used.
    Acquire(Access),
    /// Before the wave waits there.
    Barrier,
    GridBarrier,
    /// Before the program's own code calls a function.
    Call,
    /// (mask of lanes): unwritten bits are about to decide something in them. It does nothing if there are none.
    Decision(Decision),
    /// A load whose result the instruction at this address may use too early.
    Unawaited(u64),
    /// The active lanes are about to run the code from here to this address.
    Stretch(u64),
}

/// Whether an atomic replaces what it finds, as those that take locks do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    Never,
    Always,
    IfEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decision {
    Branch,
    Address,
    /// One whose outcome is stored.
    Comparison,
}
