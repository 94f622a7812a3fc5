//! Collects findings: folds repeats, leaves out what is suppressed, and prints each as it happens.

mod files;
mod finding;

use std::hash::{BuildHasher, Hash};
use std::io::Write;
use std::path::PathBuf;

use emu_core::{Check, Journal, Options, Suppression};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::files::Format;
pub(crate) use self::files::{change_file, open};
pub(crate) use self::finding::{Finding, Note, Place, Source};

/// So many findings are saved as they happen, in case the process crashes. The rest wait for its end.
const SAVED_AT_ONCE: usize = 100;
const MOST_PRINTED: usize = 1000;

pub(crate) struct Findings {
    suppressions: Vec<Suppression>,
    files: Vec<(Format, PathBuf)>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    all: Vec<Finding>,
    by_identity: FxHashMap<String, usize>,
    /// None for what is suppressed.
    by_key: FxHashMap<u64, Option<usize>>,
}

/// One write keeps a report whole, and a closed stream is no reason to stop.
fn print(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

impl Findings {
    pub fn new(options: &Options) -> Self {
        let files = [(Format::Json, &options.json), (Format::Sarif, &options.sarif)];
        let files = files.into_iter().filter_map(|(format, path)| Some((format, path.clone()?))).collect();
        Self { suppressions: options.file.suppressions.clone(), files, state: Mutex::default() }
    }

    /// `key` is cheap to make, and tells a repeat before the finding is worded.
    pub fn report(&self, check: Check, key: impl Hash, finding: impl FnOnce() -> Finding) {
        let (key, state) = (FxBuildHasher.hash_one((check, key)), &mut *self.state.lock());
        if let Some(known) = state.by_key.get(&key) {
            return known.iter().for_each(|&index| state.all[index].count += 1);
        }
        let finding = finding();
        let (identity, known) = (finding.identity(), state.by_identity.get(&finding.identity()).copied());
        let index = known.inspect(|&index| state.all[index].count += 1).or_else(|| self.publish(state, finding));
        state.by_identity.extend(index.map(|index| (identity, index)));
        state.by_key.insert(key, index);
    }

    /// For one that happens once. Returns whether it counts.
    pub fn add(&self, finding: Finding) -> bool {
        self.publish(&mut self.state.lock(), finding).is_some()
    }

    /// A repeat of what has been found so far will be a new finding.
    pub fn stop_folding(&self) {
        let state = &mut *self.state.lock();
        state.by_identity.clear();
        state.by_key.clear();
    }

    pub fn has_any(&self) -> bool {
        !self.state.lock().all.is_empty()
    }

    pub fn conclude(&self) {
        let all = &self.state.lock().all;
        self.save(all);
        match all.len() {
            0 => {}
            1 => print("hipemu: 1 finding\n"),
            count => print(&format!("hipemu: {count} findings\n")),
        }
    }

    fn publish(&self, state: &mut State, finding: Finding) -> Option<usize> {
        if self.suppressions.iter().any(|suppression| finding.is_hidden_by(suppression)) {
            return None;
        }
        let text = finding.to_string();
        Journal::Finding.note(text.lines().next().unwrap_or_default());
        match state.all.len() {
            ..MOST_PRINTED => print(&text),
            MOST_PRINTED => print("hipemu: further findings are only counted, and written to the files\n"),
            _ => {}
        }
        state.all.push(finding);
        if state.all.len() <= SAVED_AT_ONCE {
            self.save(&state.all);
        }
        Some(state.all.len() - 1)
    }

    fn save(&self, findings: &[Finding]) {
        self.files.iter().for_each(|(format, path)| format.save(path, findings));
    }
}
