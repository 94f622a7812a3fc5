//! `hipemu inspect`.

use std::{
    collections::{BTreeSet, HashMap},
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use emu_core::{DeviceModel, MODELS, printable};
use emu_isa::{CodeObject, Descriptor, FormatError, Image, KernelInfo, demangle};
use itertools::Itertools;
use memmap2::Mmap;
use object::{Object, ObjectSection};
use rayon::prelude::*;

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
        // SAFETY: a file that changes meanwhile would crash the program that it holds just as well.
        let bytes = unsafe { Mmap::map(&File::open(path)?)? };
        let images = images_in(&bytes)?;
        let targets = BTreeSet::from_iter(images.iter().flat_map(Image::targets));
        ensure!(!targets.is_empty(), "it holds no GPU code, though a library that it loads may");
        let is_chosen = |id: &&String| self.target.as_ref().is_none_or(|it| **id == *it || processor(id) == it);
        let chosen = targets.iter().filter(is_chosen).collect_vec();
        ensure!(!chosen.is_empty(), "its only targets are {}", printable(&targets.iter().join(", ")));
        for target in chosen {
            writeln!(
                io::stdout(),
                "{}",
                printable(&format!("{}: {target}, which runs on {}", path.display(), devices_for(target)))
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

fn devices_for(target: &str) -> String {
    let name = |model: &DeviceModel| match [*model, model.with_xnack()].map(|it| emu_isa::runs_on(target, it.target_id))
    {
        [true, _] => Some(model.name.to_owned()),
        [false, is_run] => is_run.then(|| format!("{} with HSA_XNACK=1", model.name)),
    };
    let names = MODELS.iter().filter_map(name).join(", ");
    if names.is_empty() { "no device".into() } else { names }
}

fn images_in(file: &[u8]) -> Result<Vec<Image<'_>>> {
    Ok(match (Image::parse(file), object::File::parse(file)) {
        (Err(FormatError::Unrecognised), Ok(program)) => match program.section_by_name(".hip_fatbin") {
            Some(section) => Image::parse_all(section.data()?)?,
            None => Vec::new(),
        },
        (image, _) => vec![image?],
    })
}

/// A row for each kernel, then what we cannot run.
fn describe(code_object: &[u8]) -> Result<String, FormatError> {
    let CodeObject { processor, kernels, .. } = CodeObject::parse(code_object)?;
    let mut text: String = kernels.iter().map(kernel_row).collect();
    let Some(any_kernel) = kernels.first() else { return Ok(text) };
    // A function has the registers of whichever kernel calls it.
    let caller = Descriptor { vector_registers: 512, first_accumulator: 256, ..any_kernel.descriptor.clone() };
    let descriptors = HashMap::<_, _>::from_iter(kernels.iter().map(|it| (it.descriptor.entry, &it.descriptor)));
    text.par_extend(emu_isa::functions(code_object)?.into_par_iter().flat_map_iter(|function| {
        let descriptor = descriptors.get(&function.offset).copied().unwrap_or(&caller);
        emu_isa::unsupported_in(processor, descriptor, function.code, function.offset).into_iter().map(
            move |(offset, what)| {
                format!("  cannot run {} at {offset:#x}: {what}\n", printable(&demangle(&function.name)))
            },
        )
    }));
    Ok(text)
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
