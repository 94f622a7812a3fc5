//! One fuzzer for each subject. `FUZZ_SUBJECT` chooses it, and `FUZZ_CORPUS` names a folder to put its first inputs in.
#![no_main]

mod execution;
mod parsers;

use std::{env, fs, path::Path, sync::LazyLock};

struct Subject {
    name: &'static str,
    first_inputs: fn() -> Vec<Vec<u8>>,
    run: fn(&[u8]),
}

const SUBJECTS: [Subject; 5] = [
    Subject { name: "bundles", first_inputs: parsers::bundles, run: parsers::read_bundle },
    Subject { name: "code-objects", first_inputs: parsers::code_objects, run: parsers::read_code_object },
    Subject { name: "decoders", first_inputs: execution::real_code, run: parsers::decode },
    Subject { name: "printf", first_inputs: parsers::messages, run: parsers::print },
    Subject { name: "execution", first_inputs: execution::real_code, run: execution::run },
];

static SUBJECT: LazyLock<&Subject> = LazyLock::new(|| {
    let name = env::var("FUZZ_SUBJECT").unwrap_or_default();
    let found = SUBJECTS.iter().find(|subject| subject.name == name);
    found.unwrap_or_else(|| panic!("choose from {:?}", SUBJECTS.map(|subject| subject.name)))
});

fn start_corpus() {
    let Some(folder) = env::var_os("FUZZ_CORPUS") else { return };
    for (index, input) in (SUBJECT.first_inputs)().iter().enumerate() {
        fs::write(Path::new(&folder).join(format!("first-{index}")), input).expect("a writable folder");
    }
}

libfuzzer_sys::fuzz_target!(init: start_corpus(), |input: &[u8]| (SUBJECT.run)(input));
