//! The containers that machine code comes in: a bundle holds one code object per target, and each holds kernels.

mod code_object;
mod compressed;
mod descriptor;
mod functions;
mod image;
mod kpack;
mod metadata;
mod target;

pub use self::code_object::{CodeObject, Segment, Symbol};
pub use self::descriptor::{Descriptor, UserRegister};
pub use self::functions::{Function, demangle, functions};
pub use self::image::Image;
pub use self::kpack::{Archive, ArchiveReference};
pub use self::metadata::{Hidden, KernelInfo, MAX_ARGUMENT_BYTES, Parameter, PrintfFormats, Role};
pub use self::target::{Generation, Processor, runs_on, targets_for};

/// Why bytes could not be read as GPU code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("this is neither an offload bundle nor an AMDGPU code object: build one with `hipcc --genco`")]
    Unrecognised,
    #[error("the {0} is truncated: copy or build it again")]
    Truncated(&'static str),
    #[error("the code object is damaged ({0}): copy or build it again")]
    Damaged(String),
    #[error("{what} is not supported: {remedy}")]
    Unsupported { what: String, remedy: &'static str },
}

type Result<T> = std::result::Result<T, FormatError>;

fn damaged(reason: impl ToString) -> FormatError {
    FormatError::Damaged(reason.to_string())
}
