//! `hipemu run`.

use std::{
    env,
    ffi::OsString,
    io::{self, ErrorKind},
    num::NonZero,
    os::unix::process::{CommandExt, ExitStatusExt},
    path::Path,
    process::{Command, ExitCode, ExitStatus},
};

use anyhow::{Result, ensure};
use emu_core::{ConfigFile, Implementation, Injection, Options, printable};

use crate::{
    environment, library,
    supervise::{self, Outcome},
};

// The shell's exit statuses for a program that does not start.
const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;
/// In place of 0, after a run that should have launched a kernel.
const NO_KERNELS: i32 = 67;

const EXAMPLES: &str = "Examples:
  hipemu run -- ./app
  hipemu run --device mi300x --device mi300x -- mpirun -n 2 ./app
  hipemu run --check all --sarif findings.sarif --timeout 60 --require-kernels -- ./tests
  hipemu run --seeds 100 -- ./app";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    #[command(flatten)]
    options: Options,

    /// Try the seeds from 1 to N, and stop at the first with which the program fails
    #[arg(long, value_name = "N", conflicts_with = "fail_allocations")]
    seeds: Option<NonZero<u64>>,

    /// Run once for each allocation, making that one fail, and stop at the first crash or finding
    #[arg(long)]
    fail_allocations: bool,

    /// Turn exit status 0 into 67 unless some process launched a kernel
    #[arg(long)]
    require_kernels: bool,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Run {
    /// Unless it has findings to gather or runs to repeat, the command becomes the program.
    pub fn exec(mut self, file: ConfigFile) -> Result<ExitCode> {
        environment::prepare(&mut self.options, file)?;
        let counts_no_launches = self.require_kernels && self.options.runtime == Implementation::Rocm;
        ensure!(!counts_no_launches, "--require-kernels cannot tell a program's kernels from those of AMD's runtime");
        let folder = library::unpack()?;
        let outcome = match self.seeds {
            Some(count) => self.try_seeds(count.get(), &folder),
            None if self.fail_allocations => self.fail_each_allocation(&folder),
            // `exec` also restores SIGPIPE, which Rust programs ignore.
            None if self.options.checks.is_empty() && !self.require_kernels => Err(self.program(&folder).exec()),
            None => self.supervise(&folder).map(|outcome| outcome.pass_on()),
        };
        Ok(outcome.unwrap_or_else(|error| {
            eprintln!("hipemu: cannot run {}: {error}", self.command[0].display());
            if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { NOT_EXECUTABLE }.into()
        }))
    }

    fn try_seeds(&mut self, count: u64, folder: &Path) -> io::Result<ExitCode> {
        for seed in 1..=count {
            self.options.seed = Some(seed);
            let outcome = self.supervise(folder)?;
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
            let outcome = self.supervise(folder)?;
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
    fn give_up(&self, outcome: &Outcome, problem: &str, flag: [&str; 2]) -> ExitCode {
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

    fn supervise(&self, folder: &Path) -> io::Result<Outcome> {
        let mut outcome = supervise::run(&mut self.program(folder))?;
        if self.require_kernels && !outcome.has_launched && outcome.is_success() && !outcome.has_injected {
            eprintln!("hipemu: the program launched no kernel. `hipemu doctor` may say why");
            outcome.status = ExitStatus::from_raw(NO_KERNELS << 8);
        }
        Ok(outcome)
    }

    fn program(&self, folder: &Path) -> Command {
        environment::program(&self.command, &self.options, folder)
    }
}
