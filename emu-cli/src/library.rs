//! Puts the library that the command carries where the dynamic loader can read it.

use std::{
    env,
    fs::DirBuilder,
    io::{self, ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, symlink},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

const CONTENTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library"));

pub const NAME: &str = "libamdhip64.so";
const OTHER_NAMES: [&str; 3] = ["libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7"];

/// The loader splits its variables at the first three and expands the last, and nothing escapes them.
const SPECIAL_TO_THE_LOADER: [char; 4] = [' ', ':', ';', '$'];

/// The folder that holds the library under all its names, filled if this is the first run.
pub fn unpack() -> Result<PathBuf> {
    let folder = cache()?.join(concat!("hipemu/library-", env!("LIBRARY_DIGEST")));
    let unusable = || format!("cannot keep the library in {} (XDG_CACHE_HOME chooses another place)", folder.display());
    create_private(&folder).and_then(|()| Ok(fill(&folder)?)).with_context(unusable)?;
    Ok(folder)
}

fn cache() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    chosen.or_else(|| Some(env::home_dir()?.join(".cache"))).context("there is no cache folder: set XDG_CACHE_HOME")
}

fn create_private(folder: &Path) -> Result<()> {
    ensure!(
        !folder.to_string_lossy().contains(SPECIAL_TO_THE_LOADER),
        "the dynamic loader takes no path with a space, colon, semicolon or dollar sign"
    );
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let found = folder.metadata()?;
    let is_private = found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o022 == 0;
    ensure!(is_private, "another user can write to it");
    Ok(())
}

/// Other runs may be doing the same. Each file appears whole, and is never replaced: a process that met two copies of
/// the library would have two runtimes.
fn fill(folder: &Path) -> io::Result<()> {
    let library = folder.join(NAME);
    if !library.exists() {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(CONTENTS)?;
        file.as_file().sync_all()?;
        unless_present(file.persist_noclobber(library).map(drop).map_err(io::Error::from))?;
    }
    OTHER_NAMES.into_iter().try_for_each(|name| unless_present(symlink(NAME, folder.join(name))))
}

fn unless_present(creation: io::Result<()>) -> io::Result<()> {
    match creation {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        other => other,
    }
}
