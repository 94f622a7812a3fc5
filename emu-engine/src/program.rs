//! A kernel's code as routines, each decoded and compiled when a wave first reaches it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use emu_isa::ir::Location;
use emu_isa::{CodeObject, Descriptor, Processor, lower_block};
use parking_lot::Mutex;

use crate::interpreter::{Compiler, Routine};

/// A module's machine code.
pub(crate) struct Code {
    pub processor: Processor,
    /// The address at which the module is loaded.
    pub base: u64,
    /// Each executable segment, with its address.
    segments: Vec<(u64, Vec<u8>)>,
    compile: Compiler,
}

impl Code {
    pub fn new(object: &CodeObject, base: u64, compile: Compiler) -> Self {
        let executable = object.segments.iter().filter(|segment| segment.is_executable);
        let segments = executable.map(|segment| (base + segment.range.start, segment.bytes.to_vec())).collect();
        Self { processor: object.processor, base, segments, compile }
    }

    /// Where `llvm-objdump` shows the instruction at `address`, if there is one.
    pub fn offset_of(&self, address: u64) -> Option<u64> {
        self.starting_at(address).map(|_| address - self.base)
    }

    fn starting_at(&self, address: u64) -> Option<&[u8]> {
        let rest = self.segments.iter().filter_map(|(start, bytes)| bytes.get(address.checked_sub(*start)? as usize..));
        rest.filter(|_| address.is_multiple_of(4)).find(|bytes| !bytes.is_empty())
    }
}

pub(crate) struct Program {
    descriptor: Descriptor,
    routines: boxcar::Vec<Linked>,
    by_location: Mutex<HashMap<Location, usize>>,
}

pub(crate) struct Linked {
    pub start: Location,
    pub routine: Routine,
    /// Where waves last went from here: straight on, and by a branch or jump.
    pub successors: [Link; 2],
}

/// A guess at the index of a routine, which saves looking it up.
/// The default is right for a kernel's entry, which is the first to be compiled.
#[derive(Default)]
pub(crate) struct Link(AtomicUsize);

impl Clone for Link {
    fn clone(&self) -> Self {
        Self(self.0.load(Ordering::Relaxed).into())
    }
}

impl Program {
    pub fn new(descriptor: &Descriptor) -> Self {
        Self { descriptor: descriptor.clone(), routines: boxcar::Vec::new(), by_location: Mutex::default() }
    }

    /// The routine at `location`, or none if there is no code there.
    #[inline]
    pub fn follow(&self, code: &Code, link: &Link, location: Location) -> Option<&Linked> {
        match self.routines.get(link.0.load(Ordering::Relaxed)) {
            Some(linked) if linked.start == location => Some(linked),
            _ => self.look_up(code, link, location),
        }
    }

    #[cold]
    fn look_up(&self, code: &Code, link: &Link, start: Location) -> Option<&Linked> {
        let bytes = code.starting_at(start.address)?;
        let index = *self.by_location.lock().entry(start).or_insert_with(|| {
            let routine = (code.compile)(&lower_block(code.processor, &self.descriptor, bytes, start));
            self.routines.push(Linked { start, routine, successors: Default::default() })
        });
        link.0.store(index, Ordering::Relaxed);
        self.routines.get(index)
    }
}
