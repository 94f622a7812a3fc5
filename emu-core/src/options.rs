//! What users can set. Flags of the command and variables of the library fill the same struct.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, CommandFactory, FromArgMatches, Parser, ValueEnum};

use crate::{DeviceModel, Error, Result, RocmVariables};

const DEVICES: &str = "HIPEMU_DEVICES";
const JIT: &str = "HIPEMU_JIT";
const KERNELS: &str = "HIPEMU_KERNELS";
const LOG: &str = "HIPEMU_LOG";
const SIMD: &str = "HIPEMU_SIMD";
const VARIABLES: [&str; 5] = [DEVICES, JIT, KERNELS, LOG, SIMD];

/// Whoever sets one of these expects bugs to be looked for, so ignoring it would make a green run a lie.
const UNSUPPORTED: [&str; 2] = ["HIPEMU_CHECK", "HIPEMU_SEED"];

const MAX_DEVICES: usize = 16;

#[derive(Clone, Debug, Default, Parser)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// A GPU to emulate, such as mi210, gfx942 or mi300x:cus=8:memory=2G. Repeat it for several
    /// [default: one that the program has code for]
    #[arg(long = "device", env = DEVICES, value_name = "NAME", value_delimiter = ',')]
    pub devices: Vec<DeviceModel>,

    /// A library of Rust closures that stand in for the program's kernels of the same name
    #[arg(long, env = KERNELS, value_name = "LIBRARY")]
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
    /// Reads ROCm's variables and the `HIPEMU_*` ones. An empty one of the latter counts as unset.
    pub fn from_environment() -> Result<Self> {
        Self::check_variable_names()?;
        let command = Self::command().mut_args(|option| match option.get_env().and_then(std::env::var_os) {
            Some(value) if value.is_empty() => option.env(None),
            _ => option,
        });
        let matches = command.try_get_matches_from(["hipemu"]);
        let options = matches.and_then(|matches| Self::from_arg_matches(&matches)).map_err(blame_variable)?;
        if options.devices.len() > MAX_DEVICES {
            return Err(Error::Startup(format!("{DEVICES}: at most {MAX_DEVICES} devices can be emulated")));
        }
        let rocm = RocmVariables::read(|name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()));
        Ok(Self { rocm, ..options })
    }

    /// The variables that give a child process these options.
    pub fn to_variables(&self) -> Vec<(&'static str, OsString)> {
        let Self { devices, kernels, log, simd, jit, rocm: _ } = self;
        let devices: Vec<_> = devices.iter().map(DeviceModel::to_string).collect();
        [
            (DEVICES, (!devices.is_empty()).then(|| devices.join(",").into())),
            (KERNELS, kernels.clone().map(PathBuf::into_os_string)),
            (LOG, log.then(|| "1".into())),
            (SIMD, simd.and_then(name_of)),
            (JIT, Some(*jit).filter(|&jit| jit != Jit::default()).and_then(name_of)),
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

fn name_of(value: impl ValueEnum) -> Option<OsString> {
    value.to_possible_value().map(|value| value.get_name().into())
}

fn problem_with_name(name: &str) -> Option<String> {
    let upper = name.to_ascii_uppercase();
    if !upper.starts_with("HIP") || VARIABLES.contains(&name) {
        return None;
    }
    if UNSUPPORTED.contains(&name) {
        return Some(format!("{name} is not supported by this version: unset it"));
    }
    let is_close = |known: &&str| strsim::damerau_levenshtein(&upper, known) <= known.len() / 7;
    VARIABLES.into_iter().find(is_close).map(|meant| format!("unknown variable {name}: did you mean {meant}?"))
}

/// Rewords clap's message, which names the flag, for someone who set the variable.
fn blame_variable(error: clap::Error) -> Error {
    let text = error.to_string();
    let complaint = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let mut command = Options::command();
    command.build();
    let reworded = command.get_arguments().fold(complaint.to_owned(), |text, option| match option.get_env() {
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
