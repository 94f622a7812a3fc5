//! Runs blocks in compiled code, and parks one that takes long.
//!
//! The code runs rounds of waves by itself. Only when a wave is interrupted in a loop, where it may be waiting for
//! another, are the waves given their turns from here, until that round is complete.

use std::cell::Cell;
use std::ops::Range;

use emu_check::Watch;
use emu_core::Fault;
use emu_jit::{Context, ENDED, MAX_WAVES, Site, Stop, Window};

use super::Code;
use super::calls::{self, Services};
use crate::interpreter::Chunk;
use crate::launch::{Launch, Seat};
use crate::trouble::Cause;
use crate::workgroup::serve_hostcalls;

/// In units of the budget: how long a wave may loop before the next has a turn, and a block run before it is parked.
const TURN: i64 = 200_000;
const PATIENCE: i64 = 8_000_000;

thread_local! {
    /// The memory of this thread's last block, still in its cache.
    static SPARE: Cell<Option<Box<Runner>>> = const { Cell::new(None) };
}

#[repr(C)]
pub(crate) struct Runner {
    /// First, so that a call from compiled code finds the rest.
    pub(super) context: Context,
    pub(super) services: Services,
    frames: Vec<Chunk>,
    /// A bit for each wave that has yet to finish an interrupted round.
    unfinished: u64,
}

/// How far a run got.
pub(crate) struct Reach {
    pub started: u64,
    pub is_parked: bool,
}

impl Runner {
    pub fn new(launch: &Launch, code: &Code, watch: Option<Box<Watch>>) -> Box<Self> {
        let fresh = || {
            Box::new(Self {
                context: Context::new(calls::enter),
                services: Services::default(),
                frames: Vec::new(),
                unfinished: 0,
            })
        };
        let mut runner = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_else(fresh);
        let Self { context, services, frames, .. } = &mut *runner;
        let waves = launch.wave_count();
        assert!(waves <= MAX_WAVES);
        frames.resize(waves * code.compiled.frame_bytes / size_of::<Chunk>(), Chunk::default());
        services.memory.resize(launch.shared_bytes);
        services.memory.watch = watch;
        services.windows.resize(code.compiled.sites.len(), Window::default());
        if services.waves.len() < waves {
            services.waves.resize_with(waves, Box::default);
        }
        for (index, wave) in services.waves[..waves].iter_mut().enumerate() {
            wave.memory.resize(Site::VECTOR_REGISTERS, launch.private_bytes);
            calls::describe_wave(context, index, &mut wave.memory);
        }
        context.grid = launch.shape.grid.to_array();
        (context.launch_data, context.module) = (launch.data.range().start, launch.function.code().base);
        (context.shared, context.shared_bytes) =
            (services.memory.shared().as_mut_ptr() as u64, launch.shared_limit.into());
        (context.windows, context.frames) = (services.windows.as_mut_ptr() as u64, frames.as_mut_ptr() as u64);
        runner
    }

    /// Keeps a finished block's memory for this thread's next launch.
    pub fn recycle(mut self: Box<Self>) {
        self.services.memory.watch = None;
        // A thread that is exiting has no next launch.
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }

    /// Runs the first of `blocks`, and as many of the others as there is time for.
    pub fn start(&mut self, launch: &Launch, code: &Code, blocks: Range<u64>) -> Result<Reach, Fault> {
        let context = &mut self.context;
        (context.block, context.blocks_left) =
            (launch.shape.grid.nth(blocks.start).to_array(), blocks.end - blocks.start - 1);
        (context.resume, self.unfinished) = ([0; MAX_WAVES], 0);
        self.resume(launch, code)
    }

    pub fn resume(&mut self, launch: &Launch, code: &Code) -> Result<Reach, Fault> {
        self.services.review_permissions(launch, code);
        let (mut started, mut work, mut work_of_block) = (1, 0, 0);
        while work_of_block < PATIENCE {
            if work > PATIENCE {
                self.context.blocks_left = 0;
            }
            let left = self.context.blocks_left;
            let (is_finished, spent) = self.advance(launch, code)?;
            started += left - self.context.blocks_left;
            if is_finished {
                return Ok(Reach { started, is_parked: false });
            }
            work += spent;
            work_of_block = if left == self.context.blocks_left { work_of_block + spent } else { 0 };
        }
        self.context.blocks_left = 0;
        let (Services { memory, waves, .. }, resume) = (&mut self.services, &self.context.resume);
        let frames: &[u8] = bytemuck::cast_slice(&self.frames);
        let state = |wave: usize| {
            let private: &[u8] = bytemuck::cast_slice(&waves[wave].memory.private);
            (
                wave as u32,
                (resume[wave], &frames[wave * code.compiled.frame_bytes..][..code.compiled.frame_bytes], private),
            )
        };
        memory.show_states(
            calls::seat(&self.context).block,
            (0..launch.wave_count()).filter(|&wave| resume[wave] != ENDED).map(state),
        );
        Ok(Reach { started, is_parked: true })
    }

    /// Each wave that has begun and not ended, with the address at which it goes on.
    pub fn positions(&self, launch: &Launch, code: &Code) -> impl Iterator<Item = (Seat, u64)> {
        let position =
            |(wave, &resume)| Some((Seat { wave, ..calls::seat(&self.context) }, code.compiled.resume_point(resume)?));
        (0..).zip(&self.context.resume[..launch.wave_count()]).filter_map(position)
    }

    /// Enters compiled code once. Returns whether the last block has ended, and the work that it took.
    fn advance(&mut self, launch: &Launch, code: &Code) -> Result<(bool, i64), Fault> {
        let is_single_turn = self.unfinished != 0;
        let later = self.unfinished & !1 << self.context.wave;
        let wave = if is_single_turn { if later == 0 { self.unfinished } else { later }.trailing_zeros() } else { 0 };
        (self.context.wave, self.context.is_single_turn, self.context.budget) = (wave, is_single_turn.into(), TURN);
        self.services.running = Some((launch.into(), code.into()));
        // SAFETY: the interpreter's choice of instructions has checked the CPU, `new` has described this launch and
        // made its memory, and windows are opened only on what the launch allows.
        let stop = unsafe { code.compiled.run(std::ptr::from_mut(self).cast()) };
        self.services.running = None;
        let mut spent = TURN - self.context.budget;
        match stop {
            Stop::Fault => return Err(self.services.fault.take().expect("a call has failed")),
            Stop::Finished => {}
            Stop::TurnOver => (self.unfinished, self.context.wave) = (self.unfinished & !(1 << wave), wave),
            Stop::Interrupted | Stop::Asleep if is_single_turn => {}
            Stop::Interrupted | Stop::Asleep => self.unfinished = (1 << launch.wave_count()) - (1 << self.context.wave),
        }
        if stop == Stop::Asleep {
            let is_waiting = serve_hostcalls(launch).map_err(|cause: Cause| self.blame(launch, cause))?;
            spent += if is_waiting { TURN } else { 0 };
        }
        Ok((stop == Stop::Finished, spent))
    }

    fn blame(&self, launch: &Launch, cause: Cause) -> Fault {
        cause.in_lane(None).in_seat(calls::seat(&self.context)).into_fault(launch)
    }
}
