//! The functions of a code object, and their names.

use std::borrow::Cow;

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::{Result, damaged};

/// What fills the gaps between functions: zeros, and `s_code_end`.
const PADDING: [[u8; 4]; 2] = [[0; 4], 0xbf9f_0000_u32.to_le_bytes()];

/// A kernel, or something that kernels call.
pub struct Function<'a> {
    /// Mangled.
    pub name: Cow<'a, str>,
    pub offset: u64,
    pub code: &'a [u8],
}

/// In the order of their addresses. Those whose symbols were stripped count as a part of the one before.
pub fn functions(code_object: &[u8]) -> Result<Vec<Function<'_>>> {
    let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(code_object).map_err(damaged)?;
    let symbols = file.symbols().chain(file.dynamic_symbols());
    let mut symbols = Vec::from_iter(symbols.filter(|it| it.kind() == SymbolKind::Text && it.is_definition()));
    symbols.sort_by_key(|symbol| symbol.address());
    symbols.dedup_by_key(|symbol| symbol.address());
    // Assembly often leaves a function's size out.
    let ends = symbols.iter().skip(1).map(|next| next.address()).chain([u64::MAX]);
    let read = |(symbol, end): (&object::read::elf::ElfSymbol64<'_, '_, _>, u64)| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let offset = symbol.address();
        let size = end.min(section.address().checked_add(section.size())?).checked_sub(offset)?;
        let (words, _) = section.data_range(offset, size).ok()??.as_chunks();
        let used = words.iter().rposition(|word| !PADDING.contains(word)).map_or(0, |last| last + 1);
        Some((offset, words[..used].as_flattened()))
    };
    let functions = symbols.iter().zip(ends).map(|(symbol, end)| {
        let (offset, code) = read((symbol, end)).ok_or_else(|| damaged("a function lies outside its section"))?;
        Ok(Function { name: String::from_utf8_lossy(symbol.name_bytes().map_err(damaged)?), offset, code })
    });
    functions.collect()
}

/// The C++ name behind a symbol, or the symbol itself if it has none.
pub fn demangle(symbol: &str) -> String {
    let parsed = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
    parsed.and_then(|parsed| parsed.demangle().ok()).unwrap_or_else(|| symbol.into())
}
