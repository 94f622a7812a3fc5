//! What happens around every call: its span, its panic guard, its line in the log and the thread's last error.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use emu_check::Checker;
use emu_core::Fault;

use super::error::Result;
use super::log::{self, Output};
use crate::abi::*;
use crate::injection;
use crate::process::{check_devices, check_no_fault, options};
use crate::thread::record_status;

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
    /// Runs a call that returns a `hipError_t`.
    pub fn for_status(self, body: impl FnOnce() -> Result<()>) -> Status {
        // A fault outranks the call's own outcome, also when it happens meanwhile.
        let guarded = || {
            if self.needs_device {
                check_devices()?;
            }
            if !options().injections.is_empty() {
                injection::count(self.name)
                    .inspect_err(|_| self.outputs.iter().for_each(|(_, output)| output.clear()))?;
            }
            let outcome = body();
            check_no_fault().and(outcome)
        };
        let outcome = self.run(guarded, |outcome| log::describe_status(outcome, self.outputs));
        let status = outcome.map_or_else(|error| error.status, |()| hipSuccess);
        record_status(status);
        status
    }

    /// Runs a call that returns something else, and leaves the last error alone.
    pub fn for_value<T: Debug + Default>(self, body: impl FnOnce() -> T) -> T {
        self.run(|| Ok(body()), log::describe_value).unwrap_or_default()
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
        assert_eq!(call.for_status(|| panic!("on purpose")), hipErrorUnknown);
        assert_eq!(LAST_ERROR.get(), hipErrorUnknown);
    }
}
