//! A second process for a test, with a runtime of its own.

use std::{
    env,
    io::{self, Read, Write},
    os::fd::{AsFd, BorrowedFd, IntoRawFd, OwnedFd},
    os::unix::net::UnixStream,
    process::{Child, Command},
    slice,
};

use crate::somewhere;

const IS_PARTNER: &str = "CONFORMANCE_IS_PARTNER";

/// One process's end of a conversation with the other.
pub struct Partner {
    socket: UnixStream,
    child: Option<Child>,
}

impl Partner {
    /// Starts this test again in another process, where [`parent`](Self::parent) answers.
    pub fn start() -> Self {
        let (socket, theirs) = UnixStream::pair().expect("a pair of sockets");
        let mut command = Command::new(env::current_exe().expect("the test's executable"));
        command.args(env::args_os().skip(1)).env(IS_PARTNER, "1").stdin(OwnedFd::from(theirs));
        Self { socket, child: Some(command.spawn().expect("the test's executable starts")) }
    }

    /// The process that started this one, if this is the second.
    pub fn parent() -> Option<Self> {
        env::var_os(IS_PARTNER)?;
        Some(Self { socket: io::stdin().as_fd().try_clone_to_owned().expect("a socket").into(), child: None })
    }

    /// A copy of a file descriptor that processes started from now on have too, under the same number.
    pub fn inheritable(descriptor: i32) -> i32 {
        // SAFETY: the test keeps the descriptor open.
        rustix::io::dup(unsafe { BorrowedFd::borrow_raw(descriptor) }).expect("an open descriptor").into_raw_fd()
    }

    pub fn send<T: Copy>(&self, value: T) {
        // SAFETY: the tests send numbers and C's arrays of bytes, which have no padding.
        let bytes = unsafe { slice::from_raw_parts((&raw const value).cast(), size_of::<T>()) };
        (&self.socket).write_all(bytes).expect("the other process is listening");
    }

    pub fn receive<T: Copy>(&self) -> T {
        let value = somewhere::<T>();
        // SAFETY: the place is initialised, and what the tests send is valid whatever its bytes.
        unsafe {
            let bytes = slice::from_raw_parts_mut(value.cast(), size_of::<T>());
            (&self.socket).read_exact(bytes).expect("the other process goes on");
            *value
        }
    }

    /// Returns once both processes have called it.
    pub fn meet(&self) {
        self.send(0_u8);
        self.receive::<u8>();
    }

    /// Fails the test unless the second process passes it too.
    #[track_caller]
    pub fn join(self) {
        let status = self.child.expect("only the first process joins").wait().expect("a child");
        assert!(status.success(), "the second process ended with {status}");
    }
}
