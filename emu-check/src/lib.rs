//! Checkers, traces and coverage. It depends on `emu-core`, which it observes, and on `emu-isa`, whose IR it instruments.
//!
//! Start reading at [`Checker`], which hears of tasks and allocations. A kernel gets probes from an [`Instrumenter`],
//! and its blocks tell a [`Watch`] what they do. What each check cannot see is in the manual.
//!
//! | Module | Job |
//! |---|---|
//! | `order` | Which tasks happen before which |
//! | `memory` | The lives of allocations, and the shadow that remembers who touched each byte |
//! | `watch` | The checks within a kernel |
//! | `report` | Findings as data, and their wording |

mod call;
mod checker;
mod code;
mod coverage;
mod exit;
mod instrument;
mod leaks;
mod memory;
mod order;
mod report;
mod stalls;
mod trace;
mod watch;

pub use self::call::Entered;
pub use self::checker::{Checker, install};
pub use self::code::Code;
pub use self::exit::{FINDINGS_STATUS, watch_exit};
pub use self::instrument::Instrumenter;
pub use self::order::Subject;
pub use self::report::Format;
pub use self::watch::{At, Attempt, Data, Lanes, Watch};
