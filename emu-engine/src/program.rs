//! A kernel's code as routines, each decoded and compiled when a wave first reaches it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use emu_check::{Checker, Instrumenter};
use emu_isa::ir::{Block, Location};
use emu_isa::{CodeObject, Descriptor, Processor, lower_block};
use emu_jit::MachineCode;
use parking_lot::Mutex;

use crate::Function;
use crate::abi::{self, FirstScalars};
use crate::compiled::Versions;
use crate::interpreter::{Interpreter, Routine};
use crate::trouble::{Cause, Trouble};

/// A module's machine code.
pub(crate) struct Code {
    pub processor: Processor,
    /// The address at which the module is loaded.
    pub base: u64,
    /// Each executable segment, with its address.
    segments: Vec<(u64, Vec<u8>)>,
    pub interpreter: Interpreter,
    /// If a checker watches it.
    pub checked: Option<Arc<emu_check::Code>>,
    /// If a timeout may have to name its lines.
    pub lines: Option<Arc<emu_check::Code>>,
}

impl Code {
    pub fn new(
        object: &CodeObject,
        base: u64,
        interpreter: Interpreter,
        checked: Option<Arc<emu_check::Code>>,
    ) -> Self {
        let executable = object.segments.iter().filter(|segment| segment.is_executable);
        let segments = executable.map(|segment| (base + segment.range.start, segment.bytes.to_vec())).collect();
        Self { processor: object.processor, base, segments, interpreter, checked, lines: None }
    }

    /// Where `llvm-objdump` shows the instruction at `address`, if there is one.
    pub fn offset_of(&self, address: u64) -> Option<u64> {
        self.starting_at(address).map(|_| address - self.base)
    }

    /// From `address` to the end of its segment, if an instruction could start there.
    fn starting_at(&self, address: u64) -> Option<&[u8]> {
        let rest = self.segments.iter().filter_map(|(start, bytes)| bytes.get(address.checked_sub(*start)? as usize..));
        rest.filter(|_| address.is_multiple_of(4)).find(|bytes| !bytes.is_empty())
    }
}

impl MachineCode for Function {
    fn lower(&self, start: Location, room: u64) -> Option<Block> {
        self.program().lower(self.code(), start, room)
    }
}

pub(crate) struct Program {
    descriptor: Descriptor,
    instrumenter: Option<Instrumenter>,
    pub first_scalars: FirstScalars,
    routines: boxcar::Vec<Linked>,
    by_location: Mutex<HashMap<Location, usize>>,
    entry: Link,
    /// Of all routines.
    steps: AtomicUsize,
    pub versions: Versions,
}

/// Ordered by address.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RoutineId {
    pub address: u64,
    index: usize,
}

pub(crate) struct Linked {
    pub id: RoutineId,
    pub routine: Routine,
    start: Location,
    /// Where waves last went from here: straight on, and by a branch or jump.
    successors: [Link; 2],
}

/// A guess at the index of a routine, which saves looking it up.
type Link = AtomicUsize;

impl Program {
    pub fn new(descriptor: &Descriptor, code: &Code) -> Self {
        let (routines, by_location, entry, steps, versions) = Default::default();
        let first_scalars = abi::first_scalars(descriptor, code.processor.generation());
        let instrument = |(checker, checked)| Instrumenter::new(checker, code.processor, descriptor, checked);
        let instrumenter = Checker::get().zip(code.checked.clone()).map(instrument);
        Self {
            descriptor: descriptor.clone(),
            instrumenter,
            first_scalars,
            routines,
            by_location,
            entry,
            steps,
            versions,
        }
    }

    pub fn has_shadows(&self) -> bool {
        self.instrumenter.as_ref().is_some_and(Instrumenter::has_shadows)
    }

    fn lower(&self, code: &Code, start: Location, room: u64) -> Option<Block> {
        let bytes = code.starting_at(start.address)?;
        let bytes = &bytes[..bytes.len().min(room as usize)];
        Some(match &self.instrumenter {
            Some(instrumenter) => instrumenter.lower(bytes, start, &|address| code.starting_at(address)),
            None => lower_block(code.processor, &self.descriptor, bytes, start),
        })
    }

    /// How much of the kernel has been reached.
    pub fn steps(&self) -> u64 {
        self.steps.load(Ordering::Relaxed) as u64
    }

    #[inline]
    pub fn start(&self, code: &Code) -> Location {
        Location {
            address: code.base.wrapping_add(self.descriptor.entry),
            mode: self.descriptor.mode,
            indexed_operands: 0,
        }
    }

    #[inline]
    pub fn get(&self, id: RoutineId) -> &Linked {
        &self.routines[id.index]
    }

    #[inline]
    pub fn entry(&self, code: &Code) -> Result<&Linked, Box<Trouble>> {
        self.find(code, &self.entry, self.start(code))
    }

    /// The routine that a wave goes on to after `from`.
    #[inline]
    pub fn follow(&self, code: &Code, from: &Linked, jump: Option<Location>) -> Result<&Linked, Box<Trouble>> {
        self.find(code, &from.successors[usize::from(jump.is_some())], jump.unwrap_or(from.routine.next))
    }

    #[inline]
    fn find(&self, code: &Code, link: &Link, location: Location) -> Result<&Linked, Box<Trouble>> {
        match self.routines.get(link.load(Ordering::Relaxed)) {
            Some(linked) if linked.start == location => Ok(linked),
            _ => self.look_up(code, link, location),
        }
    }

    #[cold]
    fn look_up(&self, code: &Code, link: &Link, start: Location) -> Result<&Linked, Box<Trouble>> {
        code.starting_at(start.address).ok_or_else(|| Cause::NoCode.in_lane(None).at(start.address))?;
        let index = *self.by_location.lock().entry(start).or_insert_with(|| {
            let routine = (code.interpreter.compile)(&self.lower(code, start, u64::MAX).expect("there is code"));
            self.steps.fetch_add(routine.len(), Ordering::Relaxed);
            self.routines.push_with(|index| Linked {
                id: RoutineId { address: start.address, index },
                routine,
                start,
                successors: Default::default(),
            })
        });
        link.store(index, Ordering::Relaxed);
        Ok(&self.routines[index])
    }
}
