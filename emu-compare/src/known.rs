//! The differences between hipemu and AMD's runtime that are understood.

use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::Difference;

/// A field that is left out matches anything. The others hold patterns, of which one must match.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Known {
    reason: String,
    #[serde(default)]
    tracks: Vec<String>,
    #[serde(default)]
    calls: Vec<String>,
    /// For either side.
    #[serde(default)]
    parts: Vec<String>,
    /// The start of either side's version, as in `603`.
    release: Option<u32>,
    /// Unless this is set, a status is never excused.
    #[serde(default)]
    status: bool,
}

#[derive(Deserialize)]
struct List {
    known: Vec<Known>,
}

pub fn reason_for(difference: &Difference, versions: [i32; 2]) -> Option<&'static str> {
    static LIST: LazyLock<List> =
        LazyLock::new(|| toml::from_str(include_str!("../known.toml")).expect("tests read it"));
    let any = |patterns: &[String], text: &str| {
        patterns.is_empty() || patterns.iter().any(|it| WildMatch::new(it).matches(text))
    };
    let is_status = difference.sides.iter().any(|side| side.contains("hipSuccess") || side.contains("hipError"));
    let explains = |known: &&Known| {
        any(&known.tracks, &difference.track)
            && any(&known.calls, &difference.call)
            && difference.sides.iter().any(|side| any(&known.parts, side))
            && known
                .release
                .is_none_or(|it| versions.iter().any(|version| version.to_string().starts_with(&it.to_string())))
            && (known.status || !is_status)
    };
    LIST.known.iter().find(explains).map(|known| known.reason.as_str())
}
