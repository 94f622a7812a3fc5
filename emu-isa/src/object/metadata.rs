//! The MessagePack note in which the compiler describes each kernel's arguments.

use std::collections::HashMap;

use serde::Deserialize;

use super::{Descriptor, Result, damaged};

/// Far above the 4 KiB that HIP promises; it bounds what a damaged note can make us allocate.
pub const MAX_ARGUMENT_BYTES: u32 = 1 << 20;

#[derive(Clone, Debug)]
pub struct KernelInfo {
    /// Mangled.
    pub name: String,
    pub role: Role,
    /// The arguments that the program passes.
    pub parameters: Vec<Parameter>,
    /// The arguments that the runtime adds.
    pub hidden: Vec<(Hidden, Parameter)>,
    /// Of both kinds together.
    pub argument_bytes: u32,
    pub shared_bytes: u32,
    pub private_bytes: u32,
    pub vector_registers: u32,
    pub scalar_registers: u32,
    pub max_threads_per_block: u32,
    /// Whether it was compiled to assume that no block is cut short by the end of the grid.
    pub needs_whole_blocks: bool,
    pub descriptor: Descriptor,
}

/// Who launches a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Ordinary,
    /// The runtime, as it loads the code.
    Constructor,
    /// The runtime, as it unloads the code.
    Destructor,
}

/// The constant formats of buffered `printf`, by the hashes that kernels write in their place.
pub type PrintfFormats = HashMap<u64, Vec<u8>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub offset: u32,
    pub size: u32,
    pub is_pointer: bool,
}

/// A hidden argument that is not always zero. A number is an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    /// Of whole blocks.
    BlockCount(usize),
    BlockSize(usize),
    /// The threads that are left for a partial last block.
    Remainder(usize),
    Dimensions,
    DynamicSharedBytes,
    HostcallBuffer,
    PrintfBuffer,
    Heap,
    GridRecord,
    PrivateAperture,
    SharedAperture,
    Queue,
}

impl KernelInfo {
    /// Up to the end of the last argument that the program passes.
    pub fn parameter_bytes(&self) -> u32 {
        self.parameters.iter().map(|parameter| parameter.offset + parameter.size).max().unwrap_or(0)
    }

    pub fn takes(&self, argument: Hidden) -> bool {
        self.hidden.iter().any(|&(which, _)| which == argument)
    }
}

#[derive(Deserialize)]
struct Note<'a> {
    #[serde(rename = "amdhsa.kernels", borrow)]
    kernels: Vec<Kernel<'a>>,
    #[serde(rename = "amdhsa.printf", default)]
    printf_formats: Vec<&'a [u8]>,
}

#[derive(Deserialize)]
struct Kernel<'a> {
    #[serde(rename = ".name")]
    name: &'a str,
    #[serde(rename = ".symbol")]
    symbol: &'a str,
    #[serde(rename = ".kind")]
    kind: Option<&'a str>,
    #[serde(rename = ".args", default)]
    arguments: Vec<Argument<'a>>,
    #[serde(rename = ".kernarg_segment_size")]
    argument_bytes: u32,
    #[serde(rename = ".vgpr_count")]
    vector_registers: u32,
    #[serde(rename = ".sgpr_count", default)]
    scalar_registers: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_threads_per_block: u32,
    #[serde(rename = ".uniform_work_group_size")]
    needs_whole_blocks: Option<Flag>,
}

/// Compilers write a number, and assemblers whatever the source says.
#[derive(Deserialize)]
#[serde(untagged)]
enum Flag {
    Number(u32),
    Truth(bool),
}

#[derive(Deserialize)]
struct Argument<'a> {
    #[serde(rename = ".offset")]
    offset: u32,
    #[serde(rename = ".size")]
    size: u32,
    #[serde(rename = ".value_kind")]
    kind: &'a str,
}

pub(super) fn parse(
    note: &[u8],
    descriptor: impl Fn(&str) -> Result<Descriptor>,
) -> Result<(Vec<KernelInfo>, PrintfFormats)> {
    let note: Note = rmp_serde::from_slice(note).map_err(|error| damaged(format!("metadata: {error}")))?;
    let kernels = note.kernels.iter().map(|kernel| kernel.to_info(descriptor(kernel.symbol)?));
    Ok((kernels.collect::<Result<_>>()?, note.printf_formats.into_iter().filter_map(hashed_format).collect()))
}

/// Reads `0:0:hash,format`.
fn hashed_format(entry: &[u8]) -> Option<(u64, Vec<u8>)> {
    let mut parts = entry.strip_prefix(b"0:0:")?.splitn(2, |&byte| byte == b',');
    let hash = u64::from_str_radix(str::from_utf8(parts.next()?).ok()?, 16).ok()?;
    Some((hash, parts.next()?.to_vec()))
}

impl Kernel<'_> {
    fn to_info(&self, descriptor: Descriptor) -> Result<KernelInfo> {
        let end = |argument: &Argument| argument.offset.saturating_add(argument.size);
        let argument_bytes = self.arguments.iter().map(end).fold(self.argument_bytes, u32::max);
        if argument_bytes > MAX_ARGUMENT_BYTES {
            return Err(damaged(format!("the arguments of {:?} take more than 1 MiB", self.name)));
        }
        if descriptor.private_bytes > Descriptor::MAX_PRIVATE_BYTES {
            return Err(damaged(format!("{:?} needs more private memory than any device has", self.name)));
        }
        let (mut parameters, mut hidden) = (Vec::new(), Vec::new());
        for &Argument { offset, size, kind } in &self.arguments {
            let parameter = Parameter { offset, size, is_pointer: kind == "global_buffer" };
            match kind.strip_prefix("hidden_") {
                Some(name) => hidden.extend(Hidden::named(name).map(|which| (which, parameter))),
                None => parameters.push(parameter),
            }
        }
        Ok(KernelInfo {
            name: self.name.into(),
            role: match self.kind {
                Some("init") => Role::Constructor,
                Some("fini") => Role::Destructor,
                _ => Role::Ordinary,
            },
            parameters,
            hidden,
            argument_bytes,
            shared_bytes: descriptor.shared_bytes,
            private_bytes: descriptor.private_bytes,
            vector_registers: self.vector_registers,
            scalar_registers: self.scalar_registers,
            max_threads_per_block: self.max_threads_per_block,
            needs_whole_blocks: matches!(self.needs_whole_blocks, Some(Flag::Number(1..) | Flag::Truth(true))),
            descriptor,
        })
    }
}

impl Hidden {
    fn named(name: &str) -> Option<Self> {
        let axis = |letter| ["x", "y", "z"].iter().position(|&axis| axis == letter);
        match name.rsplit_once('_')? {
            ("block_count", letter) => axis(letter).map(Self::BlockCount),
            ("group_size", letter) => axis(letter).map(Self::BlockSize),
            ("remainder", letter) => axis(letter).map(Self::Remainder),
            ("grid", "dims") => Some(Self::Dimensions),
            ("dynamic_lds", "size") => Some(Self::DynamicSharedBytes),
            ("hostcall", "buffer") => Some(Self::HostcallBuffer),
            ("printf", "buffer") => Some(Self::PrintfBuffer),
            ("heap", "v1") => Some(Self::Heap),
            ("multigrid_sync", "arg") => Some(Self::GridRecord),
            ("private", "base") => Some(Self::PrivateAperture),
            ("shared", "base") => Some(Self::SharedAperture),
            ("queue", "ptr") => Some(Self::Queue),
            _ => None,
        }
    }
}
