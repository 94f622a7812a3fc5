//! `hipemu.toml`: defaults for the options, under the names of their flags, and findings to leave out.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use clap::{Command, ValueHint};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::Check;

pub const CONFIG: &str = "HIPEMU_CONFIG";
const NAME: &str = "hipemu.toml";
const SUPPRESS: &str = "suppress";

/// Matches the findings that fit all of its fields. In a pattern, `*` stands for any text and `?` for one character.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    pub check: Option<Check>,
    pub kernel: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct ConfigFile {
    pub path: Option<PathBuf>,
    pub suppressions: Vec<Suppression>,
    /// By flag, as they would be typed.
    defaults: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Suppressions {
    #[serde(default)]
    suppress: Vec<Spanned<Suppression>>,
}

impl ConfigFile {
    /// The one that the variable names, or else the nearest from the current folder upwards. `options` judge it.
    pub fn find(options: &Command) -> Result<Self, String> {
        let named = env::var_os(CONFIG).filter(|path| !path.is_empty()).map(PathBuf::from);
        let nearest = || env::current_dir().ok()?.ancestors().map(|folder| folder.join(NAME)).find(|it| it.exists());
        let Some(path) = named.or_else(nearest) else { return Ok(Self::default()) };
        let unreadable = |error| format!("cannot read {}: {error}", path.display());
        let (path, owner) =
            (std::path::absolute(&path).map_err(unreadable)?, path.metadata().map_err(unreadable)?.uid());
        // It can name a library to load.
        if ![0, rustix::process::geteuid().as_raw()].contains(&owner) && env::var_os(CONFIG).is_none() {
            return Err(format!("{} is another user's: to trust it, name it in {CONFIG}", path.display()));
        }
        // A comment may have been saved in any encoding.
        Self::parse(&String::from_utf8_lossy(&fs::read(&path).map_err(unreadable)?), &path, options)
    }

    fn parse(text: &str, path: &Path, options: &Command) -> Result<Self, String> {
        let blame = |offset: usize, problem: &str| {
            format!("{}:{}: {problem}", path.display(), 1 + text[..offset].matches('\n').count())
        };
        let misread = |error: toml::de::Error| blame(error.span().map_or(0, |span| span.start), error.message());
        let mut file = Self { path: Some(path.into()), ..Self::default() };
        for (key, value) in toml::from_str::<BTreeMap<Spanned<String>, Value>>(text).map_err(misread)? {
            let (flag, blame) = (key.get_ref().to_ascii_lowercase(), |problem: &str| blame(key.span().start, problem));
            if flag != SUPPRESS {
                let values = flag_values(options, &flag, value, path).map_err(|problem| blame(&problem))?;
                file.defaults.insert(flag, values);
            } else if !value.is_array() || key.get_ref() != SUPPRESS {
                return Err(blame("start each suppression with [[suppress]]"));
            }
        }
        for suppression in toml::from_str::<Suppressions>(text).map_err(misread)?.suppress {
            if *suppression.get_ref() == Suppression::default() {
                return Err(blame(suppression.span().start, "an empty suppression would hide every finding"));
            }
            file.suppressions.push(suppression.into_inner());
        }
        Ok(file)
    }

    /// Makes its values the defaults of a command that has the options.
    pub fn configure(&self, command: Command) -> Command {
        command.mut_args(|option| match option.get_long().and_then(|flag| self.defaults.get(flag)) {
            Some(values) => option.default_values(values),
            None => option,
        })
    }
}

fn flag_values(options: &Command, flag: &str, value: Value, file: &Path) -> Result<Vec<String>, String> {
    let flags = || options.get_arguments().filter_map(|option| option.get_long());
    let unknown = || format!("unknown key `{flag}`: choose from {}, {SUPPRESS}", Vec::from_iter(flags()).join(", "));
    let option = options.get_arguments().find(|option| option.get_long() == Some(flag)).ok_or_else(unknown)?;
    let typed = |value: Value| match value {
        Value::String(path) if option.get_value_hint() == ValueHint::FilePath => {
            file.with_file_name("").join(path).to_string_lossy().into()
        }
        Value::String(text) => Vec::from_iter(text.split(',').map(str::trim)).join(","),
        other => other.to_string(),
    };
    let values = Vec::from_iter(if let Value::Array(many) = value { many } else { vec![value] }.into_iter().map(typed));
    let alone = Command::new("hipemu").arg(option.clone().env(None).num_args(1).action(clap::ArgAction::Append));
    let arguments = values.iter().map(|value| format!("--{flag}={value}"));
    alone.no_binary_name(true).try_get_matches_from(arguments).map_err(|error| super::complaint_in(&error))?;
    if values.len() > 1 && option.get_value_delimiter().is_none() {
        return Err(format!("`{flag}` takes one value"));
    }
    Ok(values)
}
