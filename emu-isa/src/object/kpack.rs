//! The `.kpack` archives of split ROCm builds, which keep code objects apart from the libraries that launch them.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom};

use serde::Deserialize;

use super::compressed::MAX_CODE_OBJECT_BYTES;
use super::{FormatError, Result, damaged};

const MAGIC: &[u8] = b"KPAK";
const VERSION: u32 = 1;
const TRUNCATED: FormatError = FormatError::Truncated("kpack archive");

/// What a library has in place of its code.
#[derive(Deserialize)]
pub struct ArchiveReference {
    /// The library's name in the archives.
    #[serde(rename = "kernel_name")]
    pub binary: String,
    /// Relative to the library's folder. `@GFXARCH@` stands for a target.
    #[serde(rename = "kpack_search_paths")]
    pub paths: Vec<String>,
}

/// Only the table of contents is held in memory.
pub struct Archive<File> {
    file: File,
    is_compressed: bool,
    blobs: Vec<Blob>,
    /// By `binary#unit`, then by target.
    entries: HashMap<String, HashMap<String, Entry>>,
}

#[derive(Deserialize)]
struct Contents {
    #[serde(default)]
    compression_scheme: Option<String>,
    #[serde(default)]
    blobs: Vec<Blob>,
    #[serde(default)]
    zstd_offset: u64,
    toc: HashMap<String, HashMap<String, Entry>>,
}

#[derive(Clone, Copy, Deserialize)]
struct Blob {
    offset: u64,
    size: u64,
}

#[derive(Deserialize)]
struct Entry {
    ordinal: usize,
}

impl ArchiveReference {
    /// It does not say how long it is, so more bytes may follow.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        rmp_serde::from_slice(bytes).map_err(|error| damaged(format!("kpack reference: {error}")))
    }
}

impl<File: Read + Seek> Archive<File> {
    pub fn open(mut file: File) -> Result<Self> {
        let (magic, version) = (read_at::<4>(&mut file, 0)?, u32::from_le_bytes(read_at(&mut file, 4)?));
        if magic != MAGIC {
            return Err(damaged("this is no kpack archive"));
        }
        let unsupported =
            |what| Err(FormatError::Unsupported { what, remedy: "use a build of ROCm that is not split" });
        if version != VERSION {
            return unsupported(format!("a kpack archive of version {version}"));
        }
        let start = u64::from_le_bytes(read_at(&mut file, 8)?);
        file.seek(SeekFrom::Start(start)).map_err(damaged)?;
        let contents: Contents = rmp_serde::from_read(io::BufReader::new(&mut file)).map_err(damaged)?;
        let (is_compressed, blobs) = match contents.compression_scheme.as_deref() {
            None | Some("none") => (false, contents.blobs),
            Some("zstd-per-kernel") => (true, frames(&mut file, contents.zstd_offset)?),
            Some(other) => return unsupported(format!("a kpack archive compressed by {other:?}")),
        };
        Ok(Self { file, is_compressed, blobs, entries: contents.toc })
    }

    /// The targets that it has for one translation unit of a binary.
    pub fn targets(&self, binary: &str, unit: u32) -> impl Iterator<Item = &String> {
        self.entries_of(binary, unit).into_iter().flat_map(HashMap::keys)
    }

    /// The code object for one of those targets.
    pub fn code(&mut self, binary: &str, unit: u32, target: &str) -> Result<Vec<u8>> {
        let entry = self.entries_of(binary, unit).and_then(|entries| entries.get(target));
        let blob = *entry.and_then(|entry| self.blobs.get(entry.ordinal)).ok_or(TRUNCATED)?;
        self.file.seek(SeekFrom::Start(blob.offset)).map_err(damaged)?;
        let stored = self.file.by_ref().take(blob.size);
        let expanded: Box<dyn Read> =
            if self.is_compressed { Box::new(zstd::Decoder::new(stored).map_err(damaged)?) } else { Box::new(stored) };
        let mut code = Vec::new();
        expanded.take(MAX_CODE_OBJECT_BYTES as u64).read_to_end(&mut code).map_err(damaged)?;
        Ok(code)
    }

    fn entries_of(&self, binary: &str, unit: u32) -> Option<&HashMap<String, Entry>> {
        self.entries.get(&format!("{binary}#{unit}"))
    }
}

/// A count, then each frame after its size.
fn frames(file: &mut (impl Read + Seek), start: u64) -> Result<Vec<Blob>> {
    let count = u32::from_le_bytes(read_at(file, start)?);
    let mut end = start + 4;
    let next_frame = |_| {
        let frame = Blob { offset: end + 4, size: u32::from_le_bytes(read_at(file, end)?).into() };
        end = frame.offset + frame.size;
        Ok(frame)
    };
    (0..count).map(next_frame).collect()
}

fn read_at<const N: usize>(file: &mut (impl Read + Seek), offset: u64) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes)).or(Err(TRUNCATED))?;
    Ok(bytes)
}
