//! The folders in which code is kept between runs.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// Where the user's cache has the folder of this name.
pub fn cache_folder(name: &str) -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("hipemu").join(name))
}

/// Creates a folder if need be. What is in it gets executed, so nobody else may be able to write there.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let found = folder.metadata()?;
    let is_private = found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o022 == 0;
    is_private.then_some(()).ok_or_else(|| io::Error::other("another user can write to it"))
}
