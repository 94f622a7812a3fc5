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

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|processor| processor.name() == name)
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

/// Whether code runs on a device, by their target ids. The processors must be equal, and the device must have each feature as the code names it.
pub fn runs_on(code_id: &str, device_id: &str) -> bool {
    let (mut code, mut device) = (code_id.split(':'), device_id.split(':'));
    code.next() == device.next() && code.all(|feature| device.clone().any(|own| own == feature))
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
}
