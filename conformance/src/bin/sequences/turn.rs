//! One step under way: it draws arguments, and describes them and what came back.

use std::{ffi::c_void, fmt::Debug, ops::RangeInclusive};

use conformance::*;
use emu_compare::Observation;

use crate::{Step, actions::FAMILIES, world::World};

pub struct Turn<'a> {
    pub world: &'a mut World,
    /// Where the step stands in its sequence.
    pub position: usize,
    random: fastrand::Rng,
    arguments: Vec<String>,
    values: String,
}

impl Turn<'_> {
    pub fn take(world: &mut World, Step { family, action, seed }: Step, position: usize) -> Observation {
        let (call, action) = FAMILIES[family][action];
        let random = fastrand::Rng::with_seed(seed);
        let mut turn = Turn { world, position, random, arguments: Vec::new(), values: String::new() };
        let status = action(&mut turn);
        // HIP 7.2 goes on with the capture then, against its own tests.
        turn.world.is_over |= call.starts_with("hipMemPool") && status == Some(hipErrorStreamCaptureUnsupported);
        turn.world.settle();
        let outcome = status.map_or("skipped".into(), |status| format!("{status:?}{}", turn.values));
        Observation { call: call.into(), arguments: turn.arguments.join(", "), outcome }
    }

    /// Chooses a slot, or any small number.
    pub fn draw(&mut self, name: &str, range: RangeInclusive<usize>) -> usize {
        let number = self.random.usize(range);
        self.arguments.push(format!("{name} {number}"));
        number
    }

    pub fn choose<T: Copy + Debug>(&mut self, name: &str, choices: &[T]) -> T {
        let choice = choices[self.random.usize(..choices.len())];
        self.arguments.push(format!("{name} {choice:?}"));
        choice
    }

    /// Stream 3 is the null stream.
    pub fn stream(&mut self) -> hipStream_t {
        let slot = self.choose("stream", &[0, 0, 1, 1, 1, 2, 2, 3]);
        self.world.streams.get(slot).copied().unwrap_or(NULL_STREAM)
    }

    pub fn event(&mut self) -> hipEvent_t {
        let slot = self.choose("event", &[0, 0, 0, 1, 1, 2]);
        self.world.events[slot]
    }

    /// The first slot is the likelier.
    pub fn slot(&mut self, name: &str) -> usize {
        self.choose(name, &[0, 0, 0, 1])
    }

    pub fn pool(&mut self) -> hipMemPool_t {
        if self.choose("null pool", &[false, false, false, false, true]) { null_mut() } else { self.world.pool }
    }

    pub fn graph(&mut self) -> hipGraph_t {
        let slot = self.slot("graph");
        self.world.graphs[slot]
    }

    pub fn executable(&mut self) -> hipGraphExec_t {
        let slot = self.slot("executable");
        self.world.executables[slot]
    }

    /// This step's own cell in one of the buffers, or null.
    pub fn cell(&mut self, name: &str, buffers: [Buffer; 3]) -> *mut c_void {
        const KINDS: [&str; 3] = ["device", "pinned", "pageable"];
        let kind =
            self.choose(name, &["device", "device", "device", "pinned", "pinned", "pageable", "pageable", "null"]);
        KINDS.iter().position(|&it| it == kind).map_or(null_mut(), |index| buffers[index].element(self.position))
    }

    /// Makes a call that has one output, and notes that too.
    pub fn output<T: Default + Debug>(&mut self, name: &str, call: impl FnOnce(*mut T) -> hipError_t) -> hipError_t {
        let mut value = T::default();
        let status = call(&mut value);
        if status == hipSuccess {
            self.note(name, value);
        }
        status
    }

    pub fn note(&mut self, name: &str, value: impl Debug) {
        self.values += &format!(", {name} {value:?}");
    }
}

/// Fills a slot, unless it is full.
pub fn create<T>(slot: &mut *mut T, call: impl FnOnce(*mut *mut T) -> hipError_t) -> Option<hipError_t> {
    let mut handle = null_mut();
    let status = slot.is_null().then(|| call(&mut handle))?;
    *slot = if status == hipSuccess { handle } else { null_mut() };
    Some(status)
}

pub fn destroy<T>(slot: &mut *mut T, call: impl FnOnce(*mut T) -> hipError_t) -> Option<hipError_t> {
    let status = call(*slot);
    if status == hipSuccess {
        *slot = null_mut();
    }
    Some(status)
}
