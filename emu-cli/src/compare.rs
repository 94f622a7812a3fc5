//! `hipemu compare`.

use std::{
    ffi::OsString,
    io::{self, Write},
    path::PathBuf,
    process::{ExitCode, Stdio},
};

use anyhow::{Context, Result, anyhow, ensure};
use emu_compare::{Difference, Header, Observation, Recording};
use emu_core::{Implementation, Options, printable};
use itertools::Itertools;
use tempfile::NamedTempFile;

use crate::{devices::Chosen, environment, library, supervise};

#[derive(clap::Args)]
#[group(id = "subject", required = true, args = ["recordings", "command"], multiple = false)]
pub struct Compare {
    #[command(flatten)]
    chosen: Chosen,

    /// Two recordings, of the conformance suite or from `hipemu run --record`
    #[arg(num_args = 2, value_names = ["A", "B"])]
    recordings: Vec<PathBuf>,

    /// A program to run on both runtimes, and its arguments
    #[arg(last = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Compare {
    /// Fails on a difference that is not on the known list.
    pub fn print(&self) -> Result<ExitCode> {
        let read = |path: &PathBuf| Recording::read(path).map_err(|problem| anyhow!(problem));
        let sides = match &self.recordings[..] {
            [first, second] => [read(first)?, read(second)?],
            _ => [self.record(Implementation::Hipemu)?, self.record(Implementation::Rocm)?],
        };
        let (known, mut unknown): (Vec<_>, Vec<_>) =
            sides[0].differences(&sides[1]).into_iter().partition(|it| it.reason.is_some());
        if !self.command.is_empty() {
            // In a program, whatever follows the first may be its consequence.
            unknown.dedup_by(|later, first| later.track == first.track);
        }
        let mut lines = Vec::from_iter(
            ["A", "B"].iter().zip(&sides).map(|(name, side)| format!("{name}: {}", describe(&side.header))),
        );
        lines.extend(unknown.iter().flat_map(rows));
        let reasons = known.iter().filter_map(|it| it.reason).counts().into_iter().sorted();
        lines.extend(
            (!known.is_empty()).then(|| [String::new(), "COUNT  KNOWN DIFFERENCE".into()]).into_iter().flatten(),
        );
        lines.extend(reasons.map(|(reason, count)| format!("{count:5}  {reason}")));
        let observations: usize = sides[0].tracks.values().map(Vec::len).sum();
        lines.extend([
            String::new(),
            format!("{} unknown and {} known differences in {observations} observations", unknown.len(), known.len()),
        ]);
        lines.iter().try_for_each(|line| writeln!(io::stdout(), "{}", printable(line)))?;
        Ok(u8::from(!unknown.is_empty()).into())
    }

    /// The program's output goes to standard error.
    fn record(&self, runtime: Implementation) -> Result<Recording> {
        let (file, folder) = (NamedTempFile::new()?, library::unpack()?);
        let options = Options {
            devices: self.chosen.devices.clone(),
            record: Some(file.path().into()),
            runtime,
            ..Options::default()
        };
        let mut program = environment::program(&self.command, &options, &folder);
        program.env("HIPEMU_RUNTIME", format!("{runtime:?}")).stdin(Stdio::null()).stdout(io::stderr());
        let outcome =
            supervise::run(&mut program).with_context(|| format!("cannot run {}", self.command[0].display()))?;
        ensure!(!outcome.is_interrupted, "interrupted");
        let mut recording =
            Recording::read(file.path()).ok().context("the program made no HIP call that could be recorded")?;
        recording.tracks.insert("the program".into(), vec![Observation::new("exit", outcome.status.to_string())]);
        Ok(recording)
    }
}

fn describe(Header { runtime, version, devices }: &Header) -> String {
    let (major, minor, patch) = (version / 10_000_000, version / 100_000 % 100, version % 100_000);
    format!("{runtime}, HIP {major}.{minor}.{patch}, on {}", devices.join(" and "))
}

fn rows(Difference { track, step, call, arguments, sides: [first, second], .. }: &Difference) -> [String; 4] {
    [
        String::new(),
        format!("{track}, call {}: {call}({arguments})", step + 1),
        format!("    A | {first}"),
        format!("    B | {second}"),
    ]
}
