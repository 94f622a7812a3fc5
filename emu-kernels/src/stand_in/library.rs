//! Loads a library of stand-ins, and finds them by a kernel's name.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use libloading::Library;

use super::table::{SYMBOL, Table, VERSION};
use super::{StandIn, names};

/// Why stand-ins cannot be loaded or used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StandInError {
    #[error("cannot load the kernel library {path}: {reason}")]
    Unloadable { path: PathBuf, reason: String },
    #[error("{0} is not a kernel library: declare its closures with `emu_kernels::stand_ins!`")]
    NoTable(PathBuf),
    #[error(
        "{path} has a kernel table of version {found}, and this hipemu reads version {VERSION}: \
         rebuild it with the matching emu-kernels"
    )]
    OtherVersion { path: PathBuf, found: u32 },
    #[error("the kernel library has two stand-ins for `{0}`")]
    Duplicate(String),
    #[error("the stand-in `{name}` does not fit its kernel: {problem}")]
    Mismatch { name: String, problem: String },
    /// The launch's shape is beyond the device.
    #[error(transparent)]
    Runtime(#[from] emu_core::Error),
}

/// The closures of one library, as declared with [`stand_ins!`](crate::stand_ins).
#[derive(Debug)]
pub struct StandIns(Vec<Declared>);

#[derive(Debug)]
struct Declared {
    stand_in: StandIn,
    has_matched: AtomicBool,
}

impl StandIns {
    /// Loads a library, for good.
    ///
    /// # Safety
    /// The library's code runs, so it must be as trusted as the program. Like any C++ kernel, its stand-ins must not be
    /// given memory that a Rust closure is borrowing.
    pub unsafe fn open(path: &Path) -> Result<Self, StandInError> {
        let unloadable = |reason: String| StandInError::Unloadable { path: path.into(), reason };
        // The loader would look for a bare file name in the system's folders instead of the current one.
        let file = path.canonicalize().map_err(|error| unloadable(error.to_string()))?;
        // SAFETY: the caller trusts the library.
        let library = unsafe { Library::new(file.as_os_str()) }.map_err(|error| unloadable(root_cause(&error)))?;
        // SAFETY: the symbol is taken only as an address.
        let symbol = unsafe { Box::leak(Box::new(library)).get::<*const Table>(SYMBOL) };
        let table = *symbol.map_err(|_| StandInError::NoTable(path.into()))?;
        // SAFETY: a table of any version starts with that version.
        match unsafe { table.cast::<u32>().read() } {
            // SAFETY: the version vouches for the layout, and the library is never unloaded.
            VERSION => unsafe { Self::from_table(&*table) },
            found => Err(StandInError::OtherVersion { path: path.into(), found }),
        }
    }

    /// The stand-ins of a `HIPEMU_KERNEL_TABLE` that is linked into this program.
    ///
    /// # Safety
    /// As for [`open`](Self::open).
    pub unsafe fn from_table(table: &'static Table) -> Result<Self, StandInError> {
        let mut declared = Self(Vec::new());
        for stand_in in table.entries.get().iter().map(StandIn::new) {
            if declared.named(stand_in.name()).is_some() {
                return Err(StandInError::Duplicate(stand_in.name().into()));
            }
            declared.0.push(Declared { stand_in, has_matched: AtomicBool::new(false) });
        }
        Ok(declared)
    }

    /// The stand-in for a kernel. A mangled name wins over a signature, and that over a name without parameters.
    pub fn find(&self, mangled_name: &str) -> Option<StandIn> {
        let declared = names::spellings(mangled_name).iter().find_map(|name| self.named(name))?;
        declared.has_matched.store(true, Ordering::Relaxed);
        Some(declared.stand_in.clone())
    }

    /// The names of the stand-ins that [`find`](Self::find) has never returned. Once it has been asked about every
    /// kernel of the program, these are mistakes: the kernels that they were meant to replace run instead.
    pub fn unmatched(&self) -> Vec<&str> {
        let unmatched = self.0.iter().filter(|declared| !declared.has_matched.load(Ordering::Relaxed));
        unmatched.map(|declared| declared.stand_in.name()).collect()
    }

    fn named(&self, name: &str) -> Option<&Declared> {
        self.0.iter().find(|declared| names::are_same(declared.stand_in.name(), name))
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
