//! Keeps object files between runs. Whatever goes wrong here costs only the time to compile again.
//!
//! A file is named after a digest of LLVM's whole input, and begins with a digest of that name and its contents.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::SystemTime;

use blake3::{Hash, Hasher};
use itertools::Itertools;
use tempfile::NamedTempFile;

/// Files are spread over this many folders, each trimmed by itself, so that a write looks at few.
const FOLDERS: u8 = 16;

pub struct Cache {
    folder: PathBuf,
    most_bytes: u64,
}

impl Cache {
    /// Nobody but the user may be able to write to `folder`.
    pub fn new(folder: PathBuf, most_bytes: u64) -> Self {
        Self { folder, most_bytes }
    }

    pub(crate) fn read(&self, key: Hash) -> Option<Vec<u8>> {
        let mut file = fs::File::open(self.folder_for(key).join(key.to_hex().as_str())).ok()?;
        let mut bytes = Vec::new();
        io::copy(&mut io::Read::take(&mut file, self.most_bytes), &mut bytes).ok()?;
        let _not_evicted_soon = file.set_modified(SystemTime::now());
        let (digest, object) = bytes.split_first_chunk()?;
        (seal(key, object) == *digest).then(|| object.to_vec())
    }

    /// The file appears whole or not at all.
    pub(crate) fn write(&self, key: Hash, object: &[u8]) -> io::Result<()> {
        let folder = self.folder_for(key);
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let mut file = NamedTempFile::new_in(&folder)?;
        file.write_all(&[seal(key, object).as_bytes(), object].concat())?;
        file.persist(folder.join(key.to_hex().as_str()))?;
        let files = folder.read_dir()?.flatten().filter_map(|entry| Some((entry.metadata().ok()?, entry.path())));
        let mut total = 0;
        for (found, path) in files.sorted_by_key(|(found, _)| std::cmp::Reverse(found.modified().ok())) {
            total += found.len();
            if total > self.most_bytes / u64::from(FOLDERS) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    fn folder_for(&self, key: Hash) -> PathBuf {
        self.folder.join(format!("{:x}", key.as_bytes()[0] % FOLDERS))
    }
}

fn seal(key: Hash, object: &[u8]) -> Hash {
    Hasher::new().update(key.as_bytes()).update(object).finalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_within_its_size() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path().join("code"), 64_000);
        let keys = (0..200_u8).map(|number| blake3::hash(&[number])).collect_vec();
        keys.iter().for_each(|&key| cache.write(key, &[7; 1500]).unwrap());
        let kept = keys.iter().filter(|&&key| cache.read(key) == Some(vec![7; 1500])).count();
        assert_eq!(kept, 2 * usize::from(FOLDERS));
    }
}
