//! Code that a split build of ROCm keeps in `.kpack` archives beside its libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};

use emu_core::{MODELS, PAGE};
use emu_engine::LoadError;
use emu_isa::{Archive, ArchiveReference, targets_for};
use parking_lot::Mutex;

use crate::boundary::error::Error;
use crate::boundary::{foreign, loader};
use crate::prelude::*;

/// AMD's runtime reads no more of a reference either.
const MAX_REFERENCE_PAGES: u64 = 16;

/// One translation unit of a library whose wrappers say `HIPK`.
#[derive(Clone, Copy)]
pub struct Archived {
    pub reference: Address,
    pub unit: u32,
}

impl Archived {
    /// The best code object that the archives have for a device.
    pub fn code_for(self, device_id: &'static str) -> Result<Vec<u8>> {
        let wanted = targets_for(device_id);
        let (binary, paths) = self.search_paths(&wanted)?;
        let available = self.targets_in(&binary, &paths)?;
        match wanted.iter().find_map(|target| available.iter().find(|(found, _)| found == target)) {
            Some((target, path)) => with_archive(path, |archive| archive.code(&binary, self.unit, target)),
            None if available.is_empty() => {
                let problem = format!("no archive has the {device_id} code of {binary}: install one of {paths:?}");
                Err(hipErrorNoBinaryForGpu.because(problem).announced())
            }
            None => {
                let targets = available.into_iter().map(|(target, _)| target).collect();
                Err(LoadError::NoCodeForDevice { device: device_id, targets }.into())
            }
        }
    }

    /// The targets in the archives that any model would search.
    pub fn targets(self) -> Result<Vec<String>> {
        let devices = MODELS.iter().flat_map(|model| [model.target_id, model.with_xnack().target_id]);
        let wanted: BTreeSet<_> = devices.flat_map(targets_for).collect();
        let (binary, paths) = self.search_paths(&Vec::from_iter(wanted))?;
        Ok(self.targets_in(&binary, &paths)?.into_iter().map(|(target, _)| target).collect())
    }

    fn targets_in<'a>(self, binary: &str, paths: &'a [PathBuf]) -> Result<Vec<(String, &'a Path)>> {
        let mut found = Vec::new();
        for path in paths.iter().filter(|path| path.is_file()) {
            let targets = with_archive(path, |archive| Ok(Vec::from_iter(archive.targets(binary, self.unit).cloned())));
            found.extend(targets?.into_iter().map(|target| (target, path.as_path())));
        }
        Ok(found)
    }

    /// The library's name in the archives, and where those may be.
    fn search_paths(self, wanted: &[String]) -> Result<(String, Vec<PathBuf>)> {
        let ArchiveReference { binary, paths } = self.read_reference()?;
        let listed_in = |variable| env::var_os(variable).filter(|list| !list.is_empty());
        if let Some(list) = listed_in("ROCM_KPACK_PATH") {
            return Ok((binary, env::split_paths(&list).collect()));
        }
        let mut all: Vec<_> = listed_in("ROCM_KPACK_PATH_PREFIX").iter().flat_map(env::split_paths).collect();
        let folder = loader::folder_of(self.reference).unwrap_or_default();
        for path in paths {
            all.extend(wanted.iter().map(|target| folder.join(path.replace("@GFXARCH@", target))));
        }
        all.dedup();
        Ok((binary, all))
    }

    /// It may end on the last page of its library.
    fn read_reference(self) -> Result<ArchiveReference> {
        let size_with = |pages| (pages * PAGE - self.reference.0 % PAGE) as usize;
        let readable = (1..=MAX_REFERENCE_PAGES).map_while(|it| foreign::bytes_at(self.reference, size_with(it)).ok());
        Ok(ArchiveReference::parse(readable.last().unwrap_or_default()).map_err(LoadError::from)?)
    }
}

/// An archive stays open, since it serves every translation unit of several libraries.
fn with_archive<T>(
    path: &Path,
    read: impl FnOnce(&mut Archive<File>) -> std::result::Result<T, emu_isa::FormatError>,
) -> Result<T> {
    static OPEN: Mutex<BTreeMap<PathBuf, Archive<File>>> = Mutex::new(BTreeMap::new());
    let blame = |error| Error::from(LoadError::from(error)).about(path);
    let mut open = OPEN.lock();
    let archive = match open.remove(path) {
        Some(archive) => archive,
        None => {
            let unreadable = |error: std::io::Error| hipErrorFileNotFound.because(error.to_string()).about(path);
            Archive::open(File::open(path).map_err(|error| unreadable(error).announced())?).map_err(blame)?
        }
    };
    read(open.entry(path.into()).or_insert(archive)).map_err(blame)
}
