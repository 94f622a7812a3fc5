//! What happens around every call: its span, its panic guard, its line in the log and the thread's last error.

use std::cell::Cell;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use emu_check::Checker;
use emu_core::{Fault, Implementation};

use super::error::Result;
use super::log::{self, Output};
use super::pointer::Address;
use super::rocm;
use crate::abi::*;
use crate::process::{check_devices, check_no_fault, options};
use crate::thread::record_status;
use crate::{injection, recorder};

/// One call from C, as `#[hip_api]` describes it.
pub struct Call<'a> {
    pub name: &'static str,
    /// Whether a call that returns a status fails when there is no device to use.
    pub needs_device: bool,
    pub span: tracing::Span,
    pub inputs: &'a dyn Fn() -> String,
    pub outputs: &'a [(&'static str, &'a dyn Output)],
}

impl Call<'_> {
    /// Runs a call that returns a `hipError_t`. `forward` makes the same call to another library's function.
    pub fn for_status(self, body: impl FnOnce() -> Result<()>, forward: &dyn Fn(Address) -> Status) -> Status {
        // Calls that need no device and that AMD's library lacks are our own, or hipRTC's.
        let theirs = is_forwarded().then(|| rocm::function(self.name)).filter(|it| it.is_some() || self.needs_device);
        if let Some(Some(function)) = theirs.filter(|_| IS_WITHIN_ROCM.get()) {
            return forward(function);
        }
        // A fault outranks the call's own outcome, also when it happens meanwhile.
        let guarded = || {
            if self.needs_device && theirs.is_none() {
                check_devices()?;
            }
            if !options().injections.is_empty() {
                injection::count(self.name)
                    .inspect_err(|_| self.outputs.iter().for_each(|(_, output)| output.clear()))?;
            }
            match theirs.map(|function| function.map(|function| within_rocm(|| forward(function)))) {
                Some(Some(hipSuccess)) => Ok(()),
                Some(Some(status)) => Err(status.because("")),
                Some(None) => Err(hipErrorNotSupported.because("this release of AMD's runtime lacks it").announced()),
                None => {
                    let outcome = body();
                    check_no_fault().and(outcome)
                }
            }
        };
        let recording = options().record.as_ref().map(|path| (path, (self.inputs)()));
        let outcome = self.run(guarded, |outcome| log::describe_status(outcome, self.outputs));
        let status = outcome.map_or_else(|error| error.status, |()| hipSuccess);
        if let Some((path, inputs)) = recording {
            let outputs = if status == hipSuccess { log::describe_outputs(self.outputs) } else { String::new() };
            within_rocm(|| recorder::record(path, self.name, inputs, &format!("{status:?}{outputs}")));
        }
        record_status(status);
        status
    }

    /// Runs a call that returns something else, and leaves the last error alone.
    pub fn for_value<T: Debug + Default>(self, body: impl FnOnce() -> T, forward: &dyn Fn(Address) -> T) -> T {
        let chosen = || match is_forwarded().then(|| rocm::function(self.name)).flatten() {
            // The default device is chosen by the code that has been registered.
            Some(theirs) if self.name == "__hipRegisterFatBinary" => (body(), forward(theirs)).1,
            Some(theirs) => within_rocm(|| forward(theirs)),
            None => body(),
        };
        self.run(|| Ok(chosen()), log::describe_value).unwrap_or_default()
    }

    fn run<T>(&self, body: impl FnOnce() -> Result<T>, describe: impl FnOnce(&Result<T>) -> String) -> Result<T> {
        let _entered = self.span.enter();
        // Taken first, since the call may change what its arguments point to.
        let inputs = options().log.then(self.inputs);
        let _watched = Checker::get().map(|checker| checker.enter(self.name));
        let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
            let bug = Fault::from_panic("a bug in hipemu".into(), &*panic);
            Err(hipErrorUnknown.because(bug.to_string()).announced())
        });
        if let Some(inputs) = inputs {
            log::print(format_args!("{}({inputs}){}", self.name, describe(&outcome)));
        }
        outcome.inspect_err(|error| log::announce(self.name, error))
    }
}

thread_local! {
    /// AMD's runtime makes some calls to itself, which are none of the program's.
    static IS_WITHIN_ROCM: Cell<bool> = const { Cell::new(false) };
}

fn is_forwarded() -> bool {
    options().runtime == Implementation::Rocm
}

fn within_rocm<T>(call: impl FnOnce() -> T) -> T {
    let (outer, outcome) = (IS_WITHIN_ROCM.replace(true), call());
    IS_WITHIN_ROCM.set(outer);
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::thread::LAST_ERROR;

    #[test]
    fn a_panic_becomes_an_error() {
        let call = Call {
            name: "hipTest",
            needs_device: false,
            span: tracing::Span::none(),
            inputs: &String::new,
            outputs: &[],
        };
        assert_eq!(call.for_status(|| panic!("on purpose"), &|_| hipSuccess), hipErrorUnknown);
        assert_eq!(LAST_ERROR.get(), hipErrorUnknown);
    }
}
