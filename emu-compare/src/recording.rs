//! The file: a JSON object on each line, so that many processes can add to it, and a crash loses nothing.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

/// Who was recorded. Each process writes one ahead of its observations.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Header {
    /// `hipemu` or `rocm`.
    pub runtime: String,
    /// As `hipRuntimeGetVersion` gives it.
    pub version: i32,
    pub devices: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Observation {
    pub call: String,
    /// Shown, and never compared.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub arguments: String,
    /// Parts with `, ` between them: the status, then each value.
    pub outcome: String,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Line {
    Header {
        #[serde(rename = "hipemu-recording")]
        format: u32,
        #[serde(flatten)]
        header: Option<Header>,
    },
    /// Step 0 starts its track afresh.
    Observation {
        track: String,
        step: usize,
        #[serde(flatten)]
        observation: Observation,
    },
}

#[derive(Debug, Default)]
pub struct Recording {
    pub header: Header,
    pub tracks: IndexMap<String, Vec<Observation>>,
}

impl Observation {
    pub fn new(call: impl Into<String>, outcome: impl Into<String>) -> Self {
        Self { call: call.into(), arguments: String::new(), outcome: outcome.into() }
    }
}

impl Line {
    fn to_text(&self) -> String {
        serde_json::to_string(self).expect("it holds only text and numbers") + "\n"
    }
}

pub fn header_line(header: Header) -> String {
    Line::Header { format: FORMAT, header: Some(header) }.to_text()
}

pub fn observation_line(track: &str, step: usize, observation: Observation) -> String {
    Line::Observation { track: track.into(), step, observation }.to_text()
}

/// Addresses and handles mean nothing in another run.
pub fn without_addresses(text: &str) -> String {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '#' || letter == '_';
    let mask = |word: &str| {
        let bare = word.trim_end_matches(|letter| !is_in_word(letter));
        let is_address = bare.starts_with("0x") && bare.len() > 8 || bare.contains('#');
        if is_address { word.replacen(bare, "(address)", 1) } else { word.into() }
    };
    text.split_inclusive(|letter| !is_in_word(letter)).map(mask).collect()
}

/// One write keeps the lines whole.
pub fn append(path: &Path, lines: &str) -> io::Result<()> {
    File::options().append(true).create(true).open(path)?.write_all(lines.as_bytes())
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        Self::parse(&text).map_err(|problem| format!("{}:{problem}", path.display()))
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let mut recording = Self::default();
        for (number, line) in
            (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty())
        {
            match serde_json::from_str(line) {
                Ok(Line::Header { format: FORMAT, header: Some(header) }) => recording.header = header,
                Ok(Line::Header { format, .. }) if format > FORMAT => {
                    return Err(format!("{number}: format {format} needs a later hipemu"));
                }
                Ok(Line::Observation { track, step, observation }) => {
                    let track = recording.tracks.entry(track).or_default();
                    track.truncate(step);
                    track.push(observation);
                }
                _ => return Err(format!("{number}: this is not a line of a recording")),
            }
        }
        Some(recording)
            .filter(|it| !it.header.runtime.is_empty() && !it.tracks.is_empty())
            .ok_or("1: nothing was recorded".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Later releases must go on reading this.
    const FORMAT_1: &str = r#"{"hipemu-recording":1,"runtime":"rocm","version":60342134,"devices":["gfx90a"]}
{"track":"a","step":0,"call":"hipFree","outcome":"hipErrorInvalidValue"}
{"track":"a","step":0,"call":"hipMalloc","arguments":"size=4","outcome":"hipSuccess"}
"#;

    #[test]
    fn format_1_opens_however_it_was_saved() {
        let recording = Recording::parse(&format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n\r\n"))).unwrap();
        assert_eq!((recording.header.version, &recording.header.devices[..]), (60342134, &["gfx90a".to_owned()][..]));
        let expected = Observation { arguments: "size=4".into(), ..Observation::new("hipMalloc", "hipSuccess") };
        assert_eq!(recording.tracks["a"], [expected]);
    }

    #[test]
    fn what_is_no_recording_is_refused_with_its_line() {
        let problem = |text: &str| Recording::parse(text).unwrap_err();
        assert_eq!(problem(&format!("{FORMAT_1}{{\"track\"")), "4: this is not a line of a recording");
        assert_eq!(problem(r#"{"hipemu-recording":2}"#), "1: format 2 needs a later hipemu");
        assert_eq!(problem(""), "1: nothing was recorded");
    }
}
