//! How many threads ran each line of device code, as lcov.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::Code;

/// By the offsets at which a stretch of code starts and ends.
pub(crate) type Counts = FxHashMap<(u64, u64), u64>;

#[derive(Default)]
pub(crate) struct Coverage(Mutex<Vec<Arc<Code>>>);

impl Coverage {
    pub fn add(&self, code: Arc<Code>) {
        self.0.lock().push(code);
    }

    /// Readers add up the records of one file, so those of several processes may follow each other.
    pub fn to_lcov(&self) -> String {
        let mut files: BTreeMap<String, BTreeMap<u32, u64>> = BTreeMap::new();
        for ((file, line), count) in self.0.lock().iter().flat_map(|code| count_lines(code)) {
            *files.entry(file).or_default().entry(line).or_default() += count;
        }
        let mut text = String::new();
        for (file, lines) in files.iter().filter(|(file, _)| !file.contains(['\n', '\r'])) {
            let counts: String = lines.iter().map(|(line, count)| format!("DA:{line},{count}\n")).collect();
            let hit = lines.values().filter(|&&count| count > 0).count();
            let _ = write!(text, "SF:{file}\n{counts}LF:{}\nLH:{hit}\nend_of_record\n", lines.len());
        }
        text
    }
}

/// A line counts as often as the most frequent of its instructions.
fn count_lines(code: &Code) -> BTreeMap<(String, u32), u64> {
    let mut changes = BTreeMap::from_iter(code.rows().into_iter().map(|offset| (offset, 0_u64)));
    let rows = Vec::from_iter(changes.keys().copied());
    for (&(start, end), &count) in code.counts.lock().iter() {
        for (offset, change) in [(start, count), (end, count.wrapping_neg())] {
            changes.entry(offset).and_modify(|sum| *sum = sum.wrapping_add(change)).or_insert(change);
        }
    }
    let (mut lines, mut count) = (BTreeMap::new(), 0_u64);
    for (offset, change) in changes {
        count = count.wrapping_add(change);
        let sources = rows.binary_search(&offset).map_or(Vec::new(), |_| code.sources(offset));
        for source in sources.into_iter().filter(|source| source.line > 0 && !source.is_system()) {
            lines.entry((source.file, source.line)).and_modify(|most| *most = count.max(*most)).or_insert(count);
        }
    }
    lines
}
