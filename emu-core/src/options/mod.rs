//! What users can set. Flags of the command, variables of the library and `hipemu.toml` fill the same struct.

mod file;

use std::ffi::OsString;
use std::fmt;
use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::ValueHint::FilePath;
use clap::builder::BoolishValueParser;
use clap::{ArgAction, CommandFactory, FromArgMatches, Parser, ValueEnum};

pub use self::file::{ConfigFile, Suppression};
use crate::{DeviceModel, Error, Result, RocmVariables};

const CHECK: &str = "HIPEMU_CHECK";
const COVERAGE: &str = "HIPEMU_COVERAGE";
const DEVICES: &str = "HIPEMU_DEVICES";
const FAIL: &str = "HIPEMU_FAIL";
const JIT: &str = "HIPEMU_JIT";
const JSON: &str = "HIPEMU_JSON";
const KERNELS: &str = "HIPEMU_KERNELS";
const LOG: &str = "HIPEMU_LOG";
const RECORD: &str = "HIPEMU_RECORD";
const RUNTIME: &str = "HIPEMU_RUNTIME";
const SARIF: &str = "HIPEMU_SARIF";
const SEED: &str = "HIPEMU_SEED";
const SIMD: &str = "HIPEMU_SIMD";
const TIMEOUT: &str = "HIPEMU_TIMEOUT";
const TRACE: &str = "HIPEMU_TRACE";
const VARIABLES: [&str; 16] = [
    CHECK,
    file::CONFIG,
    COVERAGE,
    DEVICES,
    FAIL,
    JIT,
    JSON,
    KERNELS,
    LOG,
    RECORD,
    RUNTIME,
    SARIF,
    SEED,
    SIMD,
    TIMEOUT,
    TRACE,
];

const MAX_DEVICES: usize = 16;

#[derive(Clone, Debug, Default, Parser)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// A GPU to emulate, such as mi210, gfx942 or mi300x:cus=8:memory=2G. Repeat it for several
    /// [default: one that the program has code for]
    #[arg(long = "device", env = DEVICES, value_name = "NAME", value_delimiter = ',')]
    pub devices: Vec<DeviceModel>,

    /// Look for these kinds of bug. A finding turns exit status 0 into 66
    #[arg(long = "check", env = CHECK, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    pub checks: Vec<Check>,

    /// Also write the findings to this file, as JSON
    #[arg(long, env = JSON, value_name = "FILE", value_hint = FilePath)]
    pub json: Option<PathBuf>,

    /// Also write the findings to this file, as SARIF
    #[arg(long, env = SARIF, value_name = "FILE", value_hint = FilePath)]
    pub sarif: Option<PathBuf>,

    /// Run streams, blocks and waves in one legal order, which the same number repeats
    #[arg(long, env = SEED, value_name = "N")]
    pub seed: Option<u64>,

    /// Make the Nth call of a function fail, as in hipMalloc:3. The name `allocation` counts every kind
    #[arg(long = "fail", env = FAIL, value_name = "FUNCTION:N", value_delimiter = ',')]
    pub injections: Vec<Injection>,

    /// End the program, with status 124, when a kernel has run for so long, and say where its waves are
    #[arg(long, env = TIMEOUT, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,

    /// Write a timeline of calls and streams to this file, for Perfetto
    #[arg(long, env = TRACE, value_name = "FILE", value_hint = FilePath)]
    pub trace: Option<PathBuf>,

    /// Write the line coverage of device code to this file, as lcov
    #[arg(long, env = COVERAGE, value_name = "FILE", value_hint = FilePath)]
    pub coverage: Option<PathBuf>,

    /// Whose HIP runtime drives the emulated GPUs
    #[arg(long, env = RUNTIME, value_name = "WHOSE", ignore_case = true, default_value = "hipemu")]
    pub runtime: Implementation,

    /// Write the outcome of each HIP call to this file, for `hipemu compare`
    #[arg(long, env = RECORD, value_name = "FILE", value_hint = FilePath)]
    pub record: Option<PathBuf>,

    /// A library of Rust closures that stand in for the program's kernels of the same name
    #[arg(long, env = KERNELS, value_name = "LIBRARY", value_hint = FilePath)]
    pub kernels: Option<PathBuf>,

    /// Print each HIP call with its arguments and result
    #[arg(long, env = LOG, action = ArgAction::SetTrue, value_parser = BoolishValueParser::new())]
    pub log: bool,

    /// The host instructions that run kernels [default: the widest that the CPU has]
    #[arg(long, env = SIMD, value_name = "SET", ignore_case = true)]
    pub simd: Option<Simd>,

    /// When to compile machine code for the host, instead of interpreting it
    #[arg(long, env = JIT, value_name = "WHEN", ignore_case = true, default_value = "auto")]
    pub jit: Jit,

    /// These have no flags, and a child process inherits them.
    #[arg(skip)]
    pub rocm: RocmVariables,

    #[arg(skip)]
    pub file: ConfigFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, ValueEnum, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum Check {
    All,
    /// Accesses outside an allocation, or outside its lifetime
    Memory,
    /// Unwritten memory that decides a branch, an address or a comparison
    Uninit,
    /// Conflicting accesses that nothing orders
    Race,
    /// Skipped barriers, missing waits and deadlocks
    Sync,
    /// Memory, streams, events and graphs that are alive at exit
    Leak,
}

