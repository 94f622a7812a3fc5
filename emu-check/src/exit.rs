//! What a process leaves behind: its exit status.

use std::ffi::{c_int, c_void};
use std::sync::Once;

use crate::Checker;

/// In place of 0, after a finding.
pub const FINDINGS_STATUS: u8 = 66;

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// Handlers run in reverse order. The earlier this is called, the more destructors have run before leaks are counted.
pub fn watch_exit() {
    extern "C" fn finish(status: c_int, _: *mut c_void) {
        let has_findings = std::panic::catch_unwind(|| Checker::get().is_some_and(Checker::finish)).unwrap_or(true);
        if has_findings && status & 0xff == 0 {
            // SAFETY: glibc goes on with the remaining handlers, and ends with the latest status.
            unsafe { libc::exit(FINDINGS_STATUS.into()) }
        }
    }

    static ONCE: Once = Once::new();
    // SAFETY: the handler stays loaded, since a library with the runtime in it is never unloaded.
    ONCE.call_once(|| _ = unsafe { on_exit(finish, std::ptr::null_mut()) });
}

/// For a process that can never end by itself. What it has printed is not lost.
pub(crate) fn give_up() -> ! {
    // SAFETY: null asks for every stream to be flushed, and `_exit` has no precondition.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(FINDINGS_STATUS.into())
    }
}
