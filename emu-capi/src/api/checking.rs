//! Our own calls: those behind `hipemu.h`, by which a program shows how it has cut up an allocation, and one for test runners.

use emu_check::Checker;
use emu_core::Device;

use crate::prelude::*;
use crate::process::started_runtime;

#[hip_api(needs_no_device)]
fn hipemuPieceAllocated(start: Address, bytes: u64) -> Result<()> {
    let is_accepted = Checker::get().is_none_or(|checker| checker.add_piece(start.0..start.0.saturating_add(bytes)));
    require(is_accepted, "the piece is not within one allocation").map_err(|error| error.announced())
}

#[hip_api(needs_no_device)]
fn hipemuPieceFreed(start: Address) -> Result<()> {
    let is_accepted = Checker::get().is_none_or(|checker| checker.remove_piece(start.0));
    require(is_accepted, "no piece starts at this address").map_err(|error| error.announced())
}

/// For a test runner: the work of a test that has ended is its own, and so are later tests' findings.
#[hip_api(needs_no_device)]
fn hipemuEndTest() -> Result<()> {
    started_runtime().iter().flat_map(|runtime| runtime.devices()).for_each(Device::wait_until_idle);
    Checker::get().inspect(|checker| checker.stop_folding());
    Ok(())
}
