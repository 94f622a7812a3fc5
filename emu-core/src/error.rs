use crate::Fault;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the runtime refused a call. Each variant corresponds to one `hipError_t`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("invalid value: {0}")]
    InvalidValue(&'static str),
    #[error("invalid handle: {0}")]
    InvalidHandle(&'static str),
    #[error("invalid launch configuration: {0}")]
    InvalidConfiguration(&'static str),
    #[error("illegal state: {0}")]
    IllegalState(&'static str),
    #[error("{0} is not supported")]
    NotSupported(&'static str),
    #[error("there is no device {0}")]
    InvalidDevice(usize),
    #[error("out of memory")]
    OutOfMemory,
    /// The system refused something, such as another file descriptor.
    #[error("{0}")]
    System(String),
    #[error("the address is in no registered range")]
    NotRegistered,
    #[error("the work has not finished")]
    NotReady,
    #[error("this call is not permitted while a stream is being captured")]
    CaptureUnsupported,
    #[error("this call would make the null stream wait for a stream that is being captured")]
    CaptureImplicit,
    #[error("the capture was invalidated by an earlier call")]
    CaptureInvalidated,
    #[error("this call would join two separate captures")]
    CaptureMerge,
    #[error("this call would make a dependency across the boundary of a capture")]
    CaptureIsolation,
    #[error("the capture did not begin on this stream")]
    CaptureUnmatched,
    #[error("the capture forked a stream that it never joined")]
    CaptureUnjoined,
    #[error("the capture began on another thread")]
    CaptureWrongThread,
    #[error("the event was recorded in a stream that is being captured")]
    CapturedEvent,
    /// The runtime could not start: bad options, or too little address space.
    #[error("{0}")]
    Startup(String),
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl Error {
    /// Words the failure of a system call that was to do `what`.
    pub(crate) fn system<E: std::fmt::Display>(what: &'static str) -> impl FnOnce(E) -> Self {
        move |error| Self::System(format!("cannot {what}: {error}"))
    }
}

/// Passes if `condition` holds; otherwise `problem` says which rule was broken.
pub(crate) fn require(condition: bool, problem: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::InvalidValue(problem)) }
}

/// Names from a program must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|it| if it.is_control() { it.escape_default().to_string() } else { it.into() }).collect()
}
