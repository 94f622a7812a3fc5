//! Puts the library that the command carries where the dynamic loader can read it.

use std::{
    io::{self, ErrorKind, Write},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

const FILES: [(&str, &[u8]); 2] = [
    (NAME, include_bytes!(concat!(env!("OUT_DIR"), "/library"))),
    ("hipemuConfig.cmake", include_bytes!("../../packaging/data/share/cmake/hipemu/hipemuConfig.cmake")),
];

pub const NAME: &str = "libamdhip64.so";
const OTHER_NAMES: [&str; 4] = ["libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7", "libhsa-runtime64.so.1"];

/// The loader splits its variables at the first three and expands the last, and nothing escapes them.
const SPECIAL_TO_THE_LOADER: [char; 4] = [' ', ':', ';', '$'];

/// The folder that holds the library under all its names, filled if this is the first run.
pub fn unpack() -> Result<PathBuf> {
    create().context("cannot keep the library (XDG_CACHE_HOME chooses another place)")
}

fn create() -> Result<PathBuf> {
    let folder = emu_core::private_folder(concat!("library-", env!("LIBRARY_DIGEST")))?;
    ensure!(
        !folder.to_string_lossy().contains(SPECIAL_TO_THE_LOADER),
        "{}: the dynamic loader takes no path with a space, colon, semicolon or dollar sign",
        folder.display()
    );
    fill(&folder).with_context(|| folder.display().to_string())?;
    Ok(folder)
}

/// Other runs may be doing the same. Each file appears whole, and is never replaced: a process that met two copies of
/// the library would have two runtimes.
fn fill(folder: &Path) -> io::Result<()> {
    for (name, contents) in FILES.into_iter().filter(|(name, _)| !folder.join(name).exists()) {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        file.as_file().sync_all()?;
        unless_present(file.persist_noclobber(folder.join(name)).map(drop).map_err(io::Error::from))?;
    }
    OTHER_NAMES.into_iter().try_for_each(|name| unless_present(symlink(NAME, folder.join(name))))
}

fn unless_present(creation: io::Result<()>) -> io::Result<()> {
    match creation {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        other => other,
    }
}
