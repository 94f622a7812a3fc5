//! An instruction's name, taken apart. Names are regular enough to say what an instruction does and to what types.

/// For `v_cvt_f32_ubyte0`: the stem `cvt`, the format `f32` and the tail `ubyte0`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mnemonic {
    pub name: &'static str,
    /// What follows the prefix, up to the first format.
    pub stem: &'static str,
    /// By convention, of the result and of the sources. With one format they are equal; with none they are `b32`.
    pub first_format: Format,
    pub last_format: Format,
    /// What follows the last format.
    pub tail: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    pub class: Class,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Also plain bits.
    Unsigned,
    Signed,
    Float,
    /// One bit for each lane.
    Mask,
}

impl Format {
    pub const U16: Self = Self { class: Class::Unsigned, bits: 16 };
    pub const I16: Self = Self { class: Class::Signed, bits: 16 };
    pub const F16: Self = Self { class: Class::Float, bits: 16 };
    pub const U32: Self = Self { class: Class::Unsigned, bits: 32 };
    pub const I32: Self = Self { class: Class::Signed, bits: 32 };
    pub const F32: Self = Self { class: Class::Float, bits: 32 };
    pub const U64: Self = Self { class: Class::Unsigned, bits: 64 };
    pub const F64: Self = Self { class: Class::Float, bits: 64 };
    pub const MASK: Self = Self { class: Class::Mask, bits: 64 };

    fn parse(token: &str) -> Option<Self> {
        let (letter, bits) = token.split_at_checked(1)?;
        let class = match letter {
            "b" | "u" => Class::Unsigned,
            "i" => Class::Signed,
            "f" => Class::Float,
            _ => return None,
        };
        Some(Self { class, bits: bits.parse().ok()? })
    }

    /// The registers that one value takes.
    pub fn words(self) -> u8 {
        self.bits.div_ceil(32) as u8
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }
}

impl Mnemonic {
    pub fn parse(name: &'static str) -> Self {
        let rest = name.split_once('_').map_or(name, |(_, rest)| rest);
        let mut mnemonic = Self { name, stem: rest, first_format: Format::U32, last_format: Format::U32, tail: "" };
        let mut start = 0_usize;
        for token in rest.split('_') {
            if let Some(format) = Format::parse(token) {
                if mnemonic.stem.len() == rest.len() {
                    mnemonic.stem = &rest[..start.saturating_sub(1)];
                    mnemonic.first_format = format;
                }
                mnemonic.last_format = format;
                mnemonic.tail = rest.get(start + token.len() + 1..).unwrap_or("");
            }
            start += token.len() + 1;
        }
        mnemonic
    }
}
