//! Finding entry points by name.

use crate::boundary::loader;
use crate::prelude::*;

/// From this `hipVersion` on, the headers rename the calls that take a `hipDeviceProp_t`.
const FIRST_WITH_R0600: i32 = 600;

#[hip_api]
fn hipGetProcAddress(
    symbol: Text,
    function: Out<Address>,
    version: i32,
    _flags: u64,
    result: Out<hipDriverProcAddressQueryResult>,
) -> Result<()> {
    let suffix = match &*symbol.get()? {
        "hipGetDeviceProperties" | "hipChooseDevice" if version >= FIRST_WITH_R0600 => "R0600",
        _ => "",
    };
    look_up(symbol, suffix, function, result)
}

/// Its result is of another enum, with the same values.
#[hip_api]
fn hipGetDriverEntryPoint(
    symbol: Text,
    function: Out<Address>,
    flags: u64,
    result: Out<hipDriverProcAddressQueryResult>,
) -> Result<()> {
    match flags {
        hipEnableDefault | hipEnableLegacyStream => look_up(symbol, "", function, result),
        hipEnablePerThreadDefaultStream => look_up(symbol, "_spt", function, result),
        _ => Err(invalid("the flags are unknown")),
    }
}

#[hip_api]
fn hipGetDriverEntryPoint_spt(
    symbol: Text,
    function: Out<Address>,
    flags: u64,
    result: Out<hipDriverProcAddressQueryResult>,
) -> Result<()> {
    let flags = if flags == hipEnableDefault { hipEnablePerThreadDefaultStream } else { flags };
    hipGetDriverEntryPoint(symbol, function, flags, result)
}

/// Finds the call whose name has `suffix` added, or else the one without.
fn look_up(
    symbol: Text,
    suffix: &str,
    function: Out<Address>,
    result: Out<hipDriverProcAddressQueryResult>,
) -> Result<()> {
    let name = symbol.get()?;
    require(!name.is_empty(), "the name is empty")?;
    let found = loader::own_symbol(&format!("{name}{suffix}")).or_else(|| loader::own_symbol(&name));
    function.set(found.unwrap_or_default())?;
    result.set_if_given(found.map_or(HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND, |_| HIP_GET_PROC_ADDRESS_SUCCESS));
    found.map(drop).ok_or_else(|| invalid("hipemu has no such call").about(symbol).announced())
}
