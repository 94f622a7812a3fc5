//! The files of Linux's GPU driver, for programs that look there before they try HIP.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::hash::BuildHasher;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{fs, io};

use emu_core::Runtime;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use crate::process::{options, or_exit};

/// Each with its place in our folder.
const PLACES: [(&str, &str); 4] = [
    ("/sys/class/kfd", "class"),
    ("/sys/devices/virtual/kfd", "class"),
    ("/sys/module/amdgpu", "module"),
    ("/proc/modules", "modules"),
];

/// What stands for a path of the driver's.
pub fn redirect(path: &[u8]) -> Option<&'static CStr> {
    static FOLDER: LazyLock<PathBuf> =
        LazyLock::new(|| or_exit(write_files().map_err(|error| format!("cannot write the driver's files: {error}"))));
    static KNOWN: Mutex<BTreeMap<Vec<u8>, &CStr>> = Mutex::new(BTreeMap::new());
    if path == b"/dev/kfd" {
        return Some(c"/dev/null");
    }
    let within = |(theirs, ours): (&str, &'static str)| {
        Some((ours, path.strip_prefix(theirs.as_bytes()).filter(|rest| rest.first().is_none_or(|&it| it == b'/'))?))
    };
    let (place, rest) = PLACES.into_iter().find_map(within)?;
    let ours = CString::new([FOLDER.join(place).as_os_str().as_bytes(), rest].concat()).ok()?;
    Some(KNOWN.lock().entry(path.into()).or_insert_with(|| Box::leak(ours.into())))
}

fn write_files() -> io::Result<PathBuf> {
    let topology = emu_hsa::driver_files(&Runtime::installed_models(options()));
    let mut files = Vec::from_iter(topology.into_iter().map(|(path, text)| (format!("class/kfd/{path}"), text)));
    // This spelling is not redirected.
    let modules = fs::read_to_string("/proc//modules").unwrap_or_default();
    let others = String::from_iter(modules.split_inclusive('\n').filter(|line| !line.starts_with("amdgpu ")));
    files.push(("modules".into(), format!("amdgpu 1 0 - Live 0x0\n{others}")));
    let module = [("initstate", "live\n"), ("coresize", "1\n"), ("refcnt", "0\n"), ("holders/.empty", "")];
    files.extend(module.map(|(name, text)| (format!("module/{name}"), text.into())));

    let folder = emu_core::private_folder(&format!("driver-{:016x}", FxBuildHasher.hash_one(&files)))?;
    for (path, text) in files.iter().map(|(path, text)| (folder.join(path), text)).filter(|(path, _)| !path.exists()) {
        // Other processes may be reading it already.
        let partial = folder.join(format!("partial-{}", std::process::id()));
        fs::create_dir_all(path.with_file_name("")).and(fs::write(&partial, text)).and(fs::rename(partial, path))?;
    }
    Ok(folder)
}
