//! The wave-wide interpreter.
//!
//! A block of wave IR compiles to a [`Routine`]: a list of closures, each of which applies one operation to all 64
//! lanes, 16 at a time. The closures are plain Rust, compiled once for each instruction set in [`simd`].

mod alu;
mod atomic;
mod chunk;
mod frame;
mod lanewise;
mod matrix;
mod memory;
mod place;
mod placement;
mod registers;
mod simd;
mod texel;
mod windows;

use emu_core::{Error, Simd as InstructionSet};
use emu_isa::ir::{Block, Exit, Location, Op};

pub(crate) use self::chunk::{Chunk, Row, lanes_of};
pub(crate) use self::frame::{BlockMemory, Frame, Squad, WaveMemory};
pub(crate) use self::place::VECTOR_OFFSET;
use self::place::{Constants, Place};
use self::placement::{Placement, Site};
use self::simd::{Avx2, Avx512, Baseline, Simd};
use crate::trouble::{Cause, Trouble};

/// What a step that may be polling counts as, so that a block that waits for another is parked soon.
const POLLING_WORK: u64 = 200;

type Outcome = Result<(), Box<Trouble>>;
type Step = Box<dyn Fn(&mut Squad) -> Outcome + Send + Sync>;

/// The interpreter for one instruction set.
pub(crate) struct Interpreter {
    pub compile: fn(&Block) -> Routine,
    /// Gives a new wave its first registers.
    pub start: Step,
    /// The same instructions, unless they are too few to compile for.
    pub compiles_to: Option<emu_jit::InstructionSet>,
}

impl Interpreter {
    /// For the instruction set that the user wants, or else for the widest that the CPU has.
    pub fn choose(wanted: Option<InstructionSet>) -> Result<Self, Error> {
        let chosen = match wanted {
            Some(InstructionSet::Avx512) => Self::using::<Avx512>(),
            Some(InstructionSet::Avx2) => Self::using::<Avx2>(),
            Some(InstructionSet::Baseline) => Self::using::<Baseline>(),
            None => Self::using::<Avx512>().or_else(Self::using::<Avx2>).or_else(Self::using::<Baseline>),
        };
        chosen.ok_or_else(|| Error::Startup("this CPU lacks the instructions that HIPEMU_SIMD names: unset it".into()))
    }

    fn using<S: Simd>() -> Option<Self> {
        Some(Self { compile: compile::<S>, start: registers::start(S::detect()?), compiles_to: S::COMPILES_TO })
    }
}

pub(crate) struct Routine {
    steps: Vec<Step>,
    /// The instruction that each step belongs to.
    addresses: Vec<u64>,
    constants: Constants,
    pub exit: Exit,
    exit_argument: [Place; 2],
    pub next: Location,
    /// Roughly the number of steps.
    pub work: u64,
}

fn compile<S: Simd>(block: &Block) -> Routine {
    let simd = S::detect().expect("`using` has checked the CPU");
    let Placement { sites, constants, exit_argument } = Placement::of(block);
    Routine {
        steps: sites.iter().map(|site| step(simd, site)).collect(),
        addresses: sites.iter().map(|site| site.address).collect(),
        constants,
        exit: block.exit.clone(),
        exit_argument,
        next: block.next,
        work: 1 + sites.len() as u64 + POLLING_WORK * sites.iter().filter(|site| site.op.may_poll()).count() as u64,
    }
}

fn step<S: Simd>(simd: S, site: &Site) -> Step {
    match site.op {
        Op::Alu(operation, ty) => alu::step(simd, site, operation, ty),
        Op::Load(access) => memory::load(simd, site, access),
        Op::UniformLoad(access) => memory::uniform_load(simd, site, access),
        Op::Store(access) => memory::store(simd, site, access),
        Op::Atomic(access, operation, ty) => {
            memory::atomic(simd, site, access, atomic::combiner(operation, ty), operation.is_on_floats(ty))
        }
        Op::Matrix(ref product) => matrix::step(simd, site, product),
        Op::Texel(access) => texel::step(simd, site, access),
        Op::Probe(probe) => memory::probe::step(simd, site, probe),
        Op::Fence => Box::new(|_| {
            std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
            Ok(())
        }),
        _ => registers::step(simd, site),
    }
}

impl Routine {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    #[inline]
    pub fn run<'a>(&'a self, squad: &mut Squad<'a>) -> Outcome {
        squad.use_constants(&self.constants);
        for (index, step) in self.steps.iter().enumerate() {
            step(squad).map_err(|trouble| trouble.at(self.addresses[index]))?;
        }
        let (cause, address) = match self.exit {
            Exit::Trap(code) => (Cause::Trap(code), self.next.address - 4),
            Exit::Unsupported(ref what) => (Cause::Unsupported(what.clone()), self.next.address),
            _ => return Ok(()),
        };
        Err(cause.in_lane(None).at(address).in_wave(&squad.frame(0)))
    }

    /// Where a wave that has just run this goes, if not straight on.
    #[inline]
    pub fn jump(&self, frame: &Frame) -> Option<Location> {
        let value = frame.double_word(self.exit_argument);
        match self.exit {
            Exit::Branch { if_zero, target, .. } => {
                (if_zero == (value == 0)).then_some(Location { address: target, ..self.next })
            }
            Exit::Jump(_) => Some(Location { address: value, ..self.next }),
            Exit::SetMode(_) => Some(Location { mode: value as u32, ..self.next }),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use emu_isa::{Descriptor, Processor, lower_block};

    use super::*;

    /// Whatever the decoder accepts must have steps, and fit in the temporaries.
    #[test]
    fn random_machine_code_compiles() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut runnable = 0;
        for processor in Processor::ALL.into_iter().cycle().take(1_000_000) {
            // The long encodings, and those with a second word, would otherwise be rare.
            let first = match random.u8(..4) {
                0 => 0xcc00_0000 + random.u32(..3 << 26),
                1 => random.u32(..1 << 31) & !0x1ff | random.u32(249..=250),
                _ => random.u32(..),
            };
            let code = [first, random.u32(..), random.u32(..), 0xbf81_0000];
            let lanes = *random.choice(processor.wave_sizes()).unwrap();
            let descriptor =
                Descriptor { lanes, vector_registers: 512, first_accumulator: 256, ..Descriptor::default() };
            let mode = random.u32(..) & 0x80_03f0;
            let start =
                Location { address: 0, mode, indexed_operands: random.u8(..16) * u8::from(random.u8(..8) == 0) };
            let block = lower_block(processor, &descriptor, bytemuck::cast_slice(&code), start);
            runnable += usize::from(!compile::<Baseline>(&block).steps.is_empty());
        }
        assert!(runnable > 400_000, "only {runnable} blocks did anything");
    }
}
