//! The formats of an arithmetic instruction's operands: those in its name, but for the exceptions listed here.

use arrayvec::ArrayVec;

use super::{Format, Mnemonic, Packing};
use crate::Generation;

/// The starts of the stems that take three sources, whatever is usual in their encoding.
const TERNARY: &str = "mad fma cube bfe bfi align min3 max3 med3 minmax maxmin minimum3 maximum3 minimummax maximummin \
    div_ xad xor3 or3 add3 add_lshl lshl_or and_or mullit bitop3";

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
            "bfm" | "bitset0" | "bitset1" | "pack_ll" | "pack_lh" | "pack_hl" | "pack_hh" => {
                Self::new(result, &[Format::U32; 2][..arity])
            }
            "getpc" | "sendmsg_rtn" => Self::new(result, &[]),
            "fmamk" | "fmaak" => Self::new(result, &[source; 3]),
            "cvt_hi" => Self::new(result, &[Format::U32]),
            "cvt_pkrtz" => Self::new(Some(Format::U32), &[source; 2]),
            "setpc" | "cbranch_join" | "set_gpr_idx_idx" | "set_gpr_idx_on" | "sleep_var" | "alloc_vgpr" => {
                Self::new(None, &[source])
            }
            stem if stem.starts_with("barrier") => Self::new(None, &[source]),
            stem if stem.starts_with("cmp_") => Self::new(None, &[source; 2]),
            _ => Self::new(result, &[source; 2][..arity]),
        }
    }

    /// `arity` is the number of sources that is usual in the instruction's encoding.
    pub fn of_vector(mnemonic: &Mnemonic, arity: usize, generation: Generation, mask: Format) -> Self {
        if let Some(packing) = Packing::of(mnemonic) {
            return Self { result: Some(packing.result()), sources: packing.sources(), ..Self::default() };
        }
        let &Mnemonic { first_format: result, last_format: source, .. } = mnemonic;
        let stem = mnemonic.stem.trim_start_matches("pk_");
        let taking = |sources: &[Format]| Self::new(Some(result), sources);
        let making = |result, sources: &[Format]| Self::new(Some(result), sources);
        let narrow_or = |narrow, wide| if source.bits == 16 { narrow } else { wide };
        let (word, usual) = (Format::U32, [source, source, result]);
        // From gfx11 on, an operand of which only 16 bits count is half of a register.
        let half_or_word = if generation >= Generation::Gfx11 { Format::U16 } else { word };
        let mut signature = match stem {
            "nop" | "clrexcp" | "pipeflush" => Self::default(),
            "cmp_class" | "cmpx_class" => making(mask, &[source, narrow_or(half_or_word, word)]),
            _ if stem.starts_with("cmp") => making(mask, &[source; 2]),
            "lshlrev" | "lshrrev" | "ashrrev" => taking(&[narrow_or(Format::U16, word), source]),
            "lshl_add" => taking(&[source, word, source]),
            "alignbit" | "alignbyte" => taking(&[word, word, Format::U16]),
            "ldexp" => taking(&[source, narrow_or(Format::I16, Format::I32)]),
            "trig_preop" => taking(&[source, word]),
            "accvgpr_read" | "accvgpr_write" => taking(&[source]),
            "perm" | "permlane16" | "permlanex16" => taking(&[word; 3]),
            "ashr_pk" => making(Format::U16, &[source, source, word]),
            "cvt_pk" if result.bits == 8 => making(word, &[source, word, word]),
            "cvt_pkaccum" => making(word, &[source, word]),
            "cvt_pk" | "cvt_pknorm" | "cvt_pkrtz" => making(word, &[source; 2]),
            "cvt" if !mnemonic.tail.is_empty() => taking(&[word]),
            "sat_pk" => making(half_or_word, &[word]),
            "sad" | "sad_hi" | "msad" | "lerp" => making(word, &[word; 3]),
            "qsad_pk" | "mqsad_pk" | "mqsad" => {
                let sums = Format::plain(4 * result.bits);
                making(sums, &[Format::U64, word, sums])
            }
            // The elements of a dot product's sources are unpacked by its meaning.
            "dot2" | "dot4" | "dot8" => taking(&[word, word, result]),
            "dot2c" | "dot4c" | "dot8c" => taking(&[word; 2]),
            "fmac" | "fmac_legacy" => taking(&usual[..2]),
            _ if TERNARY.split(' ').any(|start| stem.starts_with(start)) => taking(&usual),
            _ => taking(&usual[..arity]),
        };
        signature.has_carry_out = stem.ends_with("_co") || stem == "div_scale" || stem == "mad" && result.bits == 64;
        signature.has_carry_in = matches!(stem, "cndmask" | "addc_co" | "subb_co" | "subbrev_co");
        signature.accumulates =
            matches!(stem, "mac" | "fmac" | "fmac_legacy" | "dot2c" | "dot4c" | "dot8c" | "cvt_pkaccum");
        signature.is_packed = stem != mnemonic.stem;
        signature
    }

    /// Whether an operand of this format takes half of a register.
    pub fn is_half(&self, format: Format) -> bool {
        format.bits == 16 && !self.is_packed
    }

    /// The registers that an operand of this format takes.
    pub fn words(&self, format: Format) -> u8 {
        Format { bits: format.bits << u32::from(self.is_packed), ..format }.words()
    }

    fn new(result: Option<Format>, sources: &[Format]) -> Self {
        Self { result, sources: sources.iter().copied().collect(), ..Self::default() }
    }
}
