use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use object::{Object, ObjectSymbol};

use crate::{program, run};

fn exports(library: &Path) -> BTreeSet<String> {
    let bytes = fs::read(library).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    file.dynamic_symbols().filter(|symbol| !symbol.is_undefined()).map(|symbol| symbol.name().unwrap().into()).collect()
}

#[test]
fn all_of_amds_library_is_exported_and_only_later_calls_besides() {
    let (ours, amds) =
        (exports(&emu_testkit::library()), exports(&emu_testkit::toolchain().join("lib/libamdhip64.so")));
    assert!(ours.contains("hipMemcpy_spt"));
    let is_version_node = |name: &&String| name.starts_with("hip_");
    assert_eq!(amds.difference(&ours).filter(|name| !is_version_node(name)).collect::<Vec<_>>(), [""; 0]);
    let interposed = include_str!("../../src/boundary/interposed.in");
    let is_meant =
        |name: &str| name.starts_with("hip") || name.starts_with("hsa_") || interposed.contains(&format!(" {name} "));
    assert_eq!(ours.difference(&amds).filter(|name| !is_meant(name)).collect::<Vec<_>>(), ["__wrap_arc4random"]);
}

#[test]
fn tools_get_their_answers_and_what_needs_another_api_is_named_once() {
    let outcome = run(&mut program("odd_calls"));
    assert!(outcome.status.success(), "{outcome:#?}");
    outcome.assert_reports(&["hipImportExternalMemory", "cannot be shared"]);
    outcome.assert_reports(&["hipRegisterTracerCallback", "never called"]);
}
