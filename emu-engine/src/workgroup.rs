//! One block on one core: its waves take turns, meet at barriers, and park the block when they take long.

use std::cell::Cell;

use emu_core::{Batch, Fault};
use emu_isa::ir::Exit;
use fastrand::Rng;

use crate::hostcall::Hostcalls;
use crate::interpreter::{BlockMemory, Frame, Squad, WaveMemory};
use crate::launch::{Launch, Seat};
use crate::program::{Code, Program, RoutineId};
use crate::trouble::{Cause, Trouble};

/// The work after which a wave lets the next have a turn, in case it is waiting for that one.
const TURN: u64 = 20_000;
/// More waves would gain little, and their registers would not fit in the first-level cache.
const SQUAD_SIZE: usize = 4;

thread_local! {
    /// The memory of this thread's last block, still in its cache.
    static SPARE: Cell<Option<Box<Workgroup>>> = const { Cell::new(None) };
}

/// Like the hardware's, its registers and shared memory start out with whatever was there before.
#[derive(Default)]
pub(crate) struct Workgroup {
    memory: BlockMemory,
    /// The first `live` are running. Waves start a squad at a time, so a kernel without barriers uses only a few.
    #[expect(clippy::vec_box, reason = "waves are reordered at every turn")]
    waves: Vec<Box<Wave>>,
    live: usize,
    /// The seat of the next wave to start.
    next: Seat,
    /// Under a seed: what decides the turns, and the work since a checker last saw the waves' states.
    random: Option<Rng>,
    unseen_work: u64,
}

#[derive(Default)]
pub(crate) struct Wave {
    pub memory: WaveMemory,
    routine: RoutineId,
    barrier: Option<Barrier>,
}

/// What a wave waits at.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Barrier {
    Block,
    /// Until the grid's barrier has counted this many arrivals.
    Grid(u64),
}

pub(crate) enum WorkgroupState {
    Finished { work: u64 },
    Parked,
}

impl Workgroup {
    /// The work, in steps of the interpreter, after which a block gives up its core: a few milliseconds.
    pub const PATIENCE: u64 = 1_000_000;

    pub fn for_launch(launch: &Launch, batch: &Batch) -> Box<Self> {
        let mut workgroup = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        workgroup.memory.resize(launch.shared_bytes);
        (workgroup.memory.watch, workgroup.random) = (launch.watch(batch), batch.seed().map(Rng::with_seed));
        workgroup.forget_permissions();
        workgroup
    }

    /// Keeps a finished block's memory for this thread's next launch.
    pub fn recycle(mut self: Box<Self>) {
        self.memory.watch = None;
        // A thread that is exiting has no next launch.
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }

    /// For the start of each slice, since memory may have been freed meanwhile.
    pub fn forget_permissions(&mut self) {
        self.memory.windows.clear();
    }

    pub fn start(&mut self, launch: &Launch, block: u64) {
        self.next = Seat { block, wave: 0 };
        self.memory.index = launch.shape.grid.nth(block).to_array();
    }

    pub fn run(&mut self, launch: &Launch) -> Result<WorkgroupState, Fault> {
        let mut runner = Runner { launch, code: launch.function.code(), program: launch.function.program(), work: 0 };
        let patience = self.random.as_mut().map_or(Self::PATIENCE, |random| some_work(random, Self::PATIENCE));
        while runner.work < patience {
            let round =
                if self.random.is_some() { self.run_turn_by_chance(&mut runner) } else { self.run_round(&mut runner) };
            round.map_err(|trouble| trouble.into_fault(launch))?;
            let waves = &mut self.waves[..self.live];
            if waves.is_empty() {
                return Ok(WorkgroupState::Finished { work: runner.work });
            }
            if !open_barriers(waves, launch) {
                runner.work = Self::PATIENCE;
            }
        }
        self.unseen_work += runner.work;
        if self.unseen_work >= Self::PATIENCE {
            self.unseen_work = 0;
            let waves =
                self.waves[..self.live].iter().map(|wave| (wave.memory.seat.wave, (wave.routine, wave.memory.state())));
            self.memory.show_states(self.next.block, waves);
        }
        Ok(WorkgroupState::Parked)
    }

