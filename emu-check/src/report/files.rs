//! Findings as JSON and as SARIF. Each process puts its own into the one file, under a lock.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Place};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Sarif,
}

pub(crate) fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(path)
}

/// `change` has the file to itself, and appends to it.
pub(crate) fn change_file(path: &Path, change: impl FnOnce(&mut File) -> io::Result<()>) {
    if let Err(error) = open(path).and_then(|mut file| file.lock().and_then(|()| change(&mut file))) {
        super::print(&format!("hipemu: cannot write {}: {error}\n", emu_core::printable(&path.to_string_lossy())));
    }
}

impl Format {
    /// A file without findings.
    pub fn empty(self) -> Value {
        match self {
            Self::Json => json!({"version": 1, "findings": []}),
            Self::Sarif => json!({
                "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
                "version": "2.1.0",
                "runs": [{"tool": {"driver": {"name": "hipemu", "version": env!("CARGO_PKG_VERSION")}}, "results": []}],
            }),
        }
    }

    /// Replaces what this process has written before.
    pub(crate) fn save(self, path: &Path, findings: &[Finding]) {
        let (list, owner) = match self {
            Self::Json => ("/findings", "/process"),
            Self::Sarif => ("/runs/0/results", "/properties/process"),
        };
        change_file(path, |file| {
            let mut text = Vec::new();
            file.read_to_end(&mut text)?;
            let known =
                serde_json::from_slice::<Value>(&text).ok().filter(|it| it.pointer(list).is_some_and(Value::is_array));
            let mut document = known.unwrap_or_else(|| self.empty());
            let entries = document.pointer_mut(list).and_then(Value::as_array_mut).expect("it has just been checked");
            entries.retain(|entry| entry.pointer(owner) != Some(&std::process::id().into()));
            entries.extend(findings.iter().map(|finding| self.entry(finding)));
            file.set_len(0)?;
            file.write_all(format!("{document:#}\n").as_bytes())
        });
    }

    fn entry(self, finding: &Finding) -> Value {
        let Self::Sarif = self else {
            let mut entry = json!(finding);
            entry["process"] = std::process::id().into();
            return entry;
        };
        let related = |(id, note): (usize, &super::Note)| {
            let mut related = location(&note.place);
            (related["id"], related["message"]) = (id.into(), message(&note.message, &note.place));
            related
        };
        json!({
            "ruleId": finding.check,
            "level": "error",
            "message": message(&finding.message, &finding.place),
            "locations": [location(&finding.place)],
            "relatedLocations": Value::from_iter(finding.notes.iter().enumerate().map(related)),
            "occurrenceCount": finding.count,
            "properties": {"process": std::process::id()},
        })
    }
}

/// In SARIF's text, brackets make links and braces placeholders.
fn message(text: &str, place: &Place) -> Value {
    let text = place.actor().map_or(text.into(), |actor| format!("{text} ({actor})"));
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

fn location(place: &Place) -> Value {
    let mut location = json!({});
    if let Some(source) = &place.source {
        let scheme = if source.file.starts_with('/') { "file://" } else { "" };
        let uri = format!("{scheme}{}", utf8_percent_encode(&source.file, ESCAPED));
        location["physicalLocation"] =
            json!({"artifactLocation": {"uri": uri}, "region": {"startLine": source.line.max(1)}});
    }
    if let Some(name) = place.kernel.as_ref().or(place.function.as_ref()) {
        location["logicalLocations"] = json!([{"fullyQualifiedName": name, "kind": "function"}]);
    }
    location
}
