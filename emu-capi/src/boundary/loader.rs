//! What the dynamic loader knows about the process.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::pointer::Address;

const DT_NULL: u64 = 0;
const DT_NEEDED: u64 = 1;
const DT_STRTAB: u64 = 5;
const DT_RPATH: u64 = 15;
const DT_RUNPATH: u64 = 29;

/// Runs as this library is loaded.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    super::interposition::prepare();
    crate::process::install_hooks();
    emu_check::install();
    emu_check::watch_exit();
    claim_other_names();
}

/// A library that loads later may need the runtime under another name, and would find AMD's beside it. The loader
/// first looks among the names that it has opened a file by, so we open our own by each, which our `RPATH` finds.
fn claim_other_names() {
    for name in [c"libamdhip64.so", c"libamdhip64.so.5", c"libamdhip64.so.7", c"libhsa-runtime64.so.1"] {
        // SAFETY: the name is a C string, and no new object is loaded. The program must not see our failure.
        unsafe {
            next_dlopen()(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            libc::dlerror();
        }
    }
}

/// The build script says why.
#[unsafe(no_mangle)]
extern "C" fn __wrap_arc4random() -> u32 {
    RandomState::new().hash_one(()) as u32
}

type Dlopen = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

/// The one that ours hides.
fn next_dlopen() -> Dlopen {
    // SAFETY: the C library comes after us, and has a function of this name and type.
    unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"dlopen".as_ptr())) }
}

/// Opens a library whose work the user has asked for, and never closes it.
pub fn open(path: &Path, flags: c_int) -> Result<Address, String> {
    let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: the path is a C string, and so is the loader's complaint if it has one.
    unsafe {
        let (library, complaint) = (next_dlopen()(path.as_ptr(), libc::RTLD_LAZY | flags), libc::dlerror());
        let complaint =
            || if complaint.is_null() { String::new() } else { CStr::from_ptr(complaint).to_string_lossy().into() };
        (!library.is_null()).then_some(Address(library as u64)).ok_or_else(complaint)
    }
}

pub fn symbol(library: Address, name: &str) -> Option<Address> {
    let name = CString::new(name).ok()?;
    // SAFETY: the library is open for ever, and the name is a C string.
    Some(Address(unsafe { libc::dlsym(library.0 as *mut c_void, name.as_ptr()) } as u64)).filter(|it| !it.is_null())
}

pub fn own_file() -> &'static Path {
    // SAFETY: the loader keeps that C string.
    Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(own_path()) }.to_bytes()))
}

/// The path of the object that holds this code. It lasts as long as the process.
pub fn own_path() -> *const c_char {
    // SAFETY: zeros are a valid `Dl_info`, which is all that gets written.
    unsafe {
        let mut own: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(own_path as *const c_void, &mut own);
        own.dli_fname
    }
}

/// An export of the object that holds this code, even if the program opened it privately or has another of that name.
pub fn own_symbol(name: &str) -> Option<Address> {
    // If we are a part of the executable this fails, and null is `RTLD_DEFAULT`, whose search starts there.
    symbol(open(own_file(), libc::RTLD_NOLOAD).unwrap_or(Address::NULL), name)
}

/// The folder of the file that is mapped at an address, with links resolved.
pub fn folder_of(address: Address) -> Option<PathBuf> {
    let file_of = |line: &str| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
        Some(Path::new(&line[line.find('/').filter(|_| range.contains(&address.0))?..]).parent()?.into())
    };
    String::from_utf8_lossy(&fs::read("/proc/self/maps").ok()?).lines().find_map(file_of)
}

/// The libraries that the loaded objects were linked against, those of the executable first.
pub fn needed_libraries() -> Vec<String> {
    dynamic_strings(&[DT_NEEDED]).into_iter().map(|(_, name)| name).collect()
}

/// Where ROCm's libraries may be: where the loaded objects look for theirs, and in ROCm's own folder.
pub fn rocm_folders() -> Vec<PathBuf> {
    let rocm = PathBuf::from(env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into())).join("lib");
    let folders_in = |(object, list): (Address, String)| {
        let origin = folder_of(object).unwrap_or_default();
        let list = list.replace("${ORIGIN}", "$ORIGIN").replace("$ORIGIN", &origin.to_string_lossy());
        Vec::from_iter(list.split(':').filter(|folder| !folder.is_empty()).map(PathBuf::from))
    };
    dynamic_strings(&[DT_RPATH, DT_RUNPATH]).into_iter().flat_map(folders_in).chain([rocm]).collect()
}

/// The strings that the loaded objects have under these tags, each with an address in its object.
fn dynamic_strings(tags: &[u64]) -> Vec<(Address, String)> {
    type Search<'a> = (&'a [u64], Vec<(Address, String)>);

    unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _size: usize, search: *mut c_void) -> c_int {
        // SAFETY: the loader describes an object that it keeps loaded meanwhile, and `search` is the pair below.
        unsafe {
            let (object, (tags, found)) = (&*object, &mut *search.cast::<Search>());
            let strings = tags.iter().flat_map(|&tag| strings_of(object, tag));
            found.extend(strings.map(|string| (Address(object.dlpi_phdr as u64), string)));
        }
        0
    }

    let mut search: Search = (tags, Vec::new());
    // SAFETY: `visit` takes its last argument for what it is.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}

/// # Safety
/// `object` must describe an object that stays loaded during the call.
unsafe fn strings_of(object: &libc::dl_phdr_info, tag: u64) -> Vec<String> {
    // SAFETY: a loaded object's program headers are mapped.
    let segments = unsafe { std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) };
    let Some(dynamic) = segments.iter().find(|segment| segment.p_type == libc::PT_DYNAMIC) else { return Vec::new() };
    let start = object.dlpi_addr.wrapping_add(dynamic.p_vaddr) as *const [u64; 2];
    // SAFETY: so is its dynamic segment, which is an array of tags and values.
    let entries = unsafe { std::slice::from_raw_parts(start, dynamic.p_memsz as usize / size_of::<[u64; 2]>()) };
    let values_of =
        |tag| entries.iter().take_while(|it| it[0] != DT_NULL).filter(move |it| it[0] == tag).map(|it| it[1]);

    let Some(strings) = values_of(DT_STRTAB).next() else { return Vec::new() };
    // The loader relocates this address in place, unless the segment is read-only.
    let strings = if strings < object.dlpi_addr { strings.wrapping_add(object.dlpi_addr) } else { strings };
    // SAFETY: the loader has read the same names from the same table.
    let name_at = |offset| unsafe { CStr::from_ptr((strings + offset) as *const c_char) };
    values_of(tag).map(|offset: u64| name_at(offset).to_string_lossy().into_owned()).collect()
}
