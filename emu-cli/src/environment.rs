//! The variables through which a program gets the library and its options, and `hipemu env`.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, Write},
    os::unix::ffi::OsStrExt,
    path::{self, Path},
    process::Command,
};

use anyhow::{Context, Result};
use emu_check::Format;
use emu_core::{ConfigFile, Options};

use crate::library;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  eval \"$(hipemu env --device gfx1100)\"")]
pub struct Env {
    #[command(flatten)]
    options: Options,
}

impl Env {
    pub fn print(mut self, file: ConfigFile) -> Result<()> {
        prepare(&mut self.options, file)?;
        for (name, value) in variables(&self.options, &library::unpack()?) {
            let quoted = shlex::bytes::try_quote(value.as_bytes())?;
            io::stdout().write_all(&[b"export ", name.as_bytes(), b"=", &quoted, b"\n"].concat())?;
        }
        Ok(())
    }
}

/// Makes paths absolute, since the program and its children may change their folder, and starts the files that each
/// process adds to.
pub fn prepare(options: &mut Options, file: ConfigFile) -> Result<()> {
    Options::check_variable_names()?;
    options.file = file;
    if let Some(kernels) = &mut options.kernels {
        *kernels = kernels.canonicalize().with_context(|| format!("cannot find kernels {}", kernels.display()))?;
    }
    let reports = [(Format::Json, options.json.clone()), (Format::Sarif, options.sarif.clone())];
    options.outputs().try_for_each(|path| {
        let format = reports.iter().find(|(_, report)| report.as_ref() == Some(path));
        let text = format.map_or(String::new(), |(format, _)| format!("{:#}\n", format.empty()));
        let written = fs::write(&path, text).and_then(|()| path::absolute(&path));
        *path = written.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(())
    })
}

/// `folder` holds the library.
pub fn program(words: &[OsString], options: &Options, folder: &Path) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).envs(variables(options, folder));
    command
}

fn variables(options: &Options, folder: &Path) -> Vec<(&'static str, OsString)> {
    let mut variables = options.to_variables();
    variables.extend([
        // Preloading outranks an RPATH. The user's entries stay first: tracers of HIP calls depend on it.
        ("LD_PRELOAD", join([env::var_os("LD_PRELOAD"), Some(folder.join(library::NAME).into())])),
        // This serves programs that ask for the library by another of its names.
        ("LD_LIBRARY_PATH", join([Some(folder.into()), env::var_os("LD_LIBRARY_PATH")])),
        // AddressSanitizer's library need not be the first, since ours has no `malloc`.
        ("ASAN_OPTIONS", join([Some("verify_asan_link_order=0".into()), env::var_os("ASAN_OPTIONS")])),
        // For CMake's `find_package`.
        ("hipemu_DIR", folder.into()),
    ]);
    variables
}

/// An empty entry would stand for the current folder.
fn join(lists: [Option<OsString>; 2]) -> OsString {
    let lists: Vec<_> = lists.into_iter().flatten().filter(|list| !list.is_empty()).collect();
    lists.join(":".as_ref())
}
