use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use object::{Object, ObjectSymbol};

fn exports(library: &Path) -> BTreeSet<String> {
    let bytes = fs::read(library).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    file.dynamic_symbols().filter(|symbol| !symbol.is_undefined()).map(|symbol| symbol.name().unwrap().into()).collect()
}

#[test]
fn nothing_is_exported_that_amds_library_lacks() {
    let (ours, amds) =
        (exports(&emu_testkit::library()), exports(&emu_testkit::toolchain().join("lib/libamdhip64.so")));
    assert!(ours.contains("hipMemcpy_spt"));
    assert_eq!(ours.difference(&amds).collect::<Vec<_>>(), [""; 0]);
}
