//! Our `dlopen`, which answers every request for the runtime with this library. Python packages open their own copy
//! by its path, and preloading does not stop that.

use std::ffi::{CStr, c_char};

use super::loader;

const NAME: &[u8] = b"libamdhip64.so";

/// The shared library exports this as `dlopen`. It ends with a jump, since the loader takes the search path from
/// the object that the return address lies in.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn hipemu_dlopen() {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rsi",
        ".cfi_adjust_cfa_offset 8",
        "call {redirect}",
        "pop rsi",
        ".cfi_adjust_cfa_offset -8",
        "mov rdi, rax",
        "jmp rdx",
        ".cfi_endproc",
        redirect = sym redirect,
    )
}

/// It comes back in `rax` and `rdx`.
#[repr(C)]
struct Request {
    path: *const c_char,
    next_dlopen: loader::Dlopen,
}

/// # Safety
/// `path` must be null or a C string.
unsafe extern "C" fn redirect(path: *const c_char) -> Request {
    let is_runtime =
        |path: &CStr| path.to_bytes().rsplit(|&it| it == b'/').next().is_some_and(|it| it.starts_with(NAME));
    // SAFETY: the caller promises it.
    let is_ours = !path.is_null() && is_runtime(unsafe { CStr::from_ptr(path) });
    Request { path: if is_ours { loader::own_path() } else { path }, next_dlopen: loader::next_dlopen() }
}
