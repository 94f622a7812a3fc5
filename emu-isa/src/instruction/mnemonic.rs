//! An instruction's name, taken apart. Names are regular enough to say what an instruction does and to what types.

/// For `v_cvt_f32_ubyte0`: the stem `cvt`, the format `f32` and the tail `ubyte0`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mnemonic {
    pub name: &'static str,
    /// The name that gfx9 has for the same thing. The fields below are parts of this one.
    pub plain: &'static str,
    /// What follows the prefix, up to the first format.
    pub stem: &'static str,
    /// By convention, of the result and of the sources. With one format they are equal; with none they are `b32`.
    pub first_format: Format,
    pub last_format: Format,
    /// Of the first factor of a product, which a name gives only if it may differ from the second's.
    pub middle_format: Format,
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
    /// An integer whose sign the instruction's modifiers decide.
    EitherSign,
    /// IEEE 754's formats, and those of 8 bits or fewer that have the more precision.
    Float,
    /// The formats of 16 bits or fewer that have the more range.
    Bfloat,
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
    pub const BF16: Self = Self { class: Class::Bfloat, bits: 16 };

    pub fn mask(lanes: u32) -> Self {
        Self { class: Class::Mask, bits: lanes }
    }

    pub fn plain(bits: u32) -> Self {
        Self { class: Class::Unsigned, bits }
    }

    pub fn parse(token: &str) -> Option<Self> {
        let (letters, bits) = token.split_at(token.find(|letter: char| letter.is_ascii_digit())?);
        let class = match letters {
            "b" | "u" => Class::Unsigned,
            "i" => Class::Signed,
            "iu" => Class::EitherSign,
            "f" | "fp" => Class::Float,
            "bf" => Class::Bfloat,
            _ => return None,
        };
        Some(Self { class, bits: bits.parse().ok()? })
    }

    /// The registers that one value takes.
    pub fn words(self) -> u8 {
        self.bits.div_ceil(32) as u8
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::Float | Class::Bfloat)
    }

    /// Whether it is a float that wave IR has no type for.
    pub fn is_minifloat(self) -> bool {
        self.is_float() && self.bits <= 16 && self != Self::F16
    }

    /// Decides the sign of a format that leaves it open.
    pub fn with_sign(self, is_signed: bool) -> Self {
        let chosen = if is_signed { Class::Signed } else { Class::Unsigned };
        if self.class == Class::EitherSign { Self { class: chosen, ..self } } else { self }
    }
}

/// Parts of names that later generations have changed, and what they were. They are replaced in this order.
const RENAMED: [(&str, &str); 31] = [
    ("v_dual_", "v_"),
    ("v_s_", "v_"),
    ("_nc_", "_"),
    ("s_add_co_ci", "s_addc"),
    ("s_sub_co_ci", "s_subb"),
    ("s_add_co", "s_add"),
    ("s_sub_co", "s_sub"),
    ("s_addk_co", "s_addk"),
    ("add_co_ci", "addc_co"),
    ("sub_co_ci", "subb_co"),
    ("subrev_co_ci", "subbrev_co"),
    ("mad_co", "mad"),
    ("_not0", "n1"),
    ("_not1", "n2"),
    ("s_ctz", "s_ff1"),
    ("s_clz", "s_flbit"),
    ("s_cls", "s_flbit"),
    ("v_ctz", "v_ffbl"),
    ("v_clz", "v_ffbh"),
    ("v_cls", "v_ffbh"),
    ("dx9_zero", "legacy"),
    ("dot2acc", "dot2c"),
    ("cvt_nearest", "cvt_rpi"),
    ("cvt_floor", "cvt_flr"),
    ("pk_rtz", "pkrtz"),
    ("pk_norm", "pknorm"),
    ("ds_load", "ds_read"),
    ("ds_storexchg", "ds_wrxchg"),
    ("ds_store", "ds_write"),
    ("_2addr_stride64", "2st64"),
    ("_2addr", "2"),
];

impl Mnemonic {
    /// Each name is parsed once in a process.
    pub fn parse(name: &'static str) -> Self {
        let rename = |name: &'static str, &(new, old): &(&str, &str)| match name.contains(new) {
            true => &*name.replace(new, old).leak(),
            false => name,
        };
        let plain = RENAMED.iter().fold(name, rename);
        let rest = plain.split_once('_').map_or(plain, |(_, rest)| rest);
        let (mut stem, mut tail, mut formats, mut start) = (rest, "", Vec::new(), 0_usize);
        for token in rest.split('_') {
            if let Some(format) = Format::parse(token) {
                if formats.is_empty() {
                    stem = &rest[..start.saturating_sub(1)];
                }
                formats.push(format);
                tail = rest.get(start + token.len() + 1..).unwrap_or("");
            }
            start += token.len() + 1;
        }
        let [first_format, last_format] = [formats.first(), formats.last()].map(|found| *found.unwrap_or(&Format::U32));
        let middle_format = *formats.get(1).unwrap_or(&last_format);
        Self { name, plain, stem, first_format, last_format, middle_format, tail }
    }
}
