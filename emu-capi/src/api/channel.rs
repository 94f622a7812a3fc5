//! The formats of texture elements.

use crate::prelude::*;

#[hip_api]
fn hipCreateChannelDesc(x: i32, y: i32, z: i32, w: i32, kind: hipChannelFormatKind) -> hipChannelFormatDesc {
    hipChannelFormatDesc { x, y, z, w, f: kind }
}
