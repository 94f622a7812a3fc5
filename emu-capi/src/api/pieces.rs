//! The calls behind `hipemu.h`, by which a program shows the memory check how it has cut up an allocation.

use emu_check::Checker;

use crate::prelude::*;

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
