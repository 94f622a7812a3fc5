//! `hipemu run`.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, ErrorKind},
    num::NonZero,
    os::unix::process::{CommandExt, ExitStatusExt},
    path::{self, Path},
    process::{Command, ExitCode},
};

use anyhow::{Context, Result};
use emu_check::Format;
use emu_core::{ConfigFile, Injection, Options, printable};

use crate::{library, supervise};

// The shell's exit statuses for a program that does not start.
const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    options: Options,

    /// Try the seeds from 1 to N, and stop at the first with which the program fails
    #[arg(long, value_name = "N", conflicts_with = "fail_allocations")]
    seeds: Option<NonZero<u64>>,

    /// Run once for each allocation, making that one fail, and stop at the first crash or finding
    #[arg(long)]
    fail_allocations: bool,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Run {
    /// Unless it has findings to gather or runs to repeat, the command becomes the program.
    pub fn exec(mut self, file: ConfigFile) -> Result<ExitCode> {
        Options::check_variable_names()?;
        self.options.file = file;
        // The program and its children may change their folder.
        if let Some(kernels) = &mut self.options.kernels {
            *kernels = kernels.canonicalize().with_context(|| format!("cannot find kernels {}", kernels.display()))?;
        }
        self.start_outputs()?;
        let folder = library::unpack()?;
        let outcome = match self.seeds {
            Some(count) => self.try_seeds(count.get(), &folder),
            None if self.fail_allocations => self.fail_each_allocation(&folder),
            // `exec` also restores SIGPIPE, which Rust programs ignore.
            None if self.options.checks.is_empty() => Err(self.program(&folder).exec()),
            None => supervise::run(&mut self.program(&folder)).map(|outcome| outcome.pass_on()),
        };
        Ok(outcome.unwrap_or_else(|error| {
            eprintln!("hipemu: cannot run {}: {error}", self.command[0].display());
            if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { NOT_EXECUTABLE }.into()
        }))
    }

    /// Each process adds to these files.
    fn start_outputs(&mut self) -> Result<()> {
        let reports = [(Format::Json, self.options.json.clone()), (Format::Sarif, self.options.sarif.clone())];
        self.options.outputs().try_for_each(|path| {
            let format = reports.iter().find(|(_, report)| report.as_ref() == Some(path));
            let text = format.map_or(String::new(), |(format, _)| format!("{:#}\n", format.empty()));
            let written = fs::write(&path, text).and_then(|()| path::absolute(&path));
            *path = written.with_context(|| format!("cannot write {}", path.display()))?;
            Ok(())
        })
    }

    fn try_seeds(&mut self, count: u64, folder: &Path) -> io::Result<ExitCode> {
        for seed in 1..=count {
            self.options.seed = Some(seed);
            let outcome = supervise::run(&mut self.program(folder))?;
            if outcome.is_interrupted || !outcome.is_success() {
                return Ok(self.give_up(&outcome, &format!("seed {seed} fails"), ["--seed", &seed.to_string()]));
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    /// A program may end with any status after a failure. The last run has none left, and must succeed.
    fn fail_each_allocation(&mut self, folder: &Path) -> io::Result<ExitCode> {
        let mut injection = Injection { function: Injection::ALLOCATION.into(), call: NonZero::<u64>::MIN };
        loop {
            self.options.injections.push(injection.clone());
            let outcome = supervise::run(&mut self.program(folder))?;
            self.options.injections.pop();
            if !outcome.has_injected {
                return Ok(outcome.pass_on());
            } else if outcome.is_interrupted || outcome.has_findings || outcome.status.signal().is_some() {
                let problem = format!("the program mishandles a failure of allocation {}", injection.call);
                return Ok(self.give_up(&outcome, &problem, ["--fail", &injection.to_string()]));
            }
            injection.call = injection.call.saturating_add(1);
        }
    }

    /// Prints this command line with `flag` in place of the one that made it repeat.
    fn give_up(&self, outcome: &supervise::Outcome, problem: &str, flag: [&str; 2]) -> ExitCode {
        let mut words = Vec::from_iter(env::args_os().map(|word| word.to_string_lossy().into_owned()));
        let is_ours = |word: &String| word.starts_with("--seeds") || word == "--fail-allocations";
        let at = words.iter().position(is_ours).expect("it has no other way to get here");
        words.splice(at..=at + usize::from(words[at] == "--seeds"), flag.map(String::from));
        if !outcome.is_interrupted {
            let line = shlex::try_join(words.iter().map(String::as_str)).expect("no argument holds a null");
            eprintln!("hipemu: {problem}. To repeat it:\n    {}", printable(&line));
        }
        outcome.pass_on()
    }

    fn program(&self, folder: &Path) -> Command {
        program(&self.command, &self.options, folder)
    }
}

/// `folder` holds the library.
pub fn program(words: &[OsString], options: &Options, folder: &Path) -> Command {
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .envs(options.to_variables())
        // Preloading outranks an RPATH. The user's entries stay first: sanitizers insist on it, and tracers of HIP
        // calls depend on it.
        .env("LD_PRELOAD", join([env::var_os("LD_PRELOAD"), Some(folder.join(library::NAME).into())]))
        // This serves programs that ask for the library by another of its names.
        .env("LD_LIBRARY_PATH", join([Some(folder.into()), env::var_os("LD_LIBRARY_PATH")]));
    command
}

/// Joins the loader's lists. An empty entry would stand for the current folder.
fn join(lists: [Option<OsString>; 2]) -> OsString {
    let lists: Vec<_> = lists.into_iter().flatten().filter(|list| !list.is_empty()).collect();
    lists.join(":".as_ref())
}
