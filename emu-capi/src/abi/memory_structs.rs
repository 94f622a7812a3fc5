//! The structs of virtual memory, of sharing between processes, and of batches of copies.

use super::{hipMemAllocationHandleType, hipMemAllocationType, hipMemLocation};
use crate::boundary::pointer::Address;

/// The two kinds of IPC handle and a pool's exported pointer are each 64 opaque bytes.
pub type hipIpcEventHandle_t = hipIpcMemHandle_t;
pub type hipMemPoolPtrExportData = hipIpcMemHandle_t;

c_structs! {
    #[derive(Debug)]
    hipMemAllocationProp {
        kind as type: hipMemAllocationType,
        requestedHandleType: hipMemAllocationHandleType,
        location: hipMemLocation,
        win32HandleMetaData: Address,
        allocFlags: [u16; 2],
    }

    hipIpcMemHandle_t {
        reserved: [u8; 64],
    }
}

impl std::fmt::Debug for hipIpcMemHandle_t {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let used = self.reserved.iter().rposition(|&byte| byte != 0).unwrap_or(0);
        self.reserved[..=used].iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}
