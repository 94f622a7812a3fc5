//! What the dynamic loader knows about the process.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use super::pointer::Address;

const DT_NULL: u64 = 0;
const DT_NEEDED: u64 = 1;
const DT_STRTAB: u64 = 5;

/// An export of the object that holds this code, even if the program opened it privately or has another of that name.
pub fn own_symbol(name: &str) -> Option<Address> {
    let name = CString::new(name).ok()?;
    // SAFETY: zeros are a valid `Dl_info`, both names are C strings, and no new object is loaded.
    let symbol = unsafe {
        let mut own: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(own_symbol as *const c_void, &mut own);
        // This is null if we are a part of the executable. That is `RTLD_DEFAULT`, whose search starts there.
        let object = libc::dlopen(own.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        libc::dlsym(object, name.as_ptr())
    };
    (!symbol.is_null()).then_some(Address(symbol as u64))
}

/// The libraries that the loaded objects were linked against, those of the executable first.
pub fn needed_libraries() -> Vec<String> {
    unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _size: usize, names: *mut c_void) -> c_int {
        // SAFETY: the loader describes an object that it keeps loaded meanwhile, and `names` is the vector below.
        unsafe { (*names.cast::<Vec<String>>()).extend(needed_by(&*object)) };
        0
    }

    let mut names = Vec::<String>::new();
    // SAFETY: `visit` takes its last argument for what it is.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut names).cast()) };
    names
}

/// # Safety
/// `object` must describe an object that stays loaded during the call.
unsafe fn needed_by(object: &libc::dl_phdr_info) -> Vec<String> {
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
    values_of(DT_NEEDED).map(|offset: u64| name_at(offset).to_string_lossy().into_owned()).collect()
}
