//! Translates AMD's headers to Rust, and compiles the kernels that the tests launch.

use std::{env, fs, path::PathBuf};

use bindgen::{CodegenConfig, EnumVariation};
use emu_testkit::{Hip, toolchain};

fn main() {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-changed=../tools/hip-toolchain");
    println!("cargo::rerun-if-env-changed=CONFORMANCE_TARGETS");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));

    let types = translate(CodegenConfig::TYPES | CodegenConfig::VARS);
    let functions = translate(CodegenConfig::FUNCTIONS);
    fs::write(out_dir.join("hip.rs"), format!("{types}\nentry_points! {{ {functions} }}")).unwrap();

    let targets = env::var("CONFORMANCE_TARGETS").unwrap_or_else(|_| "gfx90a,gfx942".into());
    let module = Hip::file("kernels/module.hip");
    let mut products = vec![
        ("library.so".to_owned(), Hip::file("kernels/library.hip").target(&targets).shared_library()),
        ("textures".to_owned(), Hip::file("kernels/textures.hip").target(&targets).bundle()),
        ("bundle".to_owned(), module.clone().target(&targets).bundle()),
        ("compressed-bundle".to_owned(), module.clone().target(&targets).flag("--offload-compress").bundle()),
        // No HIP 6 runtime drives a GPU this old.
        ("bundle-for-another-gpu".to_owned(), module.clone().target("gfx700").bundle()),
    ];
    products.extend(targets.split(',').map(|target| (target.to_owned(), module.clone().target(target).code_object())));
    for (name, product) in products {
        fs::copy(product, out_dir.join(name)).unwrap();
    }
}

fn translate(items: CodegenConfig) -> bindgen::Bindings {
    let include = toolchain().join("include");
    bindgen::builder()
        .header(include.join("hip/hip_runtime_api.h").to_string_lossy())
        .clang_args(["-D__HIP_PLATFORM_AMD__", &format!("-I{}", include.display())])
        .allowlist_item("(hip|HIP_).*|textureReference")
        .with_codegen_config(items)
        // Unlike Rust enums, newtypes can hold the invalid values that tests pass.
        .default_enum_style(EnumVariation::NewType { is_bitfield: false, is_global: true })
        .prepend_enum_name(false)
        .must_use_type("hipError_t")
        .no_debug("hipError_t")
        .derive_default(true)
        .impl_debug(true)
        .generate_comments(false)
        .layout_tests(false)
        .merge_extern_blocks(true)
        .generate()
        .expect("AMD's headers translate")
}
