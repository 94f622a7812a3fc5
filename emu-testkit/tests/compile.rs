//! The toolchain builds what the other tests need, and the cache notices every change.

use std::{fs, thread};

use emu_testkit::{Hip, run, tool};

const KERNEL: &str = "
    #include <hip/hip_runtime.h>
    __global__ void sines(float* x) { x[threadIdx.x] = sinf(x[blockDim.x]); }";

#[test]
fn a_program_asks_for_versioned_symbols_of_amds_library_and_names_no_folder() {
    let program = Hip::text(format!("{KERNEL} int main() {{}}")).target("gfx90a").target("gfx942").program();
    let headers = run(tool("llvm-objdump").arg("--private-headers").arg(program));
    assert!(headers.contains("required from libamdhip64.so.6") && headers.contains("hip_4.2"), "{headers}");
    assert!(!headers.contains("RPATH") && !headers.contains("RUNPATH"), "{headers}");
}

#[test]
fn code_objects_of_versions_4_to_6_can_be_built() {
    const ELF_ABI_VERSION: usize = 8;
    for version in 4..=6 {
        let path = Hip::text(KERNEL).target("gfx942").flag(format!("-mcode-object-version={version}")).code_object();
        assert_eq!(fs::read(path).unwrap()[ELF_ABI_VERSION], version - 2);
    }
}

#[test]
fn parallel_callers_share_one_bundle() {
    let build = || Hip::text(KERNEL).target("gfx90a").bundle();
    let other = thread::spawn(build);
    let bundle = build();
    assert_eq!(other.join().unwrap(), bundle);
    assert!(fs::read(bundle).unwrap().starts_with(b"__CLANG_OFFLOAD_BUNDLE__"));
}

#[test]
fn a_product_is_kept_until_a_header_changes() {
    let folder = tempfile::tempdir().unwrap();
    let (source, header) = (folder.path().join("main.hip"), folder.path().join("value.h"));
    fs::write(&source, "#include \"value.h\"\n__attribute__((device)) int value = VALUE;").unwrap();
    let build = || {
        let product = Hip::file(&source).target("gfx90a").code_object();
        (fs::read(&product).unwrap(), product.metadata().unwrap().modified().unwrap())
    };

    fs::write(&header, "#define VALUE 1").unwrap();
    let first = build();
    assert_eq!(build(), first);
    fs::write(&header, "#define VALUE 2").unwrap();
    assert_ne!(build().0, first.0);
}

#[test]
#[should_panic = "use of undeclared identifier 'nonsense'"]
fn a_failed_compilation_panics_with_the_compilers_message() {
    Hip::text("int value = nonsense;").target("gfx90a").bundle();
}