    /// Each wave that has not ended, with the address at which it goes on.
    pub fn positions(&self) -> impl Iterator<Item = (Seat, u64)> {
        self.waves[..self.live].iter().map(|wave| (wave.memory.seat, wave.routine.address))
    }

    fn run_turn_by_chance(&mut self, runner: &mut Runner) -> Outcome<()> {
        while self.start_squad(runner)? {}
        let (waves, random) = (&mut self.waves[..self.live], self.random.as_mut().expect("the caller has looked"));
        let Some(index) = random.choice(Vec::from_iter((0..waves.len()).filter(|&it| waves[it].barrier.is_none())))
        else {
            return Ok(());
        };
        let (start, end_of_turn) = (waves[index].routine, runner.work + some_work(random, TURN));
        let squad = Squad::new(runner.launch, &mut self.memory, &mut waves[index..=index]);
        if let Stop::Ended = runner.run_together(squad, start, end_of_turn)? {
            self.live -= 1;
            self.waves.swap(index, self.live);
        }
        Ok(())
    }

    /// Gives each wave a turn. Those that have had theirs gather at the front.
    #[inline]
    fn run_round(&mut self, runner: &mut Runner) -> Outcome<()> {
        let mut served = gather(&mut self.waves[..self.live], usize::MAX, |wave| wave.barrier.is_some());
        let mut end_of_turn = runner.work + TURN;
        while served < self.live || self.start_squad(runner)? {
            let waiting = &mut self.waves[served..self.live];
            // The hindmost go first, so that waves which have parted meet again.
            let hindmost = waiting.iter().map(|wave| wave.routine).min().unwrap_or_default();
            let size = gather(waiting, SQUAD_SIZE, |wave| wave.routine == hindmost);
            let squad = Squad::new(runner.launch, &mut self.memory, &mut waiting[..size]);
            match runner.run_together(squad, hindmost, end_of_turn)? {
                Stop::Parted => continue,
                Stop::TurnOver => served += size,
                Stop::Ended => {
                    for index in (served..served + size).rev() {
                        self.live -= 1;
                        self.waves.swap(index, self.live);
                    }
                }
            }
            end_of_turn = runner.work + TURN;
        }
        Ok(())
    }

    /// Returns whether the block had more waves.
    #[inline]
    fn start_squad(&mut self, runner: &Runner) -> Outcome<bool> {
        let launch = runner.launch;
        let (_, waves) = launch.block(self.memory.index);
        let new = self.live..self.live + SQUAD_SIZE.min(waves.len() - self.next.wave as usize);
        if new.is_empty() {
            return Ok(false);
        }
        if self.waves.len() < new.end {
            self.waves.resize_with(new.end, Box::default);
        }
        let (entry, registers) =
            (runner.program.entry(runner.code)?.id, launch.function.info().descriptor.vector_registers);
        for (index, wave) in (self.next.wave..).zip(&mut self.waves[new.clone()]) {
            wave.memory.resize(registers, launch.private_bytes);
            if runner.program.has_shadows() {
                wave.memory.add_shadows(registers);
            }
            (wave.memory.seat, wave.routine) = (Seat { wave: index, ..self.next }, entry);
        }
        self.next.wave += new.len() as u32;
        self.live = new.end;
        (runner.code.interpreter.start)(&mut Squad::new(launch, &mut self.memory, &mut self.waves[new]))?;
        Ok(true)
    }
}

/// Every order of magnitude is as likely.
fn some_work(random: &mut Rng, most: u64) -> u64 {
    1 << random.u32(..=most.ilog2())
}

