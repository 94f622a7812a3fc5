//! The formats of an arithmetic instruction's operands: those in its name, but for the exceptions listed here.

use arrayvec::ArrayVec;

use super::{Format, Mnemonic};

#[derive(Clone, Debug, Default)]
pub(crate) struct Signature {
    pub result: Option<Format>,
    pub sources: ArrayVec<Format, 3>,
    pub has_carry_out: bool,
    /// A lane mask that follows the sources.
    pub has_carry_in: bool,
    /// The destination is read as a last source.
    pub accumulates: bool,
    /// Each operand holds two values.
    pub is_packed: bool,
}

impl Signature {
    /// `arity` is the number of sources that is usual in the instruction's encoding.
    pub fn of_scalar(mnemonic: &Mnemonic, arity: usize) -> Self {
        let (result, source) = (Some(mnemonic.first_format), mnemonic.last_format);
        match mnemonic.stem {
            "lshl" | "lshr" | "ashr" | "bfe" => Self::new(result, &[source, Format::U32]),
            "bitcmp0" | "bitcmp1" => Self::new(None, &[source, Format::U32]),
            "bfm" | "bitset0" | "bitset1" | "pack_ll" | "pack_lh" | "pack_hh" => {
                Self::new(result, &[Format::U32; 2][..arity])
            }
            "getpc" => Self::new(result, &[]),
            "setpc" | "cbranch_join" | "set_gpr_idx_idx" | "set_gpr_idx_on" => Self::new(None, &[source]),
            stem if stem.starts_with("cmp_") => Self::new(None, &[source; 2]),
            _ => Self::new(result, &[source; 2][..arity]),
        }
    }

    /// `arity` is the number of sources that is usual in the instruction's encoding.
    pub fn of_vector(mnemonic: &Mnemonic, arity: usize) -> Self {
        let &Mnemonic { first_format: result, last_format: source, .. } = mnemonic;
        let stem = mnemonic.stem.trim_start_matches("pk_");
        let taking = |sources: &[Format]| Self::new(Some(result), sources);
        let making = |result, sources: &[Format]| Self::new(Some(result), sources);
        let narrow_or = |narrow, wide| if source.bits == 16 { narrow } else { wide };
        let usual = [source, source, result];
        let mut signature = match stem {
            "nop" | "clrexcp" => Self::default(),
            "cmp_class" | "cmpx_class" => making(Format::MASK, &[source, Format::U32]),
            _ if stem.starts_with("cmp") => making(Format::MASK, &[source; 2]),
            "lshlrev" | "lshrrev" | "ashrrev" => taking(&[narrow_or(Format::U16, Format::U32), source]),
            "lshl_add" => taking(&[source, Format::U32, source]),
            "ldexp" => taking(&[source, narrow_or(Format::I16, Format::I32)]),
            "trig_preop" => taking(&[source, Format::U32]),
            "madmk" | "madak" | "fmamk" | "fmaak" => taking(&[source; 3]),
            "mad" | "fma" | "fma_mix" | "fma_mixlo" | "fma_mixhi" => taking(&usual),
            "accvgpr_read" | "accvgpr_write" => taking(&[source]),
            "cvt_pk" if result.bits == 8 => making(Format::U32, &[source, Format::U32, Format::U32]),
            "cvt_pk" | "cvt_pknorm" | "cvt_pkrtz" => making(Format::U32, &[source; 2]),
            "cvt" if !mnemonic.tail.is_empty() => taking(&[Format::U32]),
            "sad" | "sad_hi" | "msad" | "lerp" | "sat_pk" => making(Format::U32, &[Format::U32; 3][..arity]),
            // The elements of a dot product's sources are unpacked by its meaning.
            "dot2" | "dot4" | "dot8" => taking(&[Format::U32, Format::U32, result]),
            "dot2c" | "dot4c" | "dot8c" => taking(&[Format::U32; 2]),
            _ => taking(&usual[..arity]),
        };
        signature.has_carry_out = stem.ends_with("_co") || stem == "div_scale" || stem == "mad" && result.bits == 64;
        signature.has_carry_in = matches!(stem, "cndmask" | "addc_co" | "subb_co" | "subbrev_co");
        signature.accumulates = matches!(stem, "mac" | "fmac" | "dot2c" | "dot4c" | "dot8c");
        signature.is_packed = stem != mnemonic.stem;
        signature
    }

    /// The registers that an operand of this format takes.
    pub fn words(&self, format: Format) -> u8 {
        Format { bits: format.bits << u32::from(self.is_packed), ..format }.words()
    }

    fn new(result: Option<Format>, sources: &[Format]) -> Self {
        Self { result, sources: sources.iter().copied().collect(), ..Self::default() }
    }
}
