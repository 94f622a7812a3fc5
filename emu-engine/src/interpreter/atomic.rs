//! What each atomic operation stores, given the old value and its two operands.

use emu_isa::ir::Atomic::{self, *};
use emu_isa::ir::Type::{self, *};
use half::{bf16, f16};

use crate::math;

/// Values of one word are zero-extended, and the high word of their result is ignored.
pub(super) type Combiner = fn(old: u64, operand: u64, second: u64) -> u64;

pub(super) fn combiner(operation: Atomic, ty: Type) -> Combiner {
    match (operation, ty) {
        (Swap, _) => |_, new, _| new,
        (CompareSwap, F32) => |old, new, expected| if single(old) == single(expected) { new } else { old },
        (CompareSwap, F64) => |old, new, expected| if double(old) == double(expected) { new } else { old },
        (CompareSwap, _) => |old, new, expected| if old == expected { new } else { old },
        (Add, F32) => |old, operand, _| (single(old) + single(operand)).to_bits().into(),
        (Add, F64) => |old, operand, _| (double(old) + double(operand)).to_bits(),
        (Add, _) => |old, operand, _| old.wrapping_add(operand),
        (Sub, _) => |old, operand, _| old.wrapping_sub(operand),
        (ReverseSub, _) => |old, operand, _| operand.wrapping_sub(old),
        (SubToZero, _) => |old, operand, _| old.saturating_sub(operand),
        (SubIfEnough, _) => |old, operand, _| old.checked_sub(operand).unwrap_or(old),
        (Wrap, _) => |old, operand, second| old.checked_sub(operand).unwrap_or(old.wrapping_add(second)),
        (SwapMarkedWords, _) => |old, new, _| {
            let taken = (new >> 31 & 0x1_0000_0001) * 0xffff_ffff;
            old & !taken | new & taken & 0x7fff_ffff_7fff_ffff
        },
        (Min, F32) => |old, operand, _| math::minimum(single(old), single(operand)).to_bits().into(),
        (Max, F32) => |old, operand, _| math::maximum(single(old), single(operand)).to_bits().into(),
        (Min, F64) => |old, operand, _| math::minimum(double(old), double(operand)).to_bits(),
        (Max, F64) => |old, operand, _| math::maximum(double(old), double(operand)).to_bits(),
        (Min, I32) => |old, operand, _| (old as i32).min(operand as i32) as u64,
        (Max, I32) => |old, operand, _| (old as i32).max(operand as i32) as u64,
        (Min, I64) => |old, operand, _| (old as i64).min(operand as i64) as u64,
        (Max, I64) => |old, operand, _| (old as i64).max(operand as i64) as u64,
        (Min, _) => |old, operand, _| old.min(operand),
        (Max, _) => |old, operand, _| old.max(operand),
        (And, _) => |old, operand, _| old & operand,
        (Or, _) => |old, operand, _| old | operand,
        (Xor, _) => |old, operand, _| old ^ operand,
        (Increment, _) => |old, limit, _| if old >= limit { 0 } else { old + 1 },
        (Decrement, _) => |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 },
        (MaskOr, _) => |old, clear, set| old & !clear | set,
        (AddHalves, _) => {
            |old, operand, _| pairwise(old, operand, |a, b| (f16::from_bits(a) + f16::from_bits(b)).to_bits())
        }
        (AddBfloats, _) => {
            |old, operand, _| pairwise(old, operand, |a, b| (bf16::from_bits(a) + bf16::from_bits(b)).to_bits())
        }
    }
}

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

fn double(bits: u64) -> f64 {
    f64::from_bits(bits)
}

fn pairwise(a: u64, b: u64, combine: fn(u16, u16) -> u16) -> u64 {
    [0, 16].into_iter().map(|shift| u64::from(combine((a >> shift) as u16, (b >> shift) as u16)) << shift).sum()
}
