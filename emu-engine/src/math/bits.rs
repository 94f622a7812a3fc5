//! Integer operations.

#[inline(always)]
pub(crate) fn signed_bit_field(value: i32, offset: u32, width: u32) -> i32 {
    let unused = width.wrapping_neg();
    if width.is_multiple_of(32) { 0 } else { value.wrapping_shr(offset).wrapping_shl(unused).wrapping_shr(unused) }
}

/// Adds 64-bit values that are given as their low and high words.
#[inline(always)]
pub(crate) fn add_halves(a: [u32; 2], b: [u32; 2]) -> [u32; 2] {
    let low = a[0].wrapping_add(b[0]);
    [low, a[1].wrapping_add(b[1]).wrapping_add((low < a[0]).into())]
}

#[inline(always)]
pub(crate) fn shift_halves_left([low, high]: [u32; 2], count: u32) -> [u32; 2] {
    let (shifted, carried) = (low.wrapping_shl(count), (low >> 1).wrapping_shr(!count));
    if count & 32 == 0 { [shifted, high.wrapping_shl(count) | carried] } else { [0, shifted] }
}

/// Each selector picks one of the eight bytes, the sign of one of the four halves, zero, or all ones.
#[inline(always)]
pub(crate) fn permute_bytes(high: u32, low: u32, selectors: u32) -> u32 {
    let mut result = 0;
    for position in [0, 8, 16, 24] {
        let selector = selectors >> position & 0xff;
        let plain = if selector & 4 == 0 { low } else { high }.wrapping_shr(8 * selector);
        let sign = (if selector & 2 == 0 { low } else { high }.wrapping_shr(16 * selector + 15) & 1).wrapping_neg();
        let constant = if selector == 12 { 0 } else { 0xff };
        let special = if selector < 12 { sign } else { constant };
        result |= (if selector < 8 { plain } else { special } & 0xff) << position;
    }
    result
}
