//! One target's ELF file: its memory image, its symbols and its kernels.

use std::collections::HashMap;
use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, Sym};

use super::{Descriptor, FormatError, KernelInfo, PrintfFormats, Processor, Result, damaged, metadata, target};

/// `EI_ABIVERSION` of code objects v4 to v6.
const ABI_VERSIONS: std::ops::RangeInclusive<u8> = 2..=4;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;

/// Offsets here count from the base at which all segments are mapped together.
pub struct CodeObject<'a> {
    pub processor: Processor,
    pub segments: Vec<Segment<'a>>,
    pub variables: HashMap<String, Symbol>,
    pub kernels: Vec<KernelInfo>,
    pub printf_formats: PrintfFormats,
    /// Places that hold an address, and the offset that each points to.
    pointers: Vec<(u64, u64)>,
}

pub struct Segment<'a> {
    pub range: Range<u64>,
    /// The start of the range. The rest is zero.
    pub bytes: &'a [u8],
    pub is_writable: bool,
    pub is_executable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub offset: u64,
    pub size: u64,
}

impl<'a> CodeObject<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let header = FileHeader64::<LE>::parse(bytes).map_err(damaged)?;
        let processor = check_header(header)?;
        let mut object = Self {
            processor,
            segments: read_segments(header, bytes)?,
            variables: HashMap::new(),
            kernels: Vec::new(),
            printf_formats: PrintfFormats::new(),
            pointers: Vec::new(),
        };
        object.read_symbols_and_relocations(header, bytes)?;
        let has_ecc = target::allows_ecc(header.e_flags(LE).0);
        for note in read_metadata_notes(header, bytes)? {
            let (kernels, formats) = metadata::parse(note, |symbol| object.descriptor(symbol, has_ecc))?;
            object.kernels.extend(kernels);
            object.printf_formats.extend(formats);
        }
        Ok(object)
    }

    /// The bytes that the memory image takes.
    pub fn size(&self) -> u64 {
        self.segments.iter().map(|segment| segment.range.end).max().unwrap_or(0)
    }

    /// Writes the memory image, relocated to `base`, over the first [`size`](Self::size) bytes of `memory`.
    pub fn write_image(&self, memory: &mut [u8], base: u64) {
        for Segment { range, bytes, .. } in &self.segments {
            let (initialised, rest) = memory[range.start as usize..range.end as usize].split_at_mut(bytes.len());
            initialised.copy_from_slice(bytes);
            rest.fill(0);
        }
        for &(place, target) in &self.pointers {
            memory[place as usize..][..8].copy_from_slice(&base.wrapping_add(target).to_le_bytes());
        }
    }

    fn holds(&self, offset: u64, size: u64) -> bool {
        offset.checked_add(size).is_some_and(|end| end <= self.size())
    }

    fn read_symbols_and_relocations(&mut self, header: &FileHeader64<LE>, bytes: &[u8]) -> Result<()> {
        let sections = header.sections(LE, bytes).map_err(damaged)?;
        let symbols = sections.symbols(LE, bytes, elf::SHT_DYNSYM).map_err(damaged)?;
        let name_of = |symbol| symbols.symbol_name(LE, symbol).map(String::from_utf8_lossy).map_err(damaged);
        for symbol in symbols.iter().filter(|symbol| symbol.st_type() == elf::STT_OBJECT && !symbol.is_undefined(LE)) {
            let (offset, size) = (symbol.st_value(LE), symbol.st_size(LE));
            if self.holds(offset, size) {
                self.variables.insert(name_of(symbol)?.into(), Symbol { offset, size });
            }
        }
        for section in sections.iter().filter(|section| section.sh_link(LE) as usize == symbols.section().0) {
            let Some((relocations, _)) = section.rela(LE, bytes).map_err(damaged)? else { continue };
            for relocation in relocations {
                let symbol = relocation.symbol(LE, false).map(|index| symbols.symbol(index)).transpose();
                let origin = match (relocation.r_type(LE, false).0, symbol.map_err(damaged)?) {
                    (R_AMDGPU_RELATIVE64, _) => 0,
                    (_, Some(symbol)) if symbol.is_undefined(LE) => {
                        let what = format!("a reference to the undefined symbol {:?}", name_of(symbol)?);
                        return Err(FormatError::Unsupported { what, remedy: "link its definition into the program" });
                    }
                    (R_AMDGPU_ABS64, Some(symbol)) => symbol.st_value(LE),
                    (kind, _) => return Err(damaged(format!("unexpected relocation of type {kind}"))),
                };
                if !self.holds(relocation.r_offset(LE), 8) {
                    return Err(damaged("a relocation lies outside the segments"));
                }
                self.pointers.push((relocation.r_offset(LE), origin.wrapping_add_signed(relocation.r_addend(LE))));
            }
        }
        Ok(())
    }

    fn descriptor(&self, symbol: &str, has_ecc: bool) -> Result<Descriptor> {
        let find = |&Symbol { offset, .. }: &Symbol| {
            let segment = self.segments.iter().find(|segment| segment.range.contains(&offset))?;
            let bytes = segment.bytes.get((offset - segment.range.start) as usize..)?.first_chunk()?;
            Some(Descriptor::parse(self.processor, has_ecc, bytes, offset))
        };
        self.variables.get(symbol).and_then(find).ok_or_else(|| damaged(format!("no descriptor {symbol:?}")))
    }
}

