//! Lets the process end while a compiler is at work, by never destroying LLVM's static objects.
//!
//! C++ registers their destructors with `__cxa_atexit`. Here that name, for whatever is linked together with this crate
//! and for nothing else, leads to a function that does nothing. `atexit` would call it too, so it gets a way round.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

std::arch::global_asm!(
    ".globl __cxa_atexit, atexit",
    ".hidden __cxa_atexit, atexit",
    "__cxa_atexit: xor eax, eax",
    "ret",
    "atexit: jmp {}",
    sym call_at_exit,
);

extern "C" fn call_at_exit(handler: extern "C" fn()) -> c_int {
    type Register = extern "C" fn(extern "C" fn(), *mut c_void, *mut c_void) -> c_int;
    // SAFETY: the C library defines this symbol, with this signature.
    let register: Register = unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"__cxa_atexit".as_ptr())) };
    register(handler, null_mut(), null_mut())
}