impl TryFrom<String> for Check {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let known = || Vec::from_iter(Self::value_variants().iter().map(Self::to_string)).join(", ");
        <Self as ValueEnum>::from_str(&name, true)
            .map_err(|_| format!("unknown check `{name}`: choose from {}", known()))
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("none is skipped").get_name())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Implementation {
    #[default]
    Hipemu,
    /// AMD's own, which must be installed
    Rocm,
}

/// A call that is to fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Injection {
    pub function: String,
    /// Counted in each process.
    pub call: NonZero<u64>,
}

impl Injection {
    /// In place of a function: all that allocate memory.
    pub const ALLOCATION: &str = "allocation";
}

impl FromStr for Injection {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(function, call): (&str, &str)| Some(Self { function: function.into(), call: call.parse().ok()? });
        text.split_once(':').and_then(parse).ok_or("give a function and a call from 1 on, as in hipMalloc:3")
    }
}

impl fmt::Display for Injection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.function, self.call)
    }
}

/// A set of host vector instructions. Results are the same on each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Simd {
    Avx512,
    Avx2,
    /// What every x86-64 CPU has
    Baseline,
}

/// Results are the same in either tier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Jit {
    /// Once a kernel has run for about as long as compiling it takes
    #[default]
    Auto,
    /// Before a kernel first runs
    Always,
    Off,
}

impl Options {
    /// Reads `hipemu.toml`, ROCm's variables and the `HIPEMU_*` ones. An empty one of the last counts as unset.
    pub fn from_environment() -> Result<Self> {
        Self::check_variable_names()?;
        let file = Self::find_file()?;
        let command =
            file.configure(Self::command()).mut_args(|option| match option.get_env().and_then(std::env::var_os) {
                Some(value) if value.is_empty() => option.env(None),
                _ => option,
            });
        let matches = command.try_get_matches_from(["hipemu"]);
        let options = matches.and_then(|matches| Self::from_arg_matches(&matches)).map_err(blame_variable)?;
        if options.devices.len() > MAX_DEVICES {
            return Err(Error::Startup(format!("{DEVICES}: at most {MAX_DEVICES} devices can be emulated")));
        }
        if options.runtime == Implementation::Rocm
            && (!options.checks.is_empty() || options.seed.is_some() || options.kernels.is_some())
        {
            return Err(Error::Startup("checks, seeds and closures need hipemu's own runtime, not AMD's".into()));
        }
        let rocm = RocmVariables::read(|name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()));
        Ok(Self { rocm, file, ..options })
    }

    pub fn find_file() -> Result<ConfigFile> {
        ConfigFile::find(&Self::command()).map_err(Error::Startup)
    }

    pub fn has(&self, check: Check) -> bool {
        self.checks.iter().any(|&chosen| chosen == check || chosen == Check::All)
    }

    pub fn wants_observer(&self) -> bool {
        !self.checks.is_empty() || self.seed.is_some() || self.trace.is_some() || self.coverage.is_some()
    }

    /// The files that a run writes.
    pub fn outputs(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.json, &mut self.sarif, &mut self.trace, &mut self.coverage, &mut self.record].into_iter().flatten()
    }

    /// The variables that give a child process these options.
    pub fn to_variables(&self) -> Vec<(&'static str, OsString)> {
        let Self { devices, checks, json, sarif, seed, injections, trace, coverage, kernels, log, simd, jit, .. } =
            self;
        let path = |path: &Option<PathBuf>| path.clone().map(PathBuf::into_os_string);
        [
            (DEVICES, list_of(devices)),
            (CHECK, list_of(checks)),
            (JSON, path(json)),
            (SARIF, path(sarif)),
            (SEED, list_of(seed.as_slice())),
            (FAIL, list_of(injections)),
            (TIMEOUT, list_of(self.timeout.map(|it| it.as_secs_f64()).as_slice())),
            (TRACE, path(trace)),
            (COVERAGE, path(coverage)),
            (RECORD, path(&self.record)),
            (
                RUNTIME,
                Some(self.runtime)
                    .filter(|&it| it != Implementation::default() || self.file.path.is_some())
                    .and_then(name_of),
            ),
            (KERNELS, path(kernels)),
            (file::CONFIG, path(&self.file.path)),
            (LOG, log.then(|| "1".into())),
            (SIMD, simd.and_then(name_of)),
            (JIT, Some(*jit).filter(|&jit| jit != Jit::default() || self.file.path.is_some()).and_then(name_of)),
        ]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect()
    }

    /// Refuses a variable that looks like a misspelt option. Others, such as CMake's `HIPEMU_ROOT`, are not ours.
    pub fn check_variable_names() -> Result<()> {
        let set = std::env::vars_os().filter(|(_, value)| !value.is_empty());
        let problem = set.filter_map(|(name, _)| problem_with_name(name.to_str()?)).next();
        problem.map_or(Ok(()), |problem| Err(Error::Startup(problem)))
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("give a number of seconds above 0")
}

