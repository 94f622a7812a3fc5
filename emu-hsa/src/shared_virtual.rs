//! Attributes of the program's own memory, out of which AMD's runtime makes managed memory.

use std::collections::BTreeSet;

use bytemuck::{Pod, Zeroable};
use emu_core::{Advice, Coherence, Operation};

use crate::pool::COARSE_GRAINED;
use crate::prelude::*;
use crate::signal::Signal;

const GRAIN: u64 = 0;
const PREFERRED_PLACE: u64 = 4;
const LAST_PREFETCH: u64 = 5;
const READ_MOSTLY: u64 = 6;
const ACCESSIBLE: u64 = 0x200;
const ACCESSIBLE_IN_PLACE: u64 = 0x201;
const ACCESS_QUERY: u64 = 0x203;

/// The driver hears when such a range is unmapped. We do not, so it stays visible.
static STARTS: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Attribute {
    name: u64,
    value: u64,
}

pub fn starts_at(address: u64) -> bool {
    STARTS.lock().contains(&address)
}

fn show_to_devices(address: u64, size: u64) -> Result {
    if runtime()?.memory().locate(address, size)?.is_none() {
        crate::memory::lock(address, size, COARSE_GRAINED)?;
        STARTS.lock().insert(address);
    }
    Ok(())
}

#[hsa_api]
fn hsa_amd_svm_attributes_set(address: u64, size: u64, list: Array<Attribute>, count: usize) -> Result {
    for Attribute { name, value } in list.first(count)? {
        let advice = match name {
            GRAIN => Advice::CoarseGrain(value == 1),
            PREFERRED_PLACE => Advice::PreferredPlace((value != 0).then(|| Agent(value).place()).transpose()?),
            READ_MOSTLY => Advice::ReadMostly(value != 0),
            ACCESSIBLE | ACCESSIBLE_IN_PLACE => {
                show_to_devices(address, size)?;
                Advice::AccessedBy(Agent(value).place()?, name == ACCESSIBLE_IN_PLACE)
            }
            _ => return Err(crate::unsupported::refuse(&format!("the SVM attribute {name:#x}"))),
        };
        runtime()?.memory().advise(address, size, advice)?;
    }
    Ok(())
}

#[hsa_api]
fn hsa_amd_svm_attributes_get(address: u64, size: u64, list: Array<Attribute>, count: usize) -> Result {
    if count == 0 {
        return Ok(());
    }
    let known = runtime()?.memory().range_attributes(address, size)?;
    let answer = |Attribute { name, value }| {
        let value = match name {
            GRAIN => {
                [Coherence::FineGrain, Coherence::CoarseGrain].iter().take_while(|&&it| it != known.coherence).count()
                    as u64
            }
            PREFERRED_PLACE => known.preferred_place.map_or(0, |place| Agent::of(place).0),
            LAST_PREFETCH => known.last_prefetch.map_or(0, |place| Agent::of(place).0),
            READ_MOSTLY => known.is_read_mostly.into(),
            ACCESS_QUERY => {
                let is_in_place = known.accessed_by.contains(&Agent(value).place()?);
                return Ok(Attribute { name: if is_in_place { ACCESSIBLE_IN_PLACE } else { ACCESSIBLE }, value });
            }
            _ => return Err(crate::unsupported::refuse(&format!("the SVM attribute {name:#x}"))),
        };
        Ok(Attribute { name, value })
    };
    let answers = list.first(count)?.into_iter().map(answer).collect::<Result<Vec<_>>>()?;
    list.as_output().set_bytes(bytemuck::cast_slice(&answers))
}

#[hsa_api]
fn hsa_amd_svm_prefetch_async(
    address: u64,
    size: u64,
    agent: Agent,
    count: u32,
    after: Array<u64>,
    done: u64,
) -> Result {
    runtime()?.memory().note_prefetch(address, size, agent.place()?);
    crate::copy::schedule(Operation::Empty, Signal::all(after.first(count)?)?, Signal::optional(done)?)
}
