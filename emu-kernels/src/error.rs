use emu_core::Fault;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An earlier launch on the stream panicked, raced or used freed memory.
    #[error(transparent)]
    Launch(Fault),
    /// The call's arguments do not fit together, such as a buffer and a grid of different sizes.
    #[error("{0}")]
    Invalid(String),
    /// The host cannot use a buffer now: a launch is using it, or its owner has freed it.
    #[error("{0}")]
    Unavailable(String),
    #[error(transparent)]
    Runtime(emu_core::Error),
}

impl From<emu_core::Error> for Error {
    fn from(error: emu_core::Error) -> Self {
        match error {
            emu_core::Error::Fault(fault) => Self::Launch(fault),
            error => Self::Runtime(error),
        }
    }
}

/// Passes if `condition` holds; otherwise `problem` says which rule was broken.
pub(crate) fn require(condition: bool, problem: impl FnOnce() -> String) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Invalid(problem())) }
}
