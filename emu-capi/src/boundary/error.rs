//! Why a call failed: the status that C sees, and the reason that the log shows.

use std::borrow::Cow;

use emu_core::FaultKind;

use crate::abi::*;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub struct Error {
    pub status: Status,
    pub reason: Cow<'static, str>,
    /// Whether the reason is printed even without the log, because the status alone would leave the user stuck.
    pub is_announced: bool,
}

impl Status {
    pub fn because(self, reason: impl Into<Cow<'static, str>>) -> Error {
        Error { status: self, reason: reason.into(), is_announced: false }
    }
}

impl Error {
    pub fn announced(self) -> Self {
        Self { is_announced: true, ..self }
    }

    /// Names the thing that the reason is about.
    pub fn about(self, subject: impl std::fmt::Debug) -> Self {
        Self { reason: format!("{subject:?}: {}", self.reason).into(), ..self }
    }
}

/// The commonest failure, `hipErrorInvalidValue`.
pub fn invalid(problem: &'static str) -> Error {
    hipErrorInvalidValue.because(problem)
}

/// Passes if `condition` holds; otherwise `problem` says which rule was broken.
pub fn require(condition: bool, problem: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(invalid(problem)) }
}

pub trait OrStatus {
    /// Keeps the reason of a failure, and reports it under another status.
    fn or_status(self, status: Status) -> Self;
}

impl<T> OrStatus for Result<T> {
    fn or_status(self, status: Status) -> Self {
        self.map_err(|error| Error { status, ..error })
    }
}

impl From<emu_core::Error> for Error {
    fn from(error: emu_core::Error) -> Self {
        use emu_core::Error::*;
        let status = match &error {
            InvalidValue(problem) => return invalid(problem),
            InvalidHandle(problem) => return hipErrorInvalidHandle.because(*problem),
            InvalidConfiguration(problem) => return hipErrorInvalidConfiguration.because(*problem),
            IllegalState(problem) => return hipErrorIllegalState.because(*problem),
            NotSupported(_) => return hipErrorNotSupported.because(error.to_string()).announced(),
            System(_) => return hipErrorOperatingSystem.because(error.to_string()).announced(),
            Startup(_) => hipErrorNotInitialized,
            InvalidDevice(_) => hipErrorInvalidDevice,
            OutOfMemory => hipErrorOutOfMemory,
            NotRegistered => hipErrorHostMemoryNotRegistered,
            NotReady => hipErrorNotReady,
            CaptureUnsupported => hipErrorStreamCaptureUnsupported,
            CaptureImplicit => hipErrorStreamCaptureImplicit,
            CaptureInvalidated => hipErrorStreamCaptureInvalidated,
            CaptureMerge => hipErrorStreamCaptureMerge,
            CaptureIsolation => hipErrorStreamCaptureIsolation,
            CaptureUnmatched => hipErrorStreamCaptureUnmatched,
            CaptureUnjoined => hipErrorStreamCaptureUnjoined,
            CaptureWrongThread => hipErrorStreamCaptureWrongThread,
            CapturedEvent => hipErrorCapturedEvent,
            Fault(fault) if fault.kind == FaultKind::IllegalAddress => hipErrorIllegalAddress,
            Fault(_) => hipErrorLaunchFailure,
        };
        status.because(error.to_string())
    }
}
