//! The general path: one lane's element, wherever it is.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use bytemuck::{bytes_of, bytes_of_mut, pod_read_unaligned};
use emu_core::Access;

use super::element::Element;
use super::whole;
use crate::interpreter::Frame;
use crate::interpreter::chunk::CHUNK_LANES;
use crate::trouble::Cause;

/// May be used only for the kind of access that it was made for.
pub(super) struct Cell<E>(Kind<E>);

enum Kind<E> {
    Global(*mut E),
    /// Only so many of its first bytes are within their buffer. The rest read as zero and ignore writes.
    Clipped(*mut u8, usize),
    /// Past the end of shared memory it reads as zero and ignores writes.
    Shared(usize),
    Private {
        offset: usize,
        lane: usize,
    },
}

impl<E: Element> Cell<E> {
    #[inline(always)]
    pub fn global(frame: &Frame, address: u64, access: Access) -> Result<Self, Cause> {
        let bytes = size_of::<E>();
        match frame.launch.allows(address, bytes as u64, access) {
            true => Ok(Self(Kind::Global(address as *mut E))),
            false => Err(Cause::IllegalAccess { address, bytes, access }),
        }
    }

    /// Each word is in range, or out of it, as a whole.
    #[inline(always)]
    pub fn clipped(frame: &Frame, address: u64, bytes_in_range: u64, access: Access) -> Result<Self, Cause> {
        let bytes = bytes_in_range as usize / 4 * 4;
        if bytes_in_range >= size_of::<E>() as u64 {
            Self::global(frame, address, access)
        } else if bytes == 0 || frame.launch.allows(address, bytes as u64, access) {
            Ok(Self(Kind::Clipped(address as *mut u8, bytes)))
        } else {
            Err(Cause::IllegalAccess { address, bytes, access })
        }
    }

    /// For an access that is dropped.
    pub fn nowhere() -> Self {
        Self(Kind::Clipped(std::ptr::dangling_mut(), 0))
    }

    #[inline(always)]
    pub fn shared(offset: u32) -> Self {
        Self(Kind::Shared(offset as usize))
    }

    #[inline(always)]
    pub fn private(frame: &mut Frame, offset: u32, lane: usize) -> Result<Self, Cause> {
        match frame.extend_private(offset as usize + size_of::<E>()) {
            true => Ok(Self(Kind::Private { offset: offset as usize, lane })),
            false => Err(Cause::OutsideStack { offset }),
        }
    }

    #[inline(always)]
    pub fn global_address(&self) -> Option<u64> {
        if let Kind::Global(pointer) = self.0 { Some(pointer as u64) } else { None }
    }

    #[inline(always)]
    pub fn read(&self, frame: &mut Frame) -> E {
        let mut element = E::zeroed();
        match self.0 {
            // SAFETY: the launch allows this element.
            Kind::Global(pointer) => unsafe { whole::read(pointer) },
            Kind::Clipped(pointer, bytes) => {
                // SAFETY: the launch allows these bytes, which are fewer than the element's.
                unsafe { pointer.copy_to(bytes_of_mut(&mut element).as_mut_ptr(), bytes) };
                element
            }
            Kind::Shared(offset) => {
                frame.shared().get(offset..offset + size_of::<E>()).map_or(element, pod_read_unaligned)
            }
            Kind::Private { offset, lane } => {
                for_each_piece(frame, offset, lane, &mut element, |stored, own| own.copy_from_slice(stored));
                element
            }
        }
    }

    #[inline(always)]
    pub fn write(&self, frame: &mut Frame, mut element: E) {
        match self.0 {
            // SAFETY: the launch allows this element.
            Kind::Global(pointer) => unsafe { whole::write(pointer, element) },
            // SAFETY: as in `read`.
            Kind::Clipped(pointer, bytes) => unsafe { pointer.copy_from(bytes_of(&element).as_ptr(), bytes) },
            Kind::Shared(offset) => {
                if let Some(bytes) = frame.shared().get_mut(offset..offset + size_of::<E>()) {
                    bytes.copy_from_slice(bytes_of(&element));
                }
            }
            Kind::Private { offset, lane } => {
                for_each_piece(frame, offset, lane, &mut element, |stored, own| stored.copy_from_slice(own));
            }
        }
    }

    /// Replaces the element atomically, and returns the old one.
    #[inline(always)]
    pub fn update(&self, frame: &mut Frame, combine: impl Fn(u64) -> u64) -> Result<E, Cause> {
        if let Kind::Clipped(..) = self.0 {
            return Ok(E::zeroed());
        }
        let Kind::Global(pointer) = self.0 else {
            // One thread runs all of a block's waves, so nobody else can see this memory.
            let old = self.read(frame);
            self.write(frame, E::from_bits(combine(old.to_bits())));
            return Ok(old);
        };
        if !pointer.addr().is_multiple_of(size_of::<E>()) {
            return Err(Cause::MisalignedAtomic { address: pointer as u64 });
        }
        let (set, fetch) = (Ordering::SeqCst, Ordering::Relaxed);
        // SAFETY: the launch allows this element, and it is aligned.
        Ok(E::from_bits(unsafe {
            match E::WORDS {
                1 => AtomicU32::from_ptr(pointer.cast()).update(set, fetch, |old| combine(old.into()) as u32).into(),
                _ => AtomicU64::from_ptr(pointer.cast()).update(set, fetch, combine),
            }
        }))
    }
}

/// Pairs the pieces of a lane's private memory with the same bytes of `element`. Lanes are interleaved word by word,
/// so no piece crosses a word.
#[inline(always)]
fn for_each_piece<E: Element>(
    frame: &mut Frame,
    offset: usize,
    lane: usize,
    element: &mut E,
    visit: impl Fn(&mut [u8], &mut [u8]),
) {
    let mut in_pieces_of = |piece: usize| {
        for (index, own) in bytes_of_mut(element).chunks_exact_mut(piece).enumerate() {
            let at = offset + index * piece;
            let word = &mut frame.private()[at / 4][lane / CHUNK_LANES].0[lane % CHUNK_LANES];
            visit(&mut bytes_of_mut(word)[at % 4..][..piece], own);
        }
    };
    let natural = size_of::<E>().min(4);
    if offset.is_multiple_of(natural) { in_pieces_of(natural) } else { in_pieces_of(1) }
}
