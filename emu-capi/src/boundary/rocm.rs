//! AMD's own runtime, to which every call goes under `--runtime rocm`. Its `hsa_*` calls come back to this library.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::{env, fs};

use super::loader;
use super::pointer::Address;
use crate::process::or_exit;
use crate::release::RELEASE;

const SYSTEM_FOLDERS: [&str; 3] = ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];

/// The copy that the program tried to open by its path.
static REQUESTED: OnceLock<PathBuf> = OnceLock::new();

pub fn note_request(path: &[u8]) {
    let path = Path::new(OsStr::from_bytes(path));
    if path.is_absolute() && path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libamdhip64")) {
        REQUESTED.get_or_init(|| path.into());
    }
}

/// None if that release lacks it.
pub fn function(name: &str) -> Option<Address> {
    static LIBRARY: LazyLock<Address> = LazyLock::new(|| or_exit(open()));
    loader::symbol(*LIBRARY, name).filter(|&found| Some(found) != loader::own_symbol(name))
}

/// It is where the program would have found it.
fn open() -> Result<Address, String> {
    let listed = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = env::split_paths(&listed).chain(loader::rocm_folders()).chain(SYSTEM_FOLDERS.map(PathBuf::from));
    let own = fs::canonicalize(loader::own_file()).ok();
    let is_theirs = |path: &PathBuf| fs::canonicalize(path).is_ok_and(|path| Some(path) != own);
    let mut paths = REQUESTED.get().cloned().into_iter().chain(folders.map(|folder| folder.join(RELEASE.soname)));
    let missing =
        || format!("--runtime rocm needs AMD's {}: set ROCM_PATH to the folder that has it in lib", RELEASE.soname);
    let path = paths.find(is_theirs).ok_or_else(missing)?;
    // Our `hsa_*` functions must be found first, even if the program opened us privately.
    let _we_may_be_the_executable = loader::open(loader::own_file(), libc::RTLD_GLOBAL | libc::RTLD_NOLOAD);
    loader::open(&path, 0).map_err(|problem| format!("cannot load AMD's runtime: {problem}"))
}

/// As `hipRuntimeGetVersion` gives it.
pub fn version() -> i32 {
    let mut version = 0;
    if let Some(function) = function("hipRuntimeGetVersion") {
        // SAFETY: that is its type in every release.
        unsafe { std::mem::transmute::<Address, extern "C" fn(&mut i32) -> i32>(function)(&mut version) };
    }
    version
}
