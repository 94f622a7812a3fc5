//! `__device__` and `__constant__` variables, which host code names by the address of their shadow.

use super::copy::{hipMemcpy, hipMemcpyAsync};
use crate::code::registry;
use crate::prelude::*;

#[hip_api]
fn hipGetSymbolAddress(address: Out<Address>, symbol: Address) -> Result<()> {
    address.set_with(|| Ok(Address(registry::variable(symbol, current_device())?.address)))
}

#[hip_api]
fn hipGetSymbolSize(bytes: Out<u64>, symbol: Address) -> Result<()> {
    bytes.set_with(|| Ok(registry::variable(symbol, current_device())?.size))
}

/// Declares the two directions of one form of copy.
macro_rules! symbol_copies {
    ($to_symbol:ident, $from_symbol:ident, $copy:ident $(, #[$implicit:ident])?) => {
        #[hip_api(per_thread_twin)]
        fn $to_symbol(
            symbol: Address,
            from: Address,
            bytes: u64,
            offset: u64,
            kind: hipMemcpyKind,
            $(#[$implicit])? stream: StreamHandle,
        ) -> Result<()> {
            check_direction(kind, hipMemcpyHostToDevice)?;
            $copy(part_of(symbol, offset, bytes)?, from, bytes, kind, stream)
        }

        #[hip_api(per_thread_twin)]
        fn $from_symbol(
            to: Address,
            symbol: Address,
            bytes: u64,
            offset: u64,
            kind: hipMemcpyKind,
            $(#[$implicit])? stream: StreamHandle,
        ) -> Result<()> {
            check_direction(kind, hipMemcpyDeviceToHost)?;
            $copy(to, part_of(symbol, offset, bytes)?, bytes, kind, stream)
        }
    };
}

symbol_copies!(hipMemcpyToSymbol, hipMemcpyFromSymbol, hipMemcpy, #[implicit]);
symbol_copies!(hipMemcpyToSymbolAsync, hipMemcpyFromSymbolAsync, hipMemcpyAsync);

fn check_direction(kind: hipMemcpyKind, with_host: hipMemcpyKind) -> Result<()> {
    let is_possible = [with_host, hipMemcpyDeviceToDevice, hipMemcpyDeviceToDeviceNoCU].contains(&kind);
    require(is_possible, "a symbol is in device memory").or_status(hipErrorInvalidMemcpyDirection)
}

pub fn part_of(symbol: Address, offset: u64, bytes: u64) -> Result<Address> {
    let variable = registry::variable(symbol, current_device())?;
    require(offset.saturating_add(bytes) <= variable.size, "the range runs past the end of the variable")?;
    Ok(Address(variable.address + offset))
}
