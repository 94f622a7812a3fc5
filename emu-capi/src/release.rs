//! What differs between major releases of HIP. Struct layouts that differ have their own names in `abi`.

use crate::abi::*;

pub struct Release {
    /// As in `HIP_VERSION`.
    pub version: i32,
    /// Given the thread's last error and the status of a call, the last error after that call.
    pub last_error: fn(Status, Status) -> Status,
    /// Whether a fault in a kernel ends the process, or only makes later calls fail.
    pub aborts_on_fault: bool,
    /// For an empty launch, or one whose blocks are too large for any kernel.
    pub bad_launch_shape: Status,
    pub destroyed_stream: Status,
    pub accepts_async_free_of_null: bool,
    pub describes_null_pointer: bool,
}

/// The release whose behaviour callers get.
pub const RELEASE: Release = HIP_6;

const HIP_6: Release = Release {
    version: 60_443_484,
    last_error: |_, latest| latest,
    aborts_on_fault: true,
    bad_launch_shape: hipErrorInvalidValue,
    destroyed_stream: hipErrorContextIsDestroyed,
    accepts_async_free_of_null: false,
    describes_null_pointer: false,
};
