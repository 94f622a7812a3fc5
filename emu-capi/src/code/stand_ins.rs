//! The closures that `--kernels` names.

use std::sync::LazyLock;

use emu_kernels::{StandIn, StandInError, StandIns};

use crate::boundary::error::Error;
use crate::boundary::{foreign, log};
use crate::prelude::*;
use crate::process::{options, or_exit};

static LIBRARY: LazyLock<Option<StandIns>> = LazyLock::new(|| {
    let library = or_exit(foreign::open_stand_ins(options().kernels.as_ref()?));
    foreign::at_exit(report_unmatched);
    Some(library)
});

/// Loads the library, if there is one, so that a bad one stops even a program that launches nothing.
pub fn load() {
    LazyLock::force(&LIBRARY);
}

pub fn find(mangled_name: &str) -> Option<StandIn> {
    LIBRARY.as_ref()?.find(mangled_name)
}

/// With a misspelt name the program's own kernel runs, which its user would not notice.
extern "C" fn report_unmatched() {
    for name in LIBRARY.iter().flat_map(StandIns::unmatched) {
        log::print(format_args!("the stand-in {name:?} matched no kernel of this program: check its name"));
    }
}

impl From<StandInError> for Error {
    fn from(error: StandInError) -> Self {
        match error {
            StandInError::Runtime(error) => error.into(),
            _ => hipErrorInvalidDeviceFunction.because(error.to_string()).announced(),
        }
    }
}
