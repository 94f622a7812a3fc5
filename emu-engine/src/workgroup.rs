//! One block on one core: its waves take turns, meet at barriers, and park the block when they take long.

use std::cell::Cell;

use emu_core::Fault;

use crate::hostcall::Hostcalls;
use crate::interpreter::{BlockMemory, Chunk, Frame, Pause, WaveMemory};
use crate::launch::{Launch, Seat};
use crate::program::{Code, Program, RoutineId};
use crate::trouble::{Cause, Trouble};

/// The work after which a wave lets the next have a turn, in case it is waiting for that one.
const TURN: u64 = 20_000;

thread_local! {
    /// The memory of this thread's last block, still in its cache.
    static SPARE: Cell<Option<Box<Workgroup>>> = const { Cell::new(None) };
}

/// Like the hardware's, its registers and shared memory start out with whatever was there before.
#[derive(Default)]
pub(crate) struct Workgroup {
    memory: BlockMemory,
    /// The first `live` are running. A wave starts at its first turn, so a kernel without barriers uses only one.
    waves: Vec<Wave>,
    live: usize,
    at_barrier: usize,
    /// The seat of the next wave to start.
    next: Seat,
}

#[derive(Default)]
struct Wave {
    seat: Seat,
    /// None until it has started.
    routine: Option<RoutineId>,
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
        workgroup.memory.shared.resize(launch.shared_bytes as usize / size_of::<Chunk>(), Chunk::default());
        workgroup.forget_permissions();
        workgroup
    }

    /// Keeps a finished block's memory for this thread's next launch.
    pub fn recycle(self: Box<Self>) {
        // A thread that is exiting has no next launch.
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }

    /// For the start of each slice, since memory may have been freed meanwhile.
    pub fn forget_permissions(&mut self) {
        self.memory.windows.clear();
    }

    pub fn start(&mut self, launch: &Launch, block: u64) {
        self.next = Seat { block, block_index: launch.shape.grid.nth(block).to_array(), wave: 0 };
    }

    pub fn run(&mut self, launch: &Launch) -> Result<WorkgroupState, Fault> {
        let mut runner = Runner { launch, code: launch.function.code(), program: launch.function.program(), work: 0 };
        while runner.work < Self::PATIENCE {
            let mut turn = 0;
            while turn < self.live || self.admit_wave(launch) {
                let wave = &mut self.waves[turn];
                turn += 1;
                if wave.is_at_barrier {
                    continue;
                }
                match runner.take_turn(wave, &mut self.memory)? {
                    Pause::Barrier => (wave.is_at_barrier, self.at_barrier) = (true, self.at_barrier + 1),
                    Pause::End => {
                        (turn, self.live) = (turn - 1, self.live - 1);
                        if turn != self.live {
                            self.waves.swap(turn, self.live);
                        }
                    }
                    Pause::None | Pause::Sleep => {}
                }
            }
            if self.live == 0 {
                return Ok(WorkgroupState::Finished { work: runner.work });
            }
            if self.at_barrier == self.live {
                self.at_barrier = 0;
                self.waves[..self.live].iter_mut().for_each(|wave| wave.is_at_barrier = false);
            }
        }
        Ok(WorkgroupState::Parked)
    }

    /// Returns whether the block had another wave.
    #[inline]
    fn admit_wave(&mut self, launch: &Launch) -> bool {
        if self.next.wave as usize == launch.waves.len() {
            return false;
        }
        if self.live == self.waves.len() {
            self.waves.push(Wave::default());
        }
        let wave = &mut self.waves[self.live];
        wave.memory.resize(launch.function.info().descriptor.vector_registers, launch.private_bytes);
        (wave.seat, wave.routine) = (self.next, None);
        self.live += 1;
        self.next.wave += 1;
        true
    }
}

struct Runner<'a> {
    launch: &'a Launch,
    code: &'a Code,
    program: &'a Program,
    work: u64,
}

impl<'a> Runner<'a> {
    #[inline]
    fn take_turn(&mut self, wave: &mut Wave, memory: &mut BlockMemory) -> Result<Pause, Fault> {
        let mut frame = Frame::new(self.launch, &wave.seat, &mut wave.memory, memory);
        let outcome = self.run_until_pause(&mut frame, &mut wave.routine);
        outcome.map_err(|trouble| trouble.into_fault(self.launch, &wave.seat, frame.exec()))
    }

    #[inline]
    fn run_until_pause<'f>(
        &mut self,
        frame: &mut Frame<'f>,
        position: &mut Option<RoutineId>,
    ) -> Result<Pause, Box<Trouble>>
    where
        'a: 'f,
    {
        let mut linked = match *position {
            Some(id) => self.program.get(id),
            None => {
                (self.code.interpreter.start)(frame)?;
                self.program.entry(self.code)?
            }
        };
        let end_of_turn = self.work + TURN;
        loop {
            self.work += linked.routine.work;
            let next = linked.routine.run(frame)?;
            match next.pause {
                Pause::End => return Ok(Pause::End),
                Pause::Sleep => self.sleep()?,
                Pause::None | Pause::Barrier => {}
            }
            linked = self.program.follow(self.code, linked, &next)?;
            if next.pause != Pause::None || self.work >= end_of_turn {
                *position = Some(linked.id);
                return Ok(next.pause);
            }
        }
    }

    #[cold]
    fn sleep(&mut self) -> Result<(), Box<Trouble>> {
        let served = Hostcalls::serve_pending(self.launch.function.device());
        // A wave that was not waiting for the host is waiting for another, perhaps of another block.
        if !served.map_err(|error| Cause::Unsupported(error.to_string()).in_lane(None))? {
            self.work += TURN;
        }
        Ok(())
    }
}
