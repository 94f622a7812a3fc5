//! What a program hands to the runtime: an offload bundle, or one bare code object.

use object::LittleEndian as LE;
use object::elf::{EM_AMDGPU, FileHeader64};

use super::{FormatError, Result, target};

const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const ELF_MAGIC: &[u8] = b"\x7fELF";
/// Ends the triple of an entry's id, as in `hipv4-amdgcn-amd-amdhsa--gfx90a`.
const TRIPLE_END: &str = "-amdhsa-";

/// Code objects by target.
pub struct Image<'a> {
    entries: Vec<(String, &'a [u8])>,
}

/// Where an image's code objects are, as far as its headers say.
struct Layout {
    kind: &'static str,
    entries: Vec<(String, std::ops::Range<usize>)>,
    size: usize,
}

impl<'a> Image<'a> {
    /// The size of an image of which only the start is known. `read(n)` gives its first `n` bytes, if it has as many.
    pub fn measure(read: impl Fn(usize) -> Option<&'a [u8]>) -> Result<usize> {
        let layout = Layout::read(&read)?;
        read(layout.size).map(|_| layout.size).ok_or(FormatError::Truncated(layout.kind))
    }

    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let Layout { kind, entries, .. } = Layout::read(|size| bytes.get(..size))?;
        let entries = entries.into_iter().map(|(target, range)| Some((target, bytes.get(range)?)));
        Ok(Self { entries: entries.collect::<Option<_>>().ok_or(FormatError::Truncated(kind))? })
    }

    pub fn targets(&self) -> Vec<String> {
        self.entries.iter().map(|(target, _)| target.clone()).collect()
    }

    /// The code object for a device with the given target id.
    pub fn code_for(&self, device_id: &str) -> Option<&'a [u8]> {
        self.entries.iter().find(|(target, _)| target::runs_on(target, device_id)).map(|&(_, code)| code)
    }

    pub fn has_code_for(&self, device_id: &str) -> bool {
        self.code_for(device_id).is_some()
    }
}

impl Layout {
    fn read<'a>(read: impl Fn(usize) -> Option<&'a [u8]>) -> Result<Self> {
        match read(4).ok_or(FormatError::Truncated("code object"))? {
            ELF_MAGIC => Self::of_elf(read),
            COMPRESSED_MAGIC => Err(FormatError::Unsupported {
                what: "a compressed bundle".into(),
                remedy: "build the program with --no-offload-compress",
            }),
            start if BUNDLE_MAGIC.starts_with(start) => match read(BUNDLE_MAGIC.len()) {
                Some(magic) if magic != BUNDLE_MAGIC => Err(FormatError::Unrecognised),
                _ => Self::of_bundle(read).ok_or(FormatError::Truncated("offload bundle")),
            },
            _ => Err(FormatError::Unrecognised),
        }
    }

    fn of_bundle<'a>(read: impl Fn(usize) -> Option<&'a [u8]>) -> Option<Self> {
        let number = |at: usize| Some(usize::from_le_bytes(*read(at.checked_add(8)?)?.last_chunk()?));
        let mut layout = Self { kind: "offload bundle", entries: Vec::new(), size: 0 };
        let mut at = BUNDLE_MAGIC.len() + 8;
        for _ in 0..number(BUNDLE_MAGIC.len())? {
            let (offset, size, id_length) = (number(at)?, number(at + 8)?, number(at + 16)?);
            let id = &read((at + 24).checked_add(id_length)?)?[at + 24..];
            at += 24 + id_length;
            let end = offset.checked_add(size)?;
            layout.size = layout.size.max(end);
            if let Some((_, target)) = String::from_utf8_lossy(id).split_once(TRIPLE_END) {
                layout.entries.push((target.trim_start_matches('-').into(), offset..end));
            }
        }
        layout.size = layout.size.max(at);
        Some(layout)
    }

    /// The linker puts the section table last.
    fn of_elf<'a>(read: impl Fn(usize) -> Option<&'a [u8]>) -> Result<Self> {
        let header = read(size_of::<FileHeader64<LE>>()).and_then(|bytes| object::from_bytes(bytes).ok());
        let (header, _): (&FileHeader64<LE>, _) = header.ok_or(FormatError::Truncated("code object"))?;
        if header.e_machine.get(LE) != EM_AMDGPU {
            return Err(FormatError::Unrecognised);
        }
        let table_size = usize::from(header.e_shnum.get(LE)) * usize::from(header.e_shentsize.get(LE));
        let size = (header.e_shoff.get(LE) as usize).saturating_add(table_size);
        let target = target::id_from_elf_flags(header.e_flags.get(LE).0);
        Ok(Self { kind: "code object", entries: vec![(target, 0..size)], size })
    }
}
