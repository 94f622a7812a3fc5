//! What a memory instruction does, read from its name. Every path to memory shares these words.

use super::{Class, Format, Mnemonic};
use crate::ir::{Atomic, TexelAction, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Load(Movement),
    Store(Movement),
    /// Each lane's word goes to shared memory instead of a register.
    LoadToShared(Movement),
    Texel(Texel),
    Atomic {
        operation: Atomic,
        ty: Type,
    },
    /// Waits for, writes back or invalidates caches.
    Fence,
    Clock,
    WallClock,
    /// Lanes exchange values through the hardware of shared memory, without touching it.
    Swizzle,
    Pull,
    Push,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Movement {
    pub bytes: u8,
    pub is_signed: bool,
    /// Only this half of the register takes part.
    pub half: Option<Half>,
    /// Two elements move. Their offsets count in this many elements.
    pub pair_stride: Option<u8>,
}

/// An access that converts between a format in memory and whole numbers or floats in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Texel {
    pub action: TexelAction,
    /// One bit for each channel that has a place in the registers.
    pub channels: u8,
    /// Channels take half a register each, starting with this half.
    pub half: Option<Half>,
    /// The instruction's own data format and number format.
    pub format: Option<(u8, u8)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Half {
    Low,
    High,
}

impl Movement {
    /// The registers of one element.
    pub fn words(&self) -> u8 {
        self.bytes.div_ceil(4)
    }
}

impl Texel {
    pub fn words(&self) -> u8 {
        (self.channels.count_ones() as u8).div_ceil(if self.half.is_some() { 2 } else { 1 })
    }

    /// Reads the likes of `xyz` and `d16_hi_x`.
    fn named(action: TexelAction, text: &str) -> Self {
        let (half, channels) = text.rsplit_once('_').unwrap_or(("", text));
        Self { action, channels: (1 << channels.len()) - 1, half: half_named(half), format: None }
    }
}

impl Action {
    pub fn of(mnemonic: &Mnemonic) -> Option<Self> {
        let (prefix, rest) = mnemonic.name.split_once('_')?;
        if prefix == "ds" {
            return Self::of_shared(mnemonic);
        }
        let (verb, object) = rest.split_once('_').unwrap_or((rest, ""));
        match verb {
            "load" | "store" if let Some(channels) = object.strip_prefix("format_") => {
                let action = if verb == "load" { TexelAction::Load } else { TexelAction::Store };
                Some(Self::Texel(Texel::named(action, channels)))
            }
            "load" if let Some(unit) = object.strip_prefix("lds_") => movement_of_unit(unit).map(Self::LoadToShared),
            "load" => movement_of_unit(object).map(Self::Load),
            "store" => movement_of_unit(object).map(Self::Store),
            "atomic" => {
                let (object, bits) = object.strip_suffix("_x2").map_or((object, 32), |object| (object, 64));
                let integer = |class| Format { class, bits };
                match object {
                    "smin" | "smax" => Self::atomic(&object[1..], integer(Class::Signed)),
                    "umin" | "umax" => Self::atomic(&object[1..], integer(Class::Unsigned)),
                    _ if mnemonic.first_format.is_float() => {
                        Self::atomic(mnemonic.stem.trim_start_matches("atomic_"), mnemonic.first_format)
                    }
                    _ => Self::atomic(object, integer(Class::Unsigned)),
                }
            }
            "wbl2" | "invl2" | "inv" | "wbinvl1" | "dcache" => Some(Self::Fence),
            "memtime" => Some(Self::Clock),
            "memrealtime" => Some(Self::WallClock),
            _ => None,
        }
    }

    fn of_shared(mnemonic: &Mnemonic) -> Option<Self> {
        let format = mnemonic.first_format;
        let movement = |pair_stride| Movement {
            bytes: (format.bits / 8) as u8,
            is_signed: format.class == Class::Signed,
            half: half_named(mnemonic.tail),
            pair_stride,
        };
        match mnemonic.stem {
            "read" => Some(Self::Load(movement(None))),
            "read2" => Some(Self::Load(movement(Some(1)))),
            "read2st64" => Some(Self::Load(movement(Some(64)))),
            "write" => Some(Self::Store(movement(None))),
            "write2" => Some(Self::Store(movement(Some(1)))),
            "write2st64" => Some(Self::Store(movement(Some(64)))),
            "swizzle" => Some(Self::Swizzle),
            "bpermute" => Some(Self::Pull),
            "permute" => Some(Self::Push),
            stem => Self::atomic(&stem.replace("_rtn", ""), format),
        }
    }

    fn atomic(name: &str, format: Format) -> Option<Self> {
        let operation = match name {
            "swap" | "wrxchg" => Atomic::Swap,
            "cmpswap" | "cmpst" => Atomic::CompareSwap,
            "add" => Atomic::Add,
            "sub" => Atomic::Sub,
            "rsub" => Atomic::ReverseSub,
            "min" => Atomic::Min,
            "max" => Atomic::Max,
            "and" => Atomic::And,
            "or" => Atomic::Or,
            "xor" => Atomic::Xor,
            "inc" => Atomic::Increment,
            "dec" => Atomic::Decrement,
            "mskor" => Atomic::MaskOr,
            "pk_add" => Atomic::AddHalves,
            "pk_add_bf16" => Atomic::AddBfloats,
            _ => return None,
        };
        let is_packed = format.bits == 16;
        Some(Self::Atomic { operation, ty: if is_packed { Type::U32 } else { format.working_type() } })
    }
}

fn half_named(suffix: &str) -> Option<Half> {
    match suffix {
        "d16" => Some(Half::Low),
        "d16_hi" => Some(Half::High),
        _ => None,
    }
}

/// Reads the likes of `dwordx4` and `sbyte_d16_hi`.
fn movement_of_unit(text: &str) -> Option<Movement> {
    let (unit, suffix) = text.split_once('_').unwrap_or((text, ""));
    let bytes = match unit {
        "byte" | "ubyte" | "sbyte" => 1,
        "short" | "ushort" | "sshort" => 2,
        "dword" => 4,
        _ => 4 * unit.strip_prefix("dwordx")?.parse::<u8>().ok()?,
    };
    Some(Movement { bytes, is_signed: matches!(unit, "sbyte" | "sshort"), half: half_named(suffix), pair_stride: None })
}
