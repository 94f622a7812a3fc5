//! Processors, and which code runs on which.

use Processor::*;

/// An instruction set, named after the first processor that had it. Later ones compare as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Processor {
    Gfx906,
    Gfx908,
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx1030,
    Gfx1100,
    Gfx1150,
    Gfx1200,
}

/// The processors that share their encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// Each target with its `EF_AMDGPU_MACH_*`. The first of an instruction set gives that its name.
const TARGETS: &[(&str, u32, Option<Processor>)] = &[
    ("gfx906", 0x2f, Some(Gfx906)),
    ("gfx908", 0x30, Some(Gfx908)),
    ("gfx90a", 0x3f, Some(Gfx90a)),
    ("gfx942", 0x4c, Some(Gfx942)),
    ("gfx950", 0x4f, Some(Gfx950)),
    ("gfx1030", 0x36, Some(Gfx1030)),
    ("gfx1031", 0x37, Some(Gfx1030)),
    ("gfx1032", 0x38, Some(Gfx1030)),
    ("gfx1033", 0x39, Some(Gfx1030)),
    ("gfx1034", 0x3e, Some(Gfx1030)),
    ("gfx1035", 0x3d, Some(Gfx1030)),
    ("gfx1036", 0x45, Some(Gfx1030)),
    ("gfx1100", 0x41, Some(Gfx1100)),
    ("gfx1101", 0x46, Some(Gfx1100)),
    ("gfx1102", 0x47, Some(Gfx1100)),
    ("gfx1103", 0x44, Some(Gfx1100)),
    ("gfx1150", 0x43, Some(Gfx1150)),
    ("gfx1151", 0x4a, Some(Gfx1150)),
    ("gfx1152", 0x55, Some(Gfx1150)),
    ("gfx1153", 0x58, Some(Gfx1150)),
    ("gfx1200", 0x48, Some(Gfx1200)),
    ("gfx1201", 0x4e, Some(Gfx1200)),
    ("gfx9-generic", 0x51, Some(Gfx906)),
    ("gfx9-4-generic", 0x5f, Some(Gfx942)),
    ("gfx10-3-generic", 0x53, Some(Gfx1030)),
    ("gfx11-generic", 0x54, Some(Gfx1100)),
    ("gfx12-generic", 0x59, Some(Gfx1200)),
    // These are here so that a message can name them.
    ("gfx900", 0x2c, None),
    ("gfx90c", 0x32, None),
    ("gfx1010", 0x33, None),
    ("gfx1250", 0x49, None),
    ("gfx10-1-generic", 0x52, None),
];

impl Processor {
    pub const ALL: [Self; 9] = [Gfx906, Gfx908, Gfx90a, Gfx942, Gfx950, Gfx1030, Gfx1100, Gfx1150, Gfx1200];

    pub fn name(self) -> &'static str {
        TARGETS.iter().find(|(.., own)| *own == Some(self)).map_or("", |(name, ..)| name)
    }

    /// The instruction set of a target, whose features do not matter.
    pub fn named(id: &str) -> Option<Self> {
        TARGETS.iter().find(|(name, ..)| id.split(':').next() == Some(name))?.2
    }

    pub fn generation(self) -> Generation {
        match self {
            Gfx906 | Gfx908 | Gfx90a | Gfx942 | Gfx950 => Generation::Gfx9,
            Gfx1030 => Generation::Gfx10,
            Gfx1100 | Gfx1150 => Generation::Gfx11,
            Gfx1200 => Generation::Gfx12,
        }
    }

    /// The sizes that a wave can have, the usual one first.
    pub fn wave_sizes(self) -> &'static [u32] {
        if self < Gfx1030 { &[64] } else { &[32, 64] }
    }

    /// Whether its atomic operations on floats work on fine-grained host memory, for which PCIe has none.
    pub fn has_float_atomics_on_host(self) -> bool {
        matches!(self, Gfx942 | Gfx950 | Gfx1200)
    }

    /// Whether accumulators are part of the file of vector registers, so that most instructions can reach them.
    pub(crate) fn has_unified_registers(self) -> bool {
        (Gfx90a..=Gfx950).contains(&self)
    }

    /// The third and fourth generations of CDNA.
    pub(crate) fn is_gfx94x(self) -> bool {
        matches!(self, Gfx942 | Gfx950)
    }

    /// The target whose code runs on this processor's whole family.
    fn generic_name(self) -> Option<&'static str> {
        match self {
            Gfx906 => Some("gfx9-generic"),
            Gfx908 | Gfx90a => None,
            Gfx942 | Gfx950 => Some("gfx9-4-generic"),
            Gfx1030 => Some("gfx10-3-generic"),
            Gfx1100 | Gfx1150 => Some("gfx11-generic"),
            Gfx1200 => Some("gfx12-generic"),
        }
    }
}

/// The target id, such as `gfx90a:xnack-`, that the flags of an ELF header stand for.
pub(super) fn id_from_elf_flags(flags: u32) -> String {
    let machine = flags & 0xff;
    let known = TARGETS.iter().find(|(_, number, _)| *number == machine);
    let mut id = known.map_or_else(|| format!("AMDGPU machine {machine:#x}"), |(name, ..)| (*name).into());
    for (feature, shift) in [("sramecc", 10), ("xnack", 8)] {
        match flags >> shift & 3 {
            2 => id += &format!(":{feature}-"),
            3 => id += &format!(":{feature}+"),
            _ => {}
        }
    }
    id
}

/// Whether those flags say `sramecc+`, or leave it open.
pub(super) fn allows_ecc(flags: u32) -> bool {
    flags >> 10 & 1 == 1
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
