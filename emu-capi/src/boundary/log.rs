//! Everything that the library prints.

use std::collections::BTreeSet;
use std::fmt::{Debug, Display};
use std::io::Write;

use parking_lot::Mutex;

use super::error::{Error, Result};

const MOST_ANNOUNCED: usize = 1000;

/// A pointer through which a call returns a value.
pub trait Output {
    /// What it points to, unless it is null.
    fn describe(&self) -> Option<String>;

    /// Programs test a pointer for null rather than the status.
    fn clear(&self);
}

/// Writes a line to standard error in one piece, so that threads do not mix theirs.
pub fn print(message: impl Display) {
    let _ = std::io::stderr().write_all(format!("hipemu: {message}\n").as_bytes());
}

/// Prints an error that asks for it, the first time that it happens.
pub fn announce(call: &str, error: &Error) {
    static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if error.is_announced {
        let message = format!("{call}: {}", error.reason);
        let mut printed = PRINTED.lock();
        if printed.len() <= MOST_ANNOUNCED && printed.insert(message.clone()) {
            print(if printed.len() <= MOST_ANNOUNCED { &message } else { "further errors are left to --log" });
        }
    }
}

/// The end of a log line, after the arguments.
pub fn describe_status(outcome: &Result<()>, outputs: &[(&str, &dyn Output)]) -> String {
    if outcome.is_err() {
        return describe_value(outcome);
    }
    format!(" = hipSuccess{}", describe_outputs(outputs))
}

pub fn describe_outputs(outputs: &[(&str, &dyn Output)]) -> String {
    outputs.iter().filter_map(|(name, output)| Some(format!(", *{name}={}", output.describe()?))).collect()
}

pub fn describe_value<T: Debug>(outcome: &Result<T>) -> String {
    match outcome {
        Ok(_) if size_of::<T>() == 0 => String::new(),
        Ok(value) => format!(" = {value:?}"),
        Err(error) if error.reason.is_empty() => format!(" = {:?}", error.status),
        Err(error) => format!(" = {:?}: {}", error.status, error.reason.replace('\n', " ")),
    }
}
