//! Processors, and which code runs on which.

/// A processor whose machine code we can decode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    Gfx90a,
    Gfx942,
}

impl Processor {
    pub const ALL: [Self; 2] = [Self::Gfx90a, Self::Gfx942];

    pub fn name(self) -> &'static str {
        match self {
            Self::Gfx90a => "gfx90a",
            Self::Gfx942 => "gfx942",
        }
    }

    /// Whether the hardware sets up each wave's scratch memory, where otherwise the kernel's first instructions do.
    pub fn has_architected_scratch(self) -> bool {
        self == Self::Gfx942
    }

    /// Whether its atomic operations on floats work on fine-grained host memory, for which PCIe has none.
    pub fn has_float_atomics_on_host(self) -> bool {
        self != Self::Gfx90a
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|processor| processor.name() == name || processor.generic_name() == Some(name))
    }

    /// The target whose code runs on this processor's whole family.
    fn generic_name(self) -> Option<&'static str> {
        (self == Self::Gfx942).then_some("gfx9-4-generic")
    }
}

/// `EF_AMDGPU_MACH_*`, including processors that we cannot run, so that a message can name them.
const MACHINES: &[(u32, &str)] = &[
    (0x2c, "gfx900"),
    (0x2f, "gfx906"),
    (0x30, "gfx908"),
    (0x36, "gfx1030"),
    (0x3f, "gfx90a"),
    (0x41, "gfx1100"),
    (0x46, "gfx1101"),
    (0x47, "gfx1102"),
    (0x48, "gfx1200"),
    (0x4c, "gfx942"),
    (0x4e, "gfx1201"),
    (0x4f, "gfx950"),
    (0x51, "gfx9-generic"),
    (0x53, "gfx10-3-generic"),
    (0x54, "gfx11-generic"),
    (0x59, "gfx12-generic"),
    (0x5f, "gfx9-4-generic"),
];

/// The target id, such as `gfx90a:xnack-`, that the flags of an ELF header stand for.
pub(super) fn id_from_elf_flags(flags: u32) -> String {
    let machine = flags & 0xff;
    let known = MACHINES.iter().find(|(number, _)| *number == machine);
    let mut id = known.map_or_else(|| format!("AMDGPU machine {machine:#x}"), |(_, name)| (*name).into());
    for (feature, shift) in [("sramecc", 10), ("xnack", 8)] {
        match flags >> shift & 3 {
            2 => id += &format!(":{feature}-"),
            3 => id += &format!(":{feature}+"),
            _ => {}
        }
    }
    id
}

/// The ids of all code that runs on a device, the best first: its processor or else its family, with any of its
/// features. Ids name features in alphabetical order.
pub fn targets_for(device_id: &str) -> Vec<String> {
    let mut parts = device_id.split(':');
    let name = parts.next().unwrap_or_default();
    let names = [Some(name), Processor::named(name).and_then(Processor::generic_name)];
    let with_and_without =
        |ids: Vec<String>, feature| ids.into_iter().flat_map(|id| [format!("{id}:{feature}"), id]).collect();
    parts.fold(names.into_iter().flatten().map(String::from).collect(), with_and_without)
}

pub fn runs_on(code_id: &str, device_id: &str) -> bool {
    targets_for(device_id).iter().any(|target| target == code_id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_matter_only_where_the_code_names_them() {
        let runs = |code| runs_on(code, "gfx90a:sramecc+:xnack-");
        assert!(runs("gfx90a") && runs("gfx90a:xnack-") && runs("gfx90a:sramecc+:xnack-"));
        assert!(!runs("gfx90a:xnack+") && !runs("gfx908") && !runs("gfx90"));
    }

    #[test]
    fn generic_code_runs_on_its_family_and_is_the_last_choice() {
        let targets = targets_for("gfx942:xnack-");
        assert_eq!(targets, ["gfx942:xnack-", "gfx942", "gfx9-4-generic:xnack-", "gfx9-4-generic"]);
        assert!(!runs_on("gfx9-generic", "gfx90a") && !runs_on("gfx9-4-generic", "gfx90a"));
    }
}
