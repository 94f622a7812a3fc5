//! `hipemu doctor`.

use std::{
    collections::BTreeSet,
    io::{self, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, bail, ensure};
use emu_core::{DeviceModel, MODELS, Options, Runtime, printable};
use emu_isa::{CodeObject, Image, runs_on};
use itertools::Itertools;
use object::{Architecture, Object};

use crate::{devices::Chosen, environment, gpu_code, library};

const MOST_OBSTACLES: usize = 5;

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    chosen: Chosen,

    /// The program, which is not started
    program: PathBuf,
}

#[derive(Default)]
struct Diagnosis {
    problems: Vec<String>,
    notes: Vec<String>,
}

impl Doctor {
    /// `file_problem` is what is wrong with `hipemu.toml`.
    pub fn print(&self, file_problem: Option<emu_core::Error>) -> Result<ExitCode> {
        let mut found = Diagnosis::default();
        found
            .problems
            .extend(file_problem.into_iter().chain(Options::check_variable_names().err()).map(|it| it.to_string()));
        if let Err(problem) = self.examine(&mut found) {
            found.problems.push(format!("{problem:#}"));
        }
        let problems = found.problems.iter().unique().map(|problem| format!("problem: {problem}"));
        let verdict =
            found.problems.is_empty().then(|| format!("nothing stands in the way of {}", self.program.display()));
        let mut lines = found.notes.iter().map(|note| format!("note: {note}")).chain(problems).chain(verdict);
        lines.try_for_each(|line| writeln!(io::stdout(), "{}", printable(&line)))?;
        Ok(u8::from(!found.problems.is_empty()).into())
    }

    fn examine(&self, found: &mut Diagnosis) -> Result<()> {
        let program = self.program.canonicalize().or_else(|_| which::which(&self.program));
        let program = program.with_context(|| format!("cannot find {}", self.program.display()))?;
        check_file(&program, found)?;
        let files = Vec::from_iter([program.clone()].into_iter().chain(load(&program, found)?));
        let contents: Vec<_> = files.iter().map(|path| gpu_code::map(path)).try_collect()?;
        let mut code = Vec::new();
        for (path, bytes) in files.iter().zip(&contents) {
            let images = gpu_code::images_in(bytes).with_context(|| path.display().to_string())?;
            code.extend((!images.is_empty()).then_some((path, images)));
        }
        if code.is_empty() {
            found.notes.push("it has no GPU code, unless it loads or compiles some as it runs".into());
        }

        let lacking = |model: &&DeviceModel| code.iter().filter(|(_, images)| !has_code(images, model)).count();
        let default = || Vec::from_iter(MODELS.iter().min_by_key(lacking).copied());
        let devices = if self.chosen.devices.is_empty() { default() } else { self.chosen.devices.clone() };
        for model in devices.iter().unique_by(|model| model.target_id) {
            found.notes.push(format!("it gets an {} ({})", model.product, model.target_id));
            for (path, images) in &code {
                if has_code(images, model) {
                    // A library has thousands of kernels that the program never launches.
                    images
                        .iter()
                        .filter(|_| **path == program)
                        .try_for_each(|image| check_code(image, model, found))?;
                } else {
                    let targets = BTreeSet::from_iter(images.iter().flat_map(Image::targets));
                    let choices = targets
                        .iter()
                        .map(|it| format!("{it}, which runs on {}", gpu_code::devices_for(it)))
                        .join("; ");
                    found.problems.push(format!(
                        "{} has no code for {}, only for {choices}",
                        path.display(),
                        model.name
                    ));
                }
            }
        }
        Runtime::new(Options { devices, ..Options::default() })?;
        Ok(())
    }
}

fn check_file(program: &Path, found: &mut Diagnosis) -> Result<()> {
    const SET_ID: u32 = 0o6000;
    let (mode, bytes) = (program.metadata()?.mode(), gpu_code::map(program).context("it cannot be read as a file")?);
    ensure!(!bytes.starts_with(b"#!"), "it is a script: name the program that it starts");
    let file = object::File::parse(&*bytes).ok().filter(|file| file.architecture() == Architecture::X86_64);
    if file.context("it is not a program for x86-64 Linux")?.section_by_name(".interp").is_none() {
        bail!("it is static, or a library, so it cannot be started with another runtime");
    }
    found.problems.extend((mode & 0o111 == 0).then(|| "it is not executable: run chmod +x".into()));
    found
        .problems
        .extend((mode & SET_ID != 0).then(|| "it is setuid or setgid, so the loader may not preload hipemu".into()));
    Ok(())
}

/// Has the loader resolve every symbol, and returns the libraries that it found.
fn load(program: &Path, found: &mut Diagnosis) -> Result<Vec<PathBuf>> {
    let words = ["ldd".into(), "-r".into(), program.into()];
    let output = environment::program(&words, &Options::default(), &library::unpack()?).env("LC_ALL", "C").output();
    let output = output.context("cannot run ldd")?;
    let mut libraries = Vec::new();
    for line in String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).lines().map(str::trim) {
        match line.split_once(" => ") {
            Some((name, "not found")) => {
                found.problems.push(format!("{name} is missing: install it, or add its folder to LD_LIBRARY_PATH"))
            }
            Some((_, place)) => libraries.extend(place.rsplit_once(" (").map(|(path, _)| PathBuf::from(path))),
            None if !line.ends_with(')') || line.contains(": ") => found.problems.push(line.replace('\t', " ")),
            None => {}
        }
    }
    Ok(libraries)
}

fn has_code(images: &[Image], model: &DeviceModel) -> bool {
    images.iter().all(|image| image.targets().iter().any(|target| runs_on(target, model.target_id)))
}

fn check_code(image: &Image, model: &DeviceModel, found: &mut Diagnosis) -> Result<()> {
    let code = image.code_for(model.target_id)?.context("its code has gone")?;
    found.problems.extend(gpu_code::obstacles(&CodeObject::parse(&code)?, &code)?.into_iter().take(MOST_OBSTACLES));
    Ok(())
}
