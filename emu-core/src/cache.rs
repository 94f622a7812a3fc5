//! The folders in which code is kept between runs.

use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::process::geteuid;

/// The folder of this name in the user's cache, or among the temporary files if the home folder cannot have one.
pub fn private_folder(name: &str) -> io::Result<PathBuf> {
    let in_cache = dirs::cache_dir().map(|cache| cache.join("hipemu").join(name));
    match in_cache.map(|folder| create(&folder).map(|()| folder)) {
        Some(outcome) if !outcome.as_ref().is_err_and(is_unwritable) || env::var_os("XDG_CACHE_HOME").is_some() => {
            outcome
        }
        _ => {
            let own = env::temp_dir().join(format!("hipemu-{}", geteuid().as_raw()));
            create(&own).and_then(|()| create(&own.join(name))).map(|()| own.join(name))
        }
    }
}

/// As opposed to unsafe.
fn is_unwritable(error: &io::Error) -> bool {
    error.kind() != io::ErrorKind::Other
}

/// What is in it gets executed, so nobody else may be able to write there.
fn create(folder: &Path) -> io::Result<()> {
    let named = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", folder.display()));
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(named)?;
    let found = folder.symlink_metadata().and_then(|link| Ok([link, folder.metadata()?]))?;
    let is_private = found.iter().all(|it| it.uid() == geteuid().as_raw()) && found[1].mode() & 0o022 == 0;
    is_private.then_some(()).ok_or_else(|| named(io::Error::other("another user can write to it")))
}