/// Lets those waves go on whose barrier is complete. Returns whether any wave can run.
#[inline]
fn open_barriers(waves: &mut [Box<Wave>], launch: &Launch) -> bool {
    let is_block_complete = waves.iter().all(|wave| wave.barrier == Some(Barrier::Block));
    for wave in waves.iter_mut() {
        wave.barrier.take_if(|barrier| match *barrier {
            Barrier::Block => is_block_complete,
            Barrier::Grid(count) => launch.workspace.grid_barrier.iter().all(|grid| grid.has_reached(count)),
        });
    }
    waves.iter().any(|wave| wave.barrier.is_none())
}

/// Moves up to `most` of the waves that are wanted to the front, and returns how many.
#[inline]
fn gather(waves: &mut [Box<Wave>], most: usize, is_wanted: impl Fn(&Wave) -> bool) -> usize {
    let mut count = 0;
    for index in 0..waves.len() {
        if count < most && is_wanted(&waves[index]) {
            waves.swap(count, index);
            count += 1;
        }
    }
    count
}

type Outcome<T> = Result<T, Box<Trouble>>;

/// Why a squad stopped.
enum Stop {
    Parted,
    TurnOver,
    Ended,
}

struct Runner<'a> {
    launch: &'a Launch,
    code: &'a Code,
    program: &'a Program,
    work: u64,
}

impl<'a> Runner<'a> {
    #[inline]
    fn run_together<'s>(&mut self, mut squad: Squad<'s>, start: RoutineId, end_of_turn: u64) -> Outcome<Stop>
    where
        'a: 's,
    {
        let (program, code) = (self.program, self.code);
        let mut linked = program.get(start);
        loop {
            let routine = &linked.routine;
            self.work += routine.work * squad.len() as u64;
            routine.run(&mut squad)?;
            let is_turn_over = match routine.exit {
                Exit::End => return Ok(Stop::Ended),
                Exit::Barrier | Exit::GridBarrier => true,
                Exit::Sleep => self.sleep().map_err(|trouble| trouble.in_wave(&squad.frame(0)))?,
                _ => self.work >= end_of_turn,
            };
            let follow = |frame: &Frame| {
                program.follow(code, linked, routine.jump(frame)).map_err(|trouble| trouble.in_wave(frame))
            };
            let jump = routine.jump(&squad.frame(0));
            if !is_turn_over && (1..squad.len()).all(|index| routine.jump(&squad.frame(index)) == jump) {
                linked = follow(&squad.frame(0))?;
                continue;
            }
            for index in 0..squad.len() {
                let next = follow(&squad.frame(index))?.id;
                let barrier = match routine.exit {
                    Exit::Barrier => Some(Barrier::Block),
                    Exit::GridBarrier => {
                        let blame =
                            |trouble: Box<Trouble>| trouble.at(routine.next.address - 8).in_wave(&squad.frame(index));
                        Some(self.arrive_at_grid_barrier().map_err(blame)?)
                    }
                    _ => None,
                };
                let wave = squad.wave(index);
                (wave.routine, wave.barrier) = (next, barrier);
            }
            return Ok(if is_turn_over { Stop::TurnOver } else { Stop::Parted });
        }
    }

    #[cold]
    fn arrive_at_grid_barrier(&self) -> Outcome<Barrier> {
        let barrier = self.launch.workspace.grid_barrier.as_ref().ok_or_else(|| Cause::NotCooperative.in_lane(None))?;
        Ok(Barrier::Grid(barrier.arrive(self.launch.shape.grid.volume())))
    }

    /// Returns whether the wave should give up its turn: unless it waits for the host, it waits for another wave.
    #[cold]
    fn sleep(&mut self) -> Outcome<bool> {
        let is_waiting = serve_hostcalls(self.launch).map_err(|cause| cause.in_lane(None))?;
        self.work += if is_waiting { TURN } else { 0 };
        Ok(is_waiting)
    }
}

/// For a wave that sleeps. Returns whether it is still waiting, since the host had nothing to do for it.
pub(crate) fn serve_hostcalls(launch: &Launch) -> Result<bool, Cause> {
    let served = Hostcalls::serve_pending(launch.function.device());
    served.map(|served| !served).map_err(|error| Cause::Unsupported(error.to_string()))
}