fn list_of(values: &[impl ToString]) -> Option<OsString> {
    (!values.is_empty()).then(|| Vec::from_iter(values.iter().map(ToString::to_string)).join(",").into())
}

fn name_of(value: impl ValueEnum) -> Option<OsString> {
    value.to_possible_value().map(|value| value.get_name().into())
}

fn problem_with_name(name: &str) -> Option<String> {
    let upper = name.to_ascii_uppercase();
    if !upper.starts_with("HIP") || VARIABLES.contains(&name) {
        return None;
    }
    let is_close = |known: &&str| strsim::damerau_levenshtein(&upper, known) <= known.len() / 7;
    VARIABLES.into_iter().find(is_close).map(|meant| format!("unknown variable {name}: did you mean {meant}?"))
}

fn complaint_in(error: &clap::Error) -> String {
    error.to_string().trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().into()
}

/// Rewords clap's message, which names the flag, for someone who set the variable.
fn blame_variable(error: clap::Error) -> Error {
    let mut command = Options::command();
    command.build();
    let reworded = command.get_arguments().fold(complaint_in(&error), |text, option| match option.get_env() {
        Some(variable) => text.replace(&format!("'{option}'"), &variable.to_string_lossy()),
        None => text,
    });
    Error::Startup(reworded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_misses_are_refused_and_strangers_ignored() {
        for name in ["HIPEMU_DEVICE", "HIPEMU_DEVCIES", "hipemu_devices", "HIP_EMU_DEVICES"] {
            assert_eq!(problem_with_name(name), Some(format!("unknown variable {name}: did you mean HIPEMU_DEVICES?")));
        }
        for name in ["HIPEMU_DEVICES", "HIPEMU_ROOT", "HIPEMU_LIB", "HIP_VISIBLE_DEVICES", "PATH"] {
            assert_eq!(problem_with_name(name), None);
        }
    }

    #[test]
    fn flags_become_variables() {
        let flags =
            ["hipemu", "--device", "gfx942", "--device", "mi210:cus=2", "--log", "--simd", "avx2", "--jit", "off"];
        let expected = [(DEVICES, "mi300x,mi210:cus=2:memory=68719476736"), (LOG, "1"), (SIMD, "avx2"), (JIT, "off")];
        assert_eq!(Options::parse_from(flags).to_variables(), expected.map(|(name, value)| (name, value.into())));
    }

    #[test]
    fn a_bad_value_is_blamed_on_its_variable() {
        let error = Options::try_parse_from(["hipemu", "--device", "mi21o"]).unwrap_err();
        let message = blame_variable(error).to_string();
        assert!(message.starts_with("invalid value 'mi21o' for HIPEMU_DEVICES: unknown device"), "{message}");
    }
}
