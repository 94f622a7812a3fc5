//! The formats of texture elements, in each of the ways that C describes them.

use emu_core::ChannelKind::{self, Float, Signed, Unsigned};
use emu_core::TexelFormat;

use crate::prelude::*;

const KINDS: [(hipChannelFormatKind, ChannelKind); 3] = [
    (hipChannelFormatKindUnsigned, Unsigned),
    (hipChannelFormatKindSigned, Signed),
    (hipChannelFormatKindFloat, Float),
];

/// In the order of `hipResourceViewFormat`.
const CHANNELS: [(hipArray_Format, ChannelKind, u32); 8] = [
    (HIP_AD_FORMAT_UNSIGNED_INT8, Unsigned, 8),
    (HIP_AD_FORMAT_SIGNED_INT8, Signed, 8),
    (HIP_AD_FORMAT_UNSIGNED_INT16, Unsigned, 16),
    (HIP_AD_FORMAT_SIGNED_INT16, Signed, 16),
    (HIP_AD_FORMAT_UNSIGNED_INT32, Unsigned, 32),
    (HIP_AD_FORMAT_SIGNED_INT32, Signed, 32),
    (HIP_AD_FORMAT_HALF, Float, 16),
    (HIP_AD_FORMAT_FLOAT, Float, 32),
];

const UNKNOWN: &str = "the format is unknown";

#[hip_api]
fn hipCreateChannelDesc(x: i32, y: i32, z: i32, w: i32, kind: hipChannelFormatKind) -> hipChannelFormatDesc {
    hipChannelFormatDesc { x, y, z, w, f: kind }
}

impl hipChannelFormatDesc {
    pub fn format(self) -> Result<TexelFormat> {
        let sizes = [self.x, self.y, self.z, self.w];
        let channels = sizes.iter().take_while(|&&bits| bits == self.x).count();
        require(sizes[channels..].iter().all(|&bits| bits == 0), "the channels differ in size, or have a gap")?;
        let (_, kind) = KINDS.into_iter().find(|&(name, _)| name == self.f).ok_or(invalid(UNKNOWN))?;
        Ok(TexelFormat::new(kind, self.x as u32, channels as u32)?)
    }
}

impl From<TexelFormat> for hipChannelFormatDesc {
    fn from(format: TexelFormat) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|channel| if channel < format.channels { format.bits as i32 } else { 0 });
        let name = KINDS.into_iter().find(|&(_, kind)| kind == format.kind);
        Self { x, y, z, w, f: name.map_or(hipChannelFormatKindNone, |(name, _)| name) }
    }
}

impl hipArray_Format {
    pub fn with_channels(self, channels: u32) -> Result<TexelFormat> {
        let (_, kind, bits) = CHANNELS.into_iter().find(|&(name, ..)| name == self).ok_or(invalid(UNKNOWN))?;
        Ok(TexelFormat::new(kind, bits, channels)?)
    }
}

impl From<TexelFormat> for hipArray_Format {
    fn from(format: TexelFormat) -> Self {
        let row = CHANNELS.into_iter().find(|&(_, kind, bits)| (kind, bits) == (format.kind, format.bits));
        row.map(|(name, ..)| name).unwrap_or_default()
    }
}

impl hipResourceViewFormat {
    pub fn format(self) -> Result<TexelFormat> {
        require((hipResViewFormatUnsignedChar1.0..=hipResViewFormatFloat4.0).contains(&self.0), UNKNOWN)?;
        let index = self.0 as usize - 1;
        CHANNELS[index / 3].0.with_channels(1 << (index % 3))
    }
}

impl From<TexelFormat> for hipResourceViewFormat {
    fn from(format: TexelFormat) -> Self {
        let row = CHANNELS.iter().position(|&(name, ..)| name == format.into());
        row.map(|row| Self(1 + 3 * row as i32 + format.channels.ilog2() as i32)).unwrap_or_default()
    }
}
