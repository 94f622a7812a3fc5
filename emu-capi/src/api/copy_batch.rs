//! Many linear copies in one call.

use super::copy::hipMemcpyAsync;
use crate::prelude::*;

/// The copies run one after the other. `first_copies` says at which copy each of the attributes begins to apply.
#[hip_api]
fn hipMemcpyBatchAsync(
    destinations: In<Address>,
    sources: In<Address>,
    sizes: In<u64>,
    count: usize,
    attributes: In<hipMemcpyAttributes>,
    first_copies: In<usize>,
    attribute_count: usize,
    failed_index: Out<usize>,
    stream: StreamHandle,
) -> Result<()> {
    failed_index.set_if_given(usize::MAX);
    destinations.check().and(sources.check()).and(sizes.check())?;
    require(count > 0 && attribute_count <= count, "the batch is empty, or has more attributes than copies")?;
    let firsts = (0..attribute_count).map(|index| first_copies.at(index)).collect::<Result<Vec<_>>>()?;
    let are_in_order = firsts.is_sorted_by(|a, b| a < b) && firsts.first().is_none_or(|&first| first == 0);
    require(are_in_order && firsts.last() < Some(&count), "the attributes must begin at copy 0 and go on in order")?;
    let mut must_read_now = false;
    for index in 0..attribute_count {
        must_read_now |= attributes.at(index)?.srcAccessOrder.is_during_the_call()?;
    }
    let queue = stream.get()?;
    for index in 0..count {
        hipMemcpyAsync(destinations.at(index)?, sources.at(index)?, sizes.at(index)?, hipMemcpyDefault, stream)
            .inspect_err(|_| failed_index.set_if_given(index))?;
    }
    if must_read_now {
        queue.wait_until_idle();
    }
    Ok(())
}

impl hipMemcpySrcAccessOrder {
    pub fn is_during_the_call(self) -> Result<bool> {
        match self {
            hipMemcpySrcAccessOrderDuringApiCall => Ok(true),
            hipMemcpySrcAccessOrderStream | hipMemcpySrcAccessOrderAny => Ok(false),
            _ => Err(invalid("the order of access is unknown")),
        }
    }
}
