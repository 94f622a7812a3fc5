//! From an address in a module to a line of its source.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use addr2line::Context;
use gimli::{Dwarf, EndianArcSlice, LittleEndian};
use object::{Object, ObjectSection};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashSet;

use crate::Checker;
use crate::coverage::Counts;
use crate::report::Source;

/// A loaded code object.
pub struct Code {
    pub(crate) base: u64,
    /// If it was built with `-g`.
    lines: Option<Mutex<Context<EndianArcSlice<LittleEndian>>>>,
    /// The functions that come from headers and device libraries, as offsets in rising order.
    library_functions: Vec<Range<u64>>,
    /// The reads that seed a compare-and-swap, which would notice if they were stale.
    pub(crate) seeds: RwLock<FxHashSet<u32>>,
    pub(crate) counts: Mutex<Counts>,
}

impl Checker {
    pub fn add_code(&self, code_object: &[u8], base: u64) -> Arc<Code> {
        let code = Code::new(code_object, base);
        self.coverage.as_ref().inspect(|coverage| coverage.add(code.clone()));
        code
    }
}

fn read_lines(code_object: &[u8]) -> Option<Context<EndianArcSlice<LittleEndian>>> {
    let file = object::File::parse(code_object).ok().filter(|file| file.section_by_name(".debug_line").is_some())?;
    let section = |id: gimli::SectionId| {
        let bytes = file.section_by_name(id.name()).and_then(|section| section.data().ok()).unwrap_or_default();
        Ok::<_, gimli::Error>(EndianArcSlice::new(bytes.into(), LittleEndian))
    };
    Context::from_dwarf(Dwarf::load(section).ok()?).ok()
}

impl Code {
    pub fn new(code_object: &[u8], base: u64) -> Arc<Self> {
        let lines = read_lines(code_object).map(Mutex::new);
        let mut code =
            Self { base, lines, library_functions: Vec::new(), seeds: RwLock::default(), counts: Mutex::default() };
        let functions = code.lines.iter().flat_map(|_| emu_isa::functions(code_object).unwrap_or_default());
        let library = functions.filter(|function| !code.is_own_source(base.wrapping_add(function.offset)));
        code.library_functions = library.map(|it| it.offset..it.offset.saturating_add(it.code.len() as u64)).collect();
        Arc::new(code)
    }

    /// As in `app.hip:3`.
    pub fn line(&self, offset: u64) -> Option<String> {
        self.source(offset).map(|source| format!("{}:{}", emu_core::printable(&source.file), source.line))
    }

    /// The lines that the instruction at this offset comes from: its own, then those that inlined it.
    pub(crate) fn sources(&self, offset: u64) -> Vec<Source> {
        let Some(lines) = self.lines.as_ref().map(Mutex::lock) else { return Vec::new() };
        let Ok(mut frames) = lines.find_frames(offset).skip_all_loads() else { return Vec::new() };
        let locations = std::iter::from_fn(|| frames.next().ok().flatten()).filter_map(|frame| frame.location);
        locations.filter_map(|it| Some(Source::new(Path::new(it.file?), it.line?))).collect()
    }

    /// The innermost that is the program's own, if there is one.
    pub(crate) fn source(&self, offset: u64) -> Option<Source> {
        self.sources(offset).into_iter().min_by_key(Source::is_system)
    }

    pub(crate) fn is_own_source(&self, address: u64) -> bool {
        self.sources(address.wrapping_sub(self.base)).iter().any(|source| !source.is_system())
    }

    pub(crate) fn is_in_library_function(&self, offset: u64) -> bool {
        let after = self.library_functions.partition_point(|function| function.start <= offset);
        self.library_functions[..after].last().is_some_and(|function| function.contains(&offset))
    }

    /// The offset at which each row of the line table starts.
    pub(crate) fn rows(&self) -> Vec<u64> {
        let lines = self.lines.as_ref().map(Mutex::lock);
        let rows = lines.as_ref().and_then(|lines| lines.find_location_range(0, u64::MAX).ok());
        rows.into_iter().flatten().map(|(offset, ..)| offset).collect()
    }
}
