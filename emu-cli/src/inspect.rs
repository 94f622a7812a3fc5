//! `hipemu inspect`.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use emu_core::printable;
use emu_isa::{CodeObject, FormatError, Image, KernelInfo, demangle};
use itertools::Itertools;
use rayon::prelude::*;

use crate::gpu_code;

#[derive(clap::Args)]
pub struct Inspect {
    /// Show only the code for this target, such as gfx90a
    #[arg(long)]
    target: Option<String>,

    /// Also save each code object in this folder, for llvm-objdump
    #[arg(long, value_name = "FOLDER")]
    extract: Option<PathBuf>,

    /// Programs, libraries, offload bundles or code objects
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Inspect {
    pub fn print(&self) -> Result<()> {
        let print =
            |path: &PathBuf| self.print_file(path).with_context(|| format!("cannot inspect {}", path.display()));
        self.files.iter().try_for_each(print)
    }

    fn print_file(&self, path: &Path) -> Result<()> {
        let bytes = gpu_code::map(path)?;
        let images = gpu_code::images_in(&bytes)?;
        let targets = BTreeSet::from_iter(images.iter().flat_map(Image::targets));
        ensure!(!targets.is_empty(), "it holds no GPU code, though a library that it loads may");
        let is_chosen = |id: &&String| self.target.as_ref().is_none_or(|it| **id == *it || processor(id) == it);
        let chosen = targets.iter().filter(is_chosen).collect_vec();
        ensure!(!chosen.is_empty(), "its only targets are {}", printable(&targets.iter().join(", ")));
        for target in chosen {
            writeln!(
                io::stdout(),
                "{}",
                printable(&format!("{}: {target}, which runs on {}", path.display(), gpu_code::devices_for(target)))
            )?;
            let describe = |(index, image): (usize, &Image)| -> Result<String> {
                let Some(code) = image.code_of(target)? else { return Ok(String::new()) };
                self.save(&code, path, &format!("{index}.{target}"))?;
                Ok(describe(&code).unwrap_or_else(|error| format!("  cannot run: {}\n", printable(&error.to_string()))))
            };
            let rows: String = images.par_iter().enumerate().map(describe).collect::<Result<_>>()?;
            writeln!(
                io::stdout(),
                "{}{rows}",
                row(["VGPRS", "SGPRS", "LDS", "SCRATCH", "WAVE"].map(Into::into), "KERNEL")
            )?;
        }
        Ok(())
    }

    fn save(&self, code: &[u8], source: &Path, label: &str) -> Result<()> {
        let Some(folder) = &self.extract else { return Ok(()) };
        let source = source.file_name().unwrap_or_default().display();
        let path = folder.join(format!("{source}.{}.co", label.replace(['/', ':'], "_")));
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, code));
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

/// A row for each kernel, then what we cannot run.
fn describe(code: &[u8]) -> Result<String, FormatError> {
    let object = CodeObject::parse(code)?;
    let obstacles = gpu_code::obstacles(&object, code)?.into_iter().map(|obstacle| format!("  {obstacle}\n"));
    Ok(object.kernels.iter().map(kernel_row).chain(obstacles).collect())
}

fn kernel_row(kernel: &KernelInfo) -> String {
    let KernelInfo { vector_registers, scalar_registers, shared_bytes, private_bytes, descriptor, .. } = kernel;
    let mut figures =
        [vector_registers, scalar_registers, shared_bytes, private_bytes, &descriptor.lanes].map(u32::to_string);
    if descriptor.has_dynamic_stack {
        figures[3].push('+');
    }
    row(figures, &printable(&demangle(&kernel.name)))
}

fn row([vectors, scalars, shared, private, lanes]: [String; 5], name: &str) -> String {
    format!("  {vectors:>5} {scalars:>5} {shared:>6} {private:>7} {lanes:>4}  {name}\n")
}

fn processor(target: &str) -> &str {
    target.split(':').next().unwrap_or(target)
}
