//! Chooses and loads the runtime under test.

use std::{
    env,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};

use crate::{hipGetDeviceCount, hipSuccess};

/// The runtime's library, loaded on first use.
pub fn runtime() -> &'static Library {
    static RUNTIME: LazyLock<Library> =
        LazyLock::new(|| load(&path()).unwrap_or_else(|error| panic!("there is no HIP 6 runtime to test: {error}")));
    &RUNTIME
}

fn path() -> PathBuf {
    const SONAME: &str = "libamdhip64.so.6";
    if !cfg!(feature = "rocm") {
        return emu_testkit::library();
    }
    let in_prefix = |prefix: &Path| prefix.join("lib").join(SONAME);
    match env::var_os("ROCM_PATH") {
        Some(prefix) => in_prefix(prefix.as_ref()),
        None => Some(in_prefix("/opt/rocm".as_ref())).filter(|path| path.exists()).unwrap_or_else(|| SONAME.into()),
    }
}

/// Fails the test unless the runtime has a device to test on.
pub fn require_a_device() {
    let status = hipGetDeviceCount(&mut 0);
    assert!(status == hipSuccess, "{} finds no device, so nothing can be tested: {status:?}", path().display());
}

/// Loads a library, whose symbols then serve those loaded later.
pub fn load(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: the runtime and the kernels' library are meant to be loaded into any process, and are never unloaded.
    unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL) }
}

/// The address of a library's symbol.
///
/// # Safety
/// `T` must be a pointer of the symbol's type.
pub unsafe fn symbol<T: Copy>(library: &'static Library, name: &str) -> T {
    // SAFETY: the caller vouches for the type.
    *unsafe { library.get(name.as_bytes()) }.unwrap_or_else(|error| panic!("{error}"))
}
