//! The environment variables of ROCm's own that the runtime obeys: which devices it shows, and how they behave.

use indexmap::IndexSet;

use crate::device::uuid_in_slot;
use crate::{DeviceModel, Implementation};

#[derive(Clone, Debug, Default)]
pub struct RocmVariables {
    /// The list of the layer below HIP, which chooses first.
    rocr_devices: Option<String>,
    /// HIP's own list, which chooses among what the other leaves.
    hip_devices: Option<String>,
    pub launches_block: bool,
    enables_xnack: bool,
}

impl RocmVariables {
    /// Unlike our own variables, an empty list is not unset: it hides every device.
    pub(crate) fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let blocking = variable("HIP_LAUNCH_BLOCKING").and_then(|value| value.trim().parse::<i32>().ok());
        Self {
            rocr_devices: variable("ROCR_VISIBLE_DEVICES"),
            hip_devices: variable("HIP_VISIBLE_DEVICES").or_else(|| variable("CUDA_VISIBLE_DEVICES")),
            launches_block: blocking.is_some_and(|bits| bits & 1 == 1),
            enables_xnack: variable("HSA_XNACK").is_some_and(|value| value == "1"),
        }
    }

    /// What a GPU of this model is under these variables.
    pub(crate) fn configure(&self, model: DeviceModel) -> DeviceModel {
        if self.enables_xnack { model.with_xnack() } else { model }
    }

    /// Which of the machine's devices the program sees, in the order of their ordinals.
    pub(crate) fn visible_slots(&self, installed: usize, runtime: Implementation) -> Vec<usize> {
        let mut slots: Vec<_> = (0..installed).collect();
        if let Some(list) = &self.rocr_devices {
            slots = choose_as_rocr(list, &slots);
        }
        // AMD's runtime reads this one itself.
        if let (Some(list), Implementation::Hipemu) = (&self.hip_devices, runtime) {
            slots = choose_as_hip(list, &slots);
        }
        slots
    }
}

/// Spaces and case do not matter. The list ends at an entry that names no device, several, or one for the second time.
fn choose_as_rocr(list: &str, slots: &[usize]) -> Vec<usize> {
    let find = |entry: &str| match entry.trim().to_ascii_lowercase().strip_prefix("gpu-") {
        Some(prefix) => {
            let mut matching = with_uuid_prefix(prefix, slots);
            matching.next().filter(|_| !prefix.is_empty() && matching.next().is_none())
        }
        None => slots.get(entry.trim().parse::<usize>().ok()?).copied(),
    };
    let mut seen = IndexSet::new();
    list.split(',').map_while(find).take_while(|&slot| seen.insert(slot)).collect()
}

/// The list ends at an entry that is not exactly an index or the start of a UUID. Repeats are skipped.
fn choose_as_hip(list: &str, slots: &[usize]) -> Vec<usize> {
    let find = |entry: &str| match entry.strip_prefix("GPU-") {
        Some(prefix) => with_uuid_prefix(prefix, slots).next(),
        None => slots.iter().enumerate().find(|(index, _)| index.to_string() == entry).map(|(_, &slot)| slot),
    };
    list.trim_matches('"').split(',').map_while(find).collect::<IndexSet<_>>().into_iter().collect()
}

fn with_uuid_prefix(prefix: &str, slots: &[usize]) -> impl Iterator<Item = usize> {
    slots.iter().copied().filter(move |&slot| uuid_in_slot(slot).starts_with(prefix))
}
