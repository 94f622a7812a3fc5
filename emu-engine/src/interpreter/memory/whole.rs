//! Accesses that are never torn. The device moves an aligned element of up to 16 bytes at once, and libraries rely on
//! that to publish a value together with its flag. So does the host, if it is given one instruction to do it with.

use std::arch::x86_64::__m128i;

use bytemuck::{Pod, bytes_of, bytes_of_mut, pod_read_unaligned};

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);

/// # Safety
/// `pointer` must be valid for reads.
#[inline(always)]
pub(super) unsafe fn read<T: Pod>(pointer: *const T) -> T {
    let mut value = T::zeroed();
    let mut fill = |bytes: &[u8]| bytes_of_mut(&mut value).copy_from_slice(bytes);
    // SAFETY: each arm reads just the bytes of the value.
    unsafe {
        match size_of::<T>() {
            8 => fill(bytes_of(&{ pointer.cast::<Unaligned<u64>>().read_volatile().0 })),
            16 => fill(bytes_of(&{ pointer.cast::<Unaligned<__m128i>>().read_volatile().0 })),
            _ => return pointer.read_unaligned(),
        }
    }
    value
}

/// Also for an array of such elements.
///
/// # Safety
/// `pointer` must be valid for writes.
#[inline(always)]
pub(super) unsafe fn write<T: Pod>(pointer: *mut T, value: T) {
    // SAFETY: each arm writes just the bytes of the value.
    unsafe {
        match size_of::<T>() {
            8 => write_pieces::<u64>(pointer.cast(), bytes_of(&value)),
            16 | 128 | 256 => write_pieces::<__m128i>(pointer.cast(), bytes_of(&value)),
            _ => pointer.write_unaligned(value),
        }
    }
}

#[inline(always)]
unsafe fn write_pieces<Piece: Pod>(pointer: *mut Unaligned<Piece>, bytes: &[u8]) {
    for (index, piece) in bytes.chunks_exact(size_of::<Piece>()).enumerate() {
        // SAFETY: the caller vouches for as many bytes as it gave.
        unsafe { pointer.add(index).write_volatile(Unaligned(pod_read_unaligned(piece))) };
    }
}
