//! Letting one device's kernels use another's memory. Every device can be the peer of every other.

use crate::prelude::*;

#[hip_api]
fn hipDeviceCanAccessPeer(can_access: Out<i32>, device: Ordinal, peer: Ordinal) -> Result<()> {
    can_access.set_with(|| if device == peer { Ok(0) } else { device.get().and(peer.get()).and(Ok(1)) })
}

#[hip_api]
fn hipDeviceEnablePeerAccess(peer: Ordinal, flags: u32) -> Result<()> {
    require(flags == 0, "the flags must be 0")?;
    require(set_access(peer, true)?, "access was enabled before").or_status(hipErrorPeerAccessAlreadyEnabled)
}

#[hip_api]
fn hipDeviceDisablePeerAccess(peer: Ordinal) -> Result<()> {
    require(set_access(peer, false)?, "access was not enabled").or_status(hipErrorPeerAccessNotEnabled)
}

/// Returns whether anything changed.
fn set_access(peer: Ordinal, is_enabled: bool) -> Result<bool> {
    let device = current_device();
    require(peer != Ordinal::of(device), "a device is not its own peer").or_status(hipErrorInvalidDevice)?;
    Ok(device.set_peer_access(peer.get()?, is_enabled))
}
