//! The thread's last error, and the names of errors.

use crate::prelude::*;
use crate::thread::LAST_ERROR;

#[hip_api(alias = "hipExtGetLastError")]
fn hipGetLastError() -> Status {
    LAST_ERROR.replace(hipSuccess)
}

#[hip_api]
fn hipPeekAtLastError() -> Status {
    LAST_ERROR.get()
}

#[hip_api]
fn hipGetErrorName(error: Status) -> Text {
    error.name().or(hipErrorUnknown.name()).unwrap_or_default().into()
}

#[hip_api]
fn hipGetErrorString(error: Status) -> Text {
    error.description().or(hipErrorUnknown.description()).unwrap_or_default().into()
}

#[hip_api]
fn hipDrvGetErrorName(error: Status, name: Out<Text>) -> Status {
    describe_known(error, name, hipGetErrorName(error))
}

#[hip_api]
fn hipDrvGetErrorString(error: Status, description: Out<Text>) -> Status {
    describe_known(error, description, hipGetErrorString(error))
}

/// Describing an error must not replace the last one, so this is a bare status.
fn describe_known(error: Status, out: Out<Text>, text: Text) -> Status {
    if out.set(text).is_ok() && error.name().is_some() { hipSuccess } else { hipErrorInvalidValue }
}
