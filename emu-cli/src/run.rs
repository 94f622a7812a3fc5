//! `hipemu run`.

use std::{
    env,
    ffi::OsString,
    io::ErrorKind,
    os::unix::process::CommandExt,
    process::{Command, ExitCode},
};

use anyhow::{Context, Result};
use emu_core::Options;

use crate::library;

// The shell's exit statuses for a program that does not start.
const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    options: Options,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Run {
    /// Becomes the program, which thereby gets this process's signals and gives it its exit status.
    /// Returns only if the program cannot be started.
    pub fn exec(mut self) -> Result<ExitCode> {
        Options::check_variable_names()?;
        if let Some(kernels) = &mut self.options.kernels {
            // The program and its children may change their folder.
            *kernels = kernels.canonicalize().with_context(|| format!("cannot find kernels {}", kernels.display()))?;
        }
        let folder = library::unpack()?;
        let (program, arguments) = self.command.split_first().expect("clap requires a program");

        // `exec` also restores SIGPIPE, which Rust programs ignore.
        let error = Command::new(program)
            .args(arguments)
            .envs(self.options.to_variables())
            // Preloading outranks an RPATH. The user's entries stay first: sanitizers insist on it, and tracers of HIP
            // calls depend on it.
            .env("LD_PRELOAD", join([env::var_os("LD_PRELOAD"), Some(folder.join(library::NAME).into())]))
            // This serves programs that ask for the library by another of its names.
            .env("LD_LIBRARY_PATH", join([Some(folder.into()), env::var_os("LD_LIBRARY_PATH")]))
            .exec();
        eprintln!("hipemu: cannot run {}: {error}", program.display());
        Ok(if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { NOT_EXECUTABLE }.into())
    }
}

/// Joins the loader's lists. An empty entry would stand for the current folder.
fn join(lists: [Option<OsString>; 2]) -> OsString {
    let lists: Vec<_> = lists.into_iter().flatten().filter(|list| !list.is_empty()).collect();
    lists.join(":".as_ref())
}
