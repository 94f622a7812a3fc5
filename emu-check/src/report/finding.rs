//! A finding as data, and as a compiler would print it.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use emu_core::{Check, Suppression};
use serde::Serialize;
use wildmatch::WildMatch;

/// Parts of the paths of headers that programs use and do not write.
const SYSTEM: [&str; 7] =
    ["/include/hip/", "/lib/clang/", "/include/c++/", "/usr/include/", "/rustc/", "/device-libs/", "/hipemu.h"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct Source {
    pub file: String,
    /// Zero for code that the compiler made of several lines.
    pub line: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct Place {
    #[serde(flatten)]
    pub source: Option<Source>,
    /// On the host, if there is no source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<[u32; 3]>,
    /// The first and the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threads: Option<[[u32; 3]; 2]>,
    /// In the code object, if there is no source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Note {
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
    /// Whether it is a party to the finding, rather than background.
    #[serde(skip)]
    is_party: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Finding {
    pub check: Check,
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
    pub notes: Vec<Note>,
    /// How often it happened.
    pub count: u64,
}

impl Source {
    pub fn new(file: &Path, line: u32) -> Self {
        let plain: PathBuf = file.components().filter(|part| *part != Component::CurDir).collect();
        Self { file: plain.to_string_lossy().into(), line }
    }

    pub fn is_system(&self) -> bool {
        SYSTEM.iter().any(|part| self.file.contains(part))
    }
}

impl Note {
    pub fn new(message: String, place: Place) -> Self {
        Self { message, place, is_party: false }
    }
}

impl Finding {
    pub fn new(check: Check, message: String, place: Place) -> Self {
        Self { check, message, place, notes: Vec::new(), count: 1 }
    }

    pub fn with(mut self, note: Note) -> Self {
        self.notes.push(note);
        self
    }

    pub fn against(self, party: Note) -> Self {
        self.with(Note { is_party: true, ..party })
    }

    fn parties(&self) -> impl Iterator<Item = &Place> {
        [&self.place].into_iter().chain(self.notes.iter().filter(|note| note.is_party).map(|note| &note.place))
    }

    /// The same for findings that differ only in their numbers, or in which copy of a line they are at.
    pub fn identity(&self) -> String {
        let place = |it: &Place| match &it.source {
            Some(Source { file, line }) => format!(" {file}:{line}"),
            None => format!(" {:?} {:?} {:?}", it.kernel, it.function, it.offset),
        };
        let words = self.message.split(' ').filter(|word| !word.starts_with("byte") && word.parse::<i64>().is_err());
        words.map(String::from).chain(self.parties().map(place)).collect()
    }

    pub fn is_hidden_by(&self, Suppression { check, kernel, file, line, message }: &Suppression) -> bool {
        let fits = |pattern: &Option<String>, texts: &[Option<&str>]| {
            pattern.as_ref().is_none_or(|it| texts.iter().flatten().any(|text| WildMatch::new(it).matches(text)))
        };
        let is_there = |Place { source, kernel: name, .. }: &Place| {
            let (name, path) = (name.as_deref(), source.as_ref().map(|source| source.file.as_str()));
            let bare = name.and_then(|name| name.split(['(', '<']).next()?.rsplit(' ').next());
            let tails = path.into_iter().flat_map(|path| path.match_indices('/').map(|(at, _)| Some(&path[at + 1..])));
            fits(kernel, &[name, bare])
                && fits(file, &Vec::from_iter(tails.chain([path])))
                && line.is_none_or(|line| source.as_ref().is_some_and(|source| source.line == line))
        };
        check.is_none_or(|check| check == self.check || check == Check::All)
            && fits(message, &[Some(&self.message)])
            && self.parties().any(is_there)
    }
}

impl Place {
    /// Who was running.
    pub fn actor(&self) -> Option<String> {
        let point = |[x, y, z]: [u32; 3]| format!("({x}, {y}, {z})");
        let threads = |[first, last]: [_; 2]| match first == last {
            true => format!("thread {}", point(first)),
            false => format!("threads {} to {}", point(first), point(last)),
        };
        let parts = [
            self.kernel.clone(),
            self.block.map(|block| format!("block {}", point(block))),
            self.threads.map(threads),
            self.offset.map(|offset| format!("code offset {offset:#x}")),
            self.function.as_ref().map(|function| format!("called from {function}")),
        ];
        parts.into_iter().flatten().reduce(|all, part| all + ", " + &part)
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
        let start = self.source.as_ref().map_or("hipemu".into(), |Source { file, line }| format!("{file}:{line}"));
        writeln!(f, "{}", emu_core::printable(&format!("{start}: {text}")))?;
        let word = if self.kernel.is_some() || self.offset.is_some() { "in " } else { "" };
        self.actor().map_or(Ok(()), |actor| writeln!(f, "    {word}{}", emu_core::printable(&actor)))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.write(f, &format!("error: {} [{}]", self.message, self.check))?;
        self.notes.iter().try_for_each(|note| note.place.write(f, &format!("note: {}", note.message)))
    }
}
