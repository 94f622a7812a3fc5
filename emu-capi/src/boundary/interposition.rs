//! Changes the paths that the program gives to the C library: ROCm's libraries become this one, and the driver's files
//! become [ours](crate::driver). Python packages open their own copy of the runtime by its path, and preloading does not
//! stop that.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{loader, rocm};

const OUR_NAMES: [&[u8]; 2] = [b"libamdhip64.so", b"libhsa-runtime64.so"];

struct Function {
    name: &'static str,
    path_index: usize,
    /// The definition that ours hides.
    next: AtomicUsize,
}

/// The shared library exports each under its bare name. It ends with a jump, which suits any signature, and since
/// `dlopen` takes its search path from the object that the return address lies in.
macro_rules! interpose {
    ($($name:ident $index:literal,)*) => {
        $(mod $name {
            pub(super) static FUNCTION: super::Function =
                super::Function { name: concat!(stringify!($name), "\0"), path_index: $index, next: super::AtomicUsize::new(0) };

            #[unsafe(naked)]
            #[unsafe(export_name = concat!("hipemu_", stringify!($name)))]
            unsafe extern "C" fn entry() {
                std::arch::naked_asm!("lea r11, [rip + {}]", "jmp {}", sym FUNCTION, sym super::detour)
            }
        })*

        static FUNCTIONS: &[&Function] = &[$(&$name::FUNCTION),*];
    };
}

include!("interposed.in");

/// Lays the argument registers out as an array for `reroute`. The function is in `r11`.
#[unsafe(naked)]
unsafe extern "C" fn detour() {
    std::arch::naked_asm!(
        ".cfi_startproc",
        ".irp register, rax, r9, r8, rcx, rdx, rsi, rdi",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "mov rdi, rsp",
        "mov rsi, r11",
        "call {reroute}",
        "mov r11, rax",
        ".irp register, rdi, rsi, rdx, rcx, r8, r9, rax",
        "pop \\register",
        ".cfi_adjust_cfa_offset -8",
        ".endr",
        "jmp r11",
        ".cfi_endproc",
        reroute = sym reroute,
    )
}

/// Returns where to go on.
///
/// # Safety
/// The function's path must be null or a C string.
unsafe extern "C" fn reroute(arguments: &mut [*const c_char; 6], function: &Function) -> usize {
    // libuv asks for `statx` by its number.
    let has_path = function.name != "syscall\0" || arguments[0] as libc::c_long == libc::SYS_statx;
    let argument = &mut arguments[function.path_index];
    if has_path && !argument.is_null() {
        // SAFETY: the caller promises it.
        let path = unsafe { CStr::from_ptr(*argument) }.to_bytes();
        let is_ours = |name: &[u8]| OUR_NAMES.iter().any(|ours| name.starts_with(ours));
        if function.name != "dlopen\0" {
            *argument = crate::driver::redirect(path).map_or(*argument, CStr::as_ptr);
        } else if path.rsplit(|&it| it == b'/').next().is_some_and(is_ours) {
            rocm::note_request(path);
            *argument = loader::own_path();
        }
    }
    function.next()
}

/// Looking a function up later would clear an error that the program has yet to get from `dlerror`, and is not safe in
/// a signal handler.
pub fn prepare() {
    FUNCTIONS.iter().for_each(|function| _ = function.next());
}

impl Function {
    fn next(&self) -> usize {
        if self.next.load(Relaxed) == 0 {
            let name = self.name.as_ptr().cast();
            // SAFETY: the names are C strings. The C library keeps some of these functions only under its first version.
            let found = unsafe {
                let latest = libc::dlsym(libc::RTLD_NEXT, name);
                if latest.is_null() { libc::dlvsym(libc::RTLD_NEXT, name, c"GLIBC_2.2.5".as_ptr()) } else { latest }
            };
            self.next.store(found.addr(), Relaxed);
        }
        self.next.load(Relaxed)
    }
}
