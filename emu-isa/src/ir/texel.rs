//! How wave IR describes an access to texels: elements whose place and format come from a descriptor.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelAccess {
    pub action: TexelAction,
    pub resource: Resource,
    /// Each channel takes the low half of its word, and floats are in half precision.
    pub is_half: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TexelAction {
    Load,
    Store,
    /// Filters around a point whose coordinates are floats. They count texels if this or the sampler says so.
    Sample {
        counts_texels: bool,
    },
    /// The width, height and depth of the level that the address names, and the number of levels.
    Measure,
}

/// Decides what the first three arguments hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// (descriptor of eight words, sampler of four, up to four coordinates). The descriptor says how many axes there
    /// are. The layer, and then the level, follow them.
    Image { has_layer: bool, has_level: bool },
    /// (descriptor of four words, uniform offset, index and offset)
    Buffer {
        displacement: u32,
        is_indexed: bool,
        /// Replaces the descriptor's data format and number format.
        format: Option<(u8, u8)>,
    },
}
