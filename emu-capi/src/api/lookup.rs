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
    let mut name = symbol.get()?.into_owned();
    require(!name.is_empty(), "the name is empty")?;
    if version >= FIRST_WITH_R0600 && matches!(&*name, "hipGetDeviceProperties" | "hipChooseDevice") {
        name += "R0600";
    }
    let found = loader::own_symbol(&name);
    function.set(found.unwrap_or_default())?;
    result.set_if_given(found.map_or(HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND, |_| HIP_GET_PROC_ADDRESS_SUCCESS));
    found.map(drop).ok_or_else(|| invalid("hipemu has no such call").about(symbol).announced())
}