fn check_header(header: &FileHeader64<LE>) -> Result<Processor> {
    let unsupported = |what, remedy| Err(FormatError::Unsupported { what, remedy });
    let version = header.e_ident.abi_version;
    if !ABI_VERSIONS.contains(&version) {
        let what = format!("code object version {}", u32::from(version) + 2);
        return unsupported(what, "build with -mcode-object-version=4, 5 or 6");
    }
    if header.e_type(LE) != elf::ET_DYN {
        return unsupported("a code object that is not linked".into(), "link it with `ld.lld -shared`");
    }
    let id = target::id_from_elf_flags(header.e_flags(LE).0);
    match Processor::named(&id) {
        Some(processor) => Ok(processor),
        None => unsupported(format!("code for {id}"), "build for a target that `hipemu devices` lists"),
    }
}

fn read_segments<'a>(header: &FileHeader64<LE>, bytes: &'a [u8]) -> Result<Vec<Segment<'a>>> {
    let headers = header.program_headers(LE, bytes).map_err(damaged)?;
    let loaded = headers.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD);
    loaded
        .map(|segment| {
            let bytes = segment.data(LE, bytes).map_err(|()| FormatError::Truncated("code object"))?;
            let (start, size) = (segment.p_vaddr(LE), segment.p_memsz(LE));
            let end = start.checked_add(size).filter(|_| size >= bytes.len() as u64);
            Ok(Segment {
                range: start..end.ok_or_else(|| damaged("a segment has an impossible size"))?,
                bytes,
                is_writable: segment.p_flags(LE).contains(elf::PF_W),
                is_executable: segment.p_flags(LE).contains(elf::PF_X),
            })
        })
        .collect()
}

/// Linking several objects leaves one note for each.
fn read_metadata_notes<'a>(header: &FileHeader64<LE>, bytes: &'a [u8]) -> Result<Vec<&'a [u8]>> {
    const NT_AMDGPU_METADATA: u32 = 32;
    let mut found = Vec::new();
    for segment in header.program_headers(LE, bytes).map_err(damaged)? {
        for note in segment.notes(LE, bytes).map_err(damaged)?.into_iter().flatten() {
            let note = note.map_err(damaged)?;
            if note.name() == b"AMDGPU" && note.n_type(LE).0 == NT_AMDGPU_METADATA {
                found.push(note.desc());
            }
        }
    }
    Ok(found)
}
