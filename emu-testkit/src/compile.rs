//! Compiles HIP source, and keeps the result until the source, a flag or an included header changes.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    path::{self, Path, PathBuf},
};

use crate::{PROFILE_DIR, run, tool, toolchain};

/// A HIP source and the flags to compile it with, by default `-O3`.
///
/// ```no_run
/// let program = emu_testkit::Hip::file("tests/saxpy.hip").target("gfx90a").flag("-O0").program();
/// ```
#[derive(Clone, Debug, Hash)]
pub struct Hip {
    source: Source,
    flags: Vec<OsString>,
}

#[derive(Clone, Debug, Hash)]
enum Source {
    File(PathBuf),
    Text(String),
}

impl Hip {
    /// The source in a file. Tests and build scripts run in their package's folder, so the path may be relative to it.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self { source: Source::File(path::absolute(path).expect("a source file's path")), flags: Vec::new() }
    }

    /// The source itself.
    pub fn text(text: impl Into<String>) -> Self {
        Self { source: Source::Text(text.into()), flags: Vec::new() }
    }

    /// Adds a GPU target, such as `gfx942`.
    pub fn target(self, target: &str) -> Self {
        self.flag(format!("--offload-arch={target}"))
    }

    /// Adds a compiler flag.
    pub fn flag(self, flag: impl AsRef<OsStr>) -> Self {
        self.flags([flag])
    }

    /// Adds compiler flags.
    pub fn flags(mut self, flags: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.flags.extend(flags.into_iter().map(|flag| flag.as_ref().to_owned()));
        self
    }

    /// Builds an executable that needs `libamdhip64.so.6`.
    pub fn program(self) -> PathBuf {
        self.build("program")
    }

    /// Builds a shared library that needs `libamdhip64.so.6`.
    pub fn shared_library(self) -> PathBuf {
        self.flags(["-shared", "-fPIC"]).build("library.so")
    }

    /// Builds an object file, to pass to another build as a flag.
    pub fn object(self) -> PathBuf {
        self.flag("-c").build("object.o")
    }

    /// Builds the device code of every target into one offload bundle.
    pub fn bundle(self) -> PathBuf {
        self.flags(["--cuda-device-only", "--gpu-bundle-output"]).build("bundle.hipfb")
    }

    /// Builds the device code of the only target into a bare ELF code object.
    pub fn code_object(self) -> PathBuf {
        self.flags(["--cuda-device-only", "--no-gpu-bundle-output"]).build("code.hsaco")
    }

    fn build(self, name: &str) -> PathBuf {
        let folder = Path::new(PROFILE_DIR).join("hip").join(digest((&self, toolchain())));
        fs::create_dir_all(&folder).expect("a writable target folder");
        // Tests in other threads and processes wait here for the first to compile.
        let lock = File::create(folder.join("lock")).expect("a writable target folder");
        lock.lock().expect("a file system with locks");

        let source = match &self.source {
            Source::File(path) => path.clone(),
            Source::Text(text) => {
                let path = folder.join("source.hip");
                fs::write(&path, text).expect("a writable target folder");
                path
            }
        };
        let headers = folder.join("headers");
        let product = || folder.join(format!("{}-{name}", digest_of_inputs(&source, &headers)));
        if !product().exists() {
            let partial = folder.join("partial");
            fs::write(&headers, "").expect("a writable target folder");
            run(tool("hipcc")
                // Unlike `-MD`, this lists the headers of the host pass and of every device pass.
                .args(["-Xclang", "-header-include-file", "-Xclang"])
                .arg(&headers)
                .args(["-x", "hip"])
                .arg(&source)
                .args(["-x", "none"])
                .args(&self.flags)
                .arg("-o")
                .arg(&partial));
            fs::rename(partial, product()).expect("the compiler's output");
        }
        product()
    }
}

/// Sums up the contents of a source and of the headers that its last compilation listed.
fn digest_of_inputs(source: &Path, header_list: &Path) -> String {
    let headers = fs::read_to_string(header_list).unwrap_or_default();
    let inputs = headers.lines().map(Path::new).chain([source]);
    digest(inputs.map(|path| fs::read(path).ok()).collect::<Vec<_>>())
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
