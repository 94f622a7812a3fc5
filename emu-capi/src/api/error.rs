//! The thread's last error, and the names of errors.

use crate::prelude::*;
use crate::process::check_devices;
use crate::thread::{LAST_ERROR, LATEST_STATUS};

#[hip_api]
fn hipGetLastError() -> Status {
    lasting_error_or(LAST_ERROR.replace(hipSuccess))
}

/// The status of the latest call, which is what `hipGetLastError` meant before HIP 7.
#[hip_api]
fn hipExtGetLastError() -> Status {
    if RELEASE.keeps_last_failure { lasting_error_or(LATEST_STATUS.replace(hipSuccess)) } else { hipGetLastError() }
}

#[hip_api]
fn hipPeekAtLastError() -> Status {
    lasting_error_or(LAST_ERROR.get())
}

fn lasting_error_or(status: Status) -> Status {
    check_devices().map_or_else(|error| error.status, |()| status)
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
