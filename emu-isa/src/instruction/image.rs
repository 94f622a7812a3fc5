//! The instructions on images, and how they and the formats of typed buffers are printed.

use std::fmt::{self, Display, Formatter};

use super::{Operand, Texel};
use crate::ir::CacheBits;

#[derive(Clone, Debug)]
pub(crate) struct ImageForm {
    pub texel: Texel,
    /// The destination, or what a store writes.
    pub data: Operand,
    /// The first register of the coordinates. Only the descriptor knows how many there are.
    pub address: Operand,
    pub descriptor: Operand,
    pub sampler: Option<Operand>,
    pub has_layer: bool,
    pub has_level: bool,
    pub counts_texels: bool,
    /// Two coordinates share each register.
    pub has_half_coordinates: bool,
    pub cache: CacheBits,
}

/// The operands and options.
impl Display for ImageForm {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}, {}", self.data, self.address, self.descriptor)?;
        self.sampler.iter().try_for_each(|sampler| write!(f, ", {sampler}"))?;
        write!(f, " dmask:{:#x}", self.texel.channels)?;
        let options = [
            (self.counts_texels, "unorm"),
            (self.cache.coherent, "glc"),
            (self.cache.streaming, "slc"),
            (self.cache.system, "scc"),
            (self.has_half_coordinates, "a16"),
            (self.has_layer, "da"),
            (self.texel.half.is_some(), "d16"),
        ];
        options.iter().filter(|(is_present, _)| *is_present).try_for_each(|(_, option)| write!(f, " {option}"))
    }
}

/// The option that names a typed buffer's format, unless that is the default.
pub(super) fn format_option((data, number): (u8, u8)) -> Option<String> {
    const DATA: &str = "INVALID 8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 8_8_8_8 32_32 16_16_16_16 \
        32_32_32 32_32_32_32 RESERVED_15";
    const NUMBER: &str = "UNORM SNORM USCALED SSCALED UINT SINT RESERVED_6 FLOAT";
    let name = |kind, names: &str, value: u8, default| {
        names.split(' ').nth(value.into()).filter(|_| value != default).map(|name| format!("BUF_{kind}_FORMAT_{name}"))
    };
    let names: Vec<_> = name("DATA", DATA, data, 1).into_iter().chain(name("NUM", NUMBER, number, 0)).collect();
    (!names.is_empty()).then(|| format!("format:[{}]", names.join(",")))
}
