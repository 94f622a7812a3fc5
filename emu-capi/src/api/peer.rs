//! Letting one device's kernels use another's memory. Every device can be the peer of every other.

use emu_core::Device;

use crate::prelude::*;

/// `HSA_AMD_LINK_INFO_TYPE_XGMI`: the devices are joined directly, by Infinity Fabric.
const LINK_TYPE: i32 = 4;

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

#[hip_api]
fn hipDeviceGetP2PAttribute(value: Out<i32>, attribute: hipDeviceP2PAttr, from: Ordinal, to: Ordinal) -> Result<()> {
    value.check()?;
    let [from, to] = distinct(from, to)?;
    value.set(match attribute {
        // AMD's runtime ranks a link by its type.
        hipDevP2PAttrPerformanceRank => LINK_TYPE,
        hipDevP2PAttrAccessSupported | hipDevP2PAttrNativeAtomicSupported => 1,
        hipDevP2PAttrHipArrayAccessSupported => (from.model().target_id == to.model().target_id).into(),
        _ => return Err(invalid("the attribute is unknown")),
    })
}

#[hip_api]
fn hipExtGetLinkTypeAndHopCount(from: Ordinal, to: Ordinal, link_type: Out<i32>, hops: Out<u32>) -> Result<()> {
    link_type.check().and(hops.check())?;
    require(from != to && from.0 >= 0 && to.0 >= 0, "a link joins two devices")?;
    distinct(from, to)?;
    link_type.set(LINK_TYPE).and(hops.set(1))
}

/// Returns whether anything changed.
fn set_access(peer: Ordinal, is_enabled: bool) -> Result<bool> {
    let [device, peer] = distinct(Ordinal::of(current_device()), peer)?;
    Ok(device.set_peer_access(peer, is_enabled))
}

fn distinct(device: Ordinal, peer: Ordinal) -> Result<[&'static Device; 2]> {
    require(device != peer, "a device is not its own peer").or_status(hipErrorInvalidDevice)?;
    Ok([device.get()?, peer.get()?])
}
