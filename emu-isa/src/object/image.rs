//! What a program hands to the runtime: an offload bundle, or one bare code object.

use std::borrow::Cow;
use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{EM_AMDGPU, FileHeader64};

use super::compressed::Compressed;
use super::{FormatError, Result, target};

const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const ELF_MAGIC: &[u8] = b"\x7fELF";
/// Ends the triple of an entry's id, as in `hipv4-amdgcn-amd-amdhsa--gfx90a`.
const TRIPLE_END: &str = "-amdhsa-";
/// How much of a compressed bundle is expanded to read its table: enough for hundreds of targets.
const MAX_TABLE_BYTES: usize = 64 << 10;

/// Code objects by target. A compressed bundle is expanded only as far as it is read.
pub struct Image<'a> {
    contents: Contents<'a>,
    entries: Vec<(String, Range<usize>)>,
}

enum Contents<'a> {
    Plain(&'a [u8]),
    Compressed(Compressed<'a>),
}

/// Where an image's code objects are, as far as its headers say.
struct Layout {
    kind: &'static str,
    entries: Vec<(String, Range<usize>)>,
    size: usize,
}

impl<'a> Image<'a> {
    /// The size of an image of which only the start is known. `read(n)` gives its first `n` bytes, if it has as many.
    pub fn measure(read: impl Fn(usize) -> Option<&'a [u8]>) -> Result<usize> {
        if let Some(compressed) = Compressed::read(&read)? {
            return Ok(compressed.size);
        }
        let layout = Layout::read(&read)?;
        read(layout.size).map(|_| layout.size).ok_or(FormatError::Truncated(layout.kind))
    }

    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let read = |size| bytes.get(..size);
        Self::measure(read)?;
        let Some(compressed) = Compressed::read(read)? else {
            return Ok(Self { contents: Contents::Plain(bytes), entries: Layout::read(read)?.entries });
        };
        let table = compressed.expand(0..compressed.expanded_size.min(MAX_TABLE_BYTES))?;
        Ok(Self {
            contents: Contents::Compressed(compressed),
            entries: Layout::read(|size| table.get(..size))?.entries,
        })
    }

    /// The images that follow each other in a program's `.hip_fatbin` section, with zeros between them.
    pub fn parse_all(mut bytes: &'a [u8]) -> Result<Vec<Self>> {
        let mut images = Vec::new();
        while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
            let size = Self::measure(|size| bytes[start..].get(..size))?;
            images.push(Self::parse(&bytes[start..][..size])?);
            bytes = &bytes[start + size..];
        }
        Ok(images)
    }

    pub fn targets(&self) -> Vec<String> {
        self.entries.iter().map(|(target, _)| target.clone()).collect()
    }

    /// The code object for a device with the given target id.
    pub fn code_for(&self, device_id: &str) -> Result<Option<Cow<'a, [u8]>>> {
        target::targets_for(device_id).iter().find_map(|target| self.code_of(target).transpose()).transpose()
    }

    /// The code object that was built for just this target.
    pub fn code_of(&self, target: &str) -> Result<Option<Cow<'a, [u8]>>> {
        let code = |(_, range): &(_, Range<usize>)| match &self.contents {
            Contents::Plain(bytes) => Ok(bytes[range.clone()].into()),
            Contents::Compressed(compressed) => compressed.expand(range.clone()).map(Cow::from),
        };
        self.entries.iter().find(|(id, _)| id == target).map(code).transpose()
    }
}

impl Layout {
    fn read<'a>(read: impl Fn(usize) -> Option<&'a [u8]>) -> Result<Self> {
        match read(4).ok_or(FormatError::Truncated("code object"))? {
            ELF_MAGIC => Self::of_elf(read),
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
