//! The GPU code in a file, and what stands in the way of running it.

use std::{collections::HashMap, fs::File, io, path::Path};

use anyhow::Result;
use emu_core::{DeviceModel, MODELS, printable};
use emu_isa::{CodeObject, Descriptor, FormatError, Image, demangle};
use itertools::Itertools;
use memmap2::Mmap;
use object::{Object, ObjectSection};
use rayon::prelude::*;

pub fn map(path: &Path) -> io::Result<Mmap> {
    // SAFETY: a file that changes meanwhile would crash the program that it holds just as well.
    unsafe { Mmap::map(&File::open(path)?) }
}

pub fn images_in(file: &[u8]) -> Result<Vec<Image<'_>>> {
    Ok(match (Image::parse(file), object::File::parse(file)) {
        (Err(FormatError::Unrecognised), Ok(program)) => match program.section_by_name(".hip_fatbin") {
            Some(section) => Image::parse_all(section.data()?)?,
            None => Vec::new(),
        },
        (image, _) => vec![image?],
    })
}

pub fn devices_for(target: &str) -> String {
    let name = |model: &DeviceModel| match [*model, model.with_xnack()].map(|it| emu_isa::runs_on(target, it.target_id))
    {
        [true, _] => Some(model.name.to_owned()),
        [false, is_run] => is_run.then(|| format!("{} with HSA_XNACK=1", model.name)),
    };
    let names = MODELS.iter().filter_map(name).join(", ");
    if names.is_empty() { "no device".into() } else { names }
}

/// A line for each instruction that cannot be run. `object` is what `code` parses to.
pub fn obstacles(object: &CodeObject, code: &[u8]) -> Result<Vec<String>, FormatError> {
    let Some(any_kernel) = object.kernels.first() else { return Ok(Vec::new()) };
    // A function has the registers of whichever kernel calls it.
    let caller = Descriptor { vector_registers: 512, first_accumulator: 256, ..any_kernel.descriptor.clone() };
    let descriptors = HashMap::<_, _>::from_iter(object.kernels.iter().map(|it| (it.descriptor.entry, &it.descriptor)));
    let lines = emu_isa::functions(code)?.into_par_iter().flat_map_iter(|function| {
        let descriptor = descriptors.get(&function.offset).copied().unwrap_or(&caller);
        let found = emu_isa::unsupported_in(object.processor, descriptor, function.code, function.offset).into_iter();
        found.map(move |(offset, what)| {
            format!("cannot run {} at {offset:#x}: {what}", printable(&demangle(&function.name)))
        })
    });
    Ok(lines.collect())
}
