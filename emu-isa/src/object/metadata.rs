//! The MessagePack note in which the compiler describes each kernel's arguments.

use serde::Deserialize;

use super::{Descriptor, FormatError, Result, damaged};

/// Far above the 4 KiB that HIP promises; it bounds what a damaged note can make us allocate.
const MAX_ARGUMENT_BYTES: u32 = 1 << 20;

#[derive(Clone, Debug)]
pub struct KernelInfo {
    /// Mangled.
    pub name: String,
    /// The arguments that the program passes.
    pub parameters: Vec<Parameter>,
    /// The arguments that the runtime adds.
    pub hidden: Vec<(Hidden, Parameter)>,
    /// Of both kinds together.
    pub argument_bytes: u32,
    pub shared_bytes: u32,
    pub private_bytes: u32,
    pub vector_registers: u32,
    pub max_threads_per_block: u32,
    pub descriptor: Descriptor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub offset: u32,
    pub size: u32,
    pub is_pointer: bool,
}

/// A hidden argument that is not zero in an ordinary launch. A number is an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    BlockCount(usize),
    BlockSize(usize),
    Dimensions,
    DynamicSharedBytes,
    HostcallBuffer,
    Heap,
    PrivateAperture,
    SharedAperture,
    Queue,
}

impl KernelInfo {
    /// Up to the end of the last argument that the program passes.
    pub fn parameter_bytes(&self) -> u32 {
        self.parameters.iter().map(|parameter| parameter.offset + parameter.size).max().unwrap_or(0)
    }
}

#[derive(Deserialize)]
struct Note<'a> {
    #[serde(rename = "amdhsa.kernels", borrow)]
    kernels: Vec<Kernel<'a>>,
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
    #[serde(rename = ".max_flat_workgroup_size")]
    max_threads_per_block: u32,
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

pub(super) fn parse(note: &[u8], descriptor: impl Fn(&str) -> Result<Descriptor>) -> Result<Vec<KernelInfo>> {
    let note: Note = rmp_serde::from_slice(note).map_err(|error| damaged(format!("metadata: {error}")))?;
    note.kernels.iter().map(|kernel| kernel.to_info(descriptor(kernel.symbol)?)).collect()
}

impl Kernel<'_> {
    fn to_info(&self, descriptor: Descriptor) -> Result<KernelInfo> {
        if let Some(kind @ ("init" | "fini")) = self.kind {
            let remedy = "remove the device code's global constructors and destructors";
            return Err(FormatError::Unsupported { what: format!("the {kind} kernel {:?}", self.name), remedy });
        }
        if self.arguments.iter().any(|argument| argument.kind == "hidden_printf_buffer") {
            let remedy = "build with -mprintf-kind=hostcall";
            return Err(FormatError::Unsupported { what: "buffered printf".into(), remedy });
        }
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
            parameters,
            hidden,
            argument_bytes,
            shared_bytes: descriptor.shared_bytes,
            private_bytes: descriptor.private_bytes,
            vector_registers: self.vector_registers,
            max_threads_per_block: self.max_threads_per_block,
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
            ("grid", "dims") => Some(Self::Dimensions),
            ("dynamic_lds", "size") => Some(Self::DynamicSharedBytes),
            ("hostcall", "buffer") => Some(Self::HostcallBuffer),
            ("heap", "v1") => Some(Self::Heap),
            ("private", "base") => Some(Self::PrivateAperture),
            ("shared", "base") => Some(Self::SharedAperture),
            ("queue", "ptr") => Some(Self::Queue),
            _ => None,
        }
    }
}
