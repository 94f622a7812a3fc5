//! One block on one core: its waves take turns, meet at barriers, and park the block when they take long.

use std::cell::Cell;

use emu_core::{Dim3, Fault};
use emu_isa::ir::{LANES, Location};

use crate::abi;
use crate::hostcall::Hostcalls;
use crate::interpreter::{Chunk, Frame, Pause, Temporaries, WaveMemory};
use crate::launch::Launch;
use crate::program::Link;
use crate::trouble::Cause;

/// The work after which a wave lets the next have a turn, in case it is waiting for that one.
const TURN: u64 = 20_000;

thread_local! {
    /// The memory of this thread's last block, still in its cache.
    static SPARE: Cell<Option<Box<Workgroup>>> = const { Cell::new(None) };
}

/// Like the hardware's, its registers and shared memory start out with whatever was there before.
#[derive(Default)]
pub(crate) struct Workgroup {
    block: u64,
    shared: Vec<Chunk>,
    temporaries: Temporaries,
    /// A wave gets its memory when its first turn comes, so a kernel without barriers reuses one wave's.
    started_waves: u32,
    live_waves: Vec<Wave>,
    spare_memory: Vec<WaveMemory>,
    thread_indices: Vec<u32>,
    thread_indices_key: Option<(Dim3, usize)>,
}

struct Wave {
    index: u32,
    location: Location,
    link: Link,
    is_at_barrier: bool,
    memory: WaveMemory,
}

pub(crate) enum WorkgroupState {
    Finished { work: u64 },
    Parked,
}

impl Workgroup {
    /// The work, in steps of the interpreter, after which a block gives up its core: a few milliseconds.
    pub const PATIENCE: u64 = 1_000_000;

    pub fn for_launch(launch: &Launch) -> Box<Self> {
        let mut workgroup = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        workgroup.shared.resize(launch.shared_bytes as usize / size_of::<Chunk>(), Chunk::default());
        let (block, dimensions) = (launch.shape.block, launch.function.info().descriptor.thread_index_dimensions);
        if workgroup.thread_indices_key.replace((block, dimensions)) != Some((block, dimensions)) {
            workgroup.thread_indices = abi::thread_indices(block, dimensions).collect();
        }
        workgroup
    }

    /// Keeps a finished block's memory for this thread's next launch.
    pub fn recycle(self: Box<Self>) {
        // A thread that is exiting has no next launch.
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }

    pub fn start(&mut self, block: u64) {
        self.block = block;
        self.started_waves = 0;
    }

    pub fn run(&mut self, launch: &Launch) -> Result<WorkgroupState, Fault> {
        let mut work = 0;
        while work < Self::PATIENCE {
            let mut turn = 0;
            while turn < self.live_waves.len() || self.start_wave(launch) {
                match self.take_turn(launch, turn, &mut work)? {
                    Pause::End => self.spare_memory.push(self.live_waves.remove(turn).memory),
                    _ => turn += 1,
                }
            }
            if self.live_waves.is_empty() {
                return Ok(WorkgroupState::Finished { work });
            }
            if self.live_waves.iter().all(|wave| wave.is_at_barrier) {
                self.live_waves.iter_mut().for_each(|wave| wave.is_at_barrier = false);
            }
        }
        Ok(WorkgroupState::Parked)
    }

    /// Returns whether the block had another wave.
    fn start_wave(&mut self, launch: &Launch) -> bool {
        let (index, function) = (self.started_waves, &launch.function);
        if index == launch.waves_per_block {
            return false;
        }
        self.started_waves += 1;
        let descriptor = &function.info().descriptor;
        let system = abi::system_registers(function, launch.shape.grid.nth(self.block), index, launch.waves_per_block);
        let threads = &self.thread_indices[index as usize * LANES..];
        let mut memory = self.spare_memory.pop().unwrap_or_default();
        memory.resize(descriptor.vector_registers, launch.private_bytes);
        memory.start(launch.user_registers.iter().copied().chain(system), &threads[..threads.len().min(LANES)]);
        let address = function.code().base.wrapping_add(descriptor.entry);
        let location = Location { address, mode: descriptor.mode, indexed_operands: 0 };
        self.live_waves.push(Wave { index, location, link: Link::default(), is_at_barrier: false, memory });
        true
    }

    fn take_turn(&mut self, launch: &Launch, turn: usize, work: &mut u64) -> Result<Pause, Fault> {
        let wave = &mut self.live_waves[turn];
        if wave.is_at_barrier {
            return Ok(Pause::Barrier);
        }
        let (code, program) = (launch.function.code(), launch.function.program());
        let shared = bytemuck::cast_slice_mut(&mut self.shared);
        let mut frame = Frame::new(launch, self.block, wave.index, &mut wave.memory, &mut self.temporaries, shared);
        let (mut location, mut link) = (wave.location, &wave.link);
        let end_of_turn = *work + TURN;
        let outcome = loop {
            let Some(linked) = program.follow(code, link, location) else {
                break Err(Cause::NoCode.in_lane(None).at(location.address));
            };
            *work += linked.routine.work;
            let pause = match linked.routine.run(&mut frame) {
                Ok(next) => {
                    (location, link) = (next.location, &linked.successors[usize::from(next.has_jumped)]);
                    next.pause
                }
                Err(trouble) => break Err(trouble),
            };
            if pause != Pause::None || *work >= end_of_turn {
                break Ok(pause);
            }
        };
        let outcome = outcome.and_then(|pause| {
            if pause == Pause::Sleep {
                let served = Hostcalls::serve_pending(launch.function.device());
                let served = served.map_err(|error| Cause::Unsupported(error.to_string()).in_lane(None))?;
                // A wave that was not waiting for us is waiting for another.
                *work += if served { 0 } else { TURN };
            }
            Ok(pause)
        });
        let pause = outcome.map_err(|trouble| trouble.into_fault(launch, self.block, wave.index, frame.exec()))?;
        (wave.location, wave.link) = (location, link.clone());
        wave.is_at_barrier = pause == Pause::Barrier;
        Ok(pause)
    }
}
