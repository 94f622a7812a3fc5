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
    /// For one side, and for the other.
    #[serde(default)]
    parts: Vec<String>,
    #[serde(default)]
    against: Vec<String>,
    /// For either side, as in 603 for HIP 6.3.
    #[serde(default)]
    releases: Vec<i32>,
    /// Unless this is set, a status is never excused.
    #[serde(default)]
    status: bool,
    /// Whether the tracks are conformance tests that AMD's runtime fails. All of their differences are excused.
    #[serde(default)]
    fails: bool,
}

#[derive(Deserialize)]
struct List {
    known: Vec<Known>,
}

static LIST: LazyLock<List> = LazyLock::new(|| toml::from_str(include_str!("../known.toml")).expect("tests read it"));

impl Known {
    fn concerns(&self, track: &str, versions: &[i32]) -> bool {
        let is_listed = |version: &i32| self.releases.contains(&(version / 100_000));
        fits(&self.tracks, track) && (self.releases.is_empty() || versions.iter().any(is_listed))
    }
}

fn fits(patterns: &[String], text: &str) -> bool {
    patterns.is_empty() || patterns.iter().any(|pattern| WildMatch::new(pattern).matches(text))
}

pub fn reason_for(difference: &Difference, versions: [i32; 2]) -> Option<&'static str> {
    let is_status = difference.sides.iter().any(|side| side.contains("hipSuccess") || side.contains("hipError"));
    let explains = |known: &&Known| {
        known.concerns(&difference.track, &versions)
            && fits(&known.calls, &difference.call)
            && [0, 1]
                .iter()
                .any(|&it| fits(&known.parts, &difference.sides[it]) && fits(&known.against, &difference.sides[1 - it]))
            && (known.status || known.fails || !is_status)
    };
    LIST.known.iter().find(explains).map(|known| known.reason.as_str())
}

/// Why a conformance test may fail on that version of AMD's runtime, if it may.
pub fn known_failure(test: &str, version: i32) -> Option<&'static str> {
    LIST.known.iter().find(|known| known.fails && known.concerns(test, &[version])).map(|known| known.reason.as_str())
}
