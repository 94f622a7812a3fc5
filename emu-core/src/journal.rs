//! A file in which processes note what has happened, since their parents may ignore their statuses. The command and the
//! pytest plugin read it. Each line is a kind, a tab and some text.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::printable;

#[derive(Clone, Copy, Debug)]
pub enum Journal {
    Finding,
    InjectedFailure,
    FirstLaunch,
}

impl Journal {
    /// Names the file.
    pub const VARIABLE: &str = "HIPEMU_JOURNAL";

    pub fn note(self, text: &str) {
        Self::append(format!("{self:?}\t{}\n", printable(text)).as_bytes());
    }

    /// For a command that has kept a journal of its own, and may itself be running under another.
    pub fn hand_on(own: &Path) -> io::Result<()> {
        fs::read(own).map(|entries| Self::append(&entries))
    }

    fn append(entries: &[u8]) {
        let file = std::env::var_os(Self::VARIABLE).and_then(|path| File::options().append(true).open(path).ok());
        // A process may outlive the command.
        let _ = file.map(|mut file| file.write_all(entries));
    }

    pub fn is_in(self, journal: &Path) -> io::Result<bool> {
        let start = format!("{self:?}\t");
        Ok(fs::read_to_string(journal)?.lines().any(|line| line.starts_with(&start)))
    }
}
