//! Memory instructions. What one does is read from its name, and every path to memory shares these words.

use arrayvec::ArrayVec;

use super::{Class, Format, Mnemonic, Operand};
use crate::Generation;
use crate::ir::{Atomic, CacheBits, TexelAction, Type};

#[derive(Clone, Debug)]
pub(crate) struct MemoryForm {
    pub path: Path,
    pub action: Action,
    pub destination: Option<Operand>,
    /// In vector registers.
    pub address: Option<Operand>,
    pub data: ArrayVec<Operand, 2>,
    /// In scalar registers: an address, or a buffer's descriptor.
    pub base: Option<Operand>,
    pub scalar_offset: Option<Operand>,
    /// Absent only where a scalar access has no constant offset.
    pub offset: Option<i32>,
    /// Two elements move. The two bytes of the offset count in this many elements.
    pub pair_stride: Option<u8>,
    /// Each lane's word follows that of the lane before.
    pub adds_lane: bool,
    pub policy: Policy,
}

/// How an instruction reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Path {
    Scalar,
    ScalarBuffer,
    Shared,
    Flat,
    Global,
    Scratch,
    Buffer { has_index: bool, has_offset: bool },
}

/// What an instruction asks of the caches.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Policy {
    /// `glc` or `sc0`; `slc` or `nt`; and `scc`, `sc1` or `dlc`.
    Flags([bool; 3]),
    /// On gfx12: how soon the data will be needed again, and who must see it, from compute unit to system.
    Scoped { hint: u8, scope: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Load(Movement),
    Store(Movement),
    /// Each lane's element goes to shared memory instead of a register.
    LoadToShared(Movement),
    /// Lanes load, and then exchange pieces of so many bits.
    Transpose(Movement, u32),
    Texel(Texel),
    Atomic {
        operation: Atomic,
        ty: Type,
    },
    /// Adds the number of active lanes to a counter, or subtracts it. All of them get its old value.
    Count(Atomic),
    /// Waits for, writes back or invalidates caches.
    Fence,
    Clock,
    WallClock,
    /// Lanes exchange values through the hardware of shared memory, without touching it.
    Swizzle,
    Pull {
        reads_inactive: bool,
    },
    Push,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Movement {
    pub bytes: u8,
    pub is_signed: bool,
    /// Only this half of the register takes part.
    pub half: Option<Half>,
}

/// An access that converts between a format in memory and whole numbers or floats in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Texel {
    pub action: TexelAction,
    /// One bit for each channel that has a place in the registers.
    pub channels: u8,
    /// Channels take half a register each, starting with this half.
    pub half: Option<Half>,
    /// The instruction's own format, as its generation numbers them.
    pub format: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Half {
    Low,
    High,
}

impl Policy {
    /// For an atomic.
    pub fn returns_old(self) -> bool {
        match self {
            Self::Flags([first, ..]) => first,
            Self::Scoped { hint, .. } => hint & 1 == 1,
        }
    }

    pub fn cache_bits(self, generation: Generation, is_atomic: bool) -> CacheBits {
        match self {
            Self::Flags([coherent, streaming, third]) => {
                CacheBits { coherent, streaming, system: third && generation == Generation::Gfx9 }
            }
            Self::Scoped { hint, scope } => CacheBits {
                coherent: scope > 0 || is_atomic && self.returns_old(),
                streaming: hint >> u8::from(is_atomic) == 1,
                system: scope == 3,
            },
        }
    }
}

impl Movement {
    /// As many as 32 registers, each of which moves if it has its bit in M0.
    pub const BLOCK_BYTES: u8 = 128;

    /// The registers of one element.
    pub fn words(&self) -> u8 {
        self.bytes.div_ceil(4)
    }

    /// Reads the likes of `dwordx4`, `sbyte` and `i8`.
    fn named(unit: &str, half: Option<Half>) -> Option<Self> {
        let (bytes, is_signed) = match unit {
            "byte" | "ubyte" | "sbyte" => (1, unit == "sbyte"),
            "short" | "ushort" | "sshort" => (2, unit == "sshort"),
            "dword" => (4, false),
            "block" => (Self::BLOCK_BYTES, false),
            _ if let Some(count) = unit.strip_prefix("dwordx") => (4 * count.parse::<u8>().ok()?, false),
            _ => Format::parse(unit).map(|format| ((format.bits / 8) as u8, format.class == Class::Signed))?,
        };
        Some(Self { bytes, is_signed, half })
    }
}

impl Texel {
    /// The channels that go to registers. A gather has one channel of four texels.
    pub fn registered_channels(&self) -> u8 {
        if matches!(self.action, TexelAction::Gather { .. }) { 15 } else { self.channels }
    }

    pub fn words(&self) -> u8 {
        (self.registered_channels().count_ones() as u8).div_ceil(if self.half.is_some() { 2 } else { 1 })
    }
}

impl Action {
    pub fn of(mnemonic: &Mnemonic, lanes: u32) -> Option<Self> {
        let words: Vec<_> =
            mnemonic.plain.split('_').skip(1).filter(|word| !matches!(*word, "buffer" | "scratch")).collect();
        let has = |word| words.contains(&word);
        let half = has("d16").then(|| if has("hi") { Half::High } else { Half::Low });
        let movement = || words.iter().find_map(|unit| Movement::named(unit, half));
        let texel = |action| Texel { action, channels: (1 << words[words.len() - 1].len()) - 1, half, format: None };
        Some(match words[0] {
            _ if has("src2") => return None,
            "load" if has("format") => Self::Texel(texel(TexelAction::Load)),
            "store" if has("format") => Self::Texel(texel(TexelAction::Store)),
            "load" if has("lds") => Self::LoadToShared(movement()?),
            "load" if has("tr") => {
                (lanes == 32).then_some(Self::Transpose(movement()?, mnemonic.last_format.bits / 8))?
            }
            "read" if has("tr") => Self::Transpose(movement()?, mnemonic.last_format.bits),
            "load" | "read" | "read2" | "read2st64" => Self::Load(movement()?),
            "store" | "write" | "write2" | "write2st64" => Self::Store(movement()?),
            "wb" | "wbl2" | "inv" | "invl2" | "wbinv" | "wbinvl1" | "gl0" | "gl1" => Self::Fence,
            "dcache" if !has("discard") => Self::Fence,
            "memtime" => Self::Clock,
            "memrealtime" => Self::WallClock,
            "swizzle" => Self::Swizzle,
            "bpermute" => Self::Pull { reads_inactive: has("fi") },
            "permute" => Self::Push,
            "append" => Self::Count(Atomic::Add),
            "consume" => Self::Count(Atomic::Sub),
            _ => Self::atomic(&words, mnemonic.last_format)?,
        })
    }

    /// Early names give the type by a letter and by `x2`.
    fn atomic(words: &[&str], named_format: Format) -> Option<Self> {
        let is_noise = |word: &str| matches!(word, "atomic" | "rtn" | "num" | "x2") || Format::parse(word).is_some();
        let name = words.iter().copied().filter(|word| !is_noise(word)).collect::<Vec<_>>().join("_");
        let (name, class) = match &name[..] {
            "smin" | "smax" => (&name[1..], Class::Signed),
            "umin" | "umax" => (&name[1..], Class::Unsigned),
            "fmin" | "fmax" | "fcmpswap" => (&name[1..], Class::Float),
            name => (name, named_format.class),
        };
        let operation = match name {
            "swap" | "wrxchg" | "wrxchg2" | "wrxchg2st64" => Atomic::Swap,
            "cmpswap" | "cmpst" | "cmpstore" => Atomic::CompareSwap,
            "add" => Atomic::Add,
            "sub" => Atomic::Sub,
            "rsub" => Atomic::ReverseSub,
            "csub" | "sub_clamp" => Atomic::SubToZero,
            "cond_sub" => Atomic::SubIfEnough,
            "wrap" => Atomic::Wrap,
            "min" => Atomic::Min,
            "max" => Atomic::Max,
            "and" => Atomic::And,
            "or" => Atomic::Or,
            "xor" => Atomic::Xor,
            "inc" => Atomic::Increment,
            "dec" => Atomic::Decrement,
            "mskor" => Atomic::MaskOr,
            "condxchg32" => Atomic::SwapMarkedWords,
            "pk_add" if class == Class::Bfloat => Atomic::AddBfloats,
            "pk_add" => Atomic::AddHalves,
            _ => return None,
        };
        let format = Format { class, bits: if words.contains(&"x2") { 64 } else { named_format.bits } };
        Some(Self::Atomic { operation, ty: if format.bits == 16 { Type::U32 } else { format.working_type() } })
    }
}
