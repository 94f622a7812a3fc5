//! Puts an object file in executable memory. It has one function, its constants, and no imports.

use memmap2::{Mmap, MmapMut};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionKind};
use rustc_hash::FxHashMap;

use crate::{Context, Stop};

pub(crate) struct Loaded {
    memory: Mmap,
    entry: usize,
}

type Failure = Box<dyn std::error::Error>;

impl Loaded {
    pub fn new(object: &[u8]) -> Result<Self, Failure> {
        let file = ElfFile64::<Endianness>::parse(object)?;
        let is_loaded = |kind| matches!(kind, SectionKind::Text | SectionKind::ReadOnlyData);
        let (mut image, mut starts) = (Vec::new(), FxHashMap::default());
        for section in file.sections().filter(|section| is_loaded(section.kind())) {
            image.resize(image.len().next_multiple_of(section.align().max(1) as usize), 0);
            starts.insert(section.index(), image.len());
            image.extend(section.data()?);
        }
        let offset_of = |symbol: object::read::elf::ElfSymbol64<_>| -> Result<usize, Failure> {
            let start = symbol.section_index().and_then(|index| starts.get(&index));
            Ok(start.ok_or_else(|| format!("the code needs {}", symbol.name().unwrap_or("a symbol")))?
                + symbol.address() as usize)
        };
        for section in file.sections().filter(|section| is_loaded(section.kind())) {
            for (offset, relocation) in section.relocations() {
                let (RelocationTarget::Symbol(symbol), RelocationKind::Relative | RelocationKind::PltRelative, 32) =
                    (relocation.target(), relocation.kind(), relocation.size())
                else {
                    return Err(format!("the code needs {relocation:?}").into());
                };
                let place = starts[&section.index()] + offset as usize;
                let distance = offset_of(file.symbol_by_index(symbol)?)? as i64 + relocation.addend() - place as i64;
                image[place..][..4].copy_from_slice(&(distance as i32).to_le_bytes());
            }
        }
        let entry = offset_of(file.symbol_by_name("run").ok_or("the code has no entry")?)?;
        let mut memory = MmapMut::map_anon(image.len())?;
        memory.copy_from_slice(&image);
        Ok(Self { memory: memory.make_exec()?, entry })
    }

    pub fn entry(&self) -> unsafe extern "C" fn(*mut Context) -> Stop {
        // SAFETY: the function was compiled with this signature.
        unsafe { std::mem::transmute(self.memory[self.entry..].as_ptr()) }
    }
}
