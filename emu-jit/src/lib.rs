//! Compiles a kernel's wave IR to x86-64, for one shape of block. It depends on `emu-isa` and on LLVM.
//!
//! `translate` follows the kernel's registers to build a `graph`, which knows what is uniform and what is evenly spaced
//! across lanes. `emit` writes that as LLVM's assembly language. Whatever is rare or irregular becomes a [`Site`], which
//! the caller runs in its interpreter. Start reading at `graph/lanes.rs`, then `translate/registers.rs`.

mod cache;
mod context;
mod emit;
mod exit;
mod graph;
mod kernel;
mod llvm;
mod loader;
mod site;
mod translate;

use std::time::Duration;

pub use self::cache::Cache;
pub use self::context::{Context, ENDED, MAX_WAVES, SHARED_MARGIN, Stop, Window};
pub use self::kernel::{InstructionSet, Kernel, MachineCode, Refusal, Word};
use self::loader::Loaded;
pub use self::site::{Address, CheckedAccess, Placement, Site};

/// LLVM would take about half a minute for more.
const MAX_LINES: usize = 300_000;

pub struct Compiled {
    code: Loaded,
    pub sites: Vec<Site>,
    /// What each wave needs of the [`Context::frames`]. A multiple of 64.
    pub frame_bytes: usize,
    resume_points: Vec<u64>,
}

/// A kernel in LLVM's language. Getting this far takes a tenth of the time.
pub struct Translated {
    assembly: emit::Assembly,
    sites: Vec<Site>,
    key: blake3::Hash,
    lines: usize,
}

impl Translated {
    pub fn new(kernel: &Kernel) -> Result<Self, Refusal> {
        let function = translate::translate(kernel)?;
        let assembly = emit::emit(kernel, &function);
        let key = blake3::Hasher::new().update(llvm::recipe().as_bytes()).update(assembly.text.as_bytes()).finalize();
        let lines = assembly.text.lines().count();
        if lines > MAX_LINES { Err(Refusal::TooLong) } else { Ok(Self { assembly, sites: function.sites, key, lines }) }
    }

    /// About how long LLVM will take.
    pub fn cost(&self) -> Duration {
        Duration::from_micros(12).mul_f64(self.lines as f64 * (1. + self.lines as f64 / 50_000.))
    }

    pub fn find_in(&self, cache: &Cache) -> Option<Vec<u8>> {
        cache.read(self.key)
    }

    /// Gives an object file, and stores it.
    pub fn compile(&self, cache: Option<&Cache>) -> Result<Vec<u8>, Refusal> {
        let object = llvm::compile(&self.assembly.text).map_err(Refusal::Host)?;
        let _costs_only_time = cache.map(|cache| cache.write(self.key, &object));
        Ok(object)
    }

    pub fn load(self, object: &[u8]) -> Result<Compiled, Refusal> {
        let code = Loaded::new(object).map_err(|error| Refusal::Host(error.to_string()))?;
        let emit::Assembly { frame_bytes, resume_points, .. } = self.assembly;
        Ok(Compiled { code, sites: self.sites, frame_bytes, resume_points })
    }
}

impl Compiled {
    /// Where a wave with this [`Context::resume`] goes on, if it has begun and not ended.
    pub fn resume_point(&self, resume: u32) -> Option<u64> {
        self.resume_points.get(resume.checked_sub(ENDED + 1)? as usize).copied()
    }

    /// Runs from the wave and the block that `context` names.
    ///
    /// # Safety
    /// The CPU must have the instructions, and the context must describe a launch of the [`Kernel`] that was compiled:
    /// its addresses lead to as much memory as that says, and its windows to memory that may be accessed.
    pub unsafe fn run(&self, context: *mut Context) -> Stop {
        // SAFETY: the code checks every other access.
        unsafe { self.code.entry()(context) }
    }
}
