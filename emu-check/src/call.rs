//! The host's side of things: which HIP call did something, and where the program made it.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::Checker;
use crate::report::{Place, Source};

/// Enough to get past our own frames.
const MAX_FRAMES: usize = 48;
const OUR_SOURCES: [&str; 3] = ["emu-capi/src/", "emu-core/src/", "emu-kernels/src/"];

pub(crate) struct Call {
    pub name: &'static str,
    frames: Vec<usize>,
    caller: OnceLock<(Option<Source>, Option<String>)>,
}

thread_local! {
    /// The call that this thread is in, and its stack once something has needed that.
    static CURRENT: RefCell<(&'static str, Option<Arc<Call>>)> = const { RefCell::new(("a call from Rust", None)) };
}

/// Lasts as long as a HIP call.
pub struct Entered {
    checker: &'static Checker,
    outer: (&'static str, Option<Arc<Call>>),
    start: Instant,
}

impl Checker {
    /// Whatever this thread does until the result is dropped is put down to this call.
    pub fn enter(&'static self, name: &'static str) -> Entered {
        let outer = CURRENT.try_with(|current| current.replace((name, None))).unwrap_or((name, None));
        Entered { checker: self, outer, start: Instant::now() }
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        let name = CURRENT.try_with(|current| current.replace(std::mem::take(&mut self.outer)).0);
        self.checker.trace.as_ref().inspect(|trace| trace.call(name.unwrap_or(self.outer.0), self.start));
    }
}

impl Call {
    pub fn current() -> Arc<Self> {
        let of_thread = |current: &RefCell<(&'static str, Option<Arc<Self>>)>| match &mut *current.borrow_mut() {
            (name, known) if name.contains("hip") => known.get_or_insert_with(|| Self::capture(name)).clone(),
            (name, _) => Self::capture(name),
        };
        CURRENT.try_with(of_thread).unwrap_or_else(|_| Self::capture("a call at exit"))
    }

    /// Calls from the same place are one.
    fn capture(name: &'static str) -> Arc<Self> {
        type Known = FxHashMap<(&'static str, Vec<usize>), Arc<Call>>;
        static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
        let mut frames = Vec::new();
        backtrace::trace(|frame| {
            frames.push(frame.ip() as usize);
            frames.len() < MAX_FRAMES
        });
        let new =
            |(_, frames): &(_, Vec<usize>)| Arc::new(Self { name, frames: frames.clone(), caller: OnceLock::new() });
        KNOWN.lock().entry((name, frames)).or_insert_with_key(new).clone()
    }

    pub fn place(&self) -> Place {
        let (source, function) = self.caller.get_or_init(|| self.find_caller()).clone();
        Place { function: function.filter(|_| source.is_none()), source, ..Place::default() }
    }

    /// The first frame beyond ours that is no wrapper from a header or from the compiler.
    fn find_caller(&self) -> (Option<Source>, Option<String>) {
        let mut frames = Vec::new();
        for &address in &self.frames {
            backtrace::resolve(address as *mut c_void, |symbol| {
                let source = symbol.filename().zip(symbol.lineno()).map(|(file, line)| Source::new(file, line));
                frames.push((source, symbol.name().map(|name| emu_isa::demangle(&format!("{name:#}")))));
            });
        }
        let is_ours = |(source, name): &(Option<Source>, Option<String>)| {
            source.as_ref().is_some_and(|source| OUR_SOURCES.iter().any(|part| source.file.contains(part)))
                || name.as_ref().is_some_and(|name| name == self.name || name.starts_with("emu_") && source.is_none())
        };
        let start = frames.iter().rposition(is_ours).map_or(0, |last| last + 1);
        let is_wrapper = |(source, name): &(Option<Source>, Option<String>)| {
            source.as_ref().is_some_and(Source::is_system)
                || name.as_ref().is_some_and(|name| name.contains("__device_stub__"))
        };
        frames.drain(start..).find(|frame| !is_wrapper(frame)).unwrap_or_default()
    }
}
