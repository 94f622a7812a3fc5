//! What tests are built for and run on.
//!
//! To build each program for each target would take an hour, so tests take turns among them. `TEST_TARGETS` overrides
//! that, with `all` or a list such as `gfx90a,gfx1100/64`.

use std::fmt;
use std::path::Path;
use std::process::Command;

use emu_isa::Processor;
use emu_testkit::Hip;

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    pub device: &'static str,
    pub lanes: u32,
}

pub const GFX90A: Target = plain("gfx90a", 64);

/// Neighbours differ much, since a test takes a run of them.
const ALL: [Target; 17] = [
    GFX90A,
    plain("gfx1100", 32),
    plain("gfx950", 64),
    plain("gfx1201", 32),
    plain("gfx942", 64),
    plain("gfx1030", 32),
    plain("gfx908", 64),
    plain("gfx1151", 32),
    plain("gfx906", 64),
    plain("gfx1201", 64),
    Target { name: "gfx10-3-generic", device: "gfx1032", lanes: 32 },
    plain("gfx1100", 64),
    Target { name: "gfx12-generic", device: "gfx1200", lanes: 32 },
    plain("gfx1030", 64),
    Target { name: "gfx9-4-generic", device: "gfx950", lanes: 64 },
    Target { name: "gfx11-generic", device: "gfx1150", lanes: 32 },
    Target { name: "gfx9-generic", device: "gfx906", lanes: 64 },
];

const fn plain(name: &'static str, lanes: u32) -> Target {
    Target { name, device: name, lanes }
}

/// Of those that `is_suitable`, `count` that depend on the turn.
pub fn some(turn: usize, count: usize, is_suitable: impl Fn(Target) -> bool) -> Vec<Target> {
    let suitable: Vec<_> = ALL.into_iter().filter(|&target| is_suitable(target)).collect();
    match std::env::var("TEST_TARGETS").as_deref() {
        Ok("all") => suitable,
        Ok(list) => {
            suitable.into_iter().filter(|target| list.split(',').any(|name| name == target.to_string())).collect()
        }
        Err(_) => {
            suitable.iter().copied().cycle().skip(turn.saturating_mul(count)).take(count.min(suitable.len())).collect()
        }
    }
}

/// Both sizes of wave, and both ways to private memory.
pub fn varied() -> Vec<Target> {
    some(0, 4, |_| true)
}

impl Target {
    pub fn processor(self) -> Processor {
        Processor::named(self.name).unwrap()
    }

    pub fn is_generic(self) -> bool {
        self.name != self.device
    }

    pub fn source(self, name: &str, flags: &[&str]) -> Hip {
        self.aim(Hip::file(format!("tests/programs/{name}.hip")).flags(flags))
    }

    /// The program gets `LANES`, and `GFX` as a number such as 0x90a.
    pub fn aim(self, source: Hip) -> Hip {
        let number = &self.processor().name()["gfx".len()..];
        let source =
            source.target(self.name).flags(["-w", &format!("-DLANES={}", self.lanes), &format!("-DGFX=0x{number}")]);
        // Compilers have two ways to use the halves of registers.
        let halves = if self.name == "gfx1151" { "-real-true16" } else { "+real-true16" };
        let extras = [
            (self.is_generic(), vec!["-mcode-object-version=6", "-DGENERIC"]),
            (self.lanes != self.processor().wave_sizes()[0], vec!["-mwavefrontsize64", "-DWAVE64"]),
            (self.processor() >= Processor::Gfx1100, vec!["-Xclang", "-target-feature", "-Xclang", halves]),
        ];
        source.flags(extras.into_iter().filter(|(is_needed, _)| *is_needed).flat_map(|(_, flags)| flags))
    }

    pub fn run(self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env("LD_PRELOAD", emu_testkit::library()).env("HIPEMU_DEVICES", self.device);
        command
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, if self.lanes == self.processor().wave_sizes()[0] { "" } else { "/64" })
    }
}
