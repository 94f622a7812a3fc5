//! Calls into AMD's compiler library, `libhiprtc`.

use std::ffi::c_void;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::error::Result;
use super::loader;
use super::pointer::Address;
use crate::abi::hipErrorSharedObjectSymbolNotFound;
use crate::release::RELEASE;

/// No function of the library has more.
const MAX_ARGUMENTS: usize = 8;

/// Calls a function whose arguments and result are integers or pointers, and which the program vouches for.
pub fn call(name: &str, arguments: &[u64]) -> Result<u64> {
    let missing = || {
        let problem = format!(
            "AMD's libhiprtc is missing, or has no {name}: put its folder in LD_LIBRARY_PATH, or set ROCM_PATH"
        );
        hipErrorSharedObjectSymbolNotFound.because(problem).announced()
    };
    let function = find(name).ok_or_else(missing)?;
    let [a, b, c, d, e, f, g, h] = std::array::from_fn::<_, MAX_ARGUMENTS, _>(|at| *arguments.get(at).unwrap_or(&0));
    type Function = extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64) -> u64;
    // SAFETY: on x86-64 each such argument takes one register or slot, and a function ignores those beyond its own.
    Ok(unsafe { std::mem::transmute::<*mut c_void, Function>(function.0 as *mut c_void) }(a, b, c, d, e, f, g, h))
}

/// The definition that ours hides from the program, or else that of a library which we open.
fn find(name: &str) -> Option<Address> {
    let within = |library| loader::symbol(library, name).filter(|&found| Some(found) != loader::own_symbol(name));
    within(Address(libc::RTLD_NEXT as u64)).or_else(|| within(library()?))
}

/// It is where the loader looks anyway, where the program would have found AMD's runtime, or in ROCm's own folder.
fn library() -> Option<Address> {
    static OPENED: OnceLock<Address> = OnceLock::new();
    OPENED.get().copied().or_else(|| {
        let folders = [vec![PathBuf::new()], loader::rocm_folders()].concat();
        let names = [RELEASE.soname.replace("amdhip64", "hiprtc"), "libhiprtc.so".into()];
        let opened = names
            .iter()
            .flat_map(|name| folders.iter().map(move |folder| folder.join(name)))
            .find_map(|path| loader::open(&path, 0).ok())?;
        Some(*OPENED.get_or_init(|| opened))
    })
}
