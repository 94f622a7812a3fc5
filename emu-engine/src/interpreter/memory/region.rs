//! Global and shared memory: which bytes a wave may touch, and where the host has them.

use emu_core::Access;

use super::addressing::Group;
use crate::interpreter::Frame;
use crate::interpreter::frame::CHUNK_LANES;
use crate::interpreter::simd::Simd;
use crate::trouble::{Cause, Trouble};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Region {
    /// The 4 GiB from `base`.
    Global {
        base: u64,
    },
    Shared,
}

/// How a group's elements lie in memory. The pointers have been checked.
pub(super) enum Pattern<E> {
    /// One after the other, from that of lane 0. All 16 may be accessed, whichever lanes are active.
    Consecutive(*mut E),
    Identical(*mut E),
    Scattered,
}

impl Region {
    #[inline(always)]
    pub fn pattern<E>(self, simd: impl Simd, frame: &mut Frame, group: &Group, access: Access) -> Pattern<E> {
        let size = size_of::<E>();
        let pattern = if let Some(origin) = group.origin(simd, size) {
            self.locate(frame, origin, CHUNK_LANES * size, access).map(Pattern::Consecutive)
        } else if let Some(offset) = group.origin(simd, 0) {
            self.locate(frame, offset, size, access).map(Pattern::Identical)
        } else {
            None
        };
        pattern.unwrap_or(Pattern::Scattered)
    }

    /// One lane's element. None is past the end of shared memory, which reads as zero and ignores writes.
    #[inline(always)]
    pub fn element<E>(
        self,
        frame: &mut Frame,
        group: &Group,
        lane: usize,
        access: Access,
    ) -> Result<Option<*mut E>, Box<Trouble>> {
        let (offset, bytes) = (group.offsets[lane % CHUNK_LANES], size_of::<E>());
        match (self.locate(frame, offset, bytes, access), self) {
            (None, Self::Global { base }) => {
                let address = base.wrapping_add(offset.into());
                Err(Cause::IllegalAccess { address, bytes, access }.in_lane(group.lane_in_wave(lane)))
            }
            (pointer, _) => Ok(pointer),
        }
    }

    #[inline(always)]
    fn locate<E>(self, frame: &mut Frame, offset: u32, bytes: usize, access: Access) -> Option<*mut E> {
        match self {
            Self::Global { base } => {
                let address = base.wrapping_add(offset.into());
                frame.launch.allows(address, bytes as u64, access).then_some(address as *mut E)
            }
            Self::Shared => {
                frame.shared.get_mut(offset as usize..offset as usize + bytes).map(|it| it.as_mut_ptr().cast())
            }
        }
    }
}
