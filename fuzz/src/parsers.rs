//! Whatever they are given, these must return.

use std::{fs, io::Cursor};

use emu_isa::{Archive, ArchiveReference, CodeObject, Image};

use crate::execution::{TARGETS, source, template};

pub fn bundles() -> Vec<Vec<u8>> {
    let both = source().target("gfx90a").target("gfx1100");
    let files =
        [both.clone().bundle(), both.flag("--offload-compress").bundle(), source().target("gfx942").code_object()];
    files.iter().map(|path| fs::read(path).expect("it has just been built")).collect()
}

pub fn read_bundle(bytes: &[u8]) {
    for image in Image::parse_all(bytes).into_iter().flatten().chain(Image::parse(bytes)) {
        image.targets().iter().take(4).for_each(|target| drop(image.code_for(target)));
    }
    let _ = ArchiveReference::parse(bytes);
    let _ = Archive::open(Cursor::new(bytes));
}

pub fn code_objects() -> Vec<Vec<u8>> {
    let build = |flag| source().target("gfx90a").flags([flag, "-DPRINTS"]).code_object();
    let files = ["-mcode-object-version=4", "-mprintf-kind=buffered", "-O3"].map(build);
    files.iter().map(|path| fs::read(path).expect("it has just been built")).collect()
}

pub fn read_code_object(bytes: &[u8]) {
    emu_isa::functions(bytes).into_iter().flatten().for_each(|function| drop(emu_isa::demangle(&function.name)));
    if let Some(object) = CodeObject::parse(bytes).ok().filter(|object| object.size() < 1 << 20) {
        object.write_image(&mut vec![0; object.size() as usize], 1 << 40);
    }
}

/// The first byte chooses the processor.
pub fn decode(input: &[u8]) {
    let Some((&[choice, ..], code)) = input.split_first_chunk::<4>() else { return };
    let template = template(usize::from(choice) % TARGETS.len());
    if let Ok(instruction) = emu_isa::decode(template.processor, template.descriptor.lanes, code) {
        assert!(instruction.size() <= code.len() && !instruction.to_string().is_empty());
    }
    emu_isa::unsupported_in(template.processor, &template.descriptor, code, 0);
}

pub fn messages() -> Vec<Vec<u8>> {
    let formats = ["%d %5.2f %%\n", "%*.*lld|%-8s|%#hhx", "%p %c %Lg %a"];
    formats.map(|format| [&[0; 8], format.as_bytes(), &[0; 8], b"\x07\0\0\0\0\0\0\0text\0", &[0; 40]].concat()).into()
}

pub fn print(bytes: &[u8]) {
    emu_engine::print_message(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)));
}
